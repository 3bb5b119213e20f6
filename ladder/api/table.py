"""A batch as a table, and the operator's corrections to it."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.api.base import FilePath, Operations, command_budget, operation
from ladder.domain import answer_cells, transitions
from ladder.domain.guards import require_judgeable
from ladder.domain.records import Chain, Outcome, shown_key
from ladder.errors import UsageError
from ladder.reports.results import Result
from ladder.support.files import require_writable
from ladder.support.plural import counted
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.jobs.corrections import Correction
    from ladder.reports.table import Table


_MOST_FAULTS = 50


class TableOperations(Operations):
    @operation
    def table(self, key: str, *, output: FilePath | None = None, all: bool = False) -> "Table":
        """A row for every row of a batch's input. `output` saves it as .csv, .xlsx or .jsonl."""
        from ladder.api import exports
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
                self._result(store, Outcome(chain, chain.result_dispatch))
                if chain
                else Result(key=shown_key(row_key)),
            )
            for row_key, chain in store.batches.rows(key, earlier=all)
        )
        for gap in table._gaps():
            self._progress().warn(gap)
        if isinstance(output, Path):
            exports.save(table, output, store, self._progress())
        return table

    @operation
    def verify_table(
        self, path: FilePath, *, sheet: str | None = None, encoding: str | None = None
    ) -> list[Result]:
        """Apply the answer cells that were edited in a saved `table`: all of them, or none."""
        from ladder.jobs.corrections import EditedTable

        edited = EditedTable(self._store(), self._progress().note)
        corrections = edited.corrections(os.fspath(path), sheet, encoding)
        if edited.pruned:
            rows = counted(edited.pruned, "pruned row")
            self._progress().warn(f"left {rows}: an edit there cannot be seen or applied")
        return self._correct(corrections, edited.faults, f"from {Path(path).name}")

    def _set_answer(self, id: str, text: str) -> Result:
        from ladder.jobs.corrections import Correction

        chain, dispatch = self._store().find(id)
        require_judgeable(chain, chain.last_run if dispatch is chain.staged_dispatch else dispatch)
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
                run.engine.delivery.write_output(chain.last_run.task, chain.attempts[-1], new=True)
        return [self._result(run.store, Outcome(chain, chain.last_run)) for chain in chains]

    def _fault(self, correction: "Correction") -> str | None:
        chain, task = correction.chain, correction.chain.last_run.task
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
    task = correction.chain.last_run.task
    return _present(correction.chain) == task.answer_in(task.as_reply(correction.new))


def _apply(correction: "Correction", how: str, who: str, chain: Chain) -> None:
    require_judgeable(chain, chain.last_run)
    if _present(chain) != correction.old:
        raise UsageError(f"nothing was changed: {correction.place}: {_CHANGED}")
    transitions.set_answer(chain, correction.new, how, who)
