"""A batch as a table, and the operator's corrections to it."""

import contextlib
import itertools
import os
import zipfile
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.domain import answer_cells, transitions
from ladder.domain.guards import require_judgeable
from ladder.domain.records import Chain, Outcome, shown_key
from ladder.errors import UsageError
from ladder.operations.base import FilePath, Operations, command_budget, operation
from ladder.operations.events import Emitter
from ladder.reports.results import Result
from ladder.support.files import require_writable, write_atomically
from ladder.support.stop import Stop
from ladder.support.tables import column_name

if TYPE_CHECKING:
    from ladder.intake.corrections import Correction
    from ladder.reports.table import Table

from ladder.domain.answer_cells import ID

_MOST_FAULTS = 50


class TableOperations(Operations):
    @operation
    def table(self, key: str, *, output: FilePath | None = None, all: bool = False) -> "Table":
        """A row for every row of a batch's input. `output` saves it as .csv, .xlsx or .jsonl."""
        from ladder.reports.table import FORMATS, Table

        if output:
            require_writable(output := Path(output))
            if output.suffix.lower() not in FORMATS:
                raise UsageError(
                    f"--output should end in {', '.join(FORMATS)}, which sets its format."
                )
        store = self._store()
        table = Table(
            (
                store.batches.data(key, row_key),
                chain,
                self._result(store, Outcome(chain, chain.present))
                if chain
                else Result(key=shown_key(row_key)),
            )
            for row_key, chain in store.batches.rows(key, earlier=all)
        )
        if isinstance(output, Path):
            self._spare(output, table)
            write_atomically(output, table._saved_as(output.suffix.lower()))
        return table

    @operation
    def verify_table(
        self, path: FilePath, *, sheet: str | None = None, encoding: str | None = None
    ) -> list[Result]:
        """Apply the answer cells that were edited in a saved `table`: all of them, or none."""
        from ladder.intake.corrections import EditedTable

        edited = EditedTable(self._store(), self._progress())
        corrections = edited.corrections(os.fspath(path), sheet, encoding)
        return self._correct(corrections, edited.faults, f"from {Path(path).name}")

    def _spare(self, path: Path, table: "Table") -> None:
        """An export must not destroy the batch's input, or edits that were never taken back."""
        from ladder.intake.corrections import EditedTable
        from ladder.intake.records import RecordFile

        if not path.is_file():
            return
        try:
            edited = EditedTable(self._store(), Emitter(None, self._callback_lock))
            corrections = edited.corrections(str(path), None, None)
        except UsageError:
            columns: Collection[str] = ()
            with contextlib.suppress(UsageError), contextlib.closing(RecordFile(str(path))) as file:
                columns = next(file.records(set(map(column_name, table._own))), ("", {}))[1]
            # A workbook that cannot be read as one table may have several sheets.
            if (columns and ID not in columns) or zipfile.is_zipfile(path):
                raise UsageError(
                    f"{path} is no table that ladder wrote, and may be your input. Name another "
                    "file."
                ) from None
            return
        if edited.faults or not all(map(_is_applied, corrections)):
            copies = (
                path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1)
            )
            kept = path.replace(next(each for each in copies if not each.exists()))
            self._progress().warn(
                f"{path} had edits that were not applied, so it is kept as {kept}"
            )

    def _set_answer(self, id: str, text: str) -> Result:
        from ladder.intake.corrections import Correction

        chain, dispatch = self._store().find(id)
        require_judgeable(chain, chain.latest if dispatch is chain.waiting else dispatch)
        old = answer_cells.text_of(chain, answer_cells.delivered(chain))
        if not text.strip():
            raise UsageError("--set needs the answer's text.")
        correction = Correction("your answer", chain, old, text)
        return self._correct([correction], [], "by --set", again=True)[0]

    def _correct(
        self, corrections: Sequence["Correction"], faults: list[str], how: str, again: bool = False
    ) -> list[Result]:
        wanted: dict[str, Correction] = {}
        for each in corrections:
            first = wanted.setdefault(each.chain.dispatches[0].id, each)
            if first.new != each.new:
                faults.append(f"{each.place}: {first.place} is the same row, edited otherwise.")
        wanted = {name: x for name, x in wanted.items() if again or not _is_applied(x)}
        faults += (f"{x.place}: {fault}" for x in wanted.values() if (fault := self._fault(x)))
        if faults:
            more = [f"and {len(faults) - _MOST_FAULTS:,} more"] * (len(faults) > _MOST_FAULTS)
            raise UsageError("\n  ".join(["nothing was changed:", *faults[:_MOST_FAULTS], *more]))
        if not wanted:
            return []
        with self._run(command_budget(None)) as run:
            who = run.engine.owner.label
            changes = {name: partial(_apply, each, how, who) for name, each in wanted.items()}
            chains = run.store.change_all(changes)
            for chain in chains:
                run.engine.delivery.write_output(chain.latest.task, chain.attempts[-1], new=True)
        return [self._result(run.store, Outcome(chain, chain.latest)) for chain in chains]

    def _fault(self, correction: "Correction") -> str | None:
        chain, task = correction.chain, correction.chain.latest.task
        live = self._store().by_key(chain.batch, chain.key) if chain.batch and chain.key else chain
        if _present(chain) != correction.old or not live or live.id != chain.id:
            return _CHANGED
        if task.repo:
            return "its answer is a patch, which cannot be typed in."
        answer = task.answer_in(task.as_reply(correction.new))
        if task.choices and answer not in task.choices:
            return f"{answer[:200]!r} is not one of: {', '.join(task.choices)}."
        for schema in task.schemas:
            found = self._connect()[1].check("schema", schema, answer, task.check_timeout, Stop())
            if found.verdict != "passed":
                return f"{found.reason[:500]}."
        return None


_CHANGED = "its answer has changed since the export. Export the table again."


def _present(chain: Chain) -> str | None:
    return answer_cells.text_of(chain, answer_cells.delivered(chain))


def _is_applied(correction: "Correction") -> bool:
    task = correction.chain.latest.task
    return _present(correction.chain) == task.answer_in(task.as_reply(correction.new))


def _apply(correction: "Correction", how: str, who: str, chain: Chain) -> None:
    require_judgeable(chain, chain.latest)
    if _present(chain) != correction.old:
        raise UsageError(f"nothing was changed: {correction.place}: {_CHANGED}")
    transitions.set_answer(chain, correction.new, how, who)
