"""xlsx files: a sheet read as a person sees it, and written so that text stays text."""

import datetime
import io
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from ladder.documents.archives import require_small_archive
from ladder.documents.tables import LONGEST_CELL, typed_cell
from ladder.errors import UsageError
from ladder.support.data_files import suggestion
from ladder.support.plural import counted

_MOST_DIGITS = 15
_MOST_CELLS = 5_000_000
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
# A number format that only pads with zeros and adds fixed text, as ids and postcodes have.
_PADDING = re.compile(r'0|"[^"]*"|\\.|[- ]')


def read(
    path: Path, name: str, sheet: str | None, say: Callable[[str], None]
) -> list[tuple[int, list[str]]]:
    """The rows that are not blank, each with its number. Every cell is a `Cell`."""
    with path.open("rb") as file:
        require_small_archive(file, name)
    page = _chosen(_load(path, name, computed=False), name, sheet)
    if page.max_row * page.max_column > _MOST_CELLS:
        raise UsageError(f"{name} spans over the limit of {_MOST_CELLS:,} cells. Save it as CSV.")
    formulas = {x.coordinate for row in page.iter_rows() for x in row if x.data_type == "f"}
    if formulas:
        page = _load(path, name, computed=True)[page.title]
    rows = [[_cell(each, each.coordinate in formulas) for each in row] for row in page.iter_rows()]
    for merged in page.merged_cells.ranges:  # a cell that is merged downwards is each row's
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    filled = [(n, row) for n, row in enumerate(rows, start=1) if any(map(str.strip, row))]
    if hidden := sum(bool(page.row_dimensions[number].hidden) for number, _ in filled):
        say(f"{name}: reading {counted(hidden, 'hidden or filtered row')} too")
    return filled


def read_export(
    path: Path, name: str, sheet: str | None, say: Callable[[str], None]
) -> list[tuple[int, list[str]]]:
    """As `read`, in a fraction of the memory. It does not see merged or hidden cells."""
    with path.open("rb") as file:
        require_small_archive(file, name)

    def cells(computed: bool, formulas: Container[tuple[int, int]]) -> Iterator[list[Any]]:
        page = _chosen(_load(path, name, computed, read_only=True), name, sheet)
        page.reset_dimensions()  # other programs do not always state them rightly
        for number, row in enumerate(page.iter_rows(), start=1):
            found.update((number, at) for at, x in enumerate(row) if x.data_type == "f")
            yield [_cell(each, (number, at) in formulas) for at, each in enumerate(row)]

    found: set[tuple[int, int]] = set()
    try:
        rows = list(cells(False, ()))
        rows = list(cells(True, found)) if found else rows
    except (SyntaxError, ValueError, KeyError, IndexError) as error:
        raise UsageError(f"{name} is damaged, or no workbook ({error}).") from None
    width, blank = max(map(len, rows), default=0), typed_cell("")
    for row in rows:
        row += [blank] * (width - len(row))
    return [(number, row) for number, row in enumerate(rows, start=1) if any(map(str.strip, row))]


def write(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("results")
    page.freeze_panes = "A2"
    for number, header in enumerate(headers, start=1):
        page.column_dimensions[get_column_letter(number)].width = min(max(len(header) + 2, 16), 40)
    titles = [_written(page, header) for header in headers]
    for title in titles:
        title.font = Font(bold=True)
    page.append(titles)
    for row in rows:
        page.append([_written(page, value) for value in row])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def as_stored(text: str) -> str:
    """What a cell can hold of a text. One that is too long ends by saying that it was cut."""
    whole = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)
    if len(whole) <= LONGEST_CELL:
        return whole
    mark = f" [cut: the whole text has {len(text):,} characters]"
    return whole[: LONGEST_CELL - len(mark)] + mark


def _written(page: Any, value: Any) -> Any:
    if isinstance(value, bool | float) or (
        isinstance(value, int) and abs(value) < 10**_MOST_DIGITS
    ):
        return value
    text = None if value is None else _LIKE_AN_ESCAPE.sub("_x005F_", as_stored(str(value)))
    cell = WriteOnlyCell(page, text)
    # As text, so that neither this nor what is typed over it becomes a formula, date or number.
    cell.data_type, cell.number_format = "s", "@"
    return cell


def _load(path: Path, name: str, computed: bool, read_only: bool = False) -> Any:
    try:
        return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only, data_only=computed)
    except Exception as error:  # the zip, the XML and the library each have their own
        raise UsageError(f"{name} is damaged, or no workbook ({error}).") from None


def _chosen(book: Any, name: str, wanted: str | None) -> Any:
    if wanted:
        by_title = {page.title.casefold().strip(): page for page in book.worksheets}
        if wanted.casefold().strip() not in by_title:
            raise UsageError(
                f"{name} has no sheet {wanted!r}. {suggestion(wanted, book.sheetnames)}"
            )
        return by_title[wanted.casefold().strip()]
    shown = [page for page in book.worksheets if page.sheet_state == "visible"]
    used = [x for x in shown if any(value is not None for row in x.values for value in row)]
    if len(used) != 1:
        titles = ", ".join(page.title for page in used)
        raise UsageError(
            f"{name} has the sheets {titles}. Pick one with --sheet."
            if used
            else f"{name} is empty."
        )
    return used[0]


def _cell(cell: Any, is_formula: bool) -> str:
    value = cell.value
    if cell.data_type == "e":
        return typed_cell(str(value), "fault")
    if value is None:
        uncomputed = is_formula and cell.data_type == "n"
        return (
            typed_cell("a formula with no saved result", "fault")
            if uncomputed
            else typed_cell("", "text")
        )
    if isinstance(value, bool):
        return typed_cell(str(value).lower(), "boolean")
    if isinstance(value, int | float):
        return typed_cell(_number(value, cell.number_format), "number")
    if isinstance(value, datetime.datetime):
        return typed_cell(value.isoformat(" ").removesuffix(" 00:00:00"), "date")
    if isinstance(value, str):
        return typed_cell(re.sub(r"(?:_x000D_|\r)\n", "\n", value).replace("_x005F_", "_"), "text")
    return typed_cell(str(value), "date")


def _number(value: float, form: str) -> str:
    shown = Decimal(f"{value:.{_MOST_DIGITS}g}")
    if form.endswith("%"):
        return f"{(shown * 100).normalize():f}%"
    form = re.sub(r"\[[^\]]*\]", "", form.partition(";")[0])  # less its locale and other cases
    pieces = _PADDING.findall(form)
    if "".join(pieces) == form and value >= 0 and value == int(value):
        digits = list(f"{shown:f}".zfill(pieces.count("0")))
        if len(digits) == pieces.count("0"):
            return "".join(digits.pop(0) if x == "0" else x.strip('"').lstrip("\\") for x in pieces)
    return f"{shown:f}"
