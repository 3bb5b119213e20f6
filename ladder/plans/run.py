"""The plan of `run`: which rows each step of a job file has to ask about now.

Most rows of a rerun are as they were, and making a task of each would take most of its time. So a
survey first finds the few that have changed, and only those go through a `BatchPlan`.
"""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ladder.checks.base import require_fields
from ladder.domain import flow
from ladder.domain.flow import Piece, Stage
from ladder.domain.jobs import WORDS, Job, Row, Step, cells_of
from ladder.domain.records import DELIVERED, Status
from ladder.domain.task import digest
from ladder.errors import UsageError
from ladder.jobs.fields import task_of
from ladder.jobs.job_file import JobFile, JobStep
from ladder.jobs.job_input import JobInput, Source, task_row
from ladder.jobs.matching import Matching, warning_of_rows_that_leave
from ladder.jobs.reader import Services
from ladder.jobs.rows import InputRow
from ladder.plans import job_keys, renamed_steps
from ladder.plans.calibrate import Wanted, require_comparable
from ladder.plans.dispatch import BatchPlan, require_possible
from ladder.plans.learning import neighbours_of
from ladder.plans.plan import Ask, Rules, RunOptions, require_count
from ladder.plans.proposals import Proposer
from ladder.store.flow import Overlay, Why
from ladder.store.jobs import Changes
from ladder.store.store import Store
from ladder.support.plural import counted

# An item's position is its row's times this, plus its own, so items stay in their rows' order.
_ITEMS_APART = 1_000_000
_SLICE = 5000
_FIRST_LESSON, _LONGEST_LESSON = 500, 4000  # the slices of a step that learns
_CLOSED = (Status.UNMET, Status.DISCARDED, Status.HALTED)


class Due(NamedTuple):
    """A task of a step that has to be planned."""

    row: int | Row  # its place in this run's input, or the row that an earlier run added
    key: str
    given: dict[str, str]
    position: int
    is_assumed: bool
    shown: str  # of an item: a digest of all that the step shows a model


@dataclass
class Survey:
    """Where one step's rows stand."""

    due: list[Due] = field(default_factory=list)
    settled: list[tuple[int, str]] = field(default_factory=list)  # to list: place and key
    wanted: set[str] = field(default_factory=set)
    statuses: Counter[Status] = field(default_factory=Counter)  # of its tasks
    new_keys: dict[str, str] = field(default_factory=dict)  # of items, by their stored keys
    left_out: int = 0
    waiting: set[str] = field(default_factory=set)  # the keys of the job's rows
    uncovered: int = 0
    without_a_file: int = 0
    with_pruned_sources: int = 0  # it would ask about them, but what it needs is gone


class JobPlan:
    def __init__(
        self,
        services: Services,
        options: RunOptions,
        file: JobFile,
        given: JobInput,
        *,
        last_step: str | None = None,
        limit: int | None = None,
    ) -> None:
        require_count(limit, "--limit")
        self.services, self.options, self.file, self.limit = services, options, file, limit
        self._store, self._given, self.steps = services.store, given, file.up_to(last_step)
        self._append, self._is_stored = file.keys.append or not given, False
        self.rows: Counter[Status] = Counter()  # the job's, as the last survey found them
        self._touched: set[str] = set()
        steps = [
            (x.link._replace(learn=None), task_of(x.reader.fields).fingerprint) for x in file.steps
        ]
        rows = [(row.key, row.digest, row.content) for row in given.given]
        self.work = digest([steps, rows, self._append])  # the same on any host that has these files
        job_keys.require_free_keys(self._store, file)
        job_keys.require_no_rename(self._store, file, given, self._stored_form)
        renamed = renamed_steps.renamed_steps(self._store, file, self._stored_form)
        renamed_steps.require_clear_renames(self._store, file, renamed)
        for warning in job_keys.warning_of_a_shared_key(self._store, file):
            services.progress.warn(warning)
        self._match()
        for step in file.steps if given else ():
            self._try_one_row(step)
        for warning in renamed_steps.warnings_of_changed_steps(self._store, file, renamed):
            services.progress.warn(warning)
        if not given:
            source = given.step.source or "the input"
            services.progress.note(f"{source} has no rows, so the job's rows stay as they were")
        listed = [x for x in self._heads if x.position is not None and not self._append]
        left = sum(head.key in self._matching.unmatched for head in listed)
        leaving = warning_of_rows_that_leave(left, len(listed), "`append: true`")
        for warning in (*leaving, *self._matching.warnings()):
            services.progress.warn(warning)

    def load_students(self) -> None:
        """Before any money is spent, since a model may have to be fetched and that can fail."""
        for step in self.steps:
            if step.link.learn not in (None, WORDS):
                self.services.progress.working(f"loading {step.link.learn}")
                try:
                    neighbours_of(step.link.learn)
                except UsageError as error:
                    raise UsageError(f"{step.place}: {error}") from None

    def commit(self) -> None:
        """Stores the input, and the shape of the steps."""

        def listed() -> Iterator[Row]:
            for place, key in enumerate(self._matching.keys):
                row = self._given.row(place)
                row.key, row.position = key, self._positions[place]
                yield row

        jobs = self._store.jobs
        with self._store.locks.held(self.file.key):
            job_keys.require_free_keys(self._store, self.file)  # another may have begun meanwhile
            job_keys.follow_a_move(self._store, self.file)
            renamed_steps.store_renames(self._store, self._job, self.file, self._stored_form)
            while not jobs.register(
                self._job,
                self._given.step,
                listed(),
                Changes(self._matching.renamed, [], {}, []),
                append=self._append,
            ):
                self._match()
        self._is_stored, self._keys = True, self._matching.keys
        del self._matching, self._heads
        self._given.given.clear()  # they served only to match the rows, and are many
        present = {step.batch for step in self.file.steps}
        for batch in set(jobs.children(self.file.key)) - present:
            keys = self._store.rows.keys(batch, earlier=True)
            gone: dict[str, Why] = dict.fromkeys(keys, "outdated")
            self._store.flow.relist(batch, (), gone)

    def survey(self, overlay: Overlay | None = None) -> list[Survey]:
        """Of every step that is to run. A dry run gives the answers that it assumes."""
        surveys, places = [Survey() for _ in self.steps], {x: n for n, x in enumerate(self._keys)}
        versions = [
            self._store.steps.id_of(step.batch, self._stored_form(step)) for step in self.steps
        ]
        links, self.rows = [step.link for step in self.steps], Counter()
        if overlay is not None:  # it also assumes that each claim will cover its rows
            links = [link._replace(needs_a_claim=False) for link in links]
        for row, stages in self._store.flow.walk(
            self.file.key, links, self._every_row(places), overlay
        ):
            place = places.get(row.key)
            for each in zip(self.steps, versions, stages, surveys, strict=True):
                self._look_at(row, place, *each)
            # What an earlier night gave up on is not tonight's failure.
            status = flow.status_of(stages)
            if place is not None or row.key in self._touched or status not in _CLOSED:
                self.rows[status] += 1
        for step, survey in zip(self.steps, surveys, strict=True):
            if step.link.for_each and survey.due:
                _find_earlier_items(self._store, step, survey)
        return surveys

    def wanted_of(self, step: JobStep) -> Wanted:
        """A job that adds rows, or runs only some of them, has no first batch to sample."""
        assert step.target
        keys, compare = step.keys, list(step.reader.fields.get("compare", ()))
        is_standing = bool(keys.standing or keys.learn or self.file.keys.append or self.limit)
        return Wanted(step.target, keys.reference, None, compare, is_standing)

    def drops_rows(self, step: JobStep, survey: Survey) -> bool:
        return bool(survey.new_keys or self._gone(step, survey))

    def follow_items(self, step: JobStep, survey: Survey) -> bool:
        """Moves the history of each item that has changed to its new key. Returns if any did."""
        if keys := survey.new_keys:
            self._store.jobs.swap_rows(step.batch, keys)
        return bool(keys)

    def relist(self, step: JobStep, survey: Survey) -> None:
        """Takes out of the step the rows that no longer reach it."""
        decided = self._store.flow.relist(step.batch, survey.settled, self._gone(step, survey))
        if decided and step.link.for_each:
            self.services.progress.warn(
                f"{step.link.name} sets aside {counted(decided, 'correction')}, since those items "
                "have changed or gone. A correction applies again if its item comes back"
            )

    def _gone(self, step: JobStep, survey: Survey) -> dict[str, Why]:
        """One that was taken out while it waited may since have turned out to be outdated."""
        stored = self._store.rows
        if not (keys := set(stored.keys(step.batch, earlier=True)) - survey.wanted):
            return {}
        listed, rows = set(stored.keys(step.batch)), set(stored.keys(self.file.key))

        def why(key: str) -> Why:
            row = flow.row_key(key, bool(step.link.for_each))
            if row not in rows:
                return "left the input"
            return "waiting" if row in survey.waiting else "outdated"

        return {key: why(key) for key in keys if key in listed or why(key) == "outdated"}

    def slices(self, step: JobStep, survey: Survey) -> Iterator[list[Due]]:
        """A large step is planned and run a part at a time, so that it takes little memory."""
        due, start = survey.due, 0
        while start < len(due):
            size = len(due) if self.limit or self.options.provider_batch else _SLICE
            if step.link.learn and step.calls_a_reference and size == _SLICE:
                size = min(max(_FIRST_LESSON, start // 2), _LONGEST_LESSON)
            yield due[start : start + size]
            start += size

    def question_of(self, step: JobStep) -> str:
        return self._stored_form(step).question

    def proposer(self, step: JobStep) -> Proposer | None:
        question = self.question_of(step)
        return Proposer.of(self._store, step.batch, question) if step.link.learn else None

    @contextlib.contextmanager
    def batch_plan(self, step: JobStep, due: list[Due]) -> Iterator[BatchPlan | None]:
        """None if no task is due, or none is left once unreadable files have been skipped."""
        places = {each.key: each.position for each in due}
        with step.reader.filled(self._stored_form(step), self._task_rows(step, due)) as given:
            positions = [places[each.key or ""] for each in given.given]
            if not given:
                yield None
                return
            about = (self.services, self.options, step.reader, given)
            yield BatchPlan(*about, limit=self.limit, append=True, positions=positions)

    def _task_rows(self, step: JobStep, due: list[Due]) -> Iterator[InputRow]:
        for row, key, given, *_ in due:
            if isinstance(row, int):
                yield task_row(step, self._given.source(row), key, given)
            else:
                self._touched.add(row.key)
                yield task_row(step, Source.of_stored(row), key, given)._replace(
                    attached=row.attached
                )

    def _look_at(
        self,
        row: Row,
        place: int | None,
        step: JobStep,
        version: int | None,
        stage: Stage,
        survey: Survey,
    ) -> None:
        survey.left_out += stage.reach == "left out"
        if stage.reach == "waiting":
            survey.waiting.add(row.key)
        if stage.reach == "pruned" and place is not None:
            was_asked = version and (stage.pieces or step.link.where or step.link.for_each)
            survey.with_pruned_sources += not was_asked
        for number, piece in enumerate(stage.pieces):
            position = row.position or 0
            position = position * _ITEMS_APART + number if step.link.for_each else position
            survey.wanted.add(piece.key)
            if piece.new_key:
                survey.new_keys[piece.key] = piece.new_key
            survey.statuses[piece.status] += 1
            if piece.status in DELIVERED and piece.answered and step.link.needs_a_claim:
                survey.uncovered += not (piece.answered.is_vouched_for or piece.answered.is_pruned)
            if stage.reach == "pruned" or not _is_due(step, version, piece, place is not None):
                if place is not None or (piece.answered and not piece.answered.is_listed):
                    survey.settled.append((position, piece.key))
            elif place is None and row.attached and step.needs_the_file:
                survey.without_a_file += 1
            else:
                source = row if place is None else place
                shown = _shown(step, row, piece.given) if step.link.for_each else ""
                facts = (piece.key, piece.given, position, piece.is_assumed, shown)
                survey.due.append(Due(source, *facts))

    def _every_row(self, places: dict[str, int]) -> Iterator[Row]:
        key, listed = self.file.key, self._store.rows
        if self._is_stored:
            yield from listed.with_keys(key, listed.keys(key))
            return
        if self._append and self._job.revision:
            yield from listed.with_keys(key, [x for x in listed.keys(key) if x not in places])
        for name, place in places.items():
            row = self._given.row(place)
            row.key, row.position = name, self._positions[place]
            yield row

    def _match(self) -> None:
        key, given, listed = self.file.key, self._given, self._store.rows
        stored = self._store.jobs.find(key) or Job(key)
        self._job = stored._replace(
            file=job_keys.owner_of(stored, self.file), links=self.file.links
        )
        self._heads = listed.heads(key, given.evidence if self._append else None)
        found = self._matching = Matching(
            given, self._heads, partial(listed.with_keys, key), self._append
        )
        first_free = listed.next_position(key)
        self._positions = list(found.positions(first_free) if self._append else range(len(given)))
        # Until they are stored, rows that are to be renamed are found under their old keys.
        self._keys = [x.key if x else new for x, new in zip(found.stored, found.keys, strict=True)]

    def _stored_form(self, step: JobStep) -> Step:
        return step.reader.step(self._given.step.format, None)

    def _try_one_row(self, step: JobStep) -> None:
        """Finds what would make any task of the step fail, such as a check's missing script."""
        link, registry = step.link, self.services.registry
        sources = map(self._given.source, range(len(self._given)))
        complete = (x for x in sources if step.template.required <= {*link.uses, *x.names})
        if not (source := next(complete, None)):
            return
        try:
            row = task_row(step, source, "key", flow.stand_ins(link.uses))
            row = row._replace(skipped=None, may_share_its_output=False)
            with step.reader.filled(self._stored_form(step), [row]) as given:
                for submission in (
                    given.submission(at) for at, x in enumerate(given.given) if not x.is_skipped
                ):
                    rules = Rules(batched=self.options.provider_batch)
                    require_possible(Ask(submission, rules=rules), registry, baseline=False)
                    require_fields(submission.task, "compare", submission.task.compare)
                    if step.calls_a_reference:
                        asked = submission._replace(tier=step.keys.reference or registry.order[-1])
                        require_comparable(registry, asked, "its task", rules.batched)
        except UsageError as error:
            problem = str(error).removeprefix(f"{source.place}: ")
            raise UsageError(f"{step.place}: {problem}") from None


def _is_due(step: JobStep, version: int | None, piece: Piece, is_in_the_input: bool) -> bool:
    """A row that an earlier run added keeps its answer when the prompt changes."""
    if not (found := piece.answered) or found.is_open:
        return True
    # A file that was skipped is looked at again, since a model may be able to read it by now.
    stays_skipped = found.status == Status.SKIPPED and not found.attached
    is_settled = (found.status in DELIVERED or stays_skipped) and found.step == version
    # A pruned row may get back the label that a person gave it.
    return is_in_the_input and (not is_settled or step.touches_files or found.is_pruned)


def _find_earlier_items(store: Store, step: JobStep, survey: Survey) -> None:
    """A new item takes over the history of an earlier one that this step cannot tell from it.

    The flow does that for an item whose answer is current. This is for one whose row has changed
    too, or that was away for a while.
    """
    row_of = partial(flow.row_key, is_an_item=True)
    stored, taken = set[str](), {*survey.wanted, *survey.new_keys.values()}
    spare: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for item in store.flow.items_of(step.batch, sorted({row_of(x.key) for x in survey.due})):
        stored.add(item.key)
        if item.key not in taken:
            spare[row_of(item.key), _shown(step, item, {})].append(item.key)
    for at, due in enumerate(survey.due):
        if due.key not in stored and (alike := spare.get((row_of(due.key), due.shown))):
            survey.due[at] = due._replace(key=(key := alike.pop(0)))
            survey.new_keys[key] = due.key
            survey.wanted ^= {due.key, key}


def _shown(step: JobStep, row: Row, given: dict[str, str]) -> str:
    cells = cells_of(row.columns) | given
    names = sorted({*step.template.sent, *step.link.uses})
    return digest([[cells.get(name) for name in names], step.needs_the_file and row.attached])


def warnings_of(step: JobStep, survey: Survey) -> Iterator[str]:
    if survey.with_pruned_sources:
        yield (
            f"{step.link.name} cannot ask about {counted(survey.with_pruned_sources, 'row')}, "
            "since the earlier answers that it needs were pruned. To buy those again, give the job "
            "a new `key`"
        )
    if survey.without_a_file:
        yield (
            f"{step.link.name} cannot ask about {counted(survey.without_a_file, 'earlier file')} "
            "that the folder no longer has. Put them back to finish them"
        )
