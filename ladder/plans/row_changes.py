"""Which chain answers each row of a new input, and what that does to the job's other chains.

A row's answer is, in this order: what a person decided, as long as the row's own text is the same;
what was paid for, whenever the same question was asked of this row; or a new one.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Literal

from ladder.domain import transitions
from ladder.domain.homes import Site
from ladder.domain.jobs import MISREAD, Row, Submission, cells_of
from ladder.domain.records import DELIVERED, OPERATOR, Chain, Label, Status, shown_key
from ladder.domain.task import Task
from ladder.jobs.batch import Batch
from ladder.jobs.matching import Matching, warning_of_rows_that_leave
from ladder.jobs.reader import Services
from ladder.jobs.rows import attached
from ladder.store.job_rows import ChainHead, RowHead
from ladder.store.jobs import Changes
from ladder.support.plural import counted
from ladder.support.stop import Stop

Stale = Literal["row", "checks"] | None


def has_same_text(chain: Chain, row: Row, reads: Sequence[str], before: Row | None = None) -> bool:
    """Whether the row's own text is what it was when this chain answered it."""
    if chain.fingerprint == row.fingerprint:
        return True
    if chain.content:
        # The second is for a column that has been renamed.
        return chain.content in (row.content(chain.reads), row.content(reads))
    # Before format 3 a chain did not record that, so go by the row as it was, or by its task.
    task = chain.dispatches[0].task
    if chain.pruned:
        return False
    if row.attached not in (attached(task.files[at:]) for at in range(len(task.files) + 1)):
        return False
    now = cells_of(row.columns)
    if before and before.data and not chain.superseded:
        return all(now.get(name) == cells_of(before.columns).get(name) for name in reads)
    return all(now.get(name, "") in f"{task.prompt}\n{task.system}" for name in reads)


def form_fault(services: Services, task: Task, text: str) -> str | None:
    """Why a person's answer is not one that the task's labels or schemas allow."""
    answer = task.answer_in(task.as_reply(text))
    if task.choices and answer not in task.choices:
        return f"{answer[:200]!r} is not one of: {', '.join(task.choices)}"
    for schema in task.schemas:
        found = services.matcher.check("schema", schema, answer, task.check_timeout, Stop())
        if found.verdict != "passed":
            return found.reason[:500]
    return None


class RowChanges:
    def __init__(
        self,
        services: Services,
        key: str,
        given: Batch,
        append: bool,
        again: int,
        positions: Sequence[int] | None = None,
    ) -> None:
        """`again` is how many rows are to be bought afresh.

        A job file's step gives the `positions`, since its job has settled each row's key and place.
        """
        self._services, self._store, self._key, self._given = services, services.store, key, given
        self._again, listed = again, services.store.rows
        stored = listed.heads(key, given.evidence if append else None)
        matching = Matching(
            given, stored, partial(listed.with_keys, key), append, positions is not None
        )
        self.keys, self._of_matching = matching.keys, list(matching.warnings())
        self.given_keys = {head.key for head in matching.stored if head}  # as they are stored
        self._judged = listed.judged_chains(key)
        self._superseded: list[int] = []
        self._edited: dict[int, Callable[[Chain], None]] = {}
        self._carried: dict[int, Chain] = {}
        self.set_aside = self._forbidden = self._revived = self._left = self._listed = 0
        self._misread = self._decided = 0
        self._ids = [head and self._choose(at, head) for at, head in enumerate(matching.stored)]
        self.positions = positions or range(len(given))
        if append and not positions:
            self.positions = list(matching.positions(listed.next_position(key)))
        if given and not append:
            self._listed = sum(head.position is not None for head in stored)
            self._drop_the_rest(matching)
        added = list(self._carried.values())
        self.to_store = Changes(matching.renamed, self._superseded, self._edited, added)

    def chains(self, places: Sequence[int], is_stored: bool) -> Iterator[Chain | None]:
        """Each row's chain, as it is or will be once these changes are stored."""
        found = self._store.chains([chain_id for at in places if (chain_id := self._ids[at])])
        for place in places:
            chain = next(found) if self._ids[place] else self._carried.get(place)
            if chain and not is_stored:
                self._edited.get(chain.id or 0, lambda chain: None)(chain)
            yield chain

    def warnings(self) -> Iterator[str]:
        if self.set_aside:
            yield (
                f"this sets aside {counted(self.set_aside, 'correction')}, since the text of those "
                "rows has changed or been pruned. They are asked again. A correction that was not "
                "pruned stays on its receipt, and applies again if the text is put back"
            )
        if self._misread:
            yield MISREAD.format(counted(self._misread, "stored answer"))
        if self._forbidden:
            yield (
                f"the labels or the schema no longer allow {counted(self._forbidden, 'correction')}"
                ". Those rows are `needs_review`; see `ladder review`"
            )
        yield from warning_of_rows_that_leave(self._left, self._listed, "--append")
        yield from self._of_matching

    def remarks(self) -> Iterator[str]:
        if kept := len(self._carried) + self._decided - self._forbidden:
            yield f"kept {counted(kept, 'answer')} that you had decided"
        if self._revived:
            yield f"found {counted(self._revived, 'answer')} that an earlier run had paid for"

    def _choose(self, place: int, head: RowHead) -> int | None:
        """The id of the row's chain, unless it is to have a new one."""
        live = head.chain
        chosen = None if self._given.given[place].is_skipped else self._best(place, head)
        if live and live.id != chosen:
            self._superseded.append(live.id)
        return chosen

    def _best(self, place: int, head: RowHead) -> int | None:
        given, live = self._given.given[place], head.chain
        if live and live.question is None and self._is_read_otherwise(place, head, live):
            return live.id
        judged = self._last_verdict(place, head)
        verdict = judged.verdict if judged else None
        if judged and verdict and verdict.trusted:
            is_live = live and live.id == judged.id and not (judged.pruned and verdict.text)
            if live and is_live and self._asks_the_same(place, live):
                if live.fingerprint != given.fingerprint:
                    self._edited[live.id] = partial(
                        _take_checks, self._services.site, self._given.submission(place).task
                    )
                return live.id
            if verdict.text is not None and not judged.last_run.task.repo:
                if claimed := self._claimed_chain(place, head, verdict):
                    task = self._given.submission(place).task
                    self._edited[claimed.id] = partial(_decide, self._services.site, task, verdict)
                    self._decided += 1
                    return claimed.id
                carried = self._carry(self._given.submission(place), place, verdict)
                carried.covered = judged.covered and judged.fingerprint == carried.fingerprint
                self._carried[place] = carried
                return None
            self.set_aside += 1
        if self._again:
            self._again -= 1
            return None
        if live and live.fingerprint == given.fingerprint and head.digest in (None, given.digest):
            return live.id
        earlier = [x for x in self._earlier.get(head.key, ()) if not x.pruned]
        found = next((x for x in (live, *earlier) if x and self._asks_the_same(place, x)), None)
        if not found:
            return None
        stale: Stale = "row" if given.has_command or found.rechecked else None
        stale = "checks" if found.fingerprint != given.fingerprint else stale
        if stale and found.pruned:
            return None
        if stale or found is not live:
            self._revived += found is not live
            rejection = verdict if judged and judged.id != found.id else None
            self._edited[found.id] = partial(_reuse, given.fingerprint, stale, rejection)
        return found.id

    def _claimed_chain(self, place: int, head: RowHead, verdict: Label) -> ChainHead | None:
        """One that asked this before and is part of a claim, which has to hear of the verdict."""
        chains = (x for x in (head.chain, *self._earlier.get(head.key, ())) if x and not x.pruned)
        if not (same := [x for x in chains if self._asks_the_same(place, x)]):
            return None
        if form_fault(self._services, self._given.submission(place).task, verdict.text or ""):
            return None
        claimed = self._store.claims.rows_of([x.id for x in same])
        idle = {x.id for x in self._store.chains(list(claimed)) if not _is_busy(x)}
        return next((x for x in same if x.id in idle), None)

    def _is_read_otherwise(self, place: int, head: RowHead, live: ChainHead) -> bool:
        """Whether an old chain is this row's, and all that has changed is how it is read."""
        submission = self._given.submission(place)
        first, is_kept = submission.first_reading, not self._again or head.key in self._judged
        if not (first and is_kept and submission.is_stored_as(live.fingerprint, live.question)):
            return False
        if not first.was_misread and first.fingerprint == submission.task.fingerprint:
            return False
        self._edited[live.id] = submission.adopt
        self._misread += first.was_misread
        return True

    def _last_verdict(self, place: int, head: RowHead) -> Chain | None:
        """The chain with a person's last word on the row's text as it now is."""
        if not (ids := self._judged.get(head.key)):
            return None
        row, reads = self._given.row(place), self._given.submission(place).reads
        chains = list(self._store.chains(ids))
        by_dispatch = {each.id: chain for chain in chains for each in chain.dispatches}
        for chain in chains:
            # A correction that was carried to a prompt that reads fewer columns is still about all
            # that the person saw, when those are read again.
            first = by_dispatch.get(chain.verdict.made_in or "") if chain.verdict else None
            judged = first if first and set(reads) - set(chain.reads) else chain
            before = None if judged.content else self._store.rows.row_of(judged)
            if has_same_text(judged, row, reads, before):
                return chain
            self.set_aside += _is_in_force(chain)
        return None

    def _asks_the_same(self, place: int, head: ChainHead) -> bool:
        if head.fingerprint == self._given.given[place].fingerprint:
            return True
        task = self._given.submission(place).task
        is_known = head.question and not head.rechecked
        if head.pruned or (is_known and head.question != task.question):
            return False
        if is_known and task.min_confidence is None:
            return True
        chain = next(self._store.chains([head.id]))
        questions = (head.question, *(each.task.question for each in chain.dispatches))
        answer = chain.answer_of(chain.last_run)
        # Logprobs come only when they are asked for, so a new `--min-confidence` may need a new
        # call. It does not apply to the reference or to the top tier.
        last = chain.last_run
        is_unscored = answer and answer.confidence is None and answer.lane != OPERATOR
        is_exempt = last.reference or self._services.registry.is_top(last.tier, task)
        is_new = task.min_confidence is not None and last.task.min_confidence is None
        needs_a_score = is_new and not is_exempt
        return task.question in questions and not (is_unscored and needs_a_score)

    def _carry(self, submission: Submission, place: int, verdict: Label) -> Chain:
        """A chain for the row's new task, which has the person's answer and has cost nothing."""
        submission = submission._replace(key=self.keys[place], route=None)
        chain = submission.new_chain(self._services.registry.path, self._key)
        transitions.carry_verdict(chain, verdict)
        if fault := form_fault(self._services, submission.task, verdict.text or ""):
            self._forbidden += 1
            reason = f"the task no longer allows your correction: {fault}"
            transitions.end(chain, chain.last_run, Status.NEEDS_REVIEW, None, (reason,))
        return chain

    def _drop_the_rest(self, matching: Matching) -> None:
        left = [head for head in matching.unmatched.values() if head.position is not None]
        self._left = len(left)
        # An edit to a row that has no key shows as one row gone and another new.
        if any(
            not (x or shown_key(key)) for x, key in zip(matching.stored, self.keys, strict=True)
        ):
            ids = [head.chain.id for head in left if head.chain and not shown_key(head.key)]
            for chain in self._store.chains(ids):
                self.set_aside += _is_in_force(chain)
                if chain.staged_dispatch:
                    self._superseded.append(chain.id or 0)

    @cached_property
    def _earlier(self) -> dict[str, list[ChainHead]]:
        return self._store.rows.earlier_chains(self._key)


def _is_in_force(chain: Chain) -> bool:
    return bool(not chain.superseded and chain.verdict and chain.verdict.trusted)


def _is_busy(chain: Chain) -> bool:
    return bool(chain.owner or chain.last_run.provider_batch)


def _decide(site: Site, task: Task, verdict: Label, chain: Chain) -> None:
    if chain.superseded:
        transitions.revive(chain)
    if chain.fingerprint != task.fingerprint:
        _take_checks(site, task, chain)
    if not _is_busy(chain):
        transitions.carry_verdict(chain, verdict)


def _take_checks(site: Site, task: Task, chain: Chain) -> None:
    chain.fingerprint = task.fingerprint
    if not chain.owner:
        site.give_checks(chain, task)


def _reuse(fingerprint: str, stale: Stale, rejection: Label | None, chain: Chain) -> None:
    chain.fingerprint, chain.stale = fingerprint, "checks" if chain.stale == "checks" else stale
    if not chain.superseded:
        return
    transitions.revive(chain)
    answer = chain.answer_of(chain.last_run) if chain.last_run.status in DELIVERED else None
    if not (rejection and answer and not chain.owner):
        return
    task = chain.last_run.task
    if answer.lane == OPERATOR or task.same_answer(
        task.answer_in(answer.text), rejection.text or ""
    ):
        reason = f"you have rejected this row's answer since, in {rejection.dispatch_id}"
        transitions.end(chain, chain.last_run, Status.NEEDS_REVIEW, None, (reason,))
        chain.stale = None
