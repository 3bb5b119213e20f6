"""What calibration does to one chain: freeze it, send it to the reference, or keep its answer."""

from ladder.domain import transitions
from ladder.domain.records import DELIVERED, Attempt, Chain, Dispatch, Status
from ladder.escalation import Action, Failure
from ladder.runner.active import ActiveDispatch, AttemptResult
from ladder.runner.attempt import Attempts
from ladder.runner.conclusion import Conclusion
from ladder.runner.staging import Staging
from ladder.store.calibrations import FrozenRow, Standing

PASSED = (*DELIVERED, Status.NEEDS_REVIEW)
Score = tuple[int, float, int]
_ORDER: dict[Standing, int] = {"reference": 3, "passing": 2, "failing": 1, "decided": 0}


def is_finished(chain: Chain) -> bool:
    latest = chain.last_run
    unfinished = latest.status == Status.PENDING or transitions.is_unfinished(latest)
    return not (chain.owner or unfinished or transitions.can_resume(chain))


def freeze(chain: Chain, reference_lane: str) -> tuple[FrozenRow, Score]:
    dispatch = chain.last_run
    answer = chain.answer_of(dispatch)
    if dispatch.failure == Failure.UNCERTAIN:  # and not an earlier one that passed more checks
        unsure = (x for x in reversed(chain.attempts_of(dispatch)) if x.failure == dispatch.failure)
        answer = next(unsure, answer)
    standing: Standing = "failing"
    if chain.decided_by_operator:
        standing = "decided"
    elif answer and is_keepable(answer):
        standing = (
            "reference" if answer.lane == reference_lane and not answer.failure else "passing"
        )
    place = chain.attempts.index(answer) if answer else None
    signals = (answer.confidence or 0, answer.agreed) if answer else (0, 0)
    return FrozenRow(0, chain.id or 0, dispatch.id, place, standing), (_ORDER[standing], *signals)


def is_keepable(answer: Attempt) -> bool:
    return answer.verdict is not None and answer.failure in (None, Failure.UNCERTAIN)


def frozen_answer(chain: Chain, row: FrozenRow) -> str | None:
    if row.attempt is None or row.standing == "failing":
        return None
    return chain.dispatch(row.dispatch_id).task.answer_in(chain.attempts[row.attempt].text)


def climb_of(chain: Chain, row: FrozenRow) -> Dispatch | None:
    """The row's climb to the reference since it was frozen, unless that was dropped."""
    later = chain.dispatches[chain.dispatches.index(chain.dispatch(row.dispatch_id)) + 1 :]
    return next((x for x in later if x.reference and x.bundle != "discarded"), None)


def reference_answer(chain: Chain, climb: Dispatch) -> str | None:
    passed = (x for x in chain.attempts_of(climb) if x.counts and x.verdict and not x.failure)
    return climb.task.answer_in(answer.text) if (answer := next(passed, None)) else None


def has_matched(chain: Chain, row: FrozenRow, compare: list[str]) -> bool | None:
    """For a sampled row. None while the reference has yet to answer."""
    if row.standing == "reference":
        return True
    climb = climb_of(chain, row)
    if not climb or climb.bundle == "staged":
        # If the operator took the row over, the reference's view is unknown. Assume the worse.
        return False if chain.decided_by_operator else None
    if climb is chain.last_run and not is_finished(chain):
        return None
    ours, theirs = frozen_answer(chain, row), reference_answer(chain, climb)
    return ours is not None and theirs is not None and climb.task.same_answer(ours, theirs, compare)


class Referee:
    """Each method takes a job whose chain the caller holds, and saves afterwards."""

    def __init__(
        self, attempts: Attempts, conclusion: Conclusion, staging: Staging, who: str
    ) -> None:
        self._attempts, self._conclusion = attempts, conclusion
        self._staging, self._who = staging, who

    def stage(self, active: ActiveDispatch, tier: str, why: str) -> None:
        dispatch = active.dispatch
        failure, reasons = dispatch.failure or Failure.UNCERTAIN, dispatch.reasons or (why,)
        if followup := self._staging.stage(active, tier, failure, reasons, reference=True):
            detail = f"{why}; the cost ceiling and the attempt limit do not apply"
            active.chain.note(followup, "calibrated", detail, self._who)

    def keep(self, active: ActiveDispatch, attempt: Attempt) -> bool:
        """For an answer that ranks above the cut. Returns whether its other checks pass."""
        result = AttemptResult(None, (), attempt)
        if attempt.failure:
            before = vars(attempt).copy()
            active.waiver = "calibrate ranked the answer above the cut"
            result = self._attempts.recheck(active, attempt)
            if result.refusal or result.failure == Failure.UNVERIFIABLE:
                vars(attempt).update(before)  # so that a rerun tries again
            if result.refusal or result.failure:
                return False
            attempt.verdict = "passed"  # with no other check, the calibration is its check
        active.note("calibrated", "kept, as it ranks above the cut", self._who)
        self._conclusion.conclude(active, result, Action("accept"))
        return True
