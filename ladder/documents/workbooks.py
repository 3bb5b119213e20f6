"""xlsx files: a sheet read as a person sees it, and written so that text stays text."""

import datetime
import io
import re
import zipfile
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from ladder.documents.archives import require_small_archive
from ladder.documents.tables import LONGEST_CELL, Money, typed_cell
from ladder.errors import UsageError
from ladder.support.data_files import suggestion
from ladder.support.plural import counted

_STYLES, _EMPTY_FILL = "xl/styles.xml", re.compile(rb"<(\w+:|)fill\s*(?:/>|>\s*</\1fill>)")
# `[$€-407]` names a currency and a locale, and `[$-407]` only a locale.
_CURRENCY = re.compile(
    r'\[\$([^\]-]+)|(?<!\[)([$€£¥₹₩₽₺₪]|(?<=")[A-Z]{3}(?= ?")|(?<=" )[A-Z]{3}(?="))'
)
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
    formulas = {place for place, cell in _used(page).items() if cell.data_type == "f"}
    if formulas:
        page = _load(path, name, computed=True)[page.title]
    used = _used(page) | {place: page.cell(*place) for place in formulas}
    numbers, width = sorted({row for row, _ in used}), max((at for _, at in used), default=0)
    if len(numbers) * width > _MOST_CELLS:
        raise UsageError(f"{name} spans over the limit of {_MOST_CELLS:,} cells. Save it as CSV.")
    rows: dict[int, list[str]] = {number: [typed_cell("")] * width for number in numbers}
    for (number, column), cell in used.items():
        rows[number][column - 1] = _cell(cell, (number, column) in formulas)
    merges = [x for x in page.merged_cells.ranges if (x.min_row, x.min_col) in used]
    _join_a_header_of_two_rows(rows, merges)
    for merged in merges:  # a cell that is merged downwards is each row's
        for number in filter(rows.__contains__, range(merged.min_row + 1, merged.max_row + 1)):
            rows[number][merged.min_col - 1] = _cell(used[merged.min_row, merged.min_col], False)
    filled = [(number, row) for number, row in rows.items() if any(map(str.strip, row))]
    if hidden := sum(bool(page.row_dimensions[number].hidden) for number, _ in filled):
        say(f"{name}: reading {counted(hidden, 'hidden or filtered row')} too")
    return filled


def _used(page: Any) -> dict[tuple[int, int], Any]:
    """The cells with a value. The library's own ways to list them make every empty one between."""
    return {place: cell for place, cell in page._cells.items() if cell.value is not None}


def _join_a_header_of_two_rows(rows: dict[int, list[str]], merges: Sequence[Any]) -> None:
    """Some of its headings are merged downwards, and others across the headings below them."""
    top = next((number for number, row in rows.items() if sum(map(bool, row)) > 1), 0)
    own = [merged for merged in merges if merged.min_row == top]
    if top + 1 in rows and any(merged.max_row == top + 1 for merged in own):
        upper, lower = rows[top], rows.pop(top + 1)
        groups = {at: upper[x.min_col - 1] for x in own for at in range(x.min_col - 1, x.max_col)}
        for at, below in enumerate(lower):
            if below:
                is_unique = [*lower, *upper].count(below) == 1
                upper[at] = (
                    below if is_unique else typed_cell(f"{groups.get(at, upper[at])} {below}")
                )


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
        return openpyxl.load_workbook(_with_sound_styles(path), read_only, data_only=computed)
    except Exception as error:  # the zip, the XML and the library each have their own
        raise UsageError(f"{name} is damaged, or no workbook ({error}).") from None


def _with_sound_styles(path: Path) -> io.BytesIO:
    """Some exporters write an empty fill, which Excel takes and the library does not."""
    with zipfile.ZipFile(path) as book:
        styles = book.read(_STYLES) if _STYLES in book.namelist() else b""
        if not _EMPTY_FILL.search(styles):
            return io.BytesIO(path.read_bytes())
        with zipfile.ZipFile(mended := io.BytesIO(), "w") as copy:
            copy.writestr(_STYLES, _EMPTY_FILL.sub(rb"<\1fill><\1patternFill/></\1fill>", styles))
            for member in set(book.namelist()) - {_STYLES}:
                copy.writestr(member, book.read(member))
        return mended


def _chosen(book: Any, name: str, wanted: str | None) -> Any:
    if wanted:
        by_title = {page.title.casefold().strip(): page for page in book.worksheets}
        if wanted.casefold().strip() not in by_title:
            raise UsageError(
                f"{name} has no sheet {wanted!r}. {suggestion(wanted, book.sheetnames)}"
            )
        return by_title[wanted.casefold().strip()]
    shown = [page for page in book.worksheets if page.sheet_state == "visible"]
    used = [x for x in shown if (any(map(any, x.values)) if book.read_only else _used(x))]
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
        text = _number(value, cell.number_format)
        if not (currency := _CURRENCY.search(cell.number_format)):
            return typed_cell(text, "number")
        amount, sign = Money(text), currency[1] or currency[2]
        amount.shown = (
            f"{text} {sign}" if sign.isalpha() else re.sub("^-?", lambda x: x[0] + sign, text)
        )
        return amount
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
