"""One `collect`: ask after each provider batch, fetch those that ended, and go over the rows."""

import contextlib
import itertools
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ladder.domain.budgets import CommandBudget
from ladder.domain.money import dollars
from ladder.domain.provider_batches import RemoteBatch
from ladder.domain.records import Chain, Status
from ladder.lanes.http.batch_service import BatchFault
from ladder.plans.plan import Plan, Routine, RunOptions
from ladder.reports.events import Event
from ladder.reports.results import Result
from ladder.runner.collecting import Collector
from ladder.runner.runner import Runner
from ladder.support.plural import counted

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 60


def collecting(batches: Sequence[str], jobs: int) -> Plan:
    """With no money of its own, no check that a changed registry has added can make a call."""
    return Plan(RunOptions(CommandBudget(0), jobs), batch=batches[0] if len(batches) == 1 else "")


class Collected(NamedTuple):
    results: int = 0
    cost: int = 0

    @property
    def remarks(self) -> list[str]:
        """For a command whose own total leaves this cost out."""
        said = f"also collected {counted(self.results, 'result')}, for {dollars(self.cost)} more"
        return [said] * bool(self.results)


class Collection:
    def __init__(self, runner: Runner, name: str | None) -> None:
        self._run, self._name, self._progress = runner, name, runner.handle.events
        self._store = runner.services.store
        self._collector = Collector(runner.services, runner.drivers, runner.owner, runner.loop)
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
        pause, stop = _FIRST_WAIT_S, self._run.handle.stop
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
        run.summary.total = len(loose_rows) + sum(len(store.rows.keys(x)) for x in named)
        rows = (chain for name in named for _, chain in store.rows.listed(name))
        results = self._receive(itertools.chain(rows, store.chains(loose_rows)), keep=keep)
        self._finish(taken)
        run.summary.was_batched = True
        for name in named:
            if store.claims.is_unfinished(name):
                run.summary.remarks.append(f"to finish calibrating {name}, run calibrate again")
        return results

    def import_results(self) -> Collected:
        run, records = self._run, self._store.provider_batches
        taken = self._fetch(self._collector.take(self._name))
        rows = [row for remote in taken for row in records.rows(remote)]
        self._receive(self._store.chains(rows), keep=False, silent=True)
        self._finish(taken)
        summary = run.summary
        if failed := summary.statuses[Status.UNAVAILABLE]:
            why = summary.reasons[Status.UNAVAILABLE]
            self._progress.warn(f"{counted(failed, 'row')} came back with no answer: {why}")
        return Collected(summary.done - summary.at_provider - failed, summary.budget.spent)

    def _abandon(self, taken: list[RemoteBatch]) -> None:
        """Abandon unconfirmed batches. If there are none, cancel and abandon the running ones."""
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
            for _ in self._collector.receive(chain, retired=retired):
                pass  # a result that has come already waits for nothing
            if chain.owner:
                self._store.release(chain)

    def _receive(self, chains: Iterable[Chain], keep: bool, silent: bool = False) -> list[Result]:
        work = (Routine(partial(self._collector.receive, chain)) for chain in chains)
        return self._run.execute(enumerate(work), keep=keep, silent=silent)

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
