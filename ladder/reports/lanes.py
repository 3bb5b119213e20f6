"""Whether each lane can run, and what a probe of it found."""

import math
import time
from dataclasses import dataclass, field

from ladder.domain.money import to_usd
from ladder.domain.records import Chain, Status
from ladder.escalation import Failure
from ladder.lanes.drivers import unavailable_reason
from ladder.lanes.messages import parse_json
from ladder.provider_registry.registry import Lane, Registry
from ladder.reports.data import Data
from ladder.reports.queue import OutAtProvider, out_at_providers
from ladder.reports.results import Result
from ladder.store.store import Store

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
    to_add: dict[str, int] = field(default_factory=dict)  # to the model, in the registry

    def learn(self, ability: str, chain: Chain) -> None:
        """From a call that tried it. One that had to be sent again was refused the first time."""
        self.cost_usd += to_usd(chain.cost)
        answer = chain.attempts[-1] if chain.attempts and len(chain.calls) == 1 else None
        if ability == "supports_logprobs":
            works = answer and answer.confidence is not None
        else:
            works = answer and parse_json(answer.text or "") == {"word": "OK"}
        if works:
            self.to_add[ability] = True

    @classmethod
    def of(cls, lane: Lane, result: Result, chain: Chain) -> "Probe":
        ok = result.status != Status.OVER_BUDGET and result.failure_class in _WORKS
        failure = None if ok else result.failure_class or result.status
        reason = "; ".join(result.reasons).removeprefix(f"{lane.name}: ")
        reason = reason.removeprefix(f"{failure}: ").removeprefix("over budget: ")
        remedy = _REMEDIES.get(failure) if chain.calls else None
        seconds = sum(call.seconds for call in chain.calls)
        return cls(ok, failure, None if ok else reason, remedy, seconds, result.chain_cost_usd)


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

    @classmethod
    def of(cls, lane: Lane, registry: Registry, store: Store, probe: Probe | None) -> "LaneState":
        blocked = unavailable_reason(lane)
        cooling = None if blocked else store.lane_health.cooldown(lane)
        down = blocked or cooling
        state = cls(
            lane.name,
            lane.provider_name,
            lane.model_name,
            tiers=[name for name, tier in registry.tiers.items() if lane in tier.lanes],
            state="unavailable" if blocked else "cooling" if cooling else "ready",
            failure_class=str(down.failure) if down else None,
            reason=down.reason if down else None,
            seconds_left=math.ceil(cooling.until - time.time()) if cooling else None,
            at_provider=[each for each in out_at_providers(store) if each.lane == lane.name],
            probe=probe,
        )
        if probe and not probe.ok:
            was_not_tried = probe.failure_class == Status.OVER_BUDGET
            state.state = state.state if down or was_not_tried else "unavailable"
            state.failure_class, state.reason = probe.failure_class, probe.reason
        return state
