"""How the tasks of one command have ended so far."""

import math
import re
import sys
import threading
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from ladder.domain.budgets import CommandBudget
from ladder.domain.money import PER_USD, dollars
from ladder.domain.records import DELIVERED, Outcome, Status, shown_key
from ladder.escalation import REJECTIONS, TABLE, Failure, goes_sideways
from ladder.reports.results import EXIT_CODES
from ladder.store.store import stamp
from ladder.support.plural import counted
from ladder.support.redact import shorten

WAITING = (Status.STAGED, Status.NEEDS_REVIEW, Status.PENDING)
_COMMAND_WITH_OUTPUT = re.compile(r"(?s)the check `.*` (?:exited|could not run) .*?:\n")
# Without a command's output to go by, it takes this many equal rejections to doubt the check.
_MANY_EQUAL = 20


class _Row(NamedTuple):
    status: Status
    quote: int = 0
    rejection: str | None = None
    at_provider: bool = False
    bundle: str | None = None


class Summary:
    """Workers add to it while a progress bar reads it."""

    def __init__(self, total: int, batch: str, budget: CommandBudget, many: bool) -> None:
        self.total, self.budget, self._batch = total, budget, batch
        self.many = many
        self.done = self.reused = self.not_started = self.old_rejections = self.staged_quote = 0
        self.paid_for = self.at_provider = self.pruned = 0
        self.patches: list[tuple[str, tuple[str, ...]]] = []  # not yet applied: names and files
        self.form_only = 0  # accepted on the cheap by checks that a wrong answer would pass
        self.statuses: Counter[Status] = Counter()
        self.reasons: dict[Status, str] = {}  # the first, for each status
        self.stamps: dict[int, str] = {}  # by chain
        self._has_unjudged = False
        self.is_recheck = self.was_batched = self.has_other_budgets = False
        self.remarks: list[str] = []  # the operation's own
        self._held_back = self._held_back_likely = self._room_needed = 0
        self._rejections: Counter[str] = Counter()
        self._rows: dict[int, _Row] = {}
        self._batches: set[str] = set()
        self._lock = threading.Lock()

    def add(self, outcome: Outcome, reused: bool) -> None:
        with self._lock:
            self.done += 1
            self.reused += reused
            self.not_started += outcome.chain.id is None and outcome.status == Status.PENDING
            self.pruned += outcome.chain.pruned
            self.old_rejections += reused and outcome.dispatch.failure in REJECTIONS
            chain, dispatch = outcome
            self._has_unjudged |= outcome.status == Status.HALTED and (
                dispatch.failure == Failure.UNVERIFIABLE
            )
            self.paid_for += not reused and any(call.cost for call in chain.calls_of(dispatch))
            if outcome.status == Status.ACCEPTED and not (reused or dispatch.reference):
                is_unproven = bool(chain.batch) and not chain.covered
                self.form_only += is_unproven and dispatch.task.checks_form_only
            if outcome.status == Status.ACCEPTED and not (dispatch.applied_to or dispatch.branch):
                answer = chain.answer_of(dispatch) if dispatch.task.repo else None
                if answer and answer.patch:
                    self.patches.append((shown_key(chain.key) or dispatch.id, answer.changed_files))
            self._batches.add(outcome.chain.batch)
            self._put(outcome)

    def hold_back(self, likely: int, reservation: int, is_batched: bool) -> None:
        """A provider's batch holds every reservation at once. Live calls can take turns."""
        with self._lock:
            self._held_back += 1
            self._held_back_likely += likely
            room = self._room_needed
            self._room_needed = (
                room + reservation - likely if is_batched else max(room, reservation)
            )

    @property
    def budget_advice(self) -> list[str]:
        if not self._held_back:
            return []
        likely, rows = self._held_back_likely, counted(self._held_back, "row")
        needed = math.ceil((likely + self._room_needed) * 100 / PER_USD) / 100
        return [
            f"the {rows} that did not fit will likely cost {dollars(likely)}. To send them, run "
            f"this again with a --budget of ${needed:,.2f} or more"
            + ", once the registry's budgets have that much left"
            * self.has_other_budgets
        ]

    @property
    def news(self) -> list[str]:
        """What a person should hear besides the counts."""
        lines = []
        if self.budget.fallback_calls:
            calls = counted(self.budget.fallback_calls, "call")
            lines.append(f"fallbacks served {calls} for {dollars(self.budget.fallback_cost)}")
        for status, reason in self.reasons.items():
            if reason and status not in DELIVERED and self.statuses[status]:
                lines.append(first_reason(status) + " ".join(shorten(reason, 300).split()))
        if self._has_unjudged and self.batch and not self.check_is_suspect:
            lines.append(
                "an answer that a check could not judge is in the column `ladder_rejected` of "
                f"`ladder results {self.batch} --table`. If it is right, run `ladder verify ID "
                "--accept`"
            )
        return [*lines, *self.remarks, *self.budget_advice]

    def update(self, outcome: Outcome) -> None:
        """For a task that has been added, and that another run has changed since."""
        with self._lock:
            self._count(self._rows[outcome.chain.id or 0], -1)
            self._put(outcome)

    @property
    def batch(self) -> str:
        """The batch that all the tasks belong to, if there is one."""
        return self._batch or (min(self._batches) if len(self._batches) == 1 else "")

    @property
    def staged_ids(self) -> list[str]:
        return [row.bundle for row in self._rows.values() if row.bundle]

    @property
    def counts(self) -> str:
        return ", ".join(f"{self.statuses[x]:,} {x}" for x in Status if self.statuses[x])

    @property
    def exit_code(self) -> int:
        return max((EXIT_CODES[status] for status in +self.statuses), default=0)

    @property
    def is_news(self) -> bool:
        """Whether someone who asked for quiet should still hear of this run."""
        waits = any(self.statuses[status] for status in (*WAITING, Status.SKIPPED))
        went_wrong = self.exit_code and self.reused < self.done
        return bool(waits or went_wrong or self.done < self.total or self.budget.fallback_calls)

    @property
    def check_is_suspect(self) -> bool:
        rejections = +self._rejections
        ran = self.done - self.statuses[Status.PENDING] - self.statuses[Status.SKIPPED]
        return rejections.total() == ran and points_at_the_check(rejections, ran)

    def _put(self, outcome: Outcome) -> None:
        (chain, dispatch), status = outcome, outcome.status
        quote = (
            chain.staged_dispatch.quote if chain.staged_dispatch and status == Status.STAGED else 0
        )
        rejected = dispatch.failure in REJECTIONS and status != Status.PENDING
        # A sample is enough to tell that the reasons differ, and holding all would take memory.
        reason = "\n".join(dispatch.reasons) if len(self._rejections) < _MANY_EQUAL else ""
        bundle = (
            chain.staged_dispatch.id if chain.staged_dispatch and status == Status.STAGED else None
        )
        row = _Row(
            status,
            quote,
            sys.intern(reason) if rejected else None,
            bool(dispatch.provider_batch),
            bundle,
        )
        self._count(row, 1)
        self.reasons.setdefault(status, next(iter(dispatch.reasons), ""))
        if chain.id:
            self._rows[chain.id], self.stamps[chain.id] = row, stamp(chain)

    def _count(self, row: _Row, sign: int) -> None:
        self.statuses[row.status] += sign
        self.staged_quote += sign * row.quote
        self.at_provider += sign * row.at_provider
        if row.rejection is not None:
            self._rejections[row.rejection] += sign


def points_at_the_check(reasons: Collection[str], rows: int) -> bool:
    """Given the distinct reasons for which all of `rows` were rejected."""
    if len(reasons) != 1:
        return False
    if _COMMAND_WITH_OUTPUT.match(reason := min(reasons)):
        return rows >= 2
    # A grader or a second opinion that is down is no fault of the check.
    is_outage = any(f": {name}: " in reason for name in TABLE if goes_sideways(name))
    return rows >= _MANY_EQUAL and not is_outage


def first_reason(status: Status) -> str:
    return f"{status}, for example because: "
