"""Puts the engine's parts together for one run. Each part is given only what it uses."""

from typing import TYPE_CHECKING

from ladder.checks.matcher import Matcher
from ladder.dispatch import Dispatcher
from ladder.domain.budgets import CommandBudget
from ladder.domain.progress import Progress
from ladder.engine.attempt import Attempts
from ladder.engine.calls import Calls
from ladder.engine.checking import Checker
from ladder.engine.conclusion import Conclusion
from ladder.engine.concurrency import Concurrency
from ladder.engine.delivery import Delivery
from ladder.engine.fallback import Fallback
from ladder.engine.job import RunOptions
from ladder.engine.notifications import Notifier
from ladder.engine.outages import Outages
from ladder.engine.promotion import Promotion
from ladder.engine.reference import Referee
from ladder.engine.rejection_brake import RejectionBrake
from ladder.engine.resume import Resume
from ladder.engine.staging import Staging
from ladder.engine.verification import Verification
from ladder.engine.workspaces import Workspaces
from ladder.lanes.drivers import Drivers
from ladder.provider_registry.registry import Registry
from ladder.store.store import Store
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.engine.baseline import Baseline
    from ladder.engine.collecting import Collector
    from ladder.engine.landing import Landing
    from ladder.engine.submitting import Submitter


class Engine:
    def __init__(
        self,
        registry: Registry,
        store: Store,
        drivers: Drivers,
        matcher: Matcher,
        progress: Progress,
        budget: CommandBudget,
        options: RunOptions,
        stop: Stop,
    ) -> None:
        self.stop = stop
        owner = self.owner = store.new_owner()
        notifier = self.notifier = Notifier(registry, progress, options.batch)
        concurrency = self.concurrency = Concurrency(options.jobs, stop)
        outages = Outages(store.strikes, notifier)
        self._registry, self._store, self._drivers = registry, store, drivers
        self.submitter = self._submitter(budget) if options.provider_batch else None
        calls = self.calls = Calls(
            store=store,
            drivers=drivers,
            concurrency=concurrency,
            notifier=notifier,
            limits=registry.file.budget,
            budget=budget,
            stop=stop,
            scratch=owner.scratch,
            many=options.many,
            submitter=self.submitter,
        )
        fallback = Fallback(
            calls=calls,
            registry=registry,
            cooldowns=store.cooldowns,
            concurrency=concurrency,
            outages=outages,
            notifier=notifier,
            stop=stop,
            options=options,
        )
        checker = self._checker = Checker(
            registry=registry,
            store=store,
            fallback=fallback,
            notifier=notifier,
            matcher=matcher,
            stop=stop,
            scratch=owner.scratch,
        )
        workspaces = self._workspaces = Workspaces(owner.scratch, registry.secrets, notifier, stop)
        attempts = self.attempts = Attempts(fallback, checker, workspaces, registry.secrets)
        staging = self.staging = Staging(registry, store.bundles)
        delivery = self.delivery = Delivery(store.outputs, progress, self.landing)
        conclusion = self.conclusion = Conclusion(registry.file.review, staging, delivery, notifier)
        self.dispatcher = Dispatcher(
            registry,
            owner,
            attempts,
            conclusion,
            Promotion(registry, store, owner, notifier),
            Resume(registry, store, owner, delivery, notifier),
            outages,
            RejectionBrake(options.stop_after_rejections, notifier),
            notifier,
            stop,
            options,
        )
        self.referee = Referee(attempts, conclusion, staging, owner.label)
        self.verification = Verification(
            registry=registry,
            attempts=attempts,
            conclusion=conclusion,
            staging=staging,
            who=owner.label,
        )

    # Few runs need the parts below, so they are imported and made only on request.

    def baseline(self) -> "Baseline":
        from ladder.engine.baseline import Baseline

        return Baseline(self._registry, self._workspaces, self._checker)

    def landing(self) -> "Landing":
        from ladder.engine.landing import Landing

        return Landing(self._registry, self.attempts, self.notifier.progress, self.owner.label)

    def collector(self) -> "Collector":
        from ladder.engine.collecting import Collector

        return Collector(
            registry=self._registry,
            store=self._store,
            drivers=self._drivers,
            owner=self.owner,
            attempts=self.attempts,
            conclusion=self.conclusion,
            notifier=self.notifier,
            stop=self.stop,
        )

    def _submitter(self, budget: CommandBudget) -> "Submitter":
        from ladder.engine.submitting import Submitter

        secrets = self._registry.secrets
        return Submitter(
            self._store, self._drivers, self.owner, self.notifier, budget, secrets, self.stop
        )
