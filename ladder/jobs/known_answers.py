"""Rows whose right answers are known: from a column of a table, or from a job that has run."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ladder.documents import cells
from ladder.domain import answers, schemas
from ladder.domain.fields import as_list
from ladder.domain.progress import Progress
from ladder.domain.records import shown_key
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.jobs.rows import LoadedRows, require_sound
from ladder.store.store import Store
from ladder.support.data_files import Unquoted, as_text, column_name, parse_json, suggestion
from ladder.support.plural import counted


class KnownAnswer(NamedTuple):
    values: dict[str, str]  # by field; the whole answer's field is ""
    task: Task | None = None  # as a job asked it, so that its tags go on restricting the row
    key: str | None = None  # its row's, in that job

    def differences(self, task: Task, answer: str) -> list[tuple[str, str, str]]:
        """Each field that the answer has wrong: its name, the right value and the given one."""
        data = answers.data_of(answer, Unquoted) if any(self.values) else None
        found: list[tuple[str, str, str]] = []
        for field, right in self.values.items():
            if not field:
                if not task.same_answer(answer, right, task.compare):
                    found.append((field, task.answer_in(right).strip(), answer.strip()))
            elif (given := next(answers.values_at(data, field), None)) is answers.MISSING:
                found.append((field, right, UNREADABLE))
            elif not _is_the_value(right, given):
                found.append((field, right, "" if given is None else str(as_text(given))))
        return found


UNREADABLE = "(unreadable)"


def columns_named(gold: str | Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    """By field. Each text is `COLUMN`, or `FIELD=COLUMN`."""
    if isinstance(gold, Mapping):
        pairs = list(gold.items())
    else:
        pairs = [(x, column) for x, _, column in (each.rpartition("=") for each in as_list(gold))]
    found = {field.strip(): column_name(column) for field, column in pairs}
    if len(found) < len(pairs) or ("" in found and len(found) > 1) or "" in found.values():
        raise UsageError("give one --gold COLUMN, or a --gold FIELD=COLUMN for each field.")
    return found


def from_columns(
    table: LoadedRows, columns: Mapping[str, str], progress: Progress
) -> tuple[LoadedRows, list[KnownAnswer]]:
    """Takes those columns out of the rows, so that nothing can send them."""
    records, known = [], []
    for place, data in table.records:
        named = {column_name(name): value for name, value in data.items()}
        if lacking := [name for name in columns.values() if name not in named]:
            raise UsageError(
                f"{place}: there is no column {lacking[0]!r}. {suggestion(lacking[0], named)}"
            )
        require_sound(place, {name: named[name] for name in columns.values()})
        values = {
            x: str(as_text(named[name])).strip()
            for x, name in columns.items()
            if named[name] is not None
        }
        if values := {field: value for field, value in values.items() if value}:
            known.append(KnownAnswer(values))
            records.append(
                (place, {x: v for x, v in data.items() if column_name(x) not in columns.values()})
            )
    if not known:
        raise UsageError("no row has a right answer in the --gold column. Fill some in.")
    if blank := len(table.records) - len(known):
        progress.note(f"leaving out {counted(blank, 'row')} with no right answer")
    return table._replace(records=records), known


def from_a_job(store: Store, key: str) -> tuple[LoadedRows, list[KnownAnswer]]:
    """The rows that a person or the reference has answered."""
    batch = store.jobs.one_batch(key)
    compare = next((x.compare for x in reversed(store.claims.every(batch))), [])
    outdated, records, known = store.flow.outdated(batch), list[tuple[str, Any]](), []
    for row, chain in store.rows.listed(batch):
        label, task = chain.verdict or next(reversed(chain.labels), None), chain.last_run.task
        if row.attached:
            raise UsageError(f"the rows of {key} are files, which --gold-from cannot send again.")
        if (
            label
            and label.trusted
            and label.text
            and row.data
            and not (chain.pruned or chain.stale or row.key in outdated)
        ):
            records.append(
                (shown_key(row.key) or f"row {len(records) + 1}", parse_json(row.data, key))
            )
            known.append(
                KnownAnswer(_compared(task, label.text, compare), task, shown_key(row.key))
            )
    if not known:
        raise UsageError(
            f"neither a person nor the reference has answered a row of {key}. Run `ladder "
            "calibrate`, or correct some rows, first."
        )
    return LoadedRows("mappings", None, "", records), known


def _compared(task: Task, answer: str, compare: Sequence[str]) -> dict[str, str]:
    """Free text is left out, since two right answers seldom have the same words."""
    data = answers.data_of(answer, Unquoted) if task.schemas else None
    fields = compare or [x for x, rules in task.fields.items() if not schemas.is_free_text(rules)]
    values = {x: next(answers.values_at(data, x), None) for x in fields if "*" not in x}
    found = {
        x: "" if v is None else str(as_text(v))
        for x, v in values.items()
        if v is not answers.MISSING
    }
    return found or {"": answer}


def _is_the_value(cell: str, value: Any) -> bool:
    """A cell has no type, so the answer's decides how it is read."""
    if isinstance(value, bool):
        return (cells.YES_OR_NO | {"1": True, "0": False}).get(cell.casefold()) is value
    is_a_number = isinstance(value, int | Unquoted)
    text = "" if value is None else str(as_text(value))
    return answers.same(cell, text, as_json=is_a_number)
