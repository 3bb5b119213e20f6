"""A dry run: what would run, and what it might cost."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from ladder.domain import transitions
from ladder.domain.money import to_usd
from ladder.domain.progress import Progress
from ladder.domain.records import Chain
from ladder.domain.submission import Submission
from ladder.engine import quotes
from ladder.engine.resume import require_same_work
from ladder.errors import UsageError
from ladder.escalation import Position
from ladder.lanes.drivers import obstacle
from ladder.provider_registry.registry import Registry
from ladder.reports.data import Data
from ladder.store.store import Store


@dataclass
class Plan(Data):
    status: str
    tier: str
    task_class: str
    attempts: list[str]
    stop_reason: str | None
    likely_cost_usd: float
    max_cost_usd: float
    tasks: int
    to_run: int
    max_cost_now_usd: float  # if nothing is promoted
    task_classes: list[str]
    _is_batch: bool
    _likely_basis: str = f"one attempt each, of {quotes.LIKELY_OUTPUT_TOKENS} tokens out"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() if self._is_batch else _without_counts(super().to_dict())


def _without_counts(data: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name not in ("tasks", "to_run")}


class Planner:
    def __init__(self, registry: Registry, store: Store, progress: Progress) -> None:
        self._registry, self._store, self._progress = registry, store, progress

    def single(self, submission: Submission) -> Plan:
        if known := self._known("", submission):
            require_same_work(known, submission)
        if submission.route:
            self._progress.note(submission.route)
        return self._plan([submission], "", is_batch=False)

    def batch(self, submissions: list[Submission], name: str | None) -> Plan:
        if not submissions:
            raise UsageError("there are no rows to quote.")
        return self._plan(submissions, name, is_batch=True)

    def _plan(self, submissions: list[Submission], batch: str | None, is_batch: bool) -> Plan:
        found = [quote for each in submissions if (quote := self._quote(each, batch))]
        shown = found[0] if found else self._quote(submissions[0], None)
        assert shown
        for tier in dict.fromkeys(quote.tier for quote in found):
            if blocked := obstacle(lane := self._registry.tiers[tier].primary):
                self._progress.warn(f"{lane.name} could not run: {blocked.reason}")
        classes = Counter(each.task.task_class for each in submissions)
        return Plan(
            "planned",
            shown.tier,
            classes.most_common(1)[0][0],
            shown.attempts,
            shown.stop_reason,
            likely_cost_usd=to_usd(sum(quote.likely for quote in found)),
            max_cost_usd=to_usd(sum(quote.chain for quote in found)),
            tasks=len(submissions),
            to_run=len(found),
            max_cost_now_usd=to_usd(sum(quote.dispatch for quote in found)),
            task_classes=list(classes),
            _is_batch=is_batch,
        )

    def _known(self, batch: str | None, submission: Submission) -> Chain | None:
        key = submission.key
        return None if batch is None or key is None else self._store.by_key(batch, key)

    def _quote(self, submission: Submission, batch: str | None) -> quotes.Quote | None:
        """None for a task whose key has a result already."""
        registry, position = self._registry, Position(submission.tier)
        known = self._known(batch, submission)
        if known and known.fingerprint == submission.task.fingerprint:
            if not transitions.can_resume(known):
                return None
            if known.latest.tier in registry.tiers:
                position = known.position(known.latest)
        return quotes.of_chain(
            registry, registry.policy(submission.mode), submission.task, position
        )
