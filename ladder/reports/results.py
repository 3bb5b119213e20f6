"""The result of one task, and the exit code of each status."""

import re
from dataclasses import dataclass, field

from ladder.domain.money import to_usd
from ladder.domain.records import DELIVERED, Call, Outcome, Status, shown_key
from ladder.reports.data import Data
from ladder.store.bundles import Bundles
from ladder.support.redact import Secrets

EXIT_CODES: dict[str, int] = {
    Status.ACCEPTED: 0,
    Status.UNVERIFIED: 0,
    Status.STAGED: 3,
    Status.NEEDS_REVIEW: 3,
    Status.PENDING: 3,
    Status.UNMET: 4,
    Status.DISCARDED: 4,
    Status.UNAVAILABLE: 5,
    Status.OVER_BUDGET: 6,
    Status.HALTED: 7,
}
_BEST_TEXT = 100_000


@dataclass(slots=True)
class CallResult(Data):
    attempt: int
    provider: str
    model: str
    outcome: str | None
    input_tokens: int
    cached_input_tokens: int
    output_tokens: int
    cost_usd: float
    cost_estimated: bool

    @classmethod
    def of(cls, call: Call) -> "CallResult":
        tokens = (call.input_tokens, call.cached_input_tokens, call.output_tokens)
        outcome, cost = call.outcome and str(call.outcome), to_usd(call.cost)
        return cls(call.attempt, call.provider, call.model, outcome, *tokens, cost, call.estimated)


@dataclass(slots=True)
class StagedClimb(Data):
    id: str
    path: str
    tier_to: str
    max_cost_usd: float


@dataclass(slots=True)
class Result(Data):
    """Where one task stands. The defaults describe a row of a batch that has not started."""

    id: str | None = None
    key: str | None = None
    status: str = Status.PENDING.value
    tier: str | None = None
    parent_dispatch: str | None = None
    task_class: str | None = None
    answer: str | None = None
    best_text: str | None = None
    failure_class: str | None = None
    reasons: list[str] = field(default_factory=list)
    stop_reason: str | None = None
    staged: StagedClimb | None = None
    cost_usd: float = 0.0
    chain_cost_usd: float = 0.0
    calls: list[CallResult] = field(default_factory=list)
    confidence: float | None = None
    changed_files: list[str] = field(default_factory=list)
    applied_to: str | None = None  # the checkout that has its patch
    branch: str | None = None


def result_of(outcome: Outcome, bundles: Bundles, secrets: Secrets) -> Result:
    (chain, dispatch), status = outcome, outcome.status
    if chain.id is None and status == Status.PENDING:
        return Result(key=shown_key(chain.key))
    calls, task, followup = chain.calls_of(dispatch), dispatch.task, chain.staged_dispatch
    answer, best = chain.answer_of(dispatch), None
    if status not in DELIVERED:
        answer, best = None, answer if status == Status.NEEDS_REVIEW else chain.best
    result = Result(
        id=dispatch.id,
        key=shown_key(chain.key),
        status=status.value,
        tier=dispatch.tier,
        parent_dispatch=dispatch.parent_id,
        task_class=chain.task_class,
        answer=secrets.redact(task.answer_in(answer.text)) if answer else None,
        best_text=secrets.excerpt(task.answer_in(best.text), _BEST_TEXT) if best else None,
        failure_class=dispatch.failure and str(dispatch.failure),
        reasons=list(map(str, dispatch.reasons)),
        stop_reason=dispatch.stop_reason,
        cost_usd=to_usd(sum(call.cost for call in calls)),
        chain_cost_usd=to_usd(chain.cost),
        calls=list(map(CallResult.of, calls)),
    )
    if shown := answer or best:
        result.confidence = shown.confidence
        result.changed_files = list(shown.changed_files or _files_in(shown.patch or b""))
    if task.repo:
        applied, branched = chain.noted(dispatch, "applied"), chain.noted(dispatch, "branched")
        result.applied_to = applied.detail if applied else None
        result.branch = branched.detail.partition(" ")[0] if branched else None
    if followup:
        path = str(bundles.path(followup.id))
        result.staged = StagedClimb(followup.id, path, followup.tier, to_usd(followup.quote))
    return result


def _files_in(patch: bytes) -> list[str]:
    """For format 1, which did not list them."""
    found = re.findall(rb'(?m)^diff --git "?a/(.*?)"? "?b/\1"?$', patch)
    return [name.decode(errors="replace") for name in found]
