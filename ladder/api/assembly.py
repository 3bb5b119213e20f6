"""Puts the engine's parts together for one run. Each part is given only what it uses."""

from typing import TYPE_CHECKING

from ladder.checks.matcher import Matcher
from ladder.domain.budgets import CommandBudget
from ladder.domain.progress import Progress
from ladder.lanes.drivers import Drivers
from ladder.provider_registry.registry import Registry
from ladder.runner.active import RunOptions
from ladder.runner.attempt import Attempts
from ladder.runner.breaker import CircuitBreaker
from ladder.runner.calls import Calls
from ladder.runner.checking import Checker
from ladder.runner.conclusion import Conclusion
from ladder.runner.concurrency import Concurrency
from ladder.runner.delivery import Delivery
from ladder.runner.fallback import Fallback
from ladder.runner.loop import Dispatcher
from ladder.runner.notifications import Notifier
from ladder.runner.promotion import Promotion
from ladder.runner.reference import Referee
from ladder.runner.rejection_brake import RejectionBrake
from ladder.runner.resume import Resume
from ladder.runner.staging import Staging
from ladder.runner.verification import Verification
from ladder.runner.workspaces import Workspaces
from ladder.store.store import Store
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.runner.baseline import Baseline
    from ladder.runner.collecting import Collector
    from ladder.runner.landing import Landing
    from ladder.runner.submitting import Submitter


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
        breaker = CircuitBreaker(store.strikes, notifier)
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
            breaker=breaker,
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
            breaker,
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
        from ladder.runner.baseline import Baseline

        return Baseline(self._registry, self._workspaces, self._checker)

    def landing(self) -> "Landing":
        from ladder.runner.landing import Landing

        return Landing(self._registry, self.attempts, self.notifier.progress, self.owner.label)

    def collector(self) -> "Collector":
        from ladder.runner.collecting import Collector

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
        from ladder.runner.submitting import Submitter

        secrets = self._registry.secrets
        return Submitter(
            self._store, self._drivers, self.owner, self.notifier, budget, secrets, self.stop
        )
