"""Reads an edited table of results: which answers did a person change, and to what?"""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ladder.documents import cells
from ladder.documents.records import RecordFile
from ladder.documents.tables import Cell, column_name
from ladder.domain import answer_cells, answers
from ladder.domain.answer_cells import ANSWER, ID, VERSION, Field
from ladder.domain.records import Chain
from ladder.errors import UsageError
from ladder.store.store import Store
from ladder.support.data_files import suggestion, typed

_LONGEST_CELL = 32_767


class Correction(NamedTuple):
    place: str
    chain: Chain
    old: str | None  # as it was exported
    new: str


class EditedTable:
    def __init__(self, store: Store, say: Callable[[str], None] = lambda note: None) -> None:
        self._store, self._say = store, say
        self.faults: list[str] = []
        self.pruned = 0  # rows with an answer, which the ledger no longer has
        self._retyped: list[str] = []
        self._decimal_comma = False
        self._known, self._filled = {ANSWER}, set[str]()  # of the answer columns

    def corrections(self, path: str, sheet: str | None, encoding: str | None) -> list[Correction]:
        found = list(self._read(path, sheet, encoding or "utf-8"))
        # A row with no answer and no schema can have any fields, so with none known, any will do.
        for column in sorted(self._filled - self._known) if self._known != {ANSWER} else ():
            hint = suggestion(column, self._known)
            self.faults.append(f"{path}: no exported answer has the column {column}. {hint}")
        if self._retyped:
            self._say(
                f"left {len(self._retyped):,} of the cells as they were, since they differ only as "
                f"a spreadsheet rewrites numbers and dates. The first is at {self._retyped[0]}. If "
                "you meant one, edit an xlsx table or use `verify ID --set`"
            )
        return found

    def _read(self, path: str, sheet: str | None, encoding: str) -> Iterator[Correction]:
        say = self._say
        with contextlib.closing(RecordFile(path, sheet=sheet, encoding=encoding, say=say)) as file:
            records = file.records({ID, VERSION}, _column)
            self._decimal_comma = file.delimiter in (";", "\t")
            for place, record in records:
                row = {_column(name): _as_cell(x, file.format) for name, x in record.items()}
                if not any(column.partition(".")[0] == ANSWER for column in row):
                    raise UsageError(f"{place} has no answer column. Export the table again.")
                try:
                    if correction := self._correction(place, row):
                        yield correction
                except (UsageError, ValueError) as fault:
                    self.faults.append(f"{place}: {str(fault).rstrip('.')}.")

    def _correction(self, place: str, row: Mapping[str, str]) -> Correction | None:
        given = {x: cell for x, cell in row.items() if x.partition(".")[0] == ANSWER}
        if not (name := row.get(ID, "").strip()):
            if any(map(str.strip, given.values())):
                raise ValueError(f"it has an answer but no {ID}. Run the row, and export it again")
            return None
        chain = self._store.find(name).chain
        if chain.pruned:
            self.pruned += any(map(str.strip, given.values()))
            return None
        try:
            old = answer_cells.exported(chain, row.get(VERSION, "").strip())
        except LookupError:
            raise ValueError(f"its {VERSION} does not go with its {ID}. Export it again") from None
        before, rules = answer_cells.cells_of(old), answer_cells.schema_fields(chain.last_run.task)
        fields = {answer_cells.column_of(field): field for field in (*rules, *before)}
        self._known |= fields.keys()
        self._filled |= {column for column, cell in given.items() if cell.strip()}
        edits: dict[Field, Any] = {}
        for column, cell in given.items():
            field = fields.get(column, tuple(column.split(".")[1:]))
            if self._is_edited(f"{place}, {column}", cell, value := before.get(field)):
                try:
                    rule = rules.get(field) if field else {"type": "string"}
                    edits[field] = cells.value_of(cell, value, rule, self._decimal_comma)
                except ValueError as fault:
                    raise ValueError(f"{column} {fault}") from None
        return Correction(place, chain, old, _edited(old, edits)) if edits else None

    def _is_edited(self, place: str, cell: str, old: Any) -> bool:
        if cells.is_unchanged(cell, old):
            return False
        if cells.was_retyped(cell, old):
            self._retyped.append(place)
            return False
        if isinstance(cell, Cell) and len(cells.as_text(old)) > _LONGEST_CELL >= len(cell):
            raise ValueError("its answer was too long for a cell. Use `ladder verify ID --set`")
        return True


def _column(written: str) -> str:
    """A field's name keeps its case, since JSON's does."""
    first, dot, field = written.strip().partition(".")
    return f"{ANSWER}.{field}" if dot and column_name(first) == ANSWER else column_name(written)


def _as_cell(value: Any, format: str) -> str:
    if format in ("csv", "workbook"):
        return value  # type: ignore[no-any-return]
    value = typed(value)
    return Cell(cells.as_text(value), "number" if type(value) in (int, float) else "text")


def _edited(old: str | None, edits: Mapping[Field, Any]) -> str:
    if () in edits:
        if len(edits) > 1:
            raise ValueError("both the whole answer and its fields were edited. Keep one")
        if not edits[()]:
            raise ValueError(
                "its answer was emptied. To reject it, use `ladder verify ID --reject`"
            )
        return str(edits[()])
    data = answers.data_of(old or "{}")
    if not isinstance(data, dict):
        raise ValueError("its answer has no fields. Edit the column `answer`")
    for (*above, name), value in edits.items():
        holder = data
        for step in above:
            if not isinstance(holder.get(step), dict):
                holder[step] = {}
            holder = holder[step]
        holder[name] = value
    return json.dumps(data, ensure_ascii=False)
