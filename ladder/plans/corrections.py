"""A person's corrections: which answers they changed in a table, and which chain each goes to."""

import contextlib
import itertools
import json
import os
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from ladder.documents import cells
from ladder.documents.records import RecordFile
from ladder.documents.tables import LONGEST_CELL, Cell, typed_cell
from ladder.domain import answer_cells, answers, transitions
from ladder.domain.answer_cells import ANSWER, ID, ITEM, VERSION, Field
from ladder.domain.records import Chain, Status
from ladder.errors import UsageError
from ladder.jobs.reader import Services
from ladder.plans import exploded, job_tables
from ladder.plans.row_changes import form_fault, has_same_text
from ladder.store.ledger import PAGE
from ladder.support.data_files import column_name, suggestion, typed
from ladder.support.plural import counted

_MOST_FAULTS = 50
_CHANGED = "its answer has changed since the export. Export the table again."


class Correction(NamedTuple):
    place: str
    row: tuple[str, str]  # its batch and its key
    replaces: str | None  # the chain's answer when this was planned
    text: str
    origin: str | None = None


class Corrections:
    """They are applied all together, or not at all."""

    def __init__(self, services: Services, how: str) -> None:
        self._services, self._store, self._how = services, services.store, how
        self.by_chain: dict[int, Correction] = {}
        self.faults: list[str] = []

    def present_chain(self, chain: Chain) -> Chain:
        """A correction belongs to the row, which another chain may answer by now."""
        if not (chain.superseded and chain.key):
            return chain
        row, live = self._store.jobs.row_of(chain), self._store.by_key(chain.batch, chain.key)
        if row and not has_same_text(chain, row, live.reads if live else ()):
            raise UsageError("its row's text has changed since the export. Export the table again.")
        return live or chain

    def add(self, place: str, chain: Chain, text: str, origin: str | None = None) -> None:
        task = chain.last_run.task
        transitions.require_judgeable(chain, chain.last_run)
        if task.repo:
            raise UsageError("its answer is a patch, which cannot be typed in.")
        if fault := form_fault(self._services, task, text):
            raise UsageError(f"{fault}.")
        correction = Correction(
            place, (chain.batch, chain.key or ""), _present(chain), text, origin
        )
        if (first := self.by_chain.setdefault(chain.id or 0, correction)).text != text:
            raise UsageError(f"{first.place} is the same row, edited otherwise.")

    def require_sound(self) -> None:
        if faults := self.faults:
            more = [f"and {len(faults) - _MOST_FAULTS:,} more"] * (len(faults) > _MOST_FAULTS)
            raise UsageError("\n  ".join(["nothing was changed:", *faults[:_MOST_FAULTS], *more]))

    def store(self, who: str) -> None:
        rows = dict(job_tables.rows_as_corrected(self._store, self._texts()))

        def apply(chain: Chain) -> None:
            self._apply(who, chain)
            if row := rows.get((chain.batch, chain.key or "")):
                chain.content = row.content(chain.reads)

        self._store.change_all(list(self.by_chain), apply)
        for (batch, key), row in rows.items():
            self._store.flow.set_columns(batch, key, row.data or "")

    def _texts(self) -> dict[tuple[str, str], str]:
        return {each.row: each.text for each in self.by_chain.values()}

    def _apply(self, who: str, chain: Chain) -> None:
        """Inside the transaction, where the chain may have moved on since it was planned."""
        place, _, replaces, text, origin = self.by_chain[chain.id or 0]
        transitions.require_judgeable(chain, chain.last_run)
        if _present(chain) != replaces:
            raise UsageError(f"nothing was changed: {place}: {_CHANGED}")
        transitions.set_answer(chain, text, self._how, who, origin)


def of_one(services: Services, id: str, text: str) -> Corrections:
    chain, dispatch = services.store.find(id)
    transitions.require_judgeable(
        chain, chain.last_run if dispatch is chain.staged_dispatch else dispatch
    )
    if not text.strip():
        raise UsageError("--set needs the answer's text.")
    corrections = Corrections(services, "by --set")
    try:
        corrections.add("your answer", corrections.present_chain(chain), text)
    except UsageError as fault:
        corrections.faults.append(f"your answer: {fault}")
    corrections.require_sound()
    return corrections


class EditedTable(Corrections):
    def __init__(
        self, services: Services, path: str, sheet: str | None, encoding: str | None
    ) -> None:
        super().__init__(services, f"from {os.path.basename(path)}")
        self._path, self._decimal_comma = os.path.realpath(path), False
        self._pruned = self._put_back = self._overtaken = 0
        self._retyped: list[str] = []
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
        if self._pruned:
            yield (
                f"left {counted(self._pruned, 'pruned row')}: an edit there cannot be seen or "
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
        file = RecordFile(path, sheet=sheet, encoding=encoding, say=say)
        with contextlib.closing(file):
            records = file.records({ID}, _column)
            self._decimal_comma = file.delimiter in (";", "\t")
            lines = (
                (place, {_column(name): _as_cell(x, file.format) for name, x in record.items()})
                for place, record in records
            )
            first = list(islice(lines, 1))
            is_exploded = any(ITEM in row for _, row in first)
            every: Iterator[exploded.Line] = itertools.chain(first, lines)
            if any(job_tables.is_of_a_job(row) for _, row in first):
                every = job_tables.by_step(every, self.faults.append)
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
                    except (UsageError, ValueError) as fault:
                        self.faults.append(f"{place}: {str(fault).rstrip('.')}.")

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
        new, origin = self._edited(place, exported, old, given), f"{self._path} {name} {version}"
        if new is None and not exported.verdict and not exported.superseded:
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
            self._overtaken += is_decided and _present(chain) != old
            return
        text = old or "" if new is None else new
        if _present(chain) == task.answer_in(task.as_reply(text)) and (
            is_decided or chain is exported
        ):
            return
        moved_on = _present(chain) != old and (chain is exported or is_decided)
        if moved_on and not (is_from_here and is_decided) and not _needs_another(chain):
            raise UsageError(_CHANGED)
        self._put_back += new is None
        self.add(place, chain, text, origin)

    def _edited(
        self, place: str, chain: Chain, old: str | None, given: Mapping[str, str]
    ) -> str | None:
        """The answer that the cells make, if any of them was edited."""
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
        return _with_edits(old, edits) if edits else None

    def _is_edited(self, place: str, cell: str, old: Any) -> bool:
        if cells.is_unchanged(cell, old, self._decimal_comma):
            return False
        if cells.was_retyped(cell, old, self._decimal_comma):
            self._retyped.append(place)
            return False
        if isinstance(cell, Cell) and len(cells.as_text(old)) > LONGEST_CELL >= len(cell):
            if cell == cells.as_text(old)[:LONGEST_CELL]:  # as 0.2.0 cut it, with no mark
                return False
            raise ValueError("its answer was too long for a cell. Use `ladder verify ID --set`")
        return True


def _present(chain: Chain) -> str | None:
    return answer_cells.text_of(chain, answer_cells.delivered(chain))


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
