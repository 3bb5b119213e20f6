"""The result of one task, and the exit code of each status."""

import contextlib
import re
import sys
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ladder.domain import answers
from ladder.domain.answers import Answering
from ladder.domain.homes import home
from ladder.domain.money import to_usd
from ladder.domain.records import DELIVERED, Call, Outcome, Status, shown_key
from ladder.errors import LadderError
from ladder.escalation import LEARNED
from ladder.provider_registry.registry import Registry
from ladder.reports.data import Data, repr_of
from ladder.store.bundles import Bundles
from ladder.support.redact import Secrets

EXIT_CODES: dict[str, int] = {
    Status.ACCEPTED: 0,
    Status.UNVERIFIED: 0,
    Status.SKIPPED: 0,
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
class Result(Data, Answering):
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
    field_confidence: dict[str, float] | None = None
    covered: bool = False  # by a claim of `calibrate`
    pruned: bool = False
    changed_files: list[str] = field(default_factory=list)
    applied_to: str | None = None  # the checkout that has its patch
    branch: str | None = None
    # If the task has a schema: its Pydantic class, if any, and the folder to import that from.
    # A colleague's task has no folder, since importing from it would run their code.
    _schema: tuple[str | None, str | None] | None = field(default=None, compare=False)

    __repr__ = repr_of("id", "key", "status", "tier", "answer", "reasons", "chain_cost_usd")

    @property
    def parsed(self) -> Any:
        """The answer as an instance of its schema's Pydantic class, or as decoded JSON.

        It is None with no answer, and the text itself where the task has no schema.
        """
        if self.answer is None or self._schema is None:
            return self.answer
        from ladder.checks import python
        from ladder.support import python_names

        name, folder = self._schema
        try:
            with contextlib.suppress(python_names.NotFound):  # as in a later notebook
                if name:
                    return python.parse(python_names.find(name, folder), self.answer)
            return answers.parse(self.answer)
        except ValueError as error:  # a person has accepted it over the checks
            raise LadderError(f"the answer of {self.id} does not fit its schema: {error}") from None


@dataclass(slots=True)
class StageResult(Result):
    """If nothing was staged, `stop_reason` names the limit that was met, where there is one."""

    _exit_code: int = 0

    __repr__ = repr_of("id", "status", "staged", "stop_reason")


@dataclass(eq=False)
class Applied(Data):
    id: str
    repo: str
    already_applied: bool
    key: str | None
    branch: str | None
    commit: str | None


@dataclass(eq=False)
class OutsideVerdict(Data):
    """On work that was done elsewhere."""

    status: str
    verdict: str
    reasons: list[str]
    cost_usd: float

    @classmethod
    def of(cls, result: Result) -> "OutsideVerdict":
        verdicts = {Status.ACCEPTED.value: "passed", Status.UNMET.value: "failed"}
        verdict = verdicts.get(result.status, "unverifiable")
        return cls(result.status, verdict, result.reasons, result.chain_cost_usd)


class Explanation(NamedTuple):
    """The facts behind a result that a message to a person needs, and the JSON does not have."""

    reused: bool  # an earlier run did all the work
    holder: str | None
    attempts: int
    escalations: int
    lane: str | None  # the one that gave the dispatch's answer, if it has one
    unapplied_patch: bool
    can_recheck: bool
    paid_checks: list[str]  # who they ask
    missing_keys: list[str]  # only if no lane of the tier has a key


def explain(outcome: Outcome, registry: Registry, reused: bool) -> Explanation:
    chain, dispatch = outcome
    answer, escalations, step = chain.answer_of(dispatch), 0, dispatch
    while step.parent_id:
        escalations, step = escalations + 1, chain.dispatch(step.parent_id)
    lanes = tier.lanes if (tier := registry.tiers.get(dispatch.tier)) else ()
    graded = dispatch.task.rubric or "grader" in registry.file.review.demands
    keys = dict.fromkeys(lane.key_source for lane in lanes)
    return Explanation(
        reused,
        chain.holder,
        len(chain.position(dispatch).costs),
        escalations,
        answer.lane if answer else None,
        unapplied_patch=bool(
            answer and answer.patch and not (dispatch.applied_to or dispatch.branch)
        ),
        can_recheck=bool(answer and answer.unjudged),
        paid_checks=["the grader"] * bool(graded) + ["--agree"] * bool(dispatch.task.agree),
        missing_keys=list(keys) if all(lane.key.problem for lane in lanes) else [],
    )


def result_of(outcome: Outcome, bundles: Bundles, secrets: Secrets) -> Result:
    (chain, dispatch), status = outcome, outcome.status
    if not dispatch.id:
        return Result(key=shown_key(chain.key), status=status.value, reasons=list(dispatch.reasons))
    calls, task, followup = chain.calls_of(dispatch), dispatch.task, chain.staged_dispatch
    folder = None if bundles.are_shared and chain.home != home() else sys.intern(task.cwd)
    answer, best = chain.answer_of(dispatch), None
    if status not in DELIVERED:
        answer, best = None, answer if status == Status.NEEDS_REVIEW else chain.best
    if best and best.lane == LEARNED and status != Status.NEEDS_REVIEW:
        best = None  # no claim covers it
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
        covered=chain.covered,
        pruned=chain.pruned,
        applied_to=dispatch.applied_to,
        branch=dispatch.branch,
        _schema=(task.parse_as, folder) if task.schemas else None,
    )
    if chain.is_proposed:
        result.reasons = ["the student's answer waits for the claim to cover it"]
    if shown := answer or best:
        result.confidence = shown.confidence
        result.changed_files = list(shown.changed_files or _files_in(shown.patch or b""))
        if scores := shown.field_confidence:
            wanted = (*task.label_fields, *task.compare)
            result.field_confidence = {x: scores[x] for x in wanted if x in scores} or None
    if followup:
        path = str(bundles.path(followup.id))
        result.staged = StagedClimb(followup.id, path, followup.tier, to_usd(followup.quote))
    return result


def _files_in(patch: bytes) -> list[str]:
    """For format 1, which did not list them."""
    found = re.findall(rb'(?m)^diff --git "?a/(.*?)"? "?b/\1"?$', patch)
    return [name.decode(errors="replace") for name in found]
