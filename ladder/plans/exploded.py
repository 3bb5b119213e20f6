"""Puts a table with a row for each item back together, so that it can be read as corrections."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ladder.documents import cells
from ladder.documents.tables import typed_cell
from ladder.domain import answer_cells
from ladder.domain.answer_cells import ANSWER, ID, ITEM, VERSION, Field
from ladder.domain.records import Chain
from ladder.domain.task import Task
from ladder.support.data_files import column_name

Line = tuple[str, dict[str, str]]  # a row of the table, and its place


def by_task(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """A row that was added with no id belongs to the task of the row above it."""
    groups: dict[str, list[Line]] = {}
    name = ""
    for place, row in lines:
        name = row.get(ID, "").strip() or ("" if row.get(ITEM, "").strip() else name)
        groups.setdefault(name or place, []).append((place, row))
    return iter(groups.values())


def joined(lines: Sequence[Line], chain: Chain | None, decimal_comma: bool) -> dict[str, str]:
    """The task's row as it would be with the list in one cell. Raises `ValueError`."""
    exported = [row for _, row in lines if row.get(ID, "").strip()]
    if not (chain and exported) or chain.pruned:
        return lines[0][1] | {ANSWER: ""}
    name = exported[0].get(ITEM, "").strip().rpartition(" ")[0]
    if not name:
        raise ValueError(f"its {ITEM} has been changed. Export the table again")
    field, row = tuple(name.split(".")), dict(exported[0])
    try:
        before = answer_cells.cells_of(answer_cells.exported(chain, row.get(VERSION, "").strip()))
    except LookupError:
        return row | {ANSWER: ""}  # it is refused for its version
    for path, old in before.items():
        if (column := answer_cells.column_of(path)) in row:
            edits = {
                x[column] for x in exported if not cells.is_unchanged(x[column], old, decimal_comma)
            }
            if len(edits) > 1:
                raise ValueError(f"{column} was edited in two ways in this task's rows. Keep one")
            row[column] = edits.pop() if edits else row[column]
    old_items = before.get(field) if isinstance(before.get(field), list) else None
    rows = [x for _, x in lines]
    columns = _columns(name, rows, old_items or [], chain)
    items = _items(name, rows, old_items or [], columns, chain.last_run.task, decimal_comma)
    is_same = items == (old_items or [])
    text = cells.as_text(before.get(field)) if is_same else json.dumps(items, ensure_ascii=False)
    return row | {answer_cells.column_of(field): typed_cell(text) if is_same else text}


def _columns(
    name: str, rows: Sequence[Mapping[str, str]], old: list[Any], chain: Chain
) -> dict[str, Field]:
    """The field of an item that each column holds. Another task's items may have brought it."""
    rules = answer_cells.item_fields(chain.last_run.task, tuple(name.split(".")))
    paths = [*rules, *(path for item in old for path in answer_cells.cells_of_item(item))]
    known = {".".join(path): path for path in paths}
    head = answer_cells.column_of_items(name)
    ours = (x for row in rows for x in row if answer_cells.is_below(x, head))
    endings = {column: ".".join(column.split(".")[head.count(".") + 1 :]) for column in ours}
    respelt = {column_name(x): path for x, path in known.items() if x not in endings.values()}
    columns = {}
    for column, ending in endings.items():
        if (path := known.get(ending, respelt.get(column_name(ending)))) is not None:
            columns[column] = path
        elif any(row.get(column, "").strip() for row in rows):
            if not ending or "." in ending:
                raise ValueError(
                    f"its items have no field for the column {column}. If that column is your "
                    "own, rename it. Otherwise, edit the list in a table without --explode"
                )
            columns[column] = (ending,)
    return columns


def _items(
    name: str,
    rows: Sequence[Mapping[str, str]],
    old: list[Any],
    columns: Mapping[str, Field],
    task: Task,
    decimal_comma: bool,
) -> list[Any]:
    """In their first order, however the table was sorted. An added one follows the row above it."""
    each = (*name.split("."), "*")
    rules = {x: answer_cells.rule_of(task, (*each, *x)) for x in columns.values()}
    labels = {x: answer_cells.labels_of(task, (*each, *x)) for x in columns.values()}
    items, place = [], 0
    for row in rows:
        number = row.get(ITEM, "").strip().rpartition(" ")[2]
        is_old = number.isdecimal() and 0 < int(number) <= len(old)
        place = int(number) if is_old else place
        given = {path: row[column] for column, path in columns.items() if column in row}
        item = old[place - 1] if is_old else {}
        if any(map(str.strip, given.values())):
            items.append((place, _edited(item, given, rules, labels, decimal_comma)))
        elif is_old and _was_blank(item, given):  # any other emptied row is a deleted one
            items.append((place, item))
    return [item for _, item in sorted(items, key=lambda each: each[0])]


def _was_blank(item: Any, fields: Iterable[Field]) -> bool:
    shown = answer_cells.cells_of_item(item)
    return not any(cells.as_text(shown.get(path)).strip() for path in fields)


def _edited(
    item: Any,
    given: Mapping[Field, str],
    rules: Mapping[Field, Any],
    labels: Mapping[Field, list[Any]],
    decimal_comma: bool,
) -> Any:
    before = answer_cells.cells_of_item(item)
    for path, cell in given.items():
        old = before.get(path)
        if cells.is_unchanged(cell, old, decimal_comma) or cells.was_retyped(
            cell, old, decimal_comma
        ):
            continue
        try:
            value = cells.value_of(cell, old, rules.get(path), decimal_comma, labels[path])
        except ValueError as fault:
            raise ValueError(f"{'.'.join(path) or 'an item'} {fault}") from None
        item = answer_cells.with_value(item, path, value)
    return item
