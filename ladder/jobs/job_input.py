"""A job file's input. It is read once, and each step makes its own tasks from the rows."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ladder.documents.tables import Money
from ladder.domain.flow import ITEM, holds
from ladder.domain.jobs import Job, Row, Step
from ladder.domain.records import shown_key
from ladder.domain.task import one_line
from ladder.errors import MissingColumn, UsageError
from ladder.jobs.batch import Listing
from ladder.jobs.fields import as_written, combine, field_name
from ladder.jobs.job_file import JobFile, JobStep
from ladder.jobs.links import why_no_step
from ladder.jobs.output_files import is_or_was
from ladder.jobs.preflight import keeps_markup, require_no_secret
from ladder.jobs.reader import JobReader, Services
from ladder.jobs.rows import RESTRICTIONS, InputRow, attached, require_sound
from ladder.support.data_files import Document, as_text, column_name, parse_json, suggestion
from ladder.support.spool import Spool

if TYPE_CHECKING:
    from ladder.jobs.each import FilePart

_OF_A_FILE = ("name", "content")  # a prompt can name these, but they are not stored as columns


class Source(NamedTuple):
    """One row of the input, as it was written."""

    place: str
    data: Mapping[str, Any]
    part: "FilePart | None" = None

    @property
    def names(self) -> Iterable[str]:
        return self.part.values if self.part else map(column_name, self.data)

    @classmethod
    def of_stored(cls, row: Row) -> "Source":
        """For a row that an earlier run added. Its file, if it had one, is not stored."""
        place = f"the earlier row {shown_key(row.key) or row.position}"
        return cls(place, parse_json(row.data or "{}", place))


class JobInput(Listing):
    def __init__(self, step: Step, job: JobFile) -> None:
        super().__init__(step)
        self._job, self._sources = job, Spool[Source]()
        self._reads = tuple(
            sorted({x for step in job.steps for x in step.template.sent - set(step.link.uses)})
        )
        self._keys: dict[str, str] = {}

    def source(self, place: int) -> Source:
        return self._sources[place]

    def close(self) -> None:
        super().close()
        self._sources.close()

    def add(self, source: Source) -> None:
        part = source.part
        values = {column_name(name): value for name, value in source.data.items()}
        self._require_columns(source.place, part.values if part else values)
        key = part.key if part else self._key(source.place, values)
        require_no_secret(key, self._job.registry, source.place)
        own = attached([part.file]) if part else ""
        self._list(InputRow(source.place, {"key": key}, source.data, self._reads, own), None)
        self._sources.append(source)

    def _key(self, place: str, values: Mapping[str, Any]) -> str | None:
        named, is_a_table = self.step.id_column, self.step.format in ("csv", "lines")
        column = column_name(named or "key")
        text = "" if values.get(column) is None else as_text(values[column])
        if not (named or (text and is_a_table and not self.step.data_only)):
            return None
        if column not in values:
            hint = suggestion(column, values)
            raise UsageError(f"{self._job.locate('id_column')}: {place} has no {named}. {hint}")
        require_sound(place, {column: values[column]})
        try:
            key = one_line(text)
        except ValueError as fault:
            raise UsageError(f"{place}: its {column} {fault}") from None
        if (first := self._keys.setdefault(key, place)) is not place:
            raise UsageError(f"{place}: the key {key!r} is also at {first}. Give each its own.")
        return key

    def _require_columns(self, place: str, values: Mapping[str, Any]) -> None:
        """So that the last step's mistake is found before the first step is paid for."""
        earlier: list[str] = []
        for step in self._job.steps:
            link, template = step.link, step.template
            heads = (*earlier, *[ITEM] * bool(link.for_each))
            tests = [x for x in link.where if x.name.partition(".")[0] not in heads]
            named = (*link.uses, *(x.name for x in link.where if x not in tests))
            if clash := next((x for x in named if x in values), None):
                raise UsageError(
                    f"{step.place}: {clash} is both an earlier answer and a column of the input. "
                    "Rename the step."
                )
            for name in (x.name for x in tests if x.name not in values and not self.given):
                raise self._no_such(step.locate("where"), name, place, values, earlier)
            if all(holds(x, values.get(x.name)) for x in tests):
                for name in sorted(template.required.difference(link.uses, values)):
                    where = step.locate(template.field_with(name))
                    raise self._no_such(where, name, place, values, earlier)
                used = {name: values[name] for name in template.columns if name in values}
                require_sound(place, used)
                if None in used.values() or template.in_commands.keys() & values.keys():
                    template.fill({**dict.fromkeys(link.uses, ""), **values}, place)  # it says why
            earlier.append(link.alias)

    def _no_such(
        self, where: str, name: str, place: str, values: Mapping[str, Any], earlier: Sequence[str]
    ) -> UsageError:
        head, names = name.partition(".")[0], [step.link.alias for step in self._job.steps]
        if head == ITEM:
            return UsageError(f"{where}: {name} needs `for_each` on its step.")
        if head != name or head in names:
            return UsageError(f"{where}: {why_no_step(head, names, earlier)}")
        hint = suggestion(name, [*values, *earlier])
        return UsageError(f"{where}: {place} has no column {name}. {hint}")


@contextlib.contextmanager
def read(services: Services, job: JobFile) -> Iterator[JobInput]:
    reader = JobReader(services, None, job.options, is_batch=True, folder=job.folder)
    with contextlib.ExitStack() as stack:
        if job.keys.each is not None:
            step = reader.step("each", job.keys.each)
            sources = _files(services, job, reader, step)
        else:
            try:
                file = stack.enter_context(reader.record_file(job.keys.batch or ""))
            except UsageError as error:
                raise UsageError(f"{job.locate('batch')}: {error}") from None
            step = reader.step(file.format, job.keys.batch)
            header = _header(job)
            try:
                records = file.records(header.keys())
            except MissingColumn as error:
                raise UsageError(f"{header[error.column]}: {error}") from None
            sources = (Source(place, _as_shown(data)) for place, data in records)
        given = stack.enter_context(contextlib.closing(JobInput(step, job)))
        for source in sources:
            given.add(source)
        for each in job.steps:  # no step may write over what another reads
            reader.inputs |= each.reader.inputs
        reader.reader.as_input(job.path.name)
        for each in job.steps:
            each.reader.inputs |= reader.inputs
        yield given


def task_row(step: JobStep, source: Source, key: str, given: Mapping[str, str]) -> InputRow:
    """`given` has the earlier answers that the step uses."""
    template, part, pattern = step.template, source.part, step.reader.output_pattern()
    values = part.values if part else {column_name(x): cell for x, cell in source.data.items()}
    restrictions = {
        name: as_written(value)
        for name, value in values.items()
        if field_name(name) in RESTRICTIONS and value not in ("", None)
    }
    values = {**values, **given}
    skipped = "everything that the prompt uses is blank" if template.is_blank(values) else None
    own: dict[str, Any] = restrictions
    if part and step.keys.send_file:
        own["files"] = [] if part.goes_inline(template) else [part.file]
        skipped = part.why_skipped(template)
    # A model's answer must not be able to stop the other rows, by making a bad or a repeated path.
    is_named_by_a_model = bool(pattern and pattern.columns & given.keys())
    try:
        if part and pattern:
            own["output"] = part.output(pattern, given)
        if pattern and is_named_by_a_model:
            path = own.get("output") or pattern.of_row(source.place, values, shown_key(key))
            require_no_secret(path, step.reader.registry)
    except UsageError as error:
        if not is_named_by_a_model:
            raise
        skipped = str(error)
    layer = step.reader.reader.layer(Document(source.place, own)) if own else {}
    fields = combine(template.fill(values, source.place), layer, {"key": key})
    reads = tuple(sorted(template.sent.difference(_OF_A_FILE if part else ())))
    row = InputRow(source.place, fields, {**source.data, **given}, reads, skipped=skipped)
    row = row._replace(may_share_its_output=is_named_by_a_model)
    return row._replace(attached=attached([part.file]), origin=part.origin) if part else row


def _header(job: JobFile) -> dict[str, str]:
    """The columns by which a header is told from a title above it, and where each is named."""
    steps = {link.alias for link in job.links} | {ITEM}
    columns = {
        name: step.locate(step.template.field_with(name))
        for step in reversed(job.steps)
        for name in step.template.required
        if "." not in name and name not in steps
    }
    named = job.keys.id_column
    return columns | ({column_name(named): job.locate("id_column")} if named else {})


def _files(services: Services, job: JobFile, reader: JobReader, step: Step) -> Iterator[Source]:
    store, writes_answers = services.store, any(x.reader.output_pattern() for x in job.steps)
    former_folder = (store.jobs.find(job.key) or Job(job.key)).former_folder

    def was_written_by_ladder(path: Path) -> bool:
        if job.output and is_or_was(path, job.output):
            return True
        if writes_answers and former_folder:
            inner = os.path.relpath(path, job.folder or ".")
            if store.outputs.was_an_answer(former_folder, inner):
                return True
        return writes_answers and services.files.is_an_answer(path)

    def is_raw(path: str) -> bool:
        outputs = (each.reader.fields.get("output", "") for each in job.steps)
        pages = (path if x.endswith(("{{path}}", "{{name}}")) else x for x in outputs)
        return any(keeps_markup({"output": x}) for x in pages) or any(
            keeps_markup(each.reader.fields) for each in job.steps
        )

    folder, known = reader.folder(step), dict[str, str]()
    folder.leave_out(was_written_by_ladder)
    for batch in store.jobs.children(job.key):  # as they are stored: any may be new or renamed
        known |= store.rows.origins(batch)
    faults = []
    for part in folder.parts(known, services.progress, is_raw):
        if not part.is_readable:
            faults.append(reader.reader.unreadable[part.columns["path"]])
        elif part.origin != str(job.path.resolve()):
            yield Source(part.key, part.columns, part)
    reader.skip(faults)


def _as_shown(data: Mapping[str, Any]) -> dict[str, Any]:
    """An amount keeps its currency, since a later run may fill a prompt from the stored row."""
    return {name: x.shown if isinstance(x, Money) else x for name, x in data.items()}
