"""A batch's results beside its own columns, as one table."""

import contextlib
import hashlib
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ladder.checks.in_source import Pages
from ladder.documents import tables
from ladder.domain import answer_cells, answers
from ladder.domain.answer_cells import ANSWER, ID, ITEM, OK, PAGE, STEP, VERSION, WHY
from ladder.domain.jobs import Step
from ladder.domain.records import Chain, Status
from ladder.errors import UsageError
from ladder.reports import frames
from ladder.reports.results import Result
from ladder.support.data_files import column_name, suggestion
from ladder.support.plural import counted

if TYPE_CHECKING:
    import pandas
    import polars

FORMATS = (".csv", ".xlsx", ".jsonl")
_OURS = (
    *("ladder_status", "ladder_tier", "ladder_by", "ladder_confidence"),
    *("ladder_cost_usd", "ladder_rejected", ID, VERSION),
)


class Table:
    """Iterating it gives a mapping for each row of the input, with every one of `columns`."""

    def __init__(self) -> None:
        self.columns: list[str] = []
        self.inputs: set[str] = set()  # the columns that came from the input
        self.dropdowns: dict[str, list[str]] = {}  # by column. Only a review sheet has any.
        self.source: Step | None = None  # how its input was read
        self.pruned = self.pruned_answers = self.without_columns = 0
        self._rows: list[dict[str, Any]] = []

    def add(self, row: dict[str, Any]) -> None:
        self._rows.append({sys.intern(column): value for column, value in row.items()})

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return ({column: row.get(column) for column in self.columns} for row in self._rows)

    def __repr__(self) -> str:
        return f"<Table of {counted(len(self), 'row')}: {', '.join(self.columns)}>"

    @property
    def digest(self) -> str:
        """Of all that goes into its file."""
        form = [self.columns, self.dropdowns, self.source and self.source.format]
        found = hashlib.sha256(json.dumps(form).encode())
        for row in self._rows:
            found.update(json.dumps(row).encode())
        return found.hexdigest()

    def to_pandas(self) -> "pandas.DataFrame":
        """With numbers, booleans and dates typed, in the input's order."""
        return frames.to_pandas(self._typed_columns())

    def to_polars(self) -> "polars.DataFrame":
        """With numbers, booleans and dates typed, in the input's order."""
        return frames.to_polars(self._typed_columns())

    def _typed_columns(self) -> dict[str, list[Any]]:
        is_csv = bool(self.source and self.source.format == "csv")
        texts = {*(self.source.text_columns if self.source else ()), ID, VERSION, "ladder_rejected"}
        found = {name: [row.get(name) for row in self._rows] for name in self.columns}
        return {
            name: values
            if name in texts
            else frames.with_types(values, is_csv and name in self.inputs)
            for name, values in found.items()
        }

    def to_csv(self) -> str:
        """With the mark without which Excel reads UTF-8 as a legacy encoding."""
        lines = (tables.line(list(map(_for_csv, row))) for row in self._flat())
        return "\N{BYTE ORDER MARK}" + tables.line(list(self.columns)) + "".join(lines)

    def warnings(self, suffix: str = "") -> Iterator[str]:
        """What it lacks, when it is saved in a file of this kind."""
        if self.pruned:
            yield f"the answer and columns of {counted(self.pruned, 'row')} have been pruned"
        for number, row in enumerate(self._rows if suffix == ".xlsx" else (), start=2):
            if cut := [
                x for x, value in row.items() if len(str(_one_cell(value))) > tables.LONGEST_CELL
            ]:
                yield (
                    f"row {number} ({row.get(ID) or 'not run'}): {cut[0]} is too long for a cell, "
                    "and was cut. A .csv or .jsonl table has all of it"
                )
        if self.without_columns:
            yield (
                f"the ledger lacks the input's columns for {counted(self.without_columns, 'row')}"
                ". Running the same dispatch again adds them, and buys no finished row"
            )

    def to_bytes(self, suffix: str) -> bytes:
        if suffix == ".jsonl":
            lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in self)
            return "".join(lines).encode(errors="backslashreplace")
        if suffix == ".csv":
            return self.to_csv().encode(errors="backslashreplace")
        from ladder.documents import workbook_writing

        keeps_types = self.source and self.source.format == "workbook"
        typed = [at for at, name in enumerate(self.columns) if keeps_types and name in self.inputs]
        form = None
        if self.dropdowns:
            lists = {self.columns.index(x): values for x, values in self.dropdowns.items()}
            wide = {at for row in self._flat() for at, x in enumerate(row) if len(str(x)) > 30}
            form = workbook_writing.Form(lists, wide, len(self))
        return workbook_writing.write(self.columns, self._flat(), typed, form)

    def _flat(self) -> Iterator[list[Any]]:
        return ([_one_cell(value) for value in row.values()] for row in self)


def batch_table(
    rows: Iterable[tuple[str | None, Chain, Result]], explode: str | None, key_column: str
) -> Table:
    """`explode` names a list in the answers, and each of its items then gets a row."""
    table, own, answered, lists = Table(), dict[str, None](), dict[str, None](), set[str]()
    of_items = explode and answer_cells.column_of_items(explode)
    for data, chain, result in rows:
        table.pruned += chain.pruned
        table.pruned_answers += chain.pruned
        table.without_columns += data is None and bool(chain.id) and not chain.pruned
        given = json.loads(data) if data else {key_column: result.key}
        inputs = {input_column(name, of_items): value for name, value in given.items()}
        cells = _answer_cells(chain, result)
        own |= dict.fromkeys(inputs)
        if explode:
            lists |= {
                x.partition(".")[2] for x, cell in cells.items() if isinstance(cell, list | None)
            }
        for item in list(_items(explode, cells, chain)) if explode else [{}]:
            answered |= dict.fromkeys(x for x in (*cells, *item) if x not in (ITEM, PAGE))
            table.add(inputs | cells | item | _our_cells(chain, result))
    if explode and answered and explode not in lists:
        raise UsageError(f"no answer has a list {explode!r}. {suggestion(explode, lists - {''})}")
    if clash := next((x for x in own if of_items and answer_cells.is_below(x, of_items)), None):
        raise UsageError(f"the column {clash!r} would be taken for an item's. Rename it.")
    table.columns = [*own, *(answered or [ANSWER]), *((PAGE, ITEM) if explode else ()), *_OURS]
    table.inputs = set(own)
    return table


def input_column(name: str, of_items: str | None = None) -> str:
    """With a prefix, if an edited table could have it taken for one of ladder's own."""
    is_taken = column_name(name) in (*_OURS, ITEM, PAGE, OK, STEP, WHY) or any(
        answer_cells.is_below(name, head) for head in (ANSWER, of_items) if head
    )
    return f"input.{name}" if is_taken else name


def _answer_cells(chain: Chain, result: Result) -> dict[str, Any]:
    """A row with no answer has its schema's fields, so that a person can fill them in."""
    cells = answer_cells.cells_of(result.answer)
    if not cells:
        cells = dict.fromkeys(answer_cells.schema_fields(chain.last_run.task))
    return {answer_cells.column_of(field): value for field, value in cells.items()}


def _items(name: str, cells: dict[str, Any], chain: Chain) -> Iterator[dict[str, Any]]:
    """Takes the list out of `cells`. With no item there is one row, for a person to fill in."""
    task, field = chain.last_run.task, tuple(name.split("."))
    items, head = cells.pop(answer_cells.column_of(field), None), answer_cells.column_of_items(name)
    blank = {".".join((head, *x)): None for x in answer_cells.item_fields(task, field)}
    if not (isinstance(items, list) and items):
        yield blank | {ITEM: f"{name} 0"}
        return
    checked = [x[len(name) + 3 :] for x in task.in_source if f"{x}.*.".startswith(f"{name}.*.")]
    pages = Pages(task) if checked else None
    for number, item in enumerate(items, start=1):
        own = {".".join((head, *x)): value for x, value in answer_cells.cells_of_item(item).items()}
        values = (value for path in checked for value in answers.values_at(item, path))
        yield blank | own | {PAGE: pages and pages.of(values), ITEM: f"{name} {number}"}


def is_an_export(path: Path) -> bool:
    from ladder.documents.records import RecordFile

    with (
        contextlib.suppress(UsageError),
        contextlib.closing(RecordFile(str(path), sheet_with=ID)) as file,
    ):
        _, first = next(file.records({ID}), ("", {ID: "a table with no rows"}))
        return ID in map(column_name, first)
    return False


def _our_cells(chain: Chain, result: Result) -> dict[str, Any]:
    if not chain.id:
        return {"ladder_status": result.status}
    by = None
    if result.status == Status.ACCEPTED:
        by = "operator" if chain.noted(chain.result_dispatch, "accepted") else "check"
    version = answer_cells.version_of(chain, answer_cells.delivered(chain))
    facts = (result.status, result.tier, by, result.confidence, result.chain_cost_usd)
    return dict(zip(_OURS, (*facts, result.best_text, result.id, version), strict=True))


def _one_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()  # JSON can spell half a character
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _for_csv(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and abs(value) < 1:
        return Decimal(repr(value))  # 0.00006, and not 6e-05
    is_negative = isinstance(value, str) and re.fullmatch(r"-\d+(\.\d+)?", value)
    return tables.Harmless(value) if is_negative else value
