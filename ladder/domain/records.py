"""What happened, as plain records. A chain holds all of them; the store saves what changed."""

import os
import time
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from ladder.domain.findings import Verdict
from ladder.domain.task import Task
from ladder.escalation import LEARNED, REJECTIONS, Failure, Position, goes_sideways


class Status(StrEnum):
    ACCEPTED = "accepted"
    UNVERIFIED = "unverified"
    SKIPPED = "skipped"
    STAGED = "staged"
    NEEDS_REVIEW = "needs_review"
    PENDING = "pending"
    UNMET = "unmet"
    DISCARDED = "discarded"
    UNAVAILABLE = "unavailable"
    OVER_BUDGET = "over_budget"
    HALTED = "halted"


DELIVERED = (Status.ACCEPTED, Status.UNVERIFIED)
PASSED_ITS_CHECKS = (*DELIVERED, Status.NEEDS_REVIEW)
Folder = Literal["staged", "promoted", "discarded"]
# Trials, probes and checks of outside work are paid for and recorded too, but never climb.
ChainKind = Literal["task", "trial", "advice", "probe"]
Role = Literal["answer", "grader", "opinion"]
OPERATOR = "operator"  # stands for the lane, in an answer that a person wrote
# Starts the key of a row that is known only by its content. No typed key can start with it.
BY_CONTENT = "\x1f"
_LETTERS = "abcdefghjkmnpqrstuvwxyz"
_SYMBOLS = _LETTERS + "23456789"


def says_something(status: str, failure: str | None) -> bool:
    """Whether an ending shows how well the model does the task. An outage, for one, does not."""
    if status in (*DELIVERED, Status.UNMET):
        return failure != Failure.TIMEOUT
    return status == Status.HALTED and failure == Failure.REFUSED


def new_id() -> str:
    """Starts with a random letter, so that prefixes are unique and it never reads as a number."""
    # Not from `random`, which the calling program may have seeded.
    first, *rest = os.urandom(12)
    return _LETTERS[first % len(_LETTERS)] + "".join([_SYMBOLS[x % len(_SYMBOLS)] for x in rest])


def shown_key(key: str | None) -> str | None:
    return None if key is None or key.startswith(BY_CONTENT) else key


@dataclass(eq=False)
class Call:
    dispatch_id: str
    attempt: int
    role: Role
    tier: str
    provider: str
    model: str
    fallback: bool
    reserved: int
    started_at: float = field(default_factory=time.time)
    outcome: str | None = None  # None while the reservation is held
    cost: int = 0
    estimated: bool = False
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0
    tool_calls: int = 0
    seconds: float = 0
    prices: str = ""
    accepted: bool = False  # this call's answer passed, and nobody has found fault with it
    unverified: bool = False  # or the one that it delivered with no check
    cache_saved: int = 0  # negative for a call that paid to write the cache
    batched: bool = False  # it went through the provider's batch service
    who: str | None = None  # the user. Ledger formats 1 and 2 did not record these two.
    host: str | None = None

    @property
    def lane(self) -> str:
        return f"{self.provider}/{self.model}"

    @property
    def could_not_run(self) -> bool:
        return goes_sideways(self.outcome)


@dataclass(eq=False)
class Attempt:
    dispatch_id: str
    number: int
    tier_cost: str | None  # None if no lane could run, so that it counts toward no limit
    lane: str | None = None
    verdict: Verdict | None = None
    failure: str | None = None
    checks_passed: int = 0
    unmet_checks: tuple[str, ...] = ()  # the ids of those that rejected the answer or broke
    weight: str | None = None
    reasons: tuple[str, ...] = ()
    text: str | None = None
    patch: bytes | None = None
    confidence: float | None = None
    field_confidence: dict[str, float] | None = None
    model: str | None = None  # the provider's name for the lane's model, at the time
    agreed: int = 0  # further answers that were the same
    changed_files: tuple[str, ...] = ()  # by its patch, relative to `--repo`

    @property
    def counts(self) -> bool:
        """Toward the attempt limit and the cost ceiling."""
        return self.tier_cost is not None and self.failure != Failure.INTERRUPTED

    @property
    def is_whole(self) -> bool:
        """After a failure such as `truncated`, a text is only part of an answer.

        A patch is judged by what it does, however the run that made it ended.
        """
        judged = self.failure in (None, Failure.UNCERTAIN, *REJECTIONS)
        return bool(self.patch or (self.text and judged))

    @property
    def has_answer(self) -> bool:
        return bool(self.text or self.patch)

    @property
    def unjudged(self) -> bool:
        """It has an answer that no check or person has rejected."""
        return self.has_answer and self.failure in (None, Failure.UNVERIFIABLE)


@dataclass(eq=False)
class Dispatch:
    id: str
    parent_id: str | None
    tier: str
    task: Task
    tier_cost: str = "0"  # as the registry had it when the dispatch last ran
    created_at: float = field(default_factory=time.time)
    status: Status = Status.PENDING
    failure: str | None = None
    stop_reason: str | None = None
    reasons: tuple[str, ...] = ()
    # For a followup: where its bundle belongs, why it was staged, and its worst case.
    bundle: Folder | None = None
    cause: str | None = None
    cause_reasons: tuple[str, ...] = ()
    quote: int = 0
    forced: bool = False
    reference: bool = False  # a climb to a calibration's reference
    sampled: bool = False  # such a climb that was drawn at random, and not for any doubt
    shelved: bool = False  # its bundle was dropped only because its row changed
    provider_batch: str | None = None  # the token of the one that its call is out in
    lane_settings: str | None = None  # `Lane.settings` of the lane that called its request bad
    overruled: bool = False  # a person accepted its answer over the checks
    applied_to: str | None = None  # the checkout that has its patch
    branch: str | None = None


@dataclass(eq=False)
class Label:
    """An answer that is trusted, or a person's word that one is not. None is ever changed."""

    dispatch_id: str
    source: Literal["person", "reference"]
    text: str | None  # None once it has been pruned
    trusted: bool = True
    origin: str | None = None  # the edited table and the exported answer, if it came from one
    made_in: str | None = None  # the dispatch that was corrected, if this was carried from there
    at: float = field(default_factory=time.time)


@dataclass(eq=False)
class Note:
    """A decision on the record: a promotion, an edit, a route, a skipped lane."""

    dispatch_id: str
    kind: str
    detail: str = ""
    who: str | None = None
    at: float = field(default_factory=time.time)


@dataclass(eq=False)
class Transcript:
    """What an agent printed in one run."""

    dispatch_id: str
    attempt: int
    lane: str
    text: str


@dataclass(eq=False)
class Chain:
    registry: str
    task_class: str
    fingerprint: str
    question: str | None = None  # by which a row's paid answer is found again
    kind: ChainKind = "task"
    batch: str = ""
    key: str | None = None
    mode: str | None = None
    origin: str | None = None  # the real path of the file that a row was made from
    created_at: float = field(default_factory=time.time)
    owner: str | None = None  # the run that holds the chain; nobody else may change it
    holder: str | None = None  # the owner's user and process, for messages
    pruned: bool = False
    superseded: bool = False  # its row has another chain now, and may come back to this one
    # Why its answer has yet to be checked again: its row's other columns changed, or its checks.
    stale: Literal["row", "checks"] | None = None
    rechecked: bool = False  # `verify` has given it other checks than it began with
    covered: bool = False  # by a calibration's claim
    reads: tuple[str, ...] = ()  # the row's columns that a model was shown
    content: str | None = None  # `Row.content` of those. A person's verdict holds while it is so.
    # Where a later run said to write the answer, which goes over the task's own `output`.
    output: str | None = None
    output_root: str | None = None
    replaces: str | None = None  # the sha256 of a file there that the operator meant to replace

    home: str | None = None  # the user and host whose commands and paths its tasks have
    dispatches: list[Dispatch] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    transcripts: list[Transcript] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    id: int | None = None
    last_owner: str | None = None  # stays set after a release; never stored
    saved: dict[tuple[str, int], Any] = field(default_factory=dict, repr=False)

    def dispatch(self, dispatch_id: str | None) -> Dispatch:
        return next(each for each in self.dispatches if each.id == dispatch_id)

    def attempts_of(self, dispatch: Dispatch) -> list[Attempt]:
        return [each for each in self.attempts if each.dispatch_id == dispatch.id]

    def calls_of(self, dispatch: Dispatch) -> list[Call]:
        return [each for each in self.calls if each.dispatch_id == dispatch.id]

    def note(self, dispatch: Dispatch, kind: str, detail: str = "", who: str | None = None) -> None:
        self.notes.append(Note(dispatch.id, kind, detail, who))

    def noted(self, dispatch: Dispatch, kind: str) -> Note | None:
        notes = reversed(self.notes)
        return next((x for x in notes if (x.dispatch_id, x.kind) == (dispatch.id, kind)), None)

    def answers(self, task: Task) -> bool:
        """Whether this is the same work, as first given or with the checks that `verify` gave."""
        if self.fingerprint == task.fingerprint:
            return True
        now = self.last_run.task
        if not (self.rechecked and task.checks):
            return False
        if now.with_checks_of(task).fingerprint != task.fingerprint:
            return False
        return all(x in now.checks.get(name, ()) for name, xs in task.checks.items() for x in xs)

    def redirected(self, task: Task) -> Task:
        """With the output path that was given last."""
        return (
            task.changed(output=self.output, output_root=self.output_root) if self.output else task
        )

    @property
    def verdict(self) -> Label | None:
        """A person's last word on its answer."""
        return next((x for x in reversed(self.labels) if x.source == "person"), None)

    @property
    def outcome(self) -> "Outcome":
        return Outcome(self, self.result_dispatch)

    @property
    def decided_by_operator(self) -> bool:
        """A person has judged its latest answer, or dropped its climb."""
        latest = self.last_run
        judged = any(self.noted(latest, kind) for kind in ("accepted", "rejected", "audited"))
        by_hand = self.staged_dispatch and self.noted(self.staged_dispatch, "staged")
        return judged or bool(by_hand) or latest.status == Status.DISCARDED

    @property
    def is_referred(self) -> bool:
        """It waits for the person who is a claim's reference."""
        last = self.last_run
        return last.status == Status.NEEDS_REVIEW and bool(self.noted(last, "referred"))

    @property
    def is_proposed(self) -> bool:
        """The student's answer has passed its checks, and waits for a claim to cover it."""
        last = self.last_run
        answer = (
            self.answer_of(last) if (last.status, last.tier) == (Status.PENDING, LEARNED) else None
        )
        return bool(answer and answer.lane == LEARNED and answer.verdict and not answer.failure)

    @property
    def cost(self) -> int:
        return sum(call.cost for call in self.calls)

    @property
    def staged_dispatch(self) -> Dispatch | None:
        """The open followup. A chain has at most one."""
        return next((each for each in self.dispatches if each.bundle == "staged"), None)

    @property
    def last_run(self) -> Dispatch:
        """The last dispatch that has run. A followup counts once promoted, or with an answer."""
        return next(
            each
            for each in reversed(self.dispatches)
            if each.bundle in (None, "promoted") or self.answer_of(each)
        )

    @property
    def result_dispatch(self) -> Dispatch:
        """The dispatch that gives the chain's result: `last_run`, unless that was staged again."""
        latest = self.last_run
        return self.dispatch(latest.parent_id) if latest is self.staged_dispatch else latest

    def answer_of(self, dispatch: Dispatch) -> Attempt | None:
        """The dispatch's last answer that was not rejected, or else its best rejected one."""
        attempts = self.attempts_of(dispatch)
        standing = [each for each in attempts if each.unjudged]
        return standing[-1] if standing else _best(attempts)

    @property
    def best(self) -> Attempt | None:
        return _best(self.attempts)

    def position(self, dispatch: Dispatch, in_run: int = 0) -> Position:
        costs = tuple(Decimal(each.tier_cost or 0) for each in self.attempts if each.counts)
        here = sum(each.counts for each in self.attempts_of(dispatch))
        return Position(dispatch.tier, costs, here, in_run)


class Outcome(NamedTuple):
    """Where a task stands when a command has finished with it."""

    chain: Chain
    dispatch: Dispatch

    @property
    def status(self) -> Status:
        """A chain that is held, or must be checked again, is pending whatever it last recorded."""
        chain = self.chain
        is_open = (chain.owner or chain.stale) and self.dispatch is chain.last_run
        return Status.PENDING if is_open else self.dispatch.status


def _best(attempts: list[Attempt]) -> Attempt | None:
    """Most checks passed, the latest on a tie, and never an empty one."""
    answers = (each for each in reversed(attempts) if each.has_answer)
    return max(answers, key=lambda each: each.checks_passed, default=None)
