"""One operation's run of tasks: starting them, releasing their chains and reporting each result."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, TypeVar

from ladder.api.assembly import Engine
from ladder.domain.guards import require_judgeable
from ladder.domain.records import Chain, Outcome, Status
from ladder.domain.submission import Submission
from ladder.errors import IncompleteRun, Stopped, UsageError
from ladder.escalation import Failure
from ladder.provider_registry.registry import Registry, Tier
from ladder.reports.events import Emitter, Event
from ladder.reports.explanation import Explanation, explain
from ladder.reports.results import Result, result_of
from ladder.reports.summary import Summary
from ladder.runner.active import ActiveDispatch, AttemptResult
from ladder.runner.loop import Steps
from ladder.runner.scheduler import Scheduler
from ladder.store.store import Store
from ladder.support.spool import Spool

Item = TypeVar("Item")
Work = Callable[[Item], Outcome | Steps[Outcome]]


class _Finished(NamedTuple):
    """All that is kept of a task while it waits for its turn to be reported."""

    chain_id: int | None
    result: Result
    explanation: Explanation | None
    saving: Future[None] | None


class Run:
    def __init__(
        self, engine: Engine, registry: Registry, store: Store, progress: Emitter, summary: Summary
    ) -> None:
        self.engine, self.store, self.summary = engine, store, summary
        self._registry, self._progress = registry, progress
        self.began = time.time()
        self.is_silent = False  # its results are only a step toward those of a later run
        self._saving: set[Future[None]] = set()
        self._results: dict[object, Result] = {}
        self._refused: list[UsageError] = []
        progress.on_failure = engine.stop.drain

    def results(
        self, items: Iterable[Item], work: Work[Item], *, keep: bool = True
    ) -> list[Result]:
        return self.results_by_place(enumerate(items), work, keep=keep)

    def results_by_place(
        self, items: Iterable[tuple[int, Item]], work: Work[Item], *, keep: bool = True
    ) -> list[Result]:
        """Run every item, and report each result in the order of their places, once it is on disk.

        `work` runs on a worker thread, and may leave its chain held.
        """
        summary, submitter = self.summary, self.engine.submitter
        # A row is only pending once the provider has taken its batch, so it is reported after that.
        unsent: Spool[_Finished] = Spool()

        def finish(task: _Finished) -> None:
            if task.saving:
                task.saving.result()
                self._saving.discard(task.saving)
            if submitter:
                unsent.append(task._replace(saving=None))
            else:
                self._report(task, keep)

        self._emit(Event("started", total=summary.total, summary=summary))
        try:
            scheduler = Scheduler(finish, self.engine.stop, self.engine.concurrency.workers)
            scheduler.run((place, self._steps(work, item)) for place, item in items)
            if submitter:
                submitter.send_all()
            changed = self._catch_up() if summary.many else {}
            for task in unsent:
                self._report(task._replace(result=changed.get(task.chain_id, task.result)), keep)
        finally:
            unsent.close()
            self._emit(Event("finished", done=summary.done, total=summary.total))
        return list(self._results.values())

    @contextlib.contextmanager
    def holding(self, name: str) -> Iterator[ActiveDispatch]:
        """A chain's latest dispatch, which nobody else can change until the block ends."""
        chain, dispatch = self.store.claim(name, self.engine.owner, require_judgeable)
        try:
            yield ActiveDispatch(self._registry, chain, dispatch)
        except (UsageError, Stopped):
            # These come before any change. After another error, the next operation repairs.
            self.store.release(chain)
            raise
        self.store.release(chain)

    def require_failing_baseline(self, rows: Iterable[tuple[Submission, str | None]]) -> None:
        with contextlib.suppress(Stopped):  # no task will start either
            self.engine.baseline().require_failing(rows)

    def try_once(self, active: ActiveDispatch, tier: Tier) -> AttemptResult:
        """One attempt of a chain that is on no ladder. The chain is left held."""
        active.tier = tier
        self.engine.owner.hold(active.chain)
        try:
            result = self.engine.attempts.make(active, tier)
            self.engine.conclusion.record_only(active, result)
        except Stopped:
            self.engine.conclusion.interrupted(active)
            return AttemptResult(Failure.INTERRUPTED, active.dispatch.reasons)
        return result

    def close(self) -> None:
        owner, announcements = self.engine.owner, self.store.announcements
        with contextlib.closing(owner):
            wait(self._saving)
            if self.engine.submitter:
                self.engine.submitter.close()
            staged = announcements.take(owner)
            self.engine.notifier.close(staged or [])
            if staged is not None:
                announcements.finish(owner)

    def raise_failures(self) -> None:
        """What went wrong along the way, but was no reason to stop the other tasks."""
        self._progress.raise_failure()
        undelivered = self.engine.delivery.faults
        if faults := undelivered or self._refused:
            error = IncompleteRun(str(faults[0]))
            error.exit_code = 1 if undelivered else UsageError.exit_code
            error.results = list(self._results.values())
            raise error

    def _report(self, task: _Finished, keep: bool) -> None:
        if keep:
            self._results[task.chain_id or object()] = task.result
        counts = (self.summary.done, self.summary.total)
        self._emit(Event("result", "", task.result, *counts, explanation=task.explanation))

    def _emit(self, event: Event) -> None:
        if not self.is_silent:
            self._progress.emit(event)

    def _steps(self, work: Work[Any], item: Any) -> Steps[_Finished | None]:
        try:
            started = work(item)
            outcome = started if isinstance(started, Outcome) else (yield from started)
        except Stopped:
            return None
        except UsageError as error:
            if not self.summary.many:
                raise
            # The other tasks are sound, and some may have been paid for already.
            self._refused.append(error)
            self._progress.emit(Event("error", str(error)))
            return None
        chain, saving = outcome.chain, None
        if chain.owner == self.engine.owner.id:
            saving = self._release(chain)
        elif chain.owner and self.summary.many:  # another run has it, and may soon be done with it
            yield lambda: not self.store.is_owned(chain)
            found = self.store.find(outcome.dispatch.id).chain
            outcome = Outcome(found, found.result_dispatch)
        self.engine.notifier.flush()
        reused = self._is_reused(outcome.chain)
        self.summary.add(outcome, reused)
        explained = not self.summary.many or outcome.status == Status.UNMET
        explanation = explain(outcome, self._registry, reused) if explained else None
        return _Finished(chain.id, self._result(outcome), explanation, saving)

    def _release(self, chain: Chain) -> Future[None] | None:
        if not (self.summary.many and chain.id) or any(x.bundle for x in chain.dispatches):
            self.store.release(chain)
            return None
        self._saving.add(saving := self.store.release_soon(chain))
        return saving

    def _catch_up(self) -> dict[int | None, Result]:
        """Other runs may have moved some of our chains on. The summary is of the ledger now."""
        changed = {}
        for chain in self.store.changed_since(self.summary.stamps):
            self.summary.update(outcome := Outcome(chain, chain.result_dispatch))
            changed[chain.id] = self._result(outcome)
            if chain.id in self._results:
                self._results[chain.id] = changed[chain.id]
        return changed

    def _result(self, outcome: Outcome) -> Result:
        return result_of(outcome, self.store.bundles, self._registry.secrets)

    def _is_reused(self, chain: Chain) -> bool:
        return max([chain.created_at, *(note.at for note in chain.notes)]) < self.began
