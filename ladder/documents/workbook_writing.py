"""An xlsx file, written so that text stays text."""

import contextlib
import datetime
import io
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import Any, NamedTuple

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.datavalidation import DataValidation

from ladder.documents.tables import LONGEST_CELL, MOST_DIGITS, column_letters

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


class Form(NamedTuple):
    """What makes a sheet easy to fill in. Columns are given by their places, counting from 0."""

    dropdowns: Mapping[int, Sequence[str]]
    wide: Container[int]  # their text wraps
    rows: int


def write(
    headers: Sequence[str],
    rows: Iterable[Sequence[Any]],
    typed: Container[int] = (),
    form: Form | None = None,
) -> bytes:
    """The columns at the places `typed` came from a workbook, and get their types back."""
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("review" if form else "results")
    page.freeze_panes = "A2"
    for at, header in enumerate(headers):
        width = 60 if form and at in form.wide else min(max(len(header) + 2, 16), 40)
        page.column_dimensions[column_letters(at)].width = width
    if form:
        page.auto_filter.ref = f"A1:{column_letters(len(headers) - 1)}{form.rows + 1}"
        _add_dropdowns(book, page, form)
    titles = [_written(page, header) for header in headers]
    for title in titles:
        title.font = Font(bold=True)
    page.append(titles)
    for row in rows:
        cells = [(_retyped if at in typed else _written)(page, x) for at, x in enumerate(row)]
        page.append([_wrapped(page, cell) for cell in cells] if form else cells)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _add_dropdowns(book: Any, page: Any, form: Form) -> None:
    """The values are on a hidden sheet, since a list that is written inline holds 255 letters."""
    lists = book.create_sheet("labels")
    lists.sheet_state = "hidden"
    for row in zip_longest(*form.dropdowns.values()):
        lists.append([_written(lists, value) for value in row])
    for number, (at, values) in enumerate(form.dropdowns.items()):
        source, column = column_letters(number), column_letters(at)
        rule = DataValidation(
            "list", f"labels!${source}$1:${source}${len(values)}", allow_blank=True
        )
        rule.add(f"{column}2:{column}{max(form.rows, 1) + 1}")
        page.data_validations.append(rule)


def _wrapped(page: Any, value: Any) -> Any:
    cell = value if hasattr(value, "alignment") else WriteOnlyCell(page, value)
    cell.alignment = Alignment(vertical="top", wrap_text=True)
    return cell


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
