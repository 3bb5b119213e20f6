"""Fetching the results of provider batches."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ladder.api.base import DEFAULT_JOBS, Operations, command_budget, operation
from ladder.domain.budgets import CommandBudget
from ladder.errors import UsageError
from ladder.reports.results import Result

if TYPE_CHECKING:
    from ladder.api.collection import Collection


class CollectOperations(Operations):
    @operation
    def collect(
        self,
        key: str | None = None,
        *,
        wait: bool = False,
        cancel: bool = False,
        abandon: bool = False,
        jobs: int = DEFAULT_JOBS,
        keep: bool = True,
    ) -> list[Result]:
        """Take in what providers have finished, of the batch `key` or of all. Nothing is bought.

        The results are those of every row of each batch that was out, in input order.
        """
        command_budget(None, jobs=jobs)
        if abandon and (key is None or wait or cancel):
            raise UsageError(
                "--abandon needs the batch's KEY, and goes with no --wait or --cancel."
            )
        store = self._store()
        out = store.provider_batches.open(key)
        if key is not None and not out:
            store.batches.require(key)
        batches = list(dict.fromkeys(x.batch for x in out if key or x.stage != "over"))
        if not batches and key is None:
            if out:  # only files are left to delete
                with self._collecting(None, [], jobs) as collection:
                    collection.import_results()
            self._progress().note("nothing is out")
            return []
        batches = batches or [key or ""]
        with self._collecting(key, batches, jobs) as collection:
            if cancel:
                collection.cancel()
            if wait:
                collection.wait()
            return collection.report(batches, abandon=abandon, keep=keep)

    def _collect_first(self, batch: str | None, jobs: int) -> list[str]:
        """For a command that goes on to report the rows itself. Returns remarks for its summary."""
        if batch is None or not self._store().provider_batches.open(batch):
            return []
        with self._collecting(batch, [batch], jobs) as collection:
            return collection.import_results()

    @contextlib.contextmanager
    def _collecting(self, key: str | None, batches: list[str], jobs: int) -> Iterator["Collection"]:
        from ladder.api.collection import Collection

        name = batches[0] if len(batches) == 1 else ""
        # With no money of its own, no check that a changed registry has added can make a call.
        with self._run(CommandBudget(0), batch=name, jobs=jobs, collecting=True) as run:
            yield Collection(run, key, self._registry, self._progress())
