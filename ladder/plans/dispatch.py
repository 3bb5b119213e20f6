"""The plans of `dispatch`: for one task, and for a batch."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ladder.domain import transitions
from ladder.domain.jobs import MISREAD, Job, Proposal, Row, Submission, placeholder
from ladder.domain.records import Chain
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.jobs.reader import JobReader, Services
from ladder.jobs.repo_files import Pins
from ladder.plans import quotes
from ladder.plans.plan import Ask, Plan, Reuse, Rules, RunOptions, Work, require_count
from ladder.provider_registry.registry import Registry
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.jobs.batch import Batch


def work_for(
    submission: Submission, chain: Chain | None, options: RunOptions, registry: Registry
) -> Ask | Reuse:
    """The one rule for whether a task is paid for. A key never promotes."""
    retry_halted = _retries_halted(chain, options, registry)
    if chain and chain.last_run.id and not transitions.can_resume(chain, retry_halted):
        return Reuse(chain, submission)
    started, rules = chain if chain and chain.id else None, Rules(batched=options.provider_batch)
    return Ask(submission, started, rules, retry_halted=retry_halted)


def _retries_halted(chain: Chain | None, options: RunOptions, registry: Registry) -> bool:
    """A request that was called bad may be good now that its lane or its key has changed."""
    if not chain or chain.last_run.failure != Failure.BAD_REQUEST or options.retry_halted:
        return options.retry_halted
    then = chain.last_run.lane_settings
    return then is not None and all(lane.settings != then for lane in registry.lanes.values())


def require_same_work(chain: Chain, submission: Submission) -> None:
    if not chain.answers(submission.task):
        raise UsageError(
            f"the key {submission.key!r} belongs to another prompt, system text, files or checks "
            f"(`ladder show {chain.last_run.id}`). Use a new key."
        )


def require_possible(ask: Ask, registry: Registry, baseline: bool) -> None:
    task, tier = ask.submission.task, registry.tiers.get(ask.tier)
    if not tier or not registry.is_open(tier, task):
        assert ask.chain
        raise UsageError(
            f"{ask.chain.last_run.id} would resume on {ask.tier}, which {registry.path} lacks or "
            "closes to it. Give the registry that it began with, or use a new key."
        )
    if ask.rules.batched:
        quotes.require_batchable(registry, task, tier, ask.submission.mode)
    if baseline and not (task.repo and (task.check or task.file_exists)):
        raise UsageError("--baseline needs --repo, and a --check or --file-exists to try.")


class TaskPlan(Plan):
    def __init__(
        self,
        services: Services,
        options: RunOptions,
        submission: Submission,
        *,
        ask_again: bool = False,
        baseline: bool = False,
    ) -> None:
        super().__init__(options)
        self._services, self._submission = services, submission
        self.size, self.baseline, self.may_share_prefixes = 1, baseline, False
        self._chain = None if submission.key is None else services.store.by_key("", submission.key)
        self._replaced: Chain | None = None
        self._adopted: Chain | None = None
        if self._chain and submission.is_stored_as(self._chain.fingerprint, self._chain.question):
            submission.adopt(self._chain)
            self._adopted = self._chain
            if submission.first_reading and submission.first_reading.was_misread and not ask_again:
                services.progress.warn(MISREAD.format("the stored answer"))
        if self._chain:
            require_same_work(self._chain, submission)
            verdict = self._chain.verdict
            if ask_again and verdict and verdict.trusted and not self._chain.pruned:
                services.progress.warn("you have decided this answer, so it is not asked again")
            elif ask_again:
                self._chain, self._replaced = None, self._chain
        if submission.route:
            services.progress.note(submission.route)
        for ask in self.asks():
            require_possible(ask, services.registry, baseline)

    def work(self) -> Iterable[tuple[int, Work]]:
        return [(0, work_for(self._submission, self._chain, self.options, self._services.registry))]

    def pin(self) -> None:
        (pins := Pins()).want(self._submission.task)
        pins.take(self._services.progress)
        self._submission = pins.applied_to(self._submission)

    def commit(self) -> None:
        if self._adopted:
            self._services.store.change_all([self._adopted.id or 0], self._submission.adopt)
        if self._replaced:
            self._services.store.supersede(self._replaced)


class BatchPlan(Plan):
    def __init__(
        self,
        services: Services,
        options: RunOptions,
        reader: JobReader,
        given: "Batch",
        *,
        limit: int | None = None,
        append: bool = False,
        ask_again: bool = False,
        baseline: bool = False,
        positions: Sequence[int] | None = None,
    ) -> None:
        """With `positions`, these are some of the rows of a job file's step, and no other runs."""
        require_count(limit, "--limit")
        made_up = time.strftime("batch-%Y%m%d-%H%M%S-", time.gmtime()) + os.urandom(2).hex()
        super().__init__(options, batch=reader.key or made_up)
        self._services, self._given, self._has_key = services, given, bool(reader.key)
        self._limit, self._append, self._ask_again = limit, append, ask_again
        self.mode, self.baseline = reader.mode, baseline
        self.may_share_prefixes = given.longest >= quotes.SHORTEST_CACHED
        self._skipped: dict[str | None, str] = {}
        self._proposals: dict[int, Proposal | None] = {}
        self._is_stored, self._positions = False, positions
        self._match()
        resumes = append and not positions
        self._earlier = list(self._unfinished_earlier_rows(reader)) if resumes else []
        self.size = len(given) + len(self._earlier)
        if not given:
            services.progress.note("the input has no rows, so the key's rows stay as they were")
        for warning in self.changes.warnings():
            services.progress.warn(warning)
        self.remarks += self.changes.remarks()
        for ask in self.asks() if options.provider_batch or baseline else ():
            if ask.tier in services.registry.tiers:
                require_possible(ask, services.registry, baseline)

    def work(self) -> Iterator[tuple[int, Work]]:
        left = self._limit
        for place, submission, chain in self._rows():
            if why := self._skipped.get(submission.key) or self._why_skipped(place):
                yield place, Reuse(placeholder(self.batch, submission.key, why))
                continue
            work = work_for(submission, chain, self.options, self._services.registry)
            if isinstance(work, Ask) and left is not None:
                work = (
                    work
                    if left
                    else Reuse(chain or placeholder(self.batch, submission.key), submission)
                )
                left = max(0, left - 1)
            if isinstance(work, Ask) and (proposal := self._proposals.get(place)):
                work = work._replace(proposal=proposal)
            yield place, work

    def take_proposals(self, propose: Callable[[Submission, Row], Proposal | None]) -> None:
        """Offers each row that has not started to a student."""
        self._proposals = {
            place: propose(work.submission, self._given.row(place))
            for place, work in self.work()
            if isinstance(work, Ask) and not work.chain
        }

    def data_at(self, place: int) -> str | None:
        return self._given.row(place).data if place < len(self._given) else None

    def pin(self) -> None:
        self._given.pins.take(self._services.progress)

    def skip(self, keys: Sequence[str | None], why: str) -> None:
        self._skipped |= dict.fromkeys(keys, why)

    def commit(self) -> None:
        store, given, warn = self._services.store, self._given, self._services.progress.warn
        if not (given or self._has_key):
            return
        append = self._append or not given
        while not store.jobs.register(
            self._job, given.step, self._listed(), self.changes.to_store, append=append
        ):
            self._match()  # another command has changed the job since
        self._is_stored = True
        staged, out = store.rows.left_behind(self.batch) if self._job.revision else (0, 0)
        if staged:
            warn(
                f"{counted(staged, 'bundle')} of this batch came from an earlier input, and "
                "`promote --all` takes those too. See `ladder queue` and `ladder discard`"
            )
        if out:
            warn(
                f"the provider still has {counted(out, 'row')} that you have since changed or "
                "removed, and will bill what it answers. `ladder collect --cancel` stops all that "
                "is out"
            )

    def _match(self) -> None:
        from ladder.plans.row_changes import RowChanges

        self._job = self._services.store.jobs.find(self.batch) or Job(self.batch)
        if self._job.links:
            raise UsageError(
                f"the key {self.batch} belongs to a job file. Use `ladder run`, or another --key."
            )
        again = (self._limit or len(self._given)) if self._ask_again else 0
        self.changes = RowChanges(
            self._services, self.batch, self._given, self._append, again, self._positions
        )

    def _listed(self) -> Iterator[Row]:
        for place, key in enumerate(self.changes.keys):
            row = self._given.row(place)
            row.key, row.position = key, self.changes.positions[place]
            row.skipped = row.skipped or self._skipped.get(key)
            yield row

    def _why_skipped(self, place: int) -> str | None:
        is_skipped = place < len(self._given) and self._given.given[place].is_skipped
        return self._given.row(place).skipped if is_skipped else None

    def _rows(self) -> Iterator[tuple[int, Submission, Chain | None]]:
        keys, struck = self.changes.keys, self._services.store.rows.struck(self.batch)
        # Rows that were struck go last, so that they cannot hold up the rest if it is their fault.
        places = sorted(range(len(keys)), key=lambda place: keys[place] in struck)
        for place, chain in zip(places, self.changes.chains(places, self._is_stored), strict=True):
            yield place, self._given.submission(place)._replace(key=keys[place]), chain
        for place, (submission, chain) in enumerate(self._earlier, start=len(keys)):
            yield place, self._given.pins.applied_to(submission), chain

    def _unfinished_earlier_rows(self, reader: JobReader) -> Iterator[tuple[Submission, Chain]]:
        """Each is asked as it was when it was listed, whatever the prompt is now."""
        store, registry, site = (
            self._services.store,
            self._services.registry,
            self._services.site,
        )
        keys = [
            key for key in store.rows.unfinished(self.batch) if key not in self.changes.given_keys
        ]
        to_rebuild: defaultdict[int | None, list[Row]] = defaultdict(list)
        chains: dict[str | None, Chain] = {}
        for row, chain in store.rows.with_chains(self.batch, keys):
            last, retry_halted = chain.last_run, _retries_halted(chain, self.options, registry)
            if chain.id and not site.allows(chain):
                continue  # its own host carries on with it
            if not chain.id or chain.stale == "checks":
                to_rebuild[row.step].append(row)
                chains[row.key] = chain
            elif chain.stale or last.provider_batch or transitions.can_resume(chain, retry_halted):
                task = site.task_for(chain, chain.redirected(last.task))
                yield Submission(task, last.tier, row.key, chain.mode), chain
        for step_id, rows in to_rebuild.items():
            try:
                step = store.steps.find(step_id)
                for submission in reader.of_stored(step, rows) if step else ():
                    if ours := site.adopted(submission.task):
                        self._given.pins.want(ours)
                        yield submission._replace(task=ours), chains.pop(submission.key)
            except UsageError as error:
                self._services.progress.warn(f"cannot resume an earlier input: {error}")
        if chains:
            self._services.progress.warn(
                f"{counted(len(chains), 'earlier row')} never ran, and cannot be made again from "
                "what is stored. Send those rows again with --append"
            )
