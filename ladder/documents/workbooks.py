"""A sheet of a workbook, read as a person sees it."""

import datetime
import io
import re
import zipfile
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from ladder.documents.archives import require_small_archive
from ladder.documents.tables import MOST_DIGITS, OTHER_FORMATS, Money, typed_cell
from ladder.errors import UsageError
from ladder.support.data_files import suggestion
from ladder.support.plural import counted

_STYLES, _EMPTY_FILL = "xl/styles.xml", re.compile(rb"<(\w+:|)fill\s*(?:/>|>\s*</\1fill>)")
# `[$€-407]` names a currency and a locale, and `[$-407]` only a locale.
_CURRENCY = re.compile(
    r'\[\$([^\]-]+)|(?<!\[)([$€£¥₹₩₽₺₪]|(?<=")[A-Z]{3}(?= ?")|(?<=" )[A-Z]{3}(?="))'
)
_FIRST_ROWS = 20  # a header is among these
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_HIDDEN_ROW = re.compile(rb'row r="(\d+)"[^>]* hidden="(?:1|true)"')
_BLANK = typed_cell("")
_MOST_CELLS = 5_000_000
# A number format that only pads with zeros and adds fixed text, as ids and postcodes have.
_PADDING = re.compile(r'0|"[^"]*"|\\.|[- ]')


class Wanted(NamedTuple):
    """Which sheet to read. With neither, the workbook must have only one that is in use."""

    title: str | None = None
    with_column: str | None = None


def read(
    path: Path, name: str, sheet: Wanted, say: Callable[[str], None]
) -> list[tuple[int, list[str]]]:
    """The rows that are not blank, each with its number. Every cell is a `Cell`."""
    if path.suffix.lower() in OTHER_FORMATS:
        return _of_another_format(path, name, sheet)
    with path.open("rb") as file:
        require_small_archive(file, name)
    try:
        if not (book := _load(path, computed=False)).worksheets:
            raise LookupError("no sheets")  # which is how the library takes Strict Open XML
        page = _chosen(book, name, sheet)
        rows, formulas = _cells(page, name, ())
        if formulas:
            rows, _ = _cells(_load(path, computed=True)[page.title], name, formulas)
        with page._get_source() as source:  # the streaming reader passes over these two things
            markup = source.read()
    except UsageError:
        raise
    except LookupError:  # a rare dialect, which the reader of the other formats knows
        return _of_another_format(path, name, sheet)
    except Exception as error:  # the zip, the XML and the library each have their own
        raise UsageError(f"{name} is damaged, or no workbook ({error}).") from None
    ranges = (CellRange(found.decode()) for found in _MERGED.findall(markup))
    merges = [x for x in ranges if len(rows.get(x.min_row, ())) >= x.min_col]
    _pad(rows, name)
    _join_a_header_of_two_rows(rows, merges)
    for merged in merges:  # a cell that is merged downwards is each row's
        for number in filter(rows.__contains__, range(merged.min_row + 1, merged.max_row + 1)):
            if merged.min_row in rows:
                rows[number][merged.min_col - 1] = rows[merged.min_row][merged.min_col - 1]
    if hidden := sum(int(number) in rows for number in _HIDDEN_ROW.findall(markup)):
        say(f"{name}: reading {counted(hidden, 'hidden or filtered row')} too")
    return list(rows.items())


def _cells(
    page: Any, name: str, formulas: Container[tuple[int, int]]
) -> tuple[dict[int, list[str]], set[tuple[int, int]]]:
    """By number, the rows that are not blank; and the places of the formulas that it came upon."""
    rows, count = {}, 0
    found: set[tuple[int, int]] = set()
    for number, row in _lines(page):
        found.update((number, at) for at, cell in enumerate(row) if cell.data_type == "f")
        cells = [_cell(cell, (number, at) in formulas) for at, cell in enumerate(row)]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            rows[number] = cells
        if (count := count + len(row)) > _MOST_CELLS:
            raise _too_many(name)
    return rows, found


def _lines(page: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    page.reset_dimensions()  # other programs do not always state them rightly
    return ((number, row) for number, row in enumerate(page.iter_rows(), start=1) if row)


def _too_many(name: str) -> UsageError:
    return UsageError(f"{name} spans over the limit of {_MOST_CELLS:,} cells. Save it as CSV.")


def _of_another_format(path: Path, name: str, wanted: Wanted) -> list[tuple[int, list[str]]]:
    from ladder.documents import office

    sheets = office.sheets_of(path.read_bytes(), name, path.suffix.lower())
    lines = enumerate(sheets[_title(name, wanted, sheets, lambda: sheets.items())], start=1)
    rows: dict[int, list[str]] = {
        n: list(map(typed_cell, row)) for n, row in lines if any(map(str.strip, row))
    }
    _pad(rows, name)
    return list(rows.items())


def _pad(rows: dict[int, list[str]], name: str) -> None:
    width = max(map(len, rows.values()), default=0)
    if len(rows) * width > _MOST_CELLS:
        raise _too_many(name)
    for row in rows.values():
        row += [_BLANK] * (width - len(row))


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


def _load(path: Path, computed: bool) -> Any:
    return openpyxl.load_workbook(_with_sound_styles(path), read_only=True, data_only=computed)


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


def _chosen(book: Any, name: str, wanted: Wanted) -> Any:
    def used() -> Iterator[tuple[str, list[list[Any]]]]:
        for page in book.worksheets:
            lines = ([cell.value for cell in row] for _, row in _lines(page))
            first = list(islice((x for x in lines if set(x) - {None}), _FIRST_ROWS))
            if first and page.sheet_state == "visible":
                yield page.title, first

    return book[_title(name, wanted, [page.title for page in book.worksheets], used)]


def _title(
    name: str,
    wanted: Wanted,
    titles: Iterable[str],
    used: Callable[[], Iterable[tuple[str, Sequence[Sequence[Any]]]]],
) -> str:
    """`used` gives the title and the first rows of each sheet that is in use."""
    if title := wanted.title:
        by_title = {each.casefold().strip(): each for each in titles}
        if title.casefold().strip() not in by_title:
            raise UsageError(f"{name} has no sheet {title!r}. {suggestion(title, titles)}")
        return by_title[title.casefold().strip()]
    fits = {
        title: any(wanted.with_column in row for row in rows[:_FIRST_ROWS] if wanted.with_column)
        for title, rows in used()
    }
    if len(found := [title for title in fits if fits[title]] or list(fits)) == 1:
        return found[0]
    several = f"{name} has the sheets {', '.join(found)}. Pick one with --sheet."
    raise UsageError(several if found else f"{name} is empty.")


def _cell(cell: Any, is_formula: bool) -> str:
    value = cell.value
    if cell.data_type == "e":
        return typed_cell(str(value), "fault")
    if value is None:
        uncomputed = is_formula and cell.data_type == "n"
        return typed_cell("a formula with no saved result", "fault") if uncomputed else _BLANK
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
    shown = Decimal(f"{value:.{MOST_DIGITS}g}")
    if form.endswith("%"):
        return f"{(shown * 100).normalize():f}%"
    form = re.sub(r"\[[^\]]*\]", "", form.partition(";")[0])  # less its locale and other cases
    pieces = _PADDING.findall(form)
    if "".join(pieces) == form and value >= 0 and value == int(value):
        digits = list(f"{shown:f}".zfill(pieces.count("0")))
        if len(digits) == pieces.count("0"):
            return "".join(digits.pop(0) if x == "0" else x.strip('"').lstrip("\\") for x in pieces)
    return f"{shown:f}"
