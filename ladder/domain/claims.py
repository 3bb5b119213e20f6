"""A claim that a key's answers match a reference's, and each row's part in it."""

import time
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import Any, Literal, NamedTuple

from ladder.domain import transitions
from ladder.domain.records import (
    OPERATOR,
    PASSED_ITS_CHECKS,
    Attempt,
    Chain,
    Dispatch,
    Label,
    Status,
)
from ladder.escalation import Failure

PERSON = "person"  # as a reference, unless the registry has a tier of that name
# `reference` has the reference's own answer. `failing` has none that passed its checks.
RowState = Literal["passing", "reference", "failing", "decided"]


@dataclass
class Claim:
    id: int | None
    batch: str
    method: Literal["sample", "standing"]
    tier: str
    lane: str
    model: str | None  # the provider's name for it, which claims of ledger format 2 lack
    question: str | None  # `Step.question` of its rows
    compare: list[str]
    match: float | None = None  # None while a sample has certified nothing
    confidence: float | None = None
    ended: str | None = None  # why a standing claim takes no more rows
    started_at: float = field(default_factory=time.time)
    updated_at: float = field(default_factory=time.time)
    details: dict[str, Any] = field(default_factory=dict)  # what only its method needs

    @property
    def is_by_a_person(self) -> bool:
        return self.lane == OPERATOR

    def is_reference(self, attempt: Attempt) -> bool:
        same_model = self.model is None or attempt.model in (None, self.model)
        return attempt.lane == self.lane and same_model


@dataclass(slots=True)
class ClaimRow:
    """One answer as it was frozen, before anything was drawn for it."""

    chain_id: int
    dispatch_id: str
    attempt: int | None  # a place among its chain's attempts
    state: RowState
    rank: int | None = None  # in a sample, from the surest; in a standing claim, the order of draws
    sampled: bool = False
    matched: bool | None = None  # for a sampled row, once that is known
    risk: float | None = None
    chance: float | None = None
    coin: float | None = None
    kept: bool | None = None  # None until it is decided. If not kept, it goes to the reference.


class Fates(NamedTuple):
    """What has become of a claim's rows, as they now are."""

    kept: int = 0
    answered: int = 0  # by the reference
    person: int = 0
    waiting: int = 0
    undecided: int = 0  # a run of the standing method was cut short before it got to them
    discarded: int = 0
    exception: int = 0
    gone: int = 0  # from `results`
    left_out: int = 0  # a person had decided them already, so they are no part of it
    audited: int = 0

    @property
    def rows(self) -> int:
        return sum(self[:8])


def has_begun(earlier: Iterable[Claim], questions: Container[str | None]) -> bool:
    """Whether rows that are asked these questions come too late to get a sample of their own."""
    return any(
        x.method == "standing" or x.question is None or x.question in questions for x in earlier
    )


def is_finished(chain: Chain) -> bool:
    last = chain.last_run
    is_running = last.status == Status.PENDING and not chain.is_proposed
    unfinished = is_running or transitions.is_unfinished(last)
    return not (chain.owner or chain.stale or unfinished or transitions.can_resume(chain))


def is_keepable(answer: Attempt) -> bool:
    return answer.verdict is not None and answer.failure in (None, Failure.UNCERTAIN)


def freeze(chain: Chain, claim: Claim) -> ClaimRow:
    dispatch = chain.last_run
    answer = chain.answer_of(dispatch)
    if dispatch.failure == Failure.UNCERTAIN:  # and not an earlier one that passed more checks
        unsure = (x for x in reversed(chain.attempts_of(dispatch)) if x.failure == dispatch.failure)
        answer = next(unsure, answer)
    state: RowState = "failing"
    if chain.decided_by_operator:
        state = "decided"
    elif answer and is_keepable(answer) and (claim.is_by_a_person or not chain.is_referred):
        state = "reference" if claim.is_reference(answer) and not answer.failure else "passing"
    return ClaimRow(
        chain.id or 0, dispatch.id, chain.attempts.index(answer) if answer else None, state
    )


def frozen_attempt(chain: Chain, row: ClaimRow) -> Attempt | None:
    return None if row.attempt is None or row.state == "failing" else chain.attempts[row.attempt]


def frozen_answer(chain: Chain, row: ClaimRow) -> str | None:
    attempt = frozen_attempt(chain, row)
    return chain.dispatch(row.dispatch_id).task.answer_in(attempt.text) if attempt else None


def climb_of(chain: Chain, row: ClaimRow) -> Dispatch | None:
    """The row's climb to the reference since it was frozen, unless that was dropped."""
    later = chain.dispatches[chain.dispatches.index(chain.dispatch(row.dispatch_id)) + 1 :]
    return next((x for x in later if x.reference and x.bundle != "discarded"), None)


def verdict_on(chain: Chain, row: ClaimRow, claim: Claim) -> Label | None:
    """What a person has said of the row's frozen answer.

    If they have spoken twice, the word that refuses it counts. So a tick can be taken back, and a
    mismatch cannot be talked out of the sample.
    """
    spoken = (x for x in chain.labels if x.source == "person")
    verdicts = list(dropwhile(lambda x: x.dispatch_id != row.dispatch_id, spoken))
    ours, task = frozen_answer(chain, row), chain.last_run.task
    refusals = (
        x
        for x in verdicts
        if not (x.trusted and x.text and ours and task.same_answer(ours, x.text, claim.compare))
    )
    return next(refusals, next(iter(verdicts), None))


def was_asked(chain: Chain, row: ClaimRow, claim: Claim) -> bool:
    """An audit that was dropped counts against the claim, but has measured nothing."""
    if claim.is_by_a_person:
        return bool(verdict_on(chain, row, claim))
    return bool((climb := climb_of(chain, row)) and chain.attempts_of(climb))


def reference_answer(chain: Chain, row: ClaimRow, claim: Claim) -> str | None:
    if claim.is_by_a_person:
        verdict = verdict_on(chain, row, claim)
        return verdict.text if verdict and verdict.trusted else None
    climb = climb_of(chain, row)
    if not (climb and any(map(claim.is_reference, chain.attempts_of(climb)))):
        return None
    return next(
        (x.text for x in chain.labels if (x.dispatch_id, x.source) == (climb.id, "reference")), None
    )


def has_matched(chain: Chain, row: ClaimRow, claim: Claim, is_listed: bool = True) -> bool | None:
    """For a sampled row. None while the reference has yet to answer."""
    if row.state == "reference":
        return True
    if (theirs := reference_answer(chain, row, claim)) is not None:
        ours = frozen_answer(chain, row)
        return ours is not None and chain.last_run.task.same_answer(ours, theirs, claim.compare)
    climb = climb_of(chain, row)
    # Where the reference's view will never be known, assume the worse.
    is_lost = not is_listed or chain.pruned or chain.decided_by_operator
    if claim.is_by_a_person:
        return False if is_lost or chain.last_run.id != row.dispatch_id else None
    is_open = (
        not climb
        or climb.bundle == "staged"
        or (climb is chain.last_run and not is_finished(chain))
    )
    return None if is_open and not is_lost else False


def must_move(chain: Chain, row: ClaimRow, claim: Claim) -> bool:
    """Whether the chain has yet to be kept or staged, as was decided for its row."""
    is_busy = chain.last_run.provider_batch or chain.stale
    if is_busy or chain.superseded or chain.pruned or chain.decided_by_operator:
        return False
    if row.kept is None or row.state in ("reference", "decided"):
        return False
    if can_keep(chain, row):
        return chain.last_run.status not in PASSED_ITS_CHECKS
    if claim.is_by_a_person:
        return not chain.is_referred
    # A sample that was given up may have left it waiting for another reference.
    climb = climb_of(chain, row)
    return not climb or (climb.bundle == "staged" and climb.sampled and climb.tier != claim.tier)


def can_keep(chain: Chain, row: ClaimRow) -> bool:
    answer = frozen_attempt(chain, row)
    return bool(
        row.kept and chain.last_run.id == row.dispatch_id and answer and is_keepable(answer)
    )
