"""One `collect`: ask after each provider batch, fetch those that ended, and go over the rows."""

import contextlib
import itertools
from collections.abc import Sequence

from ladder.api.run import Run
from ladder.domain.money import dollars
from ladder.domain.provider_batches import RemoteBatch
from ladder.domain.records import Chain, Status
from ladder.domain.submission import Submission
from ladder.domain.task import BLANK
from ladder.lanes.http.batch_service import BatchFault
from ladder.provider_registry.registry import Registry
from ladder.reports.events import Emitter, Event
from ladder.reports.results import Result
from ladder.support.plural import counted

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 60


class Collection:
    def __init__(self, run: Run, name: str | None, registry: Registry, progress: Emitter) -> None:
        self._run, self._name, self._registry, self._progress = run, name, registry, progress
        self._store, self._collector = run.store, run.engine.collector()
        self._running: list[RemoteBatch] = []

    def cancel(self) -> None:
        for remote in self._collector.take(self._name):
            if remote.stage == "sending":
                with contextlib.suppress(BatchFault):  # `cancel` says that it is unconfirmed
                    self._collector.ask(remote)
            self._collector.release(remote)
        for remote in self._store.provider_batches.open(self._name):
            if remote.stage != "over":
                self._collector.cancel(remote)

    def wait(self) -> None:
        """Until each has ended, or has a fault that time will not mend."""
        pause, stop = _FIRST_WAIT_S, self._run.engine.stop
        while not stop.requested and self._some_are_running():
            stop.sleep(pause)
            pause = min(pause * 1.3, _LONGEST_WAIT_S)

    def report(self, batches: Sequence[str], *, abandon: bool, keep: bool) -> list[Result]:
        store, run = self._store, self._run
        loose = [x for x in store.provider_batches.open(self._name) if not x.batch]
        loose_rows = [row for remote in loose for row in store.provider_batches.rows(remote)]
        named = list(filter(None, batches))
        taken = self._fetch(self._collector.take(self._name))
        if abandon:
            self._abandon(taken)
        run.summary.total = len(loose_rows) + sum(len(store.batches.keys(x)) for x in named)
        rows = (self._chain_of(name, *row) for name in named for row in store.batches.rows(name))
        chains = itertools.chain(rows, store.chains(loose_rows))
        results = run.results(chains, self._collector.receive, keep=keep)
        self._finish(taken)
        run.summary.was_batched = True
        for name in named:
            if (draw := store.calibrations.current(name)) and not draw.claim:
                run.summary.remarks.append(f"to finish calibrating {name}, run calibrate again")
        return results

    def import_results(self) -> list[str]:
        run, records = self._run, self._store.provider_batches
        taken = self._fetch(self._collector.take(self._name))
        run.is_silent = True
        rows = [row for remote in taken for row in records.rows(remote)]
        run.results(self._store.chains(rows), self._collector.receive, keep=False)
        self._finish(taken)
        summary = run.summary
        if failed := summary.statuses[Status.UNAVAILABLE]:
            why = summary.reasons[Status.UNAVAILABLE]
            self._progress.warn(f"{counted(failed, 'row')} came back with no answer: {why}")
        came, spent = summary.done - summary.at_provider - failed, dollars(summary.budget.spent)
        return [f"also collected {counted(came, 'result')}, for {spent} more"] * bool(came)

    def _abandon(self, taken: list[RemoteBatch]) -> None:
        """Those that are in doubt. Only if none is, those that are running."""
        records, collector = self._store.provider_batches, self._collector
        if len(records.open(self._name)) > len(taken):
            self._progress.warn("what another command is working on was not abandoned")
        self._take_in_rows_of(taken)
        chosen = [x for x in taken if x not in self._running and records.outstanding(x)[0]]
        if not chosen:
            for remote in (chosen := self._running.copy()):
                collector.cancel(remote)
            self._take_in_rows_of(self._fetch(chosen))
        for remote in chosen:
            self._run.summary.budget.book(collector.abandon(remote))

    def _fetch(self, taken: list[RemoteBatch]) -> list[RemoteBatch]:
        collector = self._collector
        for remote in taken:
            try:
                if (state := collector.ask(remote)) and state.ended:
                    collector.download(remote, state)
                    self._take_in(self._store.provider_batches.retired_rows(remote), retired=True)
                elif state:
                    self._running.append(remote)
                    done = f"{state.finished:,} of {counted(remote.requests, 'request')}"
                    self._progress.note(f"{remote.name} is still running; {done} have finished")
            except BatchFault as fault:
                collector.alert_unsettled(remote, fault)
        return taken

    def _take_in_rows_of(self, remotes: Sequence[RemoteBatch]) -> None:
        for remote in remotes:
            self._take_in(self._store.provider_batches.rows(remote), retired=False)

    def _take_in(self, rows: Sequence[int], retired: bool) -> None:
        for chain in self._store.chains(rows):
            if self._collector.receive(chain, retired=retired).chain.owner:
                self._store.release(chain)

    def _finish(self, taken: Sequence[RemoteBatch]) -> None:
        for remote in taken:
            self._collector.finish(remote)

    def _some_are_running(self) -> bool:
        """Each is held only while it is asked after, so that another command can cancel it."""
        out = [x for x in self._store.provider_batches.open(self._name) if x.stage != "over"]
        running = {remote.token: 0 for remote in out}
        for remote in self._collector.take(self._name):
            try:
                state = self._collector.ask(remote)
                running[remote.token] = state.finished if state else 0
                is_over = not state or state.ended
            except BatchFault as fault:
                is_over = not fault.may_pass
                self._collector.alert_unsettled(remote, fault)
            if is_over:
                running.pop(remote.token, None)
            self._collector.release(remote)
        done = sum(running.get(remote.token, remote.requests) for remote in out)
        total = sum(remote.requests for remote in out)
        self._progress.emit(Event("waiting", "waiting for the provider", done=done, total=total))
        return bool(running)

    def _chain_of(self, batch: str, key: str, chain: Chain | None) -> Chain:
        """A row that has not started has none in the ledger."""
        return chain or Submission(BLANK, "", key).new_chain(self._registry.path, batch)[0]
