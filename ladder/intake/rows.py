"""The rows of a batch: from JSON Lines, from CSV, or from a Python program."""

import contextlib
import difflib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from pathlib import Path
from typing import Any, NamedTuple

from ladder.domain.task import CHECKS
from ladder.errors import UsageError
from ladder.intake.fields import FLAGS_ONLY, NAMES, Fields, Reader, as_written, combine, field_name
from ladder.intake.template import Template
from ladder.support import tables
from ladder.support.documents import Document, parse_json
from ladder.support.files import MB
from ladder.support.plural import counted
from ladder.support.text_files import TextFile

Records = Iterator[tuple[str, dict[str, Any]]]  # each with its place in the file
MAX_INPUT_BYTES = 256 * MB
MAX_ROWS = 200_000
# Beside a PROMPT a row is data, and only these of its columns say anything about the task.
_RESTRICTIONS = ("tags", "irreversible")
_OWN = ("key", *_RESTRICTIONS, "task_class", *CHECKS)


class Row(NamedTuple):
    place: str
    fields: Fields
    origin: str | None = None


def rows_of_mappings(
    mappings: Iterable[Mapping[Any, Any]], shared: Fields, flags: Fields, reader: Reader
) -> Iterator[Row]:
    """With a prompt the rows are only data, except for the columns that can only restrict."""
    template = _template(combine(shared, flags))
    if isinstance(mappings, Sized):
        require_few_enough(len(mappings), "the batch")
    for number, mapping in enumerate(mappings, start=1):
        place = f"row {number}"
        if not isinstance(mapping, Mapping):
            raise UsageError(
                f"{place} is a {type(mapping).__name__}, not a mapping. "
                'For a DataFrame, give df.to_dict("records").'
            )
        row = {str(name): None if _is_missing(x) else x for name, x in mapping.items()}
        if not template:
            own = {name: as_written(value) for name, value in row.items()}
            yield Row(place, combine(shared, reader.layer(Document(place, own)), flags))
            continue
        values = {tables.column_name(column): value for column, value in row.items()}
        own = {x: as_written(values[x]) for x in values if field_name(x) in _RESTRICTIONS}
        own = {name: value for name, value in own.items() if value != ""}
        yield Row(place, combine(template.fill(values, place), reader.layer(Document(place, own))))


def require_few_enough(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise UsageError(f"{name} is over the limit of {MAX_ROWS:,} tasks. Split the batch.")


def _is_missing(value: Any) -> bool:
    """A DataFrame's empty cell is NaN, NaT or NA, which must not reach a model as "nan"."""
    return type(value).__name__ in ("NAType", "NaTType") or (
        isinstance(value, float) and math.isnan(value)
    )


def _template(fields: Fields) -> Template | None:
    template = Template(fields) if "prompt" in fields else None
    if template and not template.columns:
        raise UsageError("the PROMPT has no {{column}}, so every row would be the same task.")
    return template


def rows_of_file(
    source: str, shared: Fields, flags: Fields, reader: Reader, say: Callable[[str], None]
) -> Iterator[Row]:
    """`shared` is the task file's layer. A row goes over it, and the flags go over the row."""
    with contextlib.closing(TextFile(source, MAX_INPUT_BYTES)) as file:
        template, suffix = _template(combine(shared, flags)), Path(source).suffix.lower()
        first = next(filter(str.strip, file.lines()), "").lstrip()[:1]
        if suffix in (".csv", ".tsv") or not (suffix.endswith(("json", "jsonl")) or first == "{"):
            records = _csv(file, template, say)
        else:
            records = _json_lines(file)
        if template:
            yield from _as_data(records, template, reader, lambda x: say(f"{file.name}: {x}"))
        else:
            for place, data in records:
                yield Row(place, combine(shared, reader.layer(Document(place, data)), flags))


def _as_data(
    records: Records, template: Template, reader: Reader, say: Callable[[str], None]
) -> Iterator[Row]:
    seen: set[str] = set()
    for place, data in records:
        values = {tables.column_name(column): value for column, value in data.items()}
        for column in values.keys() - template.columns - seen:
            seen.add(column)
            field = field_name(column)
            if field not in _OWN and (meant := difflib.get_close_matches(field, _OWN, 1, 0.8)):
                say(f"the column {column!r} is not used. Did you mean {meant[0]!r}?")
        own = {
            column: value
            for column, value in values.items()
            if field_name(column) in _OWN and value != ""
            if field_name(column) not in CHECKS or column not in template.columns
        }
        filled = template.fill(values, place)
        yield Row(place, combine(filled, reader.layer(Document(place, own))))


def _json_lines(file: TextFile) -> Records:
    # Counting is far quicker than validating, so a batch that is too long is refused at once.
    require_few_enough(sum(not line.isspace() for line in file.lines()), file.name)
    for number, line in enumerate(file.lines(), start=1):
        if line.isspace():
            continue
        place, line = f"{file.name}, line {number}", line.removesuffix("\n")
        data = None if line.strip() in ("[", "{") else parse_json(line, place)
        if not isinstance(data, dict):
            raise UsageError(
                f"{place}: JSON Lines has one whole object on each line. `jq -c` writes that."
            )
        yield place, data


def _csv(file: TextFile, template: Template | None, say: Callable[[str], None]) -> Records:
    name = file.name
    table = tables.read(file, template.required if template else {"prompt"}, MAX_ROWS + 1)
    require_few_enough(table.size, name)
    if table.title_rows:
        say(f"{name}: skipped {counted(table.title_rows, 'row')} above the header")
    if template and "check" in set(table.columns) - template.columns:
        raise UsageError(
            f"{name}: beside a PROMPT, a column `check` would be run as a command. Rename it."
        )
    # A near miss is kept, and so refused: a misspelt check must not pass for a column of notes.
    known = (*NAMES, *FLAGS_ONLY)
    ignored = [
        column
        for column in ([] if template else table.columns)
        if not difflib.get_close_matches(field_name(column), known, cutoff=0.8)
    ]
    if ignored:
        say(f"{name}: ignoring columns that are no fields of a task: {', '.join(ignored)}")
    for number, row in table.rows:
        kept = {
            column: value
            for column, value in row.items()
            if value.strip() and column not in ignored
        }
        yield f"{name}, line {number}", row if template else kept
