"""One operation's run of tasks. This is where the engine's parts are put together."""

import contextlib
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from functools import partial
from typing import TypeVar

from ladder.checks.matcher import Matcher
from ladder.dispatch import Dispatcher
from ladder.domain.budgets import CommandBudget
from ladder.domain.records import Chain, Outcome
from ladder.engine.attempt import Attempts
from ladder.engine.calls import Calls
from ladder.engine.checking import Checker
from ladder.engine.conclusion import Conclusion
from ladder.engine.concurrency import Concurrency
from ladder.engine.delivery import Delivery
from ladder.engine.fallback import Fallback
from ladder.engine.job import RunOptions
from ladder.engine.notifications import Notifier
from ladder.engine.promotion import Promotion
from ladder.engine.resume import Resume
from ladder.engine.staging import Staging
from ladder.engine.verification import Verification
from ladder.engine.workspaces import Workspaces
from ladder.errors import IncompleteRun, Stopped, UsageError
from ladder.lanes.drivers import Drivers
from ladder.operations.events import Emitter, Event
from ladder.operations.scheduler import Scheduler
from ladder.provider_registry.registry import Registry
from ladder.reports.explanation import explain
from ladder.reports.results import Result, result_of
from ladder.reports.summary import Summary
from ladder.store.store import Store
from ladder.support.stop import Stop

Item = TypeVar("Item")


class Run:
    def __init__(
        self,
        registry: Registry,
        store: Store,
        drivers: Drivers,
        matcher: Matcher,
        progress: Emitter,
        budget: CommandBudget,
        options: RunOptions,
    ) -> None:
        self.store, self._registry, self._progress = store, registry, progress
        self.summary = Summary(options.tasks, options.batch, budget)
        self._began = time.time()
        self._saving: dict[int, Future[None]] = {}
        self._results: list[Result] = []
        self._refused: list[UsageError] = []

        stop = self.stop = Stop()
        progress.on_failure = stop.request
        owner = self.owner = store.new_owner()
        notifier = self._notifier = Notifier(registry, progress, options.batch)
        concurrency = self._concurrency = Concurrency(options.jobs, stop)
        calls = Calls(
            store=store,
            drivers=drivers,
            concurrency=concurrency,
            notifier=notifier,
            limits=registry.file.budget,
            budget=budget,
            stop=stop,
            scratch=owner.scratch,
            many=options.many,
        )
        fallback = Fallback(
            calls=calls,
            registry=registry,
            cooldowns=store.cooldowns,
            concurrency=concurrency,
            notifier=notifier,
            stop=stop,
            options=options,
        )
        checker = Checker(
            registry=registry,
            store=store,
            fallback=fallback,
            notifier=notifier,
            matcher=matcher,
            stop=stop,
            scratch=owner.scratch,
        )
        workspaces = Workspaces(owner.scratch, registry.secrets, notifier, stop)
        attempts = self.attempts = Attempts(fallback, checker, workspaces, registry.secrets)
        staging = Staging(registry, store.bundles)
        delivery = self._delivery = Delivery(store.outputs, progress, owner.label)
        conclusion = self.conclusion = Conclusion(registry.file.review, staging, delivery, notifier)
        promotion = Promotion(registry, store, owner, notifier)
        resume = Resume(registry, store, owner, delivery, notifier)
        self.dispatcher = Dispatcher(
            registry, owner, attempts, conclusion, promotion, resume, notifier, stop, options
        )
        self.verification = Verification(
            registry=registry,
            attempts=attempts,
            conclusion=conclusion,
            staging=staging,
            notifier=notifier,
            who=owner.label,
        )

    def results(
        self, items: Iterable[Item], work: Callable[[Item], Outcome], *, keep: bool = True
    ) -> list[Result]:
        """Run every item, and tell the caller each result once it is on disk."""

        def report(outcome: Outcome) -> None:
            result = result_of(outcome, self.store.bundles, self._registry.secrets)
            if keep:
                self._results.append(result)
            facts = partial(explain, outcome, self._registry, self._is_reused(outcome.chain))
            counts = (self.summary.done, self.summary.total)
            self._progress.emit(Event("result", "", result, *counts, explain=facts))

        self.execute(items, work, report)
        return self._results

    def execute(
        self,
        items: Iterable[Item],
        work: Callable[[Item], Outcome],
        on_saved: Callable[[Outcome], None],
    ) -> None:
        """`work` runs on a worker thread, and may leave its chain held."""

        def emit(outcome: Outcome) -> None:
            if saving := self._saving.pop(id(outcome.chain), None):
                saving.result()
            on_saved(outcome)

        summary = self.summary
        self._progress.emit(Event("started", total=summary.total, summary=summary))
        try:
            scheduler = Scheduler(partial(self._work, work), emit, self.stop)
            scheduler.run(items, self._concurrency.workers)
        finally:
            self._progress.emit(Event("finished", done=summary.done, total=summary.total))

    def release(self, chain: Chain) -> None:
        if self.summary.many and chain.id and not any(x.bundle for x in chain.dispatches):
            self._saving[id(chain)] = self.store.release_soon(chain)
        else:
            self.store.release(chain)
        self._notifier.flush()

    def close(self) -> None:
        with contextlib.closing(self.owner):
            wait(self._saving.values())
            self._notifier.close()

    def raise_failures(self) -> None:
        """What went wrong along the way, but was no reason to stop the other tasks."""
        self._progress.raise_failure()
        if faults := self._delivery.faults or self._refused:
            error = IncompleteRun(str(faults[0]))
            error.exit_code = 1 if self._delivery.faults else UsageError.exit_code
            error.results = self._results
            raise error

    def _work(self, work: Callable[[Item], Outcome], item: Item) -> Outcome | None:
        try:
            outcome = work(item)
        except Stopped:
            return None
        except UsageError as error:
            if not self.summary.many:
                raise
            # The other tasks are sound, and some may have been paid for already.
            self._refused.append(error)
            self._progress.emit(Event("error", str(error)))
            return None
        if outcome.chain.owner == self.owner.id:
            self.release(outcome.chain)
        self.summary.add(outcome, self._is_reused(outcome.chain))
        return outcome

    def _is_reused(self, chain: Chain) -> bool:
        return max([chain.created_at, *(note.at for note in chain.notes)]) < self._began
