"""One `collect`: ask after each provider batch, fetch those that have ended, and go over the
rows."""

import contextlib
import itertools
from collections.abc import Sequence

from ladder.domain.money import dollars
from ladder.domain.provider_batches import RemoteBatch
from ladder.domain.records import Chain
from ladder.domain.submission import Submission
from ladder.domain.task import BLANK
from ladder.lanes.http.batch_service import BatchFault
from ladder.operations.events import Emitter, Event
from ladder.operations.run import Run
from ladder.provider_registry.registry import Registry
from ladder.reports.results import Result
from ladder.support.plural import counted

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 60


class Collection:
    def __init__(self, run: Run, name: str | None, registry: Registry, progress: Emitter) -> None:
        self._run, self._name, self._registry, self._progress = run, name, registry, progress
        self._store, self._collector = run.store, run.engine.collector()

    def cancel(self) -> None:
        for remote in self._collector.take(self._name):
            with contextlib.suppress(BatchFault):  # the next step meets it again, and says so
                self._collector.ask(remote, cancel=True)
            self._collector.let_go(remote)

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
        taken = self._fetch()
        if abandon:
            self._take_in_rows_of(taken)
            for remote in taken:
                self._collector.abandon(remote)
        run.summary.total = len(loose_rows) + sum(len(store.batches.keys(x)) for x in named)
        rows = (self._chain_of(name, *row) for name in named for row in store.batches.rows(name))
        chains = itertools.chain(rows, store.chains(loose_rows))
        results = run.results(chains, self._collector.receive, keep=keep)
        self._finish(taken)
        for name in named:
            if (draw := store.calibrations.current(name)) and not draw.claim:
                run.summary.remarks.append(f"to finish calibrating {name}, run calibrate again")
        return results

    def take_in_silently(self) -> list[str]:
        run, records, taken = self._run, self._store.provider_batches, self._fetch()
        run.is_silent = True
        rows = [row for remote in taken for row in records.rows(remote)]
        run.results(self._store.chains(rows), self._collector.receive, keep=False)
        self._finish(taken)
        came, spent = run.summary.done - run.summary.at_provider, run.summary.budget.spent
        return [f"collected {counted(came, 'result')}, which cost {dollars(spent)}"] * bool(came)

    def _fetch(self) -> list[RemoteBatch]:
        collector, taken = self._collector, self._collector.take(self._name)
        for remote in taken:
            try:
                if (state := collector.ask(remote)) and state.ended:
                    collector.download(remote, state)
                    self._take_in(self._store.provider_batches.retired_rows(remote), retired=True)
                elif state:
                    done = f"{state.finished:,} of {counted(remote.requests, 'request')}"
                    self._progress.note(f"{remote.name} is still running; {done} have finished")
            except BatchFault as fault:
                collector.tell_of(remote, fault)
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
                self._collector.tell_of(remote, fault)
            if is_over:
                running.pop(remote.token, None)
            self._collector.let_go(remote)
        done = sum(running.get(remote.token, remote.requests) for remote in out)
        total = sum(remote.requests for remote in out)
        self._progress.emit(Event("waiting", "waiting for the provider", done=done, total=total))
        return bool(running)

    def _chain_of(self, batch: str, key: str, chain: Chain | None) -> Chain:
        """A row that has not started has none in the ledger."""
        return chain or Submission(BLANK, "", key).new_chain(self._registry.path, batch)[0]
