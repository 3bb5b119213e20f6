"""The registry: installing one, validating it, and the state and prices of its lanes."""

import math
import os
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import TYPE_CHECKING, Any

from ladder.errors import UsageError
from ladder.lanes.drivers import obstacle
from ladder.operations.base import Operations, operation
from ladder.provider_registry.load import load, ready_made, user_registry
from ladder.provider_registry.registry import Lane, Registry
from ladder.reports.data import Data
from ladder.store.cooldowns import Cooldowns
from ladder.support.documents import suggestion
from ladder.support.files import write_atomically
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.reports.prices import PriceCheck


@dataclass(eq=False)
class Installed(Data):
    path: str
    missing_keys: list[str]
    problems: list[str]


@dataclass(eq=False)
class Validation(Data):
    valid: bool
    errors: list[str]
    warnings: list[str]
    paths: dict[str, dict[str, Any]]
    _registry: Registry


@dataclass(eq=False)
class LaneState(Data):
    lane: str
    provider: str
    model: str
    tiers: list[str]
    state: str
    failure_class: str | None
    reason: str | None
    seconds_left: int | None


class RegistryOperations(Operations):
    @operation
    def init(self, name: str = "wave7_models", *, force: bool = False) -> Installed:
        """Copy a ready-made ladder to the user's config folder."""
        choices = ready_made()
        if (source := choices.get(name.removesuffix(".yaml"))) is None:
            raise UsageError(f"there is no ready-made ladder {name!r}. {suggestion(name, choices)}")
        return self._install(source.read_text(encoding="utf-8"), force)

    @operation
    def validate(self, *, mode: str | None = None) -> Validation:
        """Raises `RegistryError`, which lists every fault, if the registry cannot be used."""
        from ladder.provider_registry import warnings

        registry = self._registry
        policy = registry.policy(mode)
        paths = {name: path._asdict() for name, path in warnings.paths(registry, policy).items()}
        found = warnings.warnings(registry, policy, datetime.now(UTC).date())
        return Validation(True, [], found, paths, registry)

    @operation
    def lanes(self, name: str | None = None, *, clear: bool = False) -> list[LaneState]:
        """Whether each lane, or those of one provider or model, can run. `clear` ends cooldowns."""
        registry = self._registry
        lanes, cooldowns = registry.lanes_in_use, self._store().cooldowns
        if name:
            every = registry.lanes.values()
            lanes = [x for x in every if name in (x.name, x.provider_name, x.model_name)]
            if not lanes:
                raise UsageError(f"there is no lane {name!r}. {suggestion(name, registry.lanes)}")
        if clear:
            self._progress().note(f"lifted {counted(cooldowns.clear(lanes), 'cooldown')}")
        return [_state_of(lane, registry, cooldowns) for lane in lanes]

    @operation
    def prices(self) -> "PriceCheck":
        """Compare the registry's prices with the table in genai-prices. Nothing is fetched."""
        from ladder.reports.prices import PriceCheck

        return PriceCheck(self._registry, datetime.now(UTC))

    def _install(self, text: str, force: bool) -> Installed:
        target, progress = user_registry(), self._progress()
        if target.exists() and target.read_bytes() != text.encode():
            if not force:
                raise UsageError(f"{target} exists. Edit it, or replace it with --force.")
            copies = (target.with_suffix(f".{number}.bak") for number in count(1))
            copy = target.replace(next(each for each in copies if not each.exists()))
            progress.note(f"kept the old one as {copy}")
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, text)
        lanes = load(target).lanes_in_use
        problems = list(dict.fromkeys(found.reason for x in lanes if (found := obstacle(x))))
        progress.note(f"wrote {target}")
        for problem in problems:
            progress.warn(problem)
        if os.environ.get("LADDER_REGISTRY"):
            progress.warn("LADDER_REGISTRY is set, and is used instead of this file")
        keys = sorted({lane.provider.api_key_env for lane in lanes if lane.key.problem})
        return Installed(str(target), keys, problems)


def _state_of(lane: Lane, registry: Registry, cooldowns: Cooldowns) -> LaneState:
    blocked = obstacle(lane)
    cooling = None if blocked else cooldowns.active(lane)
    down = blocked or cooling
    return LaneState(
        lane.name,
        lane.provider_name,
        lane.model_name,
        tiers=[name for name, tier in registry.tiers.items() if lane in tier.lanes],
        state="unavailable" if blocked else "cooling" if cooling else "ready",
        failure_class=str(down.failure) if down else None,
        reason=down.reason if down else None,
        seconds_left=math.ceil(cooling.until - time.time()) if cooling else None,
    )
