"""The rows of a batch: from JSON Lines, from CSV, or from a Python program."""

import difflib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ladder.domain.task import CHECKS
from ladder.errors import UsageError
from ladder.intake.fields import FLAGS_ONLY, NAMES, Fields, Reader, as_written, combine, field_name
from ladder.intake.template import Template
from ladder.support import tables
from ladder.support.documents import Document, parse_json
from ladder.support.files import MB, read_source
from ladder.support.plural import counted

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
    name = "stdin" if source == "-" else source
    text = read_source(source, MAX_INPUT_BYTES)
    template = _template(combine(shared, flags))
    suffix = Path(source).suffix.lower()
    if suffix in (".csv", ".tsv") or not (
        suffix.endswith(("json", "jsonl")) or text.lstrip().startswith("{")
    ):
        records = _csv(text, name, template, say)
    else:
        records = _json_lines(text, name)
    if template:
        return _as_data(records, template, reader, lambda text: say(f"{name}: {text}"))
    return (
        Row(place, combine(shared, reader.layer(Document(place, data)), flags))
        for place, data in records
    )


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


def _json_lines(text: str, name: str) -> Records:
    # Not `splitlines`, which also breaks at characters that JSON allows inside a string.
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        place = f"{name}, line {number}"
        data = None if line.strip() in ("[", "{") else parse_json(line, place)
        if not isinstance(data, dict):
            raise UsageError(
                f"{place}: JSON Lines has one whole object on each line. `jq -c` writes that."
            )
        yield place, data


def _csv(text: str, name: str, template: Template | None, say: Callable[[str], None]) -> Records:
    table = tables.read(text, name, template.required if template else {"prompt"})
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
