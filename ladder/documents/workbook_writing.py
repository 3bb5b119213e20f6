"""An xlsx file, written so that text stays text."""

import contextlib
import datetime
import io
import re
from collections.abc import Container, Iterable, Sequence
from decimal import Decimal
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from ladder.documents.tables import LONGEST_CELL, MOST_DIGITS

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


def write(
    headers: Sequence[str], rows: Iterable[Sequence[Any]], typed: Container[int] = ()
) -> bytes:
    """The columns at the places `typed` came from a workbook, and get their types back."""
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
        page.append([(_retyped if at in typed else _written)(page, x) for at, x in enumerate(row)])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def as_stored(text: str) -> str:
    """What a cell can hold of a text. One that is too long ends by saying that it was cut."""
    whole = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)
    if len(whole) <= LONGEST_CELL:
        return whole
    mark = f" [cut: the whole text has {len(text):,} characters]"
    return whole[: LONGEST_CELL - len(mark)] + mark


def _retyped(page: Any, value: Any) -> Any:
    """Undoes what `_cell` does to a date, a percentage or a boolean."""
    if value in ("true", "false"):
        return value == "true"
    text, cell = str(value), WriteOnlyCell(page)
    if found := re.fullmatch(r"(-?\d+(\.\d+)?)%", text):
        cell.value, digits = float(Decimal(found[1]) / 100), len(found[2] or "")
        cell.number_format = "0" + ".".ljust(digits, "0")[:digits] + "%"
    elif re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?", text):
        with contextlib.suppress(ValueError):
            cell.value = datetime.datetime.fromisoformat(text)
            cell.number_format = "yyyy-mm-dd hh:mm:ss"[: len(text)]
    return _written(page, value) if cell.value is None else cell


def _written(page: Any, value: Any) -> Any:
    if isinstance(value, bool | float) or (isinstance(value, int) and abs(value) < 10**MOST_DIGITS):
        return value
    text = None if value is None else _LIKE_AN_ESCAPE.sub("_x005F_", as_stored(str(value)))
    cell = WriteOnlyCell(page, text)
    # As text, so that neither this nor what is typed over it becomes a formula, date or number.
    cell.data_type, cell.number_format = "s", "@"
    return cell
