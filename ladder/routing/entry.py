"""The tier on which a chain starts."""

import difflib
from collections.abc import Callable
from functools import cached_property

from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.lanes.drivers import unavailable_reason
from ladder.provider_registry.registry import Registry, Tier
from ladder.routing import scores
from ladder.store.store import Store
from ladder.support.data_files import suggestion


class EntryRouter:
    def __init__(self, registry: Registry, store: Store, warn: Callable[[str], None]) -> None:
        self._registry, self._store, self._warn = registry, store, warn
        self._routes: dict[object, tuple[str, str]] = {}
        self._idle_tags: set[str] = set()

    def choose(
        self, task: Task, asked: str | None, mode: str | None, auto_route: bool
    ) -> tuple[str, str | None]:
        """The tier, and why, unless it is simply the one asked for or the lowest."""
        registry = self._registry
        for tag in task.tags:
            self._require_meant(tag)
        above_floor = registry.starts(registry.policy(mode))
        starts = [name for name in above_floor if registry.is_open(registry.tiers[name], task)]
        if not starts:
            why = registry.forbids(registry.tiers[above_floor[0]].primary, task)
            raise UsageError(f"no entry tier may take this task: {why}. Add a lane that may.")
        if auto_route and asked:
            raise UsageError("--auto-route chooses the tier, so it cannot go with --tier.")
        if auto_route:
            alike = (task.task_class, task.tags, mode)
            self._routes[alike] = self._routes.get(alike) or self._by_score(task, starts)
            return self._routes[alike]
        if asked == "auto":
            from ladder.routing import scope

            tier, why = scope.choose(task, registry.entry_tiers)
            allowed = next(
                (name for name in starts if registry.costs[name] >= registry.costs[tier]),
                starts[-1],
            )
            moved = "" if allowed == tier else f"; the floor or a constraint rules out {tier}"
            return allowed, f"--tier auto chose {allowed}: {why}{moved}"
        return self._as_asked(task, asked, above_floor, starts) if asked else (starts[0], None)

    def _require_meant(self, tag: str) -> None:
        """Refuse a near miss of a tag: after a mere warning, private work would have been sent."""
        named = [rule.tag for rule in self._registry.file.constraints if rule.tag]
        if tag in named or tag in self._idle_tags:
            return
        problem = f"no constraint in {self._registry.path} names the tag {tag!r}"
        if close := difflib.get_close_matches(tag, named, n=1, cutoff=0.8):
            raise UsageError(f"{problem}. Did you mean {close[0]!r}? If not, drop it.")
        if not self._idle_tags:
            self._warn(f"{problem}, so it binds nothing")
        self._idle_tags.add(tag)

    def _as_asked(
        self, task: Task, asked: str, above_floor: tuple[str, ...], starts: list[str]
    ) -> tuple[str, str | None]:
        registry = self._registry
        if asked not in registry.entry_tiers:
            if asked in registry.tiers:
                entries = ", ".join(registry.entry_tiers)
                raise UsageError(f"{asked} is not an entry tier. A chain can start on: {entries}.")
            raise UsageError(
                f"there is no tier {asked!r}. {suggestion(asked, registry.entry_tiers)}"
            )
        if asked not in above_floor:
            return starts[0], f"raised from {asked} to the floor, {starts[0]}"
        if asked not in starts:
            why = registry.forbids(registry.tiers[asked].primary, task)
            raise UsageError(f"{asked} may not take this task: {why}. Use: {', '.join(starts)}.")
        return asked, None

    def _by_score(self, task: Task, starts: list[str]) -> tuple[str, str]:
        registry, task_class = self._registry, task.task_class
        candidates = [
            scores.Candidate(
                tier,
                tier.primary.model.scores.get(task_class),
                scores.Record(*self._records.get((tier.primary.name, task_class), ())),
                self._barred(tier, task, starts),
            )
            for tier in (registry.tiers[name] for name in registry.entry_tiers)
        ]
        bar = registry.file.routing.min_score
        route = scores.choose(candidates, bar)
        tier = route.tier or starts[0]
        if not route.clears_the_bar:
            which = "the strongest" if route.tier else "the lowest"
            self._warn(f"no available lane scores {bar:g} for {task_class}; using {which}, {tier}")
        return tier, "\n  ".join([f"--auto-route chose {tier} for {task_class}:", *route.account])

    def _barred(self, tier: Tier, task: Task, starts: list[str]) -> str | None:
        lane = tier.primary
        if forbidden := self._registry.forbids(lane, task):
            return forbidden
        if tier.name not in starts:
            return "below the floor"
        down = unavailable_reason(lane) or self._store.lane_health.cooldown(lane)
        return f"unavailable ({down.failure})" if down else None

    @cached_property
    def _records(self) -> dict[tuple[str, str], tuple[int, int]]:
        return self._store.evidence.first_attempts()
