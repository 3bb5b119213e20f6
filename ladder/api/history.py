"""Reading what has happened, and pruning it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.api.base import FilePath, Operations, operation
from ladder.domain.money import to_usd
from ladder.domain.records import Outcome, Status, shown_key
from ladder.errors import UsageError
from ladder.reports.data import Data
from ladder.reports.receipt import Receipt
from ladder.reports.results import Result
from ladder.store.spend import GROUPINGS, Scope
from ladder.support import periods
from ladder.support.data_files import suggestion
from ladder.support.files import require_writable, write_atomically

if TYPE_CHECKING:
    from ladder.reports.spend import Report


@dataclass(eq=False)
class LogEntry(Data):
    id: str
    parent_dispatch: str | None
    time: str
    status: str
    tier: str
    failure_class: str | None
    key: str | None
    batch: str | None
    task_class: str
    prompt: str
    cost_usd: float
    climbed: bool  # it was staged, and its bundle has been promoted since


@dataclass(eq=False)
class Pruned(Data):
    chains: int
    dry_run: bool
    kept_unapplied: int


class HistoryOperations(Operations):
    @operation
    def show(self, id: str, *, batch: str | None = None) -> Receipt:
        """The receipt of the chain that this dispatch, bundle or key belongs to."""
        store = self._store()
        found = store.find_row(id, batch)
        present, task = Outcome(found.chain, found.chain.result_dispatch), found.dispatch.task
        base = None
        if task.repo and task.base:
            from ladder.workspace.repository import describe

            base = describe(task.repo, task.base)
        result = self._result(store, present)
        return Receipt(found, result, self._secrets, base._asdict() if base else None)

    @operation
    def results(self, key: str, *, all: bool = False) -> list[Result]:
        """A batch's present results, in input order. `all` adds the rows of its earlier inputs."""
        return list(self.iter_results(key, all=all))

    @operation
    def iter_results(self, key: str, *, all: bool = False) -> Iterator[Result]:
        """`results`, read as they are needed. Use them up before the `Ladder` is closed."""
        store = self._store()
        return (
            self._result(store, Outcome(chain, chain.result_dispatch))
            if chain
            else Result(key=shown_key(row_key))
            for row_key, chain in store.batches.rows(key, earlier=all)
        )

    @operation
    def log(
        self,
        text: str | None = None,
        *,
        status: str | None = None,
        batch: str | None = None,
        since: str = "all",
        limit: int = 20,
    ) -> list[LogEntry]:
        """Dispatches, newest first. `text` is looked for in tasks, answers, reasons and keys."""
        if status is not None and status not in list(Status):
            raise UsageError(f"there is no status {status!r}. {suggestion(status, Status)}")
        start = periods.moment(since, "--since")
        return [
            LogEntry(
                row.id,
                row.parent_dispatch,
                datetime.fromtimestamp(row.time, UTC).isoformat(timespec="seconds"),
                row.status,
                row.tier,
                row.failure_class,
                shown_key(row.key),
                row.batch or None,
                row.task_class,
                self._secrets.scrub(row.prompt),
                to_usd(row.cost),
                bool(row.climbed),
            )
            for row in self._store().listings.recent(text, status, batch, start, limit)
        ]

    @operation
    def report(
        self,
        *,
        since: str | None = None,
        by: str = "tier",
        batch: str | None = None,
        html: FilePath | None = None,
    ) -> "Report":
        """Where the money went, `by` day, tier, model, class or batch. `html` writes a page."""
        from ladder.reports import spend

        if by not in GROUPINGS:
            raise UsageError(f"a report cannot be by {by!r}. {suggestion(by, GROUPINGS)}")
        registry, store = self._registry, self._store()
        if batch is not None:
            store.batches.require(batch)
        scope = Scope(periods.moment(since or ("all" if batch else "7d"), "--since"), batch)
        report = spend.build(store, registry, scope, by)
        if html:
            from ladder.reports.charts.page import page

            require_writable(Path(html))
            write_atomically(Path(html), page(report, store, registry))
        return report

    @operation
    def prune(self, older_than: str, *, dry_run: bool = False) -> Pruned:
        """Delete the prompts and answers of old, closed chains. What they cost stays on record."""
        before, pruning = periods.moment(older_than, "--older-than"), self._store().pruning
        kept = pruning.count_unapplied(before)
        if dry_run:
            return Pruned(pruning.count(before), dry_run, kept)
        count, unused = pruning.prune(before)
        for repo, base in unused:
            from ladder.workspace.repository import unpin

            unpin(repo, base)
        return Pruned(count, dry_run, kept)
