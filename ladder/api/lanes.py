"""The state of each lane, and probing whether it works."""

import math
import time
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from ladder.api.base import Operations, command_budget, operation
from ladder.domain.money import to_usd
from ladder.domain.records import Outcome, Status
from ladder.domain.submission import Submission
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.jobs.fields import task_of
from ladder.lanes.drivers import unavailable_reason
from ladder.provider_registry.registry import Lane, Tier
from ladder.reports.data import Data
from ladder.reports.queue import OutAtProvider, out_at_providers
from ladder.store.store import Store
from ladder.support.data_files import suggestion
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.api.run import Run

_PROBE = {"prompt": "Reply with the word OK.", "max_tokens": 16, "task_class": "general"}
_PROBE_S = 120
# The model was reached and ran, which is all that a probe asks. One that thinks uses up the cap.
_WORKS = (None, Failure.TRUNCATED, Failure.EMPTY_COMPLETION)
_REMEDIES: dict[str | None, str] = {
    Failure.AUTH_REJECTED: "Check the key, and whether the server wants another auth_header.",
    Failure.CREDIT_EXHAUSTED: "Top up the account.",
    Failure.RATE_LIMITED: "Try again later, or lower max_concurrency.",
    Failure.LANE_DOWN: "Check base_url and the model's api_name.",
    Failure.BAD_REQUEST: "Check api_name, max_tokens_field, stream_usage, effort and extra_body.",
    Failure.UNKNOWN: "Check base_url and protocol.",
}


@dataclass(eq=False)
class Probe(Data):
    ok: bool
    failure_class: str | None
    reason: str | None
    remedy: str | None
    seconds: float
    cost_usd: float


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
    at_provider: list[OutAtProvider]
    probe: Probe | None


class LaneOperations(Operations):
    @operation
    def lanes(
        self,
        name: str | None = None,
        *,
        clear: bool = False,
        probe: bool = False,
        budget: float | None = None,
    ) -> list[LaneState]:
        """Whether each lane, or those of one provider or model, can run.

        `clear` ends cooldowns. `probe` makes one tiny, recorded call to each, cooling or not.
        """
        registry, spending = self._registry, command_budget(budget)
        lanes = registry.lanes_in_use
        if name:
            every = registry.lanes.values()
            lanes = [x for x in every if name in (x.name, x.provider_name, x.model_name)]
            if not lanes:
                raise UsageError(f"there is no lane {name!r}. {suggestion(name, registry.lanes)}")
        if clear:
            lifted = self._store().cooldowns.clear(lanes)
            self._progress().note(f"lifted {counted(lifted, 'cooldown')}")
        probes: dict[Lane, Probe] = {}
        if allowed := [
            x for x in lanes if probe and x.provider.enabled and x.model.dispatch_allowed
        ]:
            with self._run(spending, tasks=len(allowed)) as run:
                run.results(allowed, partial(self._probe, run, probes))
        store = self._store()
        out = out_at_providers(store)
        return [self._state_of(lane, store, out, probes.get(lane)) for lane in lanes]

    def _probe(self, run: "Run", probes: dict[Lane, Probe], lane: Lane) -> Outcome:
        from ladder.runner.active import ActiveDispatch

        submission = Submission(task_of(_PROBE), "probe", kind="probe")
        active = ActiveDispatch(self._registry, *submission.new_chain(self._registry.path))
        active.policy = active.policy.model_copy(update={"max_wait_s": 0, "timeout_s": _PROBE_S})
        active.is_checked = False
        run.store.cooldowns.clear([lane])
        result = run.try_once(active, Tier("probe", Decimal(0), lane))
        ok = not result.refusal and result.failure in _WORKS
        failure = None if ok else str(result.failure or Status.OVER_BUDGET)
        reason = "; ".join(result.reasons).removeprefix(f"{lane.name}: ")
        reason = reason.removeprefix(f"{failure}: ").removeprefix("over budget: ")
        seconds, cost = sum(x.seconds for x in active.chain.calls), to_usd(active.chain.cost)
        remedy = _REMEDIES.get(failure) if active.chain.calls else None
        probes[lane] = Probe(ok, failure, None if ok else reason, remedy, seconds, cost)
        return Outcome(active.chain, active.dispatch)

    def _state_of(
        self, lane: Lane, store: Store, out: list[OutAtProvider], probe: Probe | None
    ) -> LaneState:
        blocked = unavailable_reason(lane)
        cooling = None if blocked else store.cooldowns.active(lane)
        down = blocked or cooling
        state = LaneState(
            lane.name,
            lane.provider_name,
            lane.model_name,
            tiers=[name for name, tier in self._registry.tiers.items() if lane in tier.lanes],
            state="unavailable" if blocked else "cooling" if cooling else "ready",
            failure_class=str(down.failure) if down else None,
            reason=down.reason if down else None,
            seconds_left=math.ceil(cooling.until - time.time()) if cooling else None,
            at_provider=[each for each in out if each.lane == lane.name],
            probe=probe,
        )
        if probe and not probe.ok:
            was_not_tried = probe.failure_class == Status.OVER_BUDGET
            state.state = state.state if down or was_not_tried else "unavailable"
            state.failure_class, state.reason = probe.failure_class, probe.reason
        return state
