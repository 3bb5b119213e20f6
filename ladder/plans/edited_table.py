"""Which answers a person has changed or accepted, in a table that ladder exported."""

import contextlib
import itertools
import json
import os
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from ladder.documents import cells
from ladder.documents.records import RecordFile
from ladder.documents.tables import LONGEST_CELL, Cell, typed_cell
from ladder.domain import answer_cells, answers
from ladder.domain.answer_cells import ANSWER, ID, ITEM, OK, VERSION, Field
from ladder.domain.records import Chain, Status
from ladder.errors import UsageError
from ladder.jobs.reader import Services
from ladder.plans import exploded, job_tables
from ladder.plans.corrections import CHANGED, Corrections, present_answer
from ladder.plans.row_changes import form_fault
from ladder.store.database import PAGE
from ladder.support.data_files import column_name, suggestion, typed
from ladder.support.plural import counted

_TICKS = cells.YES_OR_NO | dict.fromkeys(("y", "x", "ok", "1", "✓", "✔"), True) | {"n": False}


class _BadCells(Exception):
    """Each has been listed among the faults."""


class EditedTable(Corrections):
    def __init__(
        self, services: Services, path: str, sheet: str | None, encoding: str | None
    ) -> None:
        super().__init__(services, f"from {os.path.basename(path)}")
        self._path, self._decimal_comma = os.path.realpath(path), False
        self._pruned = self._put_back = self._overtaken = 0
        self._retyped: list[str] = []
        self._letters: dict[str, str] = {}
        self._only_refused = 0
        self._changed_in_the_file: set[job_tables.Place] = set()
        self._known, self._filled = {ANSWER}, set[str]()  # of the answer columns
        self._read(path, sheet, encoding or "utf-8")
        # A row with no answer and no schema can have any fields, so with none known, any will do.
        for column in sorted(self._filled - self._known) if self._known != {ANSWER} else ():
            hint = suggestion(column, self._known)
            self.faults.append(f"{path}: no exported answer has the column {column}. {hint}")
        self.require_sound()
        for warning in self._warnings():
            services.progress.warn(warning)

    def _warnings(self) -> Iterator[str]:
        if self._retyped:
            yield (
                f"left {len(self._retyped):,} of the cells as they were, since they differ only as "
                f"a spreadsheet rewrites numbers and dates. The first is at {self._retyped[0]}. If "
                "you meant one, edit an xlsx table or use `verify ID --set`"
            )
        if self._only_refused:
            yield (
                f"{OK} is no in {counted(self._only_refused, 'row')} with no edit. Those go on "
                "waiting for the right answer"
            )
        if self._pruned:
            yield (
                f"left {counted(self._pruned, 'pruned answer')}: an edit there cannot be seen or "
                "applied"
            )
        if self._put_back:
            yield (
                f"put {counted(self._put_back, 'answer')} back as exported, since this file no "
                "longer has the corrections that came from it. The receipts keep those"
            )
        if self._overtaken:
            yield (
                f"kept {counted(self._overtaken, 'correction')} from elsewhere, where this file "
                "still has the exported answer. To change one, export the table again"
            )

    def _read(self, path: str, sheet: str | None, encoding: str) -> None:
        say = self._services.progress.note
        file = RecordFile(path, sheet=sheet, sheet_with=ID, encoding=encoding, say=say)
        with contextlib.closing(file):
            records = file.records({ID}, _column)
            self._decimal_comma = file.delimiter in (";", "\t")
            self._letters = {_column(name): letters for name, letters in file.letters.items()}
            lines = (
                (place, {_column(name): _as_cell(x, file.format) for name, x in record.items()})
                for place, record in records
            )
            first = list(islice(lines, 1))
            is_exploded = any(ITEM in row for _, row in first)
            every: Iterator[exploded.Line] = itertools.chain(first, lines)
            if any(job_tables.is_of_a_job(row) for _, row in first):
                every = job_tables.by_step(self._store, every, self.faults.append)
            tasks = exploded.by_task(every) if is_exploded else ([line] for line in every)
            while page := list(islice(tasks, PAGE)):
                chains = self._store.find_all([task[0][1].get(ID, "").strip() for task in page])
                for task in page:
                    place, row = task[0]
                    if not (is_exploded or any(x.partition(".")[0] == ANSWER for x in row)):
                        raise UsageError(f"{place} has no answer column. Export the table again.")
                    try:
                        if is_exploded:
                            chain = chains.get(row.get(ID, "").strip())
                            row = exploded.joined(task, chain, self._decimal_comma)
                        self._take(place, row, chains)
                    except _BadCells:
                        continue
                    except (UsageError, ValueError) as fault:
                        self.faults.append(f"{place}: {_sentence(fault)}")

    def _take(self, place: str, row: Mapping[str, str], chains: Mapping[str, Chain]) -> None:
        given = {x: cell for x, cell in row.items() if x.partition(".")[0] == ANSWER}
        name, version = row.get(ID, "").strip(), row.get(VERSION, "").strip()
        if not name:
            if any(map(str.strip, given.values())):
                raise ValueError(f"it has an answer but no {ID}. Run the row, and export it again")
            return
        exported = chains.get(name) or self._store.find(name).chain
        if exported.pruned:
            self._pruned += any(map(str.strip, given.values()))
            return
        try:
            old = answer_cells.exported(exported, version)
        except LookupError:
            raise ValueError(f"its {VERSION} does not go with its {ID}. Export it again") from None
        origin = f"{self._path} {name} {version}"
        if OK in row:
            self._take_review(place, row, exported, old, origin)
            return
        new = self._edited(place, exported, old, row)
        if new is not None:
            self._changed_in_the_file.add((exported.batch, exported.key or ""))
        elif not exported.verdict and not exported.superseded:
            return
        try:
            chain = self.present_chain(exported)
        except UsageError:
            if new is None:
                return
            raise
        verdict, task = chain.verdict, chain.last_run.task
        is_from_here = bool(verdict and verdict.origin == origin)
        is_decided = bool(verdict and verdict.trusted)
        if new is None and not (old is not None and is_from_here and is_decided):
            # A cell that nobody edited never undoes a later promotion, or another's correction.
            self._overtaken += is_decided and present_answer(chain) != old
            return
        text = old or "" if new is None else new
        if present_answer(chain) == task.answer_in(task.as_reply(text)) and (
            is_decided or chain is exported
        ):
            return
        moved_on = present_answer(chain) != old and (chain is exported or is_decided)
        if moved_on and not (is_from_here and is_decided) and not _needs_another(chain):
            raise UsageError(CHANGED)
        self._put_back += new is None
        self.add(place, chain, text, origin)

    def _take_review(
        self, place: str, row: Mapping[str, str], exported: Chain, guess: str | None, origin: str
    ) -> None:
        """A person's word goes over whatever a model has answered since the sheet was made."""
        tick = row[OK].strip()
        is_ticked, address = _TICKS.get(tick.casefold()), self._address(place, OK)
        if tick and is_ticked is None:
            self.faults.append(f"{address} is {tick[:60]!r}. Write yes, or leave it empty.")
        text = self._edited(place, exported, guess, row)
        if text is None and not is_ticked:
            self._only_refused += is_ticked is False
            return
        if (text := guess if text is None else text) is None:
            self.faults.append(f"{address} is yes, but there is no guess. Fill in the answer.")
            return
        chain = self.present_chain(exported)
        verdict, task = chain.verdict, chain.last_run.task
        if verdict and verdict.trusted and not _needs_another(chain):
            if present_answer(chain) == task.answer_in(task.as_reply(text)):
                return
            if verdict.origin != origin:
                raise UsageError(
                    "someone has decided it otherwise since the export. Delete the row from the "
                    "sheet, or change its answer with `ladder verify ID --set`"
                )
        self.add(place, chain, text, origin)

    def _edited(
        self, place: str, chain: Chain, old: str | None, row: Mapping[str, str]
    ) -> str | None:
        """The answer that the cells make, if any of them was edited."""
        task, faults = chain.last_run.task, len(self.faults)
        before, rules = answer_cells.cells_of(old), answer_cells.schema_fields(task)
        if OK in row and rules and () in before:  # a guess that is no JSON was not shown
            before, old = {}, None
        fields = {answer_cells.column_of(field): field for field in (*rules, *before)}
        given = {x: cell for x, cell in row.items() if x.partition(".")[0] == ANSWER}
        self._known |= fields.keys()
        self._filled |= {column for column, cell in given.items() if cell.strip()}
        edits: dict[Field, Any] = {}
        addresses = []
        for column, cell in given.items():
            field = fields.get(column, tuple(column.split(".")[1:]))
            address = self._address(place, job_tables.written_column(row, field))
            try:
                if self._is_edited(address, cell, value := before.get(field)):
                    rule = answer_cells.rule_of(task, field) if field else {"type": "string"}
                    labels = answer_cells.labels_of(task, field) if cell.strip() or field else []
                    edits[field] = cells.value_of(cell, value, rule, self._decimal_comma, labels)
                    addresses.append(address.removeprefix(f"{place}: "))
            except ValueError as fault:
                self.faults.append(f"{address} {_sentence(fault)}")
        if len(self.faults) > faults:
            raise _BadCells
        text = _with_edits(old, edits) if edits else None
        if text and (why := form_fault(self._services, task, text)):
            raise ValueError(f"{', '.join(addresses)}: {why}")
        return text

    def _address(self, place: str, column: str) -> str:
        """Such as `review.xlsx, row 7: cell D7 (answer.team)`."""
        if column not in self._letters:
            return f"{place}: {column}"
        return f"{place}: cell {self._letters[column]}{place.rpartition(' ')[2]} ({column})"

    def _is_edited(self, place: str, cell: str, old: Any) -> bool:
        if cells.is_unchanged(cell, old, self._decimal_comma):
            return False
        if cells.was_retyped(cell, old, self._decimal_comma):
            self._retyped.append(place)
            return False
        if isinstance(cell, Cell) and len(cells.as_text(old)) > LONGEST_CELL >= len(cell):
            if cell == cells.as_text(old)[:LONGEST_CELL]:  # as 0.2.0 cut it, with no mark
                return False
            raise ValueError("was too long for a cell. Use `ladder verify ID --set`")
        return True


def _sentence(fault: Exception) -> str:
    return str(fault) if str(fault).endswith((".", "?")) else f"{fault}."


def _needs_another(chain: Chain) -> bool:
    """Its correction is one that the task no longer allows."""
    return bool(chain.verdict) and chain.last_run.status == Status.NEEDS_REVIEW


def _column(written: str) -> str:
    """A field's name keeps its case, since JSON's does."""
    first, dot, field = written.strip().partition(".")
    return f"{column_name(first)}{dot}{field}"


def _as_cell(value: Any, format: str) -> str:
    if format in ("csv", "workbook"):
        return value  # type: ignore[no-any-return]
    value = typed(value)
    return typed_cell(cells.as_text(value), "number" if type(value) in (int, float) else "text")


def _with_edits(old: str | None, edits: Mapping[Field, Any]) -> str:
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
    for field, value in edits.items():
        data = answer_cells.with_value(data, field, value)
    return json.dumps(data, ensure_ascii=False)
