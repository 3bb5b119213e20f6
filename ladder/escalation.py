"""The failure table and the next action. Pure: no clock, disk or network."""

from collections.abc import Container, Mapping, Sequence
from decimal import Decimal
from enum import StrEnum
from typing import Literal, NamedTuple


class Failure(StrEnum):
    VERIFICATION_FAILED = "verification_failed"
    UNCERTAIN = "uncertain"
    TIMEOUT = "timeout"
    EMPTY_COMPLETION = "empty_completion"
    NO_VERDICT = "no_verdict"
    MODEL_ERROR = "model_error"
    TRUNCATED = "truncated"
    CONTEXT_OVERFLOW = "context_overflow"
    UNSUPPORTED_INPUT = "unsupported_input"
    COMPLETION_WITHOUT_EXECUTION = "completion_without_execution"
    CREDIT_EXHAUSTED = "credit_exhausted"
    AUTH_REJECTED = "auth_rejected"
    TOOL_MISSING = "tool_missing"
    RATE_LIMITED = "rate_limited"
    LANE_DOWN = "lane_down"
    REFUSED = "refused"
    BAD_REQUEST = "bad_request"
    UNVERIFIABLE = "unverifiable"
    INTERRUPTED = "interrupted"
    UNKNOWN = "unknown"


class FailureRule(NamedTuple):
    sideways: bool
    climbs: bool
    retries: int | Literal["policy"] = 0


TABLE: Mapping[str, FailureRule] = {
    Failure.VERIFICATION_FAILED: FailureRule(sideways=False, climbs=True, retries="policy"),
    Failure.UNCERTAIN: FailureRule(sideways=False, climbs=True),
    Failure.TIMEOUT: FailureRule(sideways=False, climbs=True, retries=1),
    Failure.EMPTY_COMPLETION: FailureRule(sideways=False, climbs=True, retries=1),
    Failure.NO_VERDICT: FailureRule(sideways=False, climbs=True, retries=1),
    Failure.MODEL_ERROR: FailureRule(sideways=False, climbs=True),
    Failure.TRUNCATED: FailureRule(sideways=False, climbs=True),
    Failure.CONTEXT_OVERFLOW: FailureRule(sideways=False, climbs=True),
    Failure.UNSUPPORTED_INPUT: FailureRule(sideways=False, climbs=True),
    Failure.COMPLETION_WITHOUT_EXECUTION: FailureRule(sideways=False, climbs=True),
    Failure.CREDIT_EXHAUSTED: FailureRule(sideways=True, climbs=True),
    Failure.AUTH_REJECTED: FailureRule(sideways=True, climbs=False),
    Failure.TOOL_MISSING: FailureRule(sideways=True, climbs=False),
    Failure.RATE_LIMITED: FailureRule(sideways=True, climbs=False),
    Failure.LANE_DOWN: FailureRule(sideways=True, climbs=False),
    Failure.REFUSED: FailureRule(sideways=False, climbs=False),
    Failure.BAD_REQUEST: FailureRule(sideways=False, climbs=False),
    Failure.UNVERIFIABLE: FailureRule(sideways=False, climbs=False),
    Failure.INTERRUPTED: FailureRule(sideways=False, climbs=False),
    Failure.UNKNOWN: FailureRule(sideways=False, climbs=False),
}


# One task can cause these, but if they strike several tasks in a row the fault is the lane's.
STRIKES = (Failure.TIMEOUT, Failure.UNKNOWN, Failure.BAD_REQUEST)
STRIKES_FOR_AN_OUTAGE = 5
REJECTIONS = (Failure.VERIFICATION_FAILED, Failure.UNVERIFIABLE)


def rule_for(failure: str) -> FailureRule:
    if failure not in TABLE:
        raise ValueError(f"{failure!r} is not a failure class: refusing to guess a climb")
    return TABLE[failure]


def goes_sideways(outcome: str | None) -> bool:
    """Whether a call's outcome means that its lane could not run."""
    return outcome is not None and outcome in TABLE and TABLE[outcome].sideways


# The tier and the lane of an answer that a job's student gave. It lies below the lowest rung.
LEARNED = "learned"


class ClimbLimits(NamedTuple):
    """What the decision needs of a registry, with the mode laid over the policy."""

    order: Sequence[str]
    costs: Mapping[str, Decimal]
    retries_per_tier: int
    max_total_attempts: int
    cost_ceiling_multiple: Decimal | None
    passed_over: Container[str] = ()  # rungs that could not serve this task

    def above(self, tier: str) -> str | None:
        order = self.order if LEARNED in self.order else (LEARNED, *self.order)
        if tier not in order[:-1]:
            return None
        higher = order[order.index(tier) + 1 :]
        return next((name for name in higher if name not in self.passed_over), None)

    @property
    def iteration_cap(self) -> int:
        return max(len(self.order), 1) * (max(self.retries_per_tier, 1) + 1)


class Position(NamedTuple):
    """A chain so far. Attempts that an outage or a signal ended are left out."""

    tier: str
    costs: tuple[Decimal, ...] = ()  # the tier's cost for each attempt in the chain
    in_dispatch: int = 0
    in_run: int = 0

    def after_attempt(self, rules: ClimbLimits) -> "Position":
        costs = (*self.costs, rules.costs[self.tier])
        return Position(self.tier, costs, self.in_dispatch + 1, self.in_run + 1)

    def on(self, tier: str) -> "Position":
        return Position(tier, self.costs, 0, self.in_run)


class Action(NamedTuple):
    kind: Literal["accept", "stop", "give_up", "retry", "escalate"]
    stop_reason: str | None = None
    tier: str | None = None


def next_action(
    position: Position, failure: str | None, rules: ClimbLimits, *, retry: bool = True
) -> Action:
    """What follows an attempt. No failure is a pass. The first rule that matches wins."""
    if failure is None:
        return Action("accept")
    row = rule_for(failure)
    if not row.climbs:
        return Action("stop")
    if len(position.costs) >= rules.max_total_attempts:
        return Action("give_up", "max total attempts")
    if _over_ceiling(position.costs, rules.cost_ceiling_multiple):
        return Action("give_up", "cost ceiling exceeded")
    allowed = rules.retries_per_tier if row.retries == "policy" else row.retries
    if retry and 0 < position.in_dispatch <= allowed:
        action = Action("retry")
    elif higher := rules.above(position.tier):
        action = Action("escalate", tier=higher)
    else:
        return Action("give_up", "no higher tier")
    return action if position.in_run < rules.iteration_cap else Action("give_up", "iteration cap")


def last_action(failure: str | None, who: str) -> Action:
    """For work that gets one attempt and has nothing above it, as a trial or a reference does."""
    if failure is None:
        return Action("accept")
    row = rule_for(failure)
    final = row.climbs and not row.sideways
    return Action("give_up", f"{who} gets one attempt") if final else Action("stop")


def _over_ceiling(costs: Sequence[Decimal], multiple: Decimal | None) -> bool:
    # Measured from the first paid attempt, or a free rung would make the ceiling zero.
    first = next((cost for cost in costs if cost), None)
    return multiple is not None and first is not None and sum(costs) > first * multiple


class Forecast(NamedTuple):
    attempts: list[str]
    stop_reason: str | None


def forecast(
    position: Position, rules: ClimbLimits, failure: Failure = Failure.VERIFICATION_FAILED
) -> Forecast:
    """The attempts to come, if each one fails in this way and every climb is promoted."""
    attempts = []
    while True:
        attempts.append(position.tier)
        position = position.after_attempt(rules)
        action = next_action(position, failure, rules)
        if action.tier:
            position = position.on(action.tier)
        elif action.kind != "retry":
            return Forecast(attempts, action.stop_reason)


def most_attempts(position: Position, rules: ClimbLimits) -> int:
    """The longest that one dispatch can go on, whatever its failures are."""
    retried = (Failure.VERIFICATION_FAILED, Failure.TIMEOUT)
    return max(forecast(position, rules, each).attempts.count(position.tier) for each in retried)
