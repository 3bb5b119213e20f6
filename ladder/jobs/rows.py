"""The rows of a batch, from a file or from a Python program, as the fields of tasks."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from ladder.documents.tables import Money
from ladder.domain.answers import Answering
from ladder.domain.attachments import Attachment
from ladder.domain.jobs import Format, Step
from ladder.domain.progress import Progress
from ladder.domain.task import digest
from ladder.errors import UsageError
from ladder.jobs.fields import (
    FLAGS_ONLY,
    NAMES,
    Fields,
    Reader,
    as_written,
    combine,
    field_name,
    is_missing,
)
from ladder.jobs.template import Template
from ladder.support.data_files import Document, as_text, column_name, plain_value, suggestion

# The columns that act as options are fixed for good. If a new field joined them, a file that has
# a column of that name, such as `choices`, would change its meaning and be bought again.
RESTRICTIONS = ("tags", "irreversible")
_CHECK_COLUMNS = (
    *("equals", "contains", "not_contains", "regex", "schema"),
    *("check", "file_exists", "protect", "rubric"),
)
_BESIDE_A_PROMPT = ("key", *RESTRICTIONS, "task_class", *_CHECK_COLUMNS)
_NEVER_A_CSV_COLUMN = (
    *("choices", "in_source", "min_confidence", "agree", "compare"),
    *("examples", "effort", "edit"),
)


# Where each row is a task, these of its fields are its own text.
_ITS_QUESTION = ("prompt", "system", "system_file", "examples", "repo", "write", "edit")
Records = Iterable[tuple[str, Mapping[str, Any]]]  # each with its place in the input
_NO_COLUMN = "the PROMPT has no {{column}}, so every row would be the same task."


class InputOptions(NamedTuple):
    """How the input is to be read."""

    sheet: str | None = None
    encoding: str | None = None
    id_column: str | None = None
    data_only: bool = False
    skip_unreadable: bool = False
    split_pages: int | None = None
    split_chars: int | None = None


class LoadedRows(NamedTuple):
    """An input that is held in memory, so that several tasks can be made of each row."""

    format: Format
    source: str | None
    name: str
    records: Sequence[tuple[str, Mapping[str, Any]]]
    text_columns: Sequence[str] = ()


class Blank(str):
    """A DataFrame's empty cell. A prompt has nothing for it, as for a spreadsheet's."""


class InputRow(NamedTuple):
    place: str
    fields: Fields
    data: Mapping[str, Any]  # its columns, as they were written
    reads: tuple[str, ...]  # those of them that a model is shown
    attached: str = ""
    origin: str | None = None
    skipped: str | None = None
    first_fields: Callable[[], Fields] | None = None  # as 0.2.0 read the row, if that may differ
    may_share_its_output: bool = (
        False  # a model chose its name, so a clash is no fault of the input
    )


def attached(files: Iterable[Attachment]) -> str:
    """A digest of what is in a row's own files."""
    return digest([file.identity[1] for file in files])[:32] if files else ""


def records_of(mappings: object) -> Records:
    if not isinstance(mappings, Iterable):
        kind = type(mappings).__name__
        raise UsageError(f"rows should be a DataFrame, mappings or a file's name, and not {kind}.")
    for number, mapping in enumerate(mappings, start=1):
        if not isinstance(mapping, Mapping):
            raise UsageError(
                f"row {number} is a {type(mapping).__name__}, not a mapping. Give a DataFrame, or "
                'rows such as {"text": "..."}.'
            )
        yield f"row {number}", {str(name): _plain(value) for name, value in mapping.items()}


class RowReader:
    """A row's own fields go over the task file's, and the flags go over the row's."""

    def __init__(self, step: Step, reader: Reader, progress: Progress) -> None:
        self._shared, self._flags = (
            {name: value for name, value in layer.given.items() if name not in ("key", "output")}
            for layer in (step.task_file, step.flags)
        )
        self._step, self._reader, self._progress = step, reader, progress
        self._id = column_name(step.id_column) if step.id_column else None
        fields = combine(self._shared, self._flags)
        self._template = Template(fields) if "prompt" in fields else None
        if self._template and not self._template.columns:
            raise UsageError(_NO_COLUMN)
        if step.data_only and not self._template:
            raise UsageError("--data-only needs a PROMPT, with a {{column}} for the rows to fill.")
        self._seen: set[str] = set()

    @property
    def header(self) -> set[str]:
        """The columns that a table's header must have."""
        return (self._template.required if self._template else {"prompt"}) | {self._id or ""} - {""}

    def rows(self, name: str, records: Records) -> Iterator[InputRow]:
        step, template = self._step, self._template
        if not template:
            yield from self._tasks(name, records)
            return
        data_only = step.data_only or self._id or step.format not in ("csv", "lines")
        options = RESTRICTIONS if data_only else _BESIDE_A_PROMPT
        reads = tuple(sorted(template.sent))
        for place, data in records:
            if step.format != "mappings" and data.keys() - self._seen:
                self._explain_columns(name, data, template, options)
            yield self._as_data(place, data, template, options, reads)

    def _tasks(self, name: str, records: Records) -> Iterator[InputRow]:
        ignored: list[str] | None = None
        for place, data in records:
            own = data
            if self._step.format in ("csv", "workbook"):
                ignored = self._no_fields(name, data) if ignored is None else ignored
                own = {column_name(x): v for x, v in data.items() if v.strip() and x not in ignored}
                require_sound(place, own)
            yield self._as_task(place, data, own)

    def _no_fields(self, name: str, columns: Iterable[str]) -> list[str]:
        """A near miss is kept, and so refused: a misspelt check must not pass for notes."""
        known = [x for x in (*NAMES, *FLAGS_ONLY) if x not in _NEVER_A_CSV_COLUMN]
        ignored = [
            x for x in columns if not difflib.get_close_matches(field_name(x), known, 1, 0.8)
        ]
        if said := [column_name(x) for x in ignored if column_name(x) != self._id]:
            newer = [x for x in said if x in _NEVER_A_CSV_COLUMN]
            hint = f". Give {newer[0]} as a flag, or in JSON Lines" if newer else ""
            self._progress.note(
                f"{name}: ignoring columns that are no fields of a task: {', '.join(said)}{hint}"
            )
        return ignored

    def _as_task(self, place: str, data: Mapping[str, Any], own: Mapping[str, Any]) -> InputRow:
        own = {x: value for x, value in own.items() if not isinstance(value, Blank)}
        written = {x: as_written(value) for x, value in own.items() if column_name(x) != self._id}
        layer = self._reader.layer(Document(place, written | self._key(place, data)))
        fields = combine(self._shared, layer, self._flags)
        return InputRow(place, fields, data, _ITS_QUESTION, attached(layer.get("files", ())))

    def _as_data(
        self,
        place: str,
        data: Mapping[str, Any],
        template: Template,
        options: tuple[str, ...],
        reads: tuple[str, ...],
    ) -> InputRow:
        values = {column_name(column): value for column, value in data.items()}
        if not (template.required or template.columns & values.keys()):
            raise UsageError(_NO_COLUMN)
        own = {
            column: as_written(value)
            for column, value in values.items()
            if _acts(column, template, options) and not (isinstance(value, str) and not value)
        }
        require_sound(place, {x: values[x] for x in values if x in template.columns or x in own})
        own |= self._key(place, data)
        layer = self._reader.layer(Document(place, own)) if own else {}
        skipped = (
            "every column that the prompt uses is blank" if template.is_blank(values) else None
        )
        fields = combine(template.fill(values, place), layer)
        first: Callable[[], Fields] | None = None
        if amounts := {x: cell.shown for x, cell in values.items() if isinstance(cell, Money)}:
            sent = template.fill(values | amounts, place)
            first = partial(dict, fields)
            fields = fields | {name: sent[name] for name in ("prompt", "system") if name in sent}
        return InputRow(place, fields, data, reads, skipped=skipped, first_fields=first)

    def _key(self, place: str, data: Mapping[str, Any]) -> dict[str, str]:
        if not self._id:
            return {}
        values = {column_name(column): value for column, value in data.items()}
        if (value := values.get(self._id)) is None or not as_text(value).strip():
            hint = "Give it one." if self._id in values else suggestion(self._id, values)
            raise UsageError(f"{place}: no value for --id-column {self._step.id_column}. {hint}")
        require_sound(place, {self._id: value})
        return {"key": as_text(value)}

    def _explain_columns(
        self, name: str, columns: Iterable[str], template: Template, options: tuple[str, ...]
    ) -> None:
        say = self._progress.note
        for written in [each for each in columns if each not in self._seen]:
            self._seen.add(written)
            column, field = column_name(written), field_name(written)
            if _acts(column, template, options):
                if field == "check":
                    raise UsageError(
                        f"{name}: beside a PROMPT, a column `check` would be run as a command. "
                        "Rename it, or add --data-only."
                    )
                remedy = "" if field in RESTRICTIONS else "; --data-only leaves it as data"
                say(f"{name}: the column {column!r} acts as an option{remedy}")
            elif column in template.columns or column == self._id:
                continue
            elif field in _BESIDE_A_PROMPT:
                say(f"{name}: the column {column!r} is left as data, and is no option")
            elif meant := difflib.get_close_matches(field, options, 1, 0.8):
                say(f"{name}: the column {column!r} is not used. Did you mean {meant[0]!r}?")


def _acts(column: str, template: Template, options: tuple[str, ...]) -> bool:
    field = field_name(column)
    return field in options and not (field in _CHECK_COLUMNS and column in template.columns)


def require_sound(place: str, cells: Mapping[str, Any]) -> None:
    for column, value in cells.items():
        if getattr(value, "kind", None) == "fault":
            raise UsageError(f"{place}: {column} is {value}. Mend it, and save the workbook again.")


def of_a_frame(rows: object) -> LoadedRows | None:
    """None unless it is a DataFrame or an Arrow table."""
    if not hasattr(type(rows), "columns"):
        return None
    import narwhals
    from narwhals.exceptions import DuplicateError

    if any(getattr(getattr(rows, "index", None), "names", ())):  # a named index is data too
        rows = rows.reset_index(drop=set(rows.index.names) <= set(rows.columns))  # type: ignore[attr-defined]
    try:
        frame: Any = narwhals.from_native(rows, pass_through=True)
    except DuplicateError:
        raise UsageError("two columns of the DataFrame have the same name. Rename one.") from None
    if frame is rows:
        return None
    frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    from ladder.documents.records import require_few_enough

    require_few_enough(len(frame), "the batch")
    records = [
        (place, {name: _cell_of_a_frame(value) for name, value in data.items()})
        for place, data in records_of(frame.iter_rows(named=True))
    ]
    texts = [str(name) for name, kind in frame.schema.items() if kind == narwhals.String]
    return LoadedRows("mappings", None, "", records, texts)


def _cell_of_a_frame(value: Any) -> Any:
    """One blank makes pandas hold whole numbers as floats. The other rows must stay the same."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return Blank() if value is None else value


def _plain(value: Any) -> Any:
    if isinstance(value, Answering):
        return value.answer
    return None if is_missing(value) else plain_value(value)
