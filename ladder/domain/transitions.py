"""How a chain's records change. Pure: the caller saves the chain, and the bundles follow."""

import time
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from ladder.domain.jobs import Proposal, Submission
from ladder.domain.records import (
    DELIVERED,
    OPERATOR,
    PASSED_ITS_CHECKS,
    Attempt,
    Call,
    Chain,
    Dispatch,
    Label,
    Status,
)
from ladder.domain.task import digest
from ladder.errors import AlreadyClaimed, UsageError
from ladder.escalation import LEARNED, STRIKES, Failure
from ladder.support.plural import counted

_OVERRULED = ("the student overruled it",)


def require_unowned(chain: Chain, dispatch: Dispatch) -> None:
    if chain.owner:
        raise AlreadyClaimed(
            f"{dispatch.id} is held by {chain.holder}. Try again when that run has ended."
        )


def require_staged(chain: Chain, followup: Dispatch) -> None:
    if followup.bundle == "staged":
        return require_unowned(chain, followup)
    staged = chain.staged_dispatch
    hint = f" The bundle that is staged for its task is {staged.id}." if staged else ""
    if not followup.bundle:
        hint = hint or " Nothing is staged for its task; `ladder queue` lists what is."
        raise UsageError(f"{followup.id} is not a bundle.{hint}")
    note = chain.noted(followup, followup.bundle)
    who = f" by {note.who}" if note and note.who else ""
    when = time.strftime(" at %Y-%m-%d %H:%M:%S UTC", time.gmtime(note.at)) if note else ""
    raise AlreadyClaimed(
        f"{followup.id} was already {followup.bundle}{who}{when}.{hint} "
        f"`ladder show {followup.id}` has the receipt."
    )


def require_judgeable(chain: Chain, dispatch: Dispatch) -> None:
    require_unowned(chain, dispatch)
    last = chain.last_run
    if last.provider_batch:
        raise AlreadyClaimed(f"{dispatch.id} is out in a provider's batch. Run `ladder collect`.")
    if chain.pruned or chain.kind != "task":
        what = "has been pruned" if chain.pruned else f"is part of no ladder ({chain.kind})"
        raise UsageError(f"{dispatch.id} {what}, so it cannot be judged. Dispatch it again.")
    if dispatch is not last:
        is_bundle = dispatch is chain.staged_dispatch
        what = "is a bundle that has not run" if is_bundle else "has been overtaken"
        raise UsageError(f"{dispatch.id} {what}. Its chain's latest dispatch is {last.id}.")


def is_unfinished(dispatch: Dispatch) -> bool:
    """An outage, a budget or a signal stopped it, so it can run again on the same tier."""
    stopped = dispatch.status in (Status.UNAVAILABLE, Status.OVER_BUDGET)
    return stopped or (dispatch.status == Status.HALTED and dispatch.failure == Failure.INTERRUPTED)


def can_resume(chain: Chain, retry_halted: bool = False) -> bool:
    """Whether dispatching the same key runs the chain again. That never promotes a bundle."""
    latest = chain.last_run
    if chain.owner or chain.pruned or latest.bundle in ("staged", "discarded"):
        return False
    if latest.status == Status.STAGED:
        return latest.failure == Failure.CREDIT_EXHAUSTED
    halted = latest.status == Status.HALTED
    retry_halted = retry_halted and not latest.reference  # its refusal is never drawn again
    return is_unfinished(latest) or (
        halted and (retry_halted or latest.failure == Failure.UNVERIFIABLE)
    )


def refund_attempts(chain: Chain, dispatch: Dispatch, failures: Container[str | None]) -> None:
    """Stop counting the attempts that ended in these ways. What they cost stays on record."""
    for attempt in chain.attempts_of(dispatch):
        if attempt.failure in failures:
            attempt.tier_cost = None


def drop_answer_without_logprobs(chain: Chain) -> None:
    """Checking it again could never pass `--min-confidence`, so a retry must ask again."""
    answer, wanted = chain.answer_of(chain.last_run), chain.last_run.task.min_confidence is not None
    if wanted and answer and answer.failure == Failure.UNVERIFIABLE and answer.confidence is None:
        answer.failure = Failure.INTERRUPTED


def blame_the_lane(chain: Chain, dispatch: Dispatch, reason: str) -> None:
    """Its strikes have turned out to be an outage. The note lets that happen only once."""
    refund_attempts(chain, dispatch, STRIKES)
    if not chain.noted(dispatch, "struck"):
        chain.note(dispatch, "struck", reason)


def end_as_outage(chain: Chain, reason: str) -> None:
    """For a chain that had ended before its lane was found to be down."""
    dispatch = chain.last_run
    if dispatch.failure in STRIKES and not (chain.pruned or chain.decided_by_operator):
        blame_the_lane(chain, dispatch, reason)
        if chain.staged_dispatch:
            drop_followup(chain, "the lane was down")
        end(chain, dispatch, Status.UNAVAILABLE, Failure.LANE_DOWN, (reason,))


def end(
    chain: Chain,
    dispatch: Dispatch,
    status: Status,
    failure: str | None = None,
    reasons: tuple[str, ...] = (),
    stop_reason: str | None = None,
    *,
    blameless: bool = False,
) -> None:
    """Record how a dispatch ended, and leave the chain's bundles and labels to match.

    A `blameless` end, such as being drawn for a sample, takes no credit from an answer that passed.
    """
    dispatch.status, dispatch.failure = status, failure
    dispatch.reasons, dispatch.stop_reason, dispatch.provider_batch = reasons, stop_reason, None
    if dispatch.bundle:
        dispatch.bundle = "promoted"
    if is_unfinished(dispatch):
        if dispatch.bundle and not chain.staged_dispatch:
            dispatch.bundle = "staged"  # so that `promote` can run it again
    elif status != Status.STAGED and chain.staged_dispatch:
        drop_followup(chain, "no longer needed")
    _update_labels(chain, dispatch)
    if blameless:
        return
    answer = chain.answer_of(dispatch) if status in DELIVERED else None
    calls = chain.calls_of(dispatch)
    asked = [x for x in calls if answer and (x.attempt, x.role) == (answer.number, "answer")]
    for call in calls:
        gave_it = call in asked[-1:]
        call.accepted = gave_it and status == Status.ACCEPTED
        call.unverified = gave_it and status == Status.UNVERIFIED


def _update_labels(chain: Chain, dispatch: Dispatch) -> None:
    if dispatch.status not in PASSED_ITS_CHECKS:
        if (verdict := chain.verdict) and verdict.trusted:  # they have since had it rejected
            chain.labels.append(Label(dispatch.id, "person", verdict.text, trusted=False))
    elif dispatch.reference and all(x.dispatch_id != dispatch.id for x in chain.labels):
        answer = chain.answer_of(dispatch)
        assert answer
        chain.labels.append(Label(dispatch.id, "reference", dispatch.task.answer_in(answer.text)))


def add_verdict(chain: Chain, attempt: Attempt, trusted: bool, origin: str | None = None) -> None:
    """A person's word on an answer. It belongs to the row, and so outlasts a change of prompt."""
    text = chain.dispatch(attempt.dispatch_id).task.answer_in(attempt.text)
    chain.labels.append(Label(attempt.dispatch_id, "person", text, trusted, origin))


def set_answer(chain: Chain, text: str, how: str, who: str | None, origin: str | None) -> None:
    """The operator's text becomes the answer. The model's stays on the receipt, as rejected."""
    dispatch = chain.last_run
    earlier, offered = chain.attempts_of(dispatch), chain.answer_of(dispatch)
    if offered and offered.failure is None and dispatch.task.answer_in(offered.text) == text:
        chain.note(dispatch, "accepted", how, who)  # it is the model's, which keeps the credit
        add_verdict(chain, offered, True, origin)
        chain.stale = None
        end(chain, dispatch, Status.ACCEPTED)
        return
    for attempt in earlier:
        if attempt.unjudged:
            attempt.verdict, attempt.failure = "failed", Failure.VERIFICATION_FAILED
            attempt.reasons = ("the operator corrected it",)
    own = Attempt(dispatch.id, len(earlier) + 1, None, OPERATOR, "passed")
    own.text = dispatch.task.as_reply(text)
    chain.attempts.append(own)
    chain.note(dispatch, "accepted", f"the operator's own answer, {how}", who)
    add_verdict(chain, own, True, origin)
    dispatch.overruled, chain.stale = True, None
    end(chain, dispatch, Status.ACCEPTED)


def carry_verdict(chain: Chain, verdict: Label) -> None:
    """Gives the chain an answer that a person gave to its row before."""
    set_answer(chain, verdict.text or "", f"kept from {verdict.dispatch_id}", None, verdict.origin)
    chain.labels[-1].made_in = verdict.made_in or verdict.dispatch_id


def copy_of_the_correction(chain: Chain) -> Chain | None:
    """A new, superseded chain with this one's correction. It applies if the old values return."""
    if not ((verdict := chain.verdict) and verdict.trusted and verdict.text is not None):
        return None
    last = chain.last_run
    same = Submission(last.task, last.tier, chain.key, chain.mode, origin=chain.origin)
    copy = same.new_chain(Path(chain.registry), chain.batch)
    copy.fingerprint, copy.question = chain.fingerprint, chain.question
    copy.reads, copy.content, copy.superseded = chain.reads, chain.content, True
    carry_verdict(copy, verdict)
    return copy


def stand_for(chain: Chain, content: str) -> None:
    """A person wrote its answer for new values, such as a reply for a ticket's corrected team.

    Its task still has the old values, so it gets a fingerprint that no task has. Otherwise the
    reply would be given to the old team if that came back.
    """
    chain.content, chain.rechecked = content, False
    chain.fingerprint = chain.question = digest([chain.fingerprint, content])[:32]


def refer_to_a_person(chain: Chain, who: str | None) -> None:
    """For a claim whose reference is a person. Nothing here says why the row was chosen."""
    dispatch = chain.last_run
    reasons = ("it waits for a reviewer",)
    end(chain, dispatch, Status.NEEDS_REVIEW, None, reasons, blameless=True)
    chain.note(dispatch, "referred", "to a reviewer, by calibrate", who)


def add_proposal(chain: Chain, proposal: Proposal) -> Attempt:
    dispatch = chain.last_run
    attempt = Attempt(dispatch.id, len(chain.attempts_of(dispatch)) + 1, None, LEARNED)
    attempt.text, dispatch.status = proposal.text, Status.PENDING
    chain.attempts.append(attempt)
    examples = counted(proposal.examples, "paid answer")
    chain.note(dispatch, "proposed", f"by the student, which had learned from {examples}")
    return attempt


def hold_proposal(chain: Chain, dispatch: Dispatch) -> None:
    """It has passed its checks, and now waits for a claim."""
    for attempt in chain.attempts_of(dispatch):
        if attempt.unjudged and attempt.lane != LEARNED:
            attempt.failure, attempt.reasons = Failure.UNCERTAIN, _OVERRULED
    dispatch.tier, dispatch.tier_cost = LEARNED, "0"
    end(chain, dispatch, Status.PENDING)


def drop_proposal(attempt: Attempt) -> None:
    """Its text goes, so that it can never be shown as a row's best answer."""
    attempt.text, attempt.failure = None, attempt.failure or Failure.INTERRUPTED


def withdraw_proposal(chain: Chain) -> None:
    """No claim will cover it, so the model's answer counts again, or a model is to be asked."""
    if not chain.owner and chain.is_proposed:
        drop_proposal(chain.attempts[-1])
        for attempt in (x for x in chain.attempts if x.reasons == _OVERRULED):
            attempt.failure, attempt.reasons = None, ()
        end(chain, chain.last_run, Status.HALTED, Failure.INTERRUPTED, ("the step has no claim",))


def drop_followup(chain: Chain, why: str, who: str | None = None) -> None:
    followup = chain.staged_dispatch
    assert followup
    followup.bundle, followup.status = "discarded", Status.DISCARDED
    chain.note(followup, "discarded", why, who)


def discard(chain: Chain, why: str, who: str | None = None) -> None:
    """Drop the open followup, which ends the chain as `discarded`."""
    drop_followup(chain, why, who)
    chain.last_run.status = Status.DISCARDED


def shelve(chain: Chain) -> None:
    """Its row has changed, so its bundle must not be promoted unless the row changes back."""
    if followup := chain.staged_dispatch:
        followup.shelved = True
        discard(chain, "its row changed")


def revive(chain: Chain) -> None:
    """Its row is again as it was, so the chain stands as it did."""
    chain.superseded = False
    followup = chain.dispatches[-1]
    if followup.shelved:
        followup.shelved, followup.bundle, followup.status = False, "staged", Status.PENDING
        chain.dispatch(followup.parent_id).status = Status.STAGED
    chain.note(chain.last_run, "resumed", "its row asks the same again, so nothing was bought")


def take_costs(chain: Chain, finished: Sequence[Call]) -> None:
    """From a run that lost the chain. What its calls cost replaces what was held or guessed."""
    for seq, (stored, call) in enumerate(zip(chain.calls, finished, strict=False)):
        is_unknown = stored.outcome is None or (
            stored.outcome == Failure.INTERRUPTED and stored.estimated
        )
        if call.outcome and is_unknown and stored.started_at == call.started_at:
            chain.calls[seq] = replace(call, accepted=False, unverified=False)


def abandon(chain: Chain) -> None:
    """The chain's owner died. Its calls may have been billed in full, so they stay charged."""
    for call in chain.calls:
        if call.outcome is None and not call.batched:
            call.outcome, call.cost, call.estimated = Failure.INTERRUPTED, call.reserved, True
    reasons = (f"ladder stopped unexpectedly; the run was {chain.holder}",)
    chain.owner = chain.holder = None
    for dispatch in chain.dispatches:
        running = dispatch.status == Status.PENDING and not dispatch.provider_batch
        if not running or dispatch.bundle in ("staged", "discarded") or chain.is_proposed:
            continue
        number = len(chain.attempts_of(dispatch)) + 1
        if cut := [call for call in chain.calls_of(dispatch) if call.attempt == number]:
            attempt = Attempt(dispatch.id, number, None, cut[-1].lane, failure=Failure.INTERRUPTED)
            chain.attempts.append(attempt)
        end(chain, dispatch, Status.HALTED, Failure.INTERRUPTED, reasons)
