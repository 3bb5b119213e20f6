"""CSV as spreadsheets save it, read without guessing, and written so that text stays text."""

import csv
import importlib.util
import io
import sys
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache, partial
from itertools import islice
from numbers import Number
from typing import Any, ClassVar, Literal, NamedTuple, get_args

from ladder.documents.text_files import TextFile
from ladder.errors import MissingColumn, UsageError
from ladder.support.data_files import column_name, suggestion
from ladder.support.plural import counted

_DELIMITERS = ",;\t|"
MOST_DIGITS = 15  # that a spreadsheet keeps of a number
OTHER_FORMATS = (".xls", ".xlsb", ".ods")  # of workbooks, beside xlsx
_MOST_TITLE_ROWS = 20
_LONGEST_NAME = 500
LONGEST_CELL = 32_767  # that a workbook can hold
_FORMULA_SIGNS = tuple("=+-@\N{FULLWIDTH EQUALS SIGN}\N{FULLWIDTH PLUS SIGN}")


CellKind = Literal["text", "number", "date", "boolean", "fault"]
Naming = Callable[[str], str]
Records = Iterator[tuple[int, list[str]]]  # each with the line on which it starts


class Cell(str):
    """A workbook's cell. Unlike a CSV's, it says what kind of value it holds."""

    __slots__ = ()
    kind: ClassVar[CellKind]

    def __reduce__(self) -> tuple[Any, ...]:
        return typed_cell, (str(self), self.kind)


# The kind is kept in the class, since an attribute on each cell would take five times the memory.
_CELLS = {x: type("Cell", (Cell,), {"__slots__": (), "kind": x}) for x in get_args(CellKind)}


def typed_cell(text: str, kind: CellKind = "text") -> Cell:
    made: Cell = _CELLS[kind](text)
    return made


class Money(Cell):
    """A number whose cell shows a currency. It is the bare number, but a prompt gets `shown`."""

    kind = "number"
    shown = ""


class Harmless(str):
    """Text that starts like a formula, but cannot be one."""


class ParsedTable(NamedTuple):
    headers: list[str]  # as they were written
    rows: Iterator[tuple[int, dict[str, str]]]
    size: int
    title_rows: int
    unnamed: int  # columns before the last that have no header
    places: list[int]  # of the headers, counting from 0
    delimiter: str = ""


class _Header(NamedTuple):
    above: int
    cells: list[str]
    columns: list[str]


def read(
    file: TextFile, wanted: Set[str], most_rows: int | None = None, naming: Naming = column_name
) -> ParsedTable:
    """The header is the first row that has every wanted column, and that settles the delimiter.

    The shape of every row is checked first. The count stops at `most_rows`.
    """
    loosely = {each: partial(_records, file, each, strict=False) for each in _DELIMITERS}
    headers = {each: _find_header(file.name, x(), wanted, naming) for each, x in loosely.items()}
    found = {each: header for each, header in headers.items() if header}
    if not found:
        raise _no_header(file.name, [records() for records in loosely.values()], wanted)
    widest = max(len(header.columns) for header in found.values())
    # A header of one column shows no delimiter, so any that splits no row will do.
    faults = []
    for delimiter, header in found.items():
        if len(header.columns) == widest:
            try:
                table = _table(file.name, partial(_records, file, delimiter), header, most_rows)
            except UsageError as fault:
                faults.append(fault)
            else:
                return table._replace(delimiter=delimiter)
    raise faults[0]


def of_rows(
    name: str, rows: Sequence[tuple[int, list[str]]], wanted: Set[str], naming: Naming
) -> ParsedTable:
    if not (header := _find_header(name, iter(rows), wanted, naming)):
        raise _no_header(name, [iter(rows)], wanted)
    # A workbook's cells cannot slip sideways, so whatever is right of the table is only a note.
    width = max(at for at, column in enumerate(header.columns, start=1) if column)
    notes = {at for _, cells in rows for at, x in enumerate(cells[width:]) if x.strip()}
    below = rows[header.above + 1 :]
    inside = [
        (number, cells[:width]) for number, cells in below if any(map(str.strip, cells[:width]))
    ]
    table = _table(name, lambda: iter([*rows[: header.above + 1], *inside]), header, None)
    return table._replace(unnamed=table.unnamed + len(notes))


def column_letters(place: int) -> str:
    """A for 0, and AA for 26."""
    rest, last = divmod(place, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)


def cell(value: object) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    text = "" if value is None else str(value)
    risky = text.lstrip().startswith(_FORMULA_SIGNS) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky else text


def line(values: list[object]) -> str:
    """Quoted throughout, so that a spreadsheet that splits on semicolons finds no new cell."""
    buffer = io.StringIO()
    cells = [value if isinstance(value, Number | Harmless) else cell(value) for value in values]
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerow(cells)
    return buffer.getvalue()


@cache
def _unlimited_csv() -> Any:
    """A private copy of the parser, since raising the limit on `csv` would affect our caller."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    parser = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(sys.maxsize)
    return parser


def _records(
    file: TextFile, delimiter: str, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    name, parser = file.name, _unlimited_csv()
    reader = parser.reader(file.lines(), delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            if any(each.strip() for each in cells):
                yield start, cells
            start = reader.line_num + 1
    except parser.Error as error:
        raise UsageError(
            f"{name}, line {start}: a quoted cell is not closed properly ({error}). "
            'Write a quote inside a cell as "".'
        ) from None


def _table(
    name: str, records: Callable[[], Records], header: _Header, most_rows: int | None
) -> ParsedTable:
    size = sum(1 for _ in islice(_rows(name, records(), header), most_rows))
    written = [
        str(x.strip()) for x, column in zip(header.cells, header.columns, strict=True) if column
    ]
    places = [at for at, column in enumerate(header.columns) if column]
    unnamed = places[-1] + 1 - len(places)
    return ParsedTable(written, _rows(name, records(), header), size, header.above, unnamed, places)


def _find_header(name: str, records: Records, wanted: Set[str], naming: Naming) -> _Header | None:
    headers = (
        (number, _Header(above, cells, [naming(cell[:_LONGEST_NAME]) for cell in cells]))
        for above, (number, cells) in enumerate(islice(records, _MOST_TITLE_ROWS + 1))
    )
    fitting = [each for each in headers if wanted <= set(each[1].columns)]
    if not fitting:
        return None
    (number, header), *later = fitting
    wider = [number for number, other in later if sum(map(bool, other.columns)) > 1]
    if wider and sum(map(bool, header.columns)) == 1:
        raise UsageError(
            f"{name}: line {number} and line {wider[0]} could each be the header. "
            "Remove the title, or quote the cell."
        )
    columns = header.columns
    for at, column in enumerate(columns):
        if column and column in columns[:at]:
            if column in wanted or "prompt" in wanted:  # there, any column may be a check
                raise UsageError(f"{name}: the header has the column {column!r} twice. Rename one.")
            header.cells[at] = f"{header.cells[at].strip()} (column {at + 1})"
            columns[at] = naming(header.cells[at])
    return header


def _rows(name: str, records: Records, header: _Header) -> Iterator[tuple[int, dict[str, str]]]:
    columns, records = header.columns, islice(records, header.above + 1, None)
    named = [column for column in columns if column]
    width = columns.index(named[-1]) + 1
    for number, cells in records:
        # Some programs leave off a row's empty last cells. A footer has only one cell, though.
        cells += [""] * (width - len(cells)) if len(cells) > 1 else []
        if len(cells) < width or any(each.strip() for each in cells[width:]):
            raise UsageError(
                f"{name}, line {number}: {counted(len(cells), 'cell')}, but the header has "
                f"{width}. Quote a cell with a delimiter or a line break, and remove any footer."
            )
        if column_name(cells[width - 1][:_LONGEST_NAME]) == named[-1] and set(named) <= set(
            map(column_name, cells)
        ):
            raise UsageError(f"{name}, line {number}: the header is repeated. Remove it.")
        yield number, {key: value for key, value in zip(columns, cells, strict=False) if key}


def _no_header(name: str, readings: list[Records], wanted: Set[str]) -> UsageError:
    rows = (
        {column_name(each[:_LONGEST_NAME]): each.strip() for each in cells}
        for records in readings
        for _, cells in islice(records, _MOST_TITLE_ROWS)
    )
    likeliest = max(rows, key=lambda row: (len(wanted & set(row)), len(row)), default={})
    if not likeliest:
        return UsageError(f"{name} is empty. Check the path.")
    missing = min(wanted - set(likeliest))
    # Whole or not at all, since a part of a key would not be recognised and hidden.
    hint = suggestion(missing, islice((x for x in likeliest.values() if len(x) <= 100), 20))
    return MissingColumn(f"{name} has no column {missing!r}. {hint}", missing)
