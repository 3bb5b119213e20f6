"""Carries a plan out: puts the parts together, runs each piece of work, and reports its result."""

import contextlib
import copy
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from ladder.domain.records import Chain, Outcome, Status
from ladder.domain.transitions import require_judgeable
from ladder.errors import AlreadyClaimed, IncompleteRun, KeyTaken, Stopped, UsageError
from ladder.escalation import STRIKES, Failure
from ladder.jobs.reader import Services
from ladder.lanes.drivers import Drivers
from ladder.plans.plan import (
    USUAL,
    Ask,
    Decide,
    Plan,
    Promote,
    Recheck,
    Reuse,
    Routine,
    Rules,
    Work,
)
from ladder.reports.events import Event, Handle
from ladder.reports.results import Explanation, Result, explain, result_of
from ladder.reports.summary import Summary
from ladder.runner.active import ActiveDispatch
from ladder.runner.breaker import CircuitBreaker, RejectionBrake
from ladder.runner.calls import Calls
from ladder.runner.checking import Checker
from ladder.runner.conclusion import Conclusion
from ladder.runner.concurrency import Concurrency
from ladder.runner.delivery import Delivery
from ladder.runner.fallback import Fallback
from ladder.runner.loop import AttemptLoop, Steps
from ladder.runner.notifications import Notifier
from ladder.runner.rows import Rows
from ladder.runner.scheduler import Scheduler
from ladder.runner.staging import Staging
from ladder.runner.workspaces import Workspaces
from ladder.support.spool import Spool

if TYPE_CHECKING:
    from ladder.plans.estimator import CostEstimator
    from ladder.runner.landing import Landing
    from ladder.runner.verification import Verification

_LOOK_AGAIN_S = 0.05
_ASK_AGAIN_S = 1
_MANY = 1000  # stands for the size of a plan whose work is not known beforehand


class _Finished(NamedTuple):
    """All that is kept of a task while it waits for its turn to be reported."""

    place: int
    chain_id: int | None
    result: Result
    explanation: Explanation | None
    has_bundle: bool
    saving: Future[None] | None


class Runner:
    def __init__(self, services: Services, drivers: Drivers, plan: Plan, handle: Handle) -> None:
        registry = services.registry
        store = services.store
        options = plan.options
        stop = handle.stop
        self.services, self.drivers, self.plan, self.handle = services, drivers, plan, handle
        self.summary = Summary(plan.size, plan.batch, options.budget, plan.many)
        self.summary.remarks, self.summary.was_batched = plan.remarks, options.provider_batch
        self._began = time.time()
        self._saving: set[Future[None]] = set()
        self._places: dict[int | None, int] = {}  # of the results that are kept, by chain
        self._refused: list[UsageError] = []

        owner = self.owner = store.new_owner(services.site)
        notifier = self.notifier = Notifier(registry, services.progress, plan.batch)
        self._submitter = None
        if options.provider_batch:
            from ladder.runner.submitting import Submitter

            self._submitter = Submitter(
                store, drivers, owner, notifier, options.budget, registry.secrets, stop
            )
        pace = self._concurrency = Concurrency(options.jobs, stop)
        breaker = CircuitBreaker(store.lane_health, notifier, plan.size or _MANY)
        self._calls = Calls(
            services,
            drivers,
            pace,
            notifier,
            stop,
            owner.scratch,
            options.budget,
            plan.many,
            self._submitter,
        )
        fallback = Fallback(self._calls, registry, pace, breaker, notifier, stop, plan)
        workspaces = Workspaces(owner.scratch, registry.secrets, notifier, stop)
        checker = Checker(services, fallback, workspaces, notifier, stop, owner.scratch)
        self.landing = cache(partial(_landing, services, checker, notifier, owner.label))
        self.delivery = Delivery(services, self.landing)
        self.staging = Staging(registry, store.bundles)
        conclusion = Conclusion(registry.file.review, self.staging, self.delivery, notifier)
        self.verification = cache(
            partial(_verification, services, checker, conclusion, self.staging, owner.label)
        )
        self.loop = AttemptLoop(
            fallback, checker, workspaces, conclusion, breaker, notifier, stop, plan.many
        )
        limit = options.stop_after_rejections
        limit = registry.policy(plan.mode).stop_after_rejections if limit is None else limit
        brake = RejectionBrake(limit or 0, notifier)
        self.rows = Rows(
            services,
            plan,
            owner,
            self.loop,
            self.delivery,
            brake,
            notifier,
            self.verification,
            self._submitter,
        )

    def run(self, *, keep: bool = True) -> list[Result]:
        plan = self.plan
        plan.pin()
        if plan.baseline:
            self._skip_what_passes_already()
        plan.commit()
        if plan.many and plan.may_share_prefixes:
            self._find_shared_prefixes(work for _, work in plan.work())
        return self.execute(plan.work(), keep=keep)

    def run_part(self, work: Sequence[Work]) -> Summary:
        """For a command whose later work depends on how this comes out."""
        self.summary = Summary(len(work), self.plan.batch, self.plan.options.budget, many=True)
        self._find_shared_prefixes(work)
        self.execute(enumerate(work), keep=False)
        return self.summary

    def _find_shared_prefixes(self, work: Iterable[Work]) -> None:
        for each in work:
            if isinstance(each, Ask):
                self._calls.cache_prefixes.add(each.tier, each.submission.task)
            elif isinstance(each, Promote):
                self._calls.cache_prefixes.add(each.bundle.tier, each.bundle.task)

    def execute(
        self, work: Iterable[tuple[int, Work]], *, keep: bool = True, silent: bool = False
    ) -> list[Result]:
        """Each result is reported in the order of the places, once it is on disk."""
        summary, submitter = self.summary, self._submitter
        emit = (lambda event: None) if silent else self.handle.events.emit
        # A row is only pending once the provider has taken its batch, so it is reported after that.
        unsent: Spool[_Finished] = Spool()

        def report(task: _Finished, result: Result) -> None:
            if keep:
                self.handle.results[task.place], self._places[task.chain_id] = result, task.place
            emit(
                Event(
                    "result", "", result, summary.done, summary.total, explanation=task.explanation
                )
            )

        def finish(task: _Finished) -> None:
            if task.saving:
                task.saving.result()
                self._saving.discard(task.saving)
            if task.has_bundle:
                self.services.store.bundles.sync()
            unsent.append(task._replace(saving=None)) if submitter else report(task, task.result)

        emit(Event("started", total=summary.total, summary=summary))
        try:
            scheduler = Scheduler(
                finish, self.handle.stop, self._concurrency.workers, self.handle.in_order
            )
            scheduler.run((place, self._steps(place, each)) for place, each in work)
            if submitter:
                submitter.send_all()
            changed = self._catch_up() if summary.many else {}
            for task in unsent:
                report(task, changed.get(task.chain_id, task.result))
        finally:
            unsent.close()
            emit(Event("finished", done=summary.done, total=summary.total))
        return [result for _, result in sorted(self.handle.results.items())]

    @contextlib.contextmanager
    def holding(self, name: str, rules: Rules = USUAL) -> Iterator[ActiveDispatch]:
        """A chain's latest dispatch, which nobody else can change until the block ends."""
        store = self.services.store
        chain, dispatch = store.claim(name, self.owner, require_judgeable)
        try:
            yield ActiveDispatch(self.services.registry, chain, dispatch, rules)
        except (UsageError, Stopped):
            # These come before any change. After another error, the next operation repairs.
            store.release(chain)
            raise
        store.release(chain)

    def close(self) -> None:
        store = self.services.store
        with contextlib.closing(self.owner):
            wait(self._saving)
            store.record_finished_calls(self.owner)
            if self._submitter:
                self._submitter.close()
            staged = store.announcements.take(self.owner)
            self.notifier.close(staged or [])
            if staged is not None:
                store.announcements.finish(self.owner)

    def raise_failures(self) -> None:
        """What went wrong along the way, but was no reason to stop the other tasks."""
        self.handle.events.raise_failure()
        undelivered = self.delivery.faults
        if faults := undelivered or self._refused:
            error = IncompleteRun(str(faults[0]))
            error.exit_code = 1 if undelivered else UsageError.exit_code
            error.results = list(self.handle.results.values())
            raise error

    def _do(self, work: Work) -> Steps[Outcome]:
        match work:
            case Ask():
                return (yield from self.rows.ask(work))
            case Promote():
                return (yield from self.rows.promote(work))
            case Reuse():
                return self.rows.reuse(work)
            case Recheck():
                return self._check(work)
            case Decide(name, reason, new):
                with self.holding(name) as active:
                    judge = self.verification()
                    judge.reject(active, reason, new) if reason else judge.accept(active)
                return Outcome(active.chain, active.dispatch)
            case Routine(routine):
                started = routine()
                return started if isinstance(started, Outcome) else (yield from started)

    def _check(self, work: Recheck) -> Outcome:
        try:
            with self.holding(work.id) as active:
                judge = self.verification()
                unfinished = (
                    judge.move(active, work.onto, work)
                    if work.onto
                    else judge.recheck(active, work)
                )
        except AlreadyClaimed:
            if not work.of_batch:
                raise
            return self.services.store.find(work.id).chain.outcome
        if not unfinished:
            return Outcome(active.chain, active.dispatch)
        # Only this command's result says so. The chain has been saved as it was.
        shown = copy.copy(active.dispatch)
        shown.reasons = (*unfinished.reasons, f"nothing changed: it is still {shown.status}")
        shown.status = Status.OVER_BUDGET if unfinished.refusal else Status.HALTED
        shown.failure, shown.stop_reason = unfinished.failure, None
        return Outcome(active.chain, shown)

    def _steps(self, place: int, work: Work) -> Steps[_Finished | None]:
        try:
            outcome = yield from self._do(work)
            waits = self.summary.many and isinstance(work, Ask | Reuse | Promote)
            while waits and outcome.chain.owner not in (None, self.owner.id):
                outcome = yield from self._after_the_other_run(work, outcome.chain)
        except Stopped:
            return None
        except UsageError as error:
            if not self.summary.many:
                raise
            # The other tasks are sound, and some may have been paid for already.
            self._refused.append(error)
            self.handle.events.emit(Event("error", str(error)))
            return None
        chain, registry = outcome.chain, self.services.registry
        has_bundle = bool(chain.owner) and any(each.bundle for each in chain.dispatches)
        saving = self._release(chain) if chain.owner == self.owner.id else None
        self.notifier.flush()
        reused = max([chain.created_at, *(note.at for note in chain.notes)]) < self._began
        self.summary.add(outcome, reused)
        self._count_if_held_back(chain)
        explained = not self.summary.many or outcome.status == Status.UNMET
        explanation = explain(outcome, registry, reused) if explained else None
        return _Finished(place, chain.id, self._result(outcome), explanation, has_bundle, saving)

    def _count_if_held_back(self, chain: Chain) -> None:
        dispatch, tiers = chain.dispatches[-1], self.services.registry.tiers
        needed = self._calls.refused.pop(dispatch.id, None)
        if needed and dispatch.tier in tiers and not self.plan.options.is_in_stages:
            batched = self.plan.options.provider_batch
            likely = self._estimator.likely(
                dispatch.task, tiers[dispatch.tier], chain.batch, batched
            )
            budget = self.services.registry.file.budget
            self.summary.has_other_budgets = (budget.daily_usd, budget.monthly_usd) != (None, None)
            self.summary.hold_back(min(likely, needed), needed, batched)

    @cached_property
    def _estimator(self) -> "CostEstimator":
        from ladder.plans.estimator import CostEstimator

        return CostEstimator(self.services.registry, self.services.store)

    def _after_the_other_run(self, work: Work, chain: Chain) -> Steps[Outcome]:
        """Waits for a row that another run has, so that this run can report all of its rows."""
        store, stop = self.services.store, self.handle.stop
        asked_at = time.monotonic()

        def is_free() -> bool:
            """The scheduler asks after every task, which is too often for the ledger."""
            nonlocal asked_at
            if time.monotonic() < asked_at + _ASK_AGAIN_S:
                return False
            asked_at = time.monotonic()
            return not store.is_owned(chain)

        yield is_free
        if stop.requested:
            raise Stopped
        if store.is_owned(chain):
            stop.sleep(_LOOK_AGAIN_S)
            store.repair()  # that run may have died
        chain = store.reloaded(chain)
        is_dropped = (
            chain.last_run.failure == Failure.INTERRUPTED or chain.superseded or chain.stale
        )
        if is_dropped and not chain.owner and isinstance(work, Ask | Reuse) and work.submission:
            return (yield from self.rows.again(work.submission))
        return chain.outcome

    def _release(self, chain: Chain) -> Future[None] | None:
        if chain.kind == "advice" and not chain.id:  # with no call to record, it is not saved
            chain.owner = None
        elif self.summary.many and chain.id and chain.last_run.failure not in STRIKES:
            self._saving.add(saving := self.services.store.release_soon(chain))
            return saving
        else:
            try:
                self.services.store.release(chain)
            except KeyTaken:  # it made no call, and another run has the row by now
                chain.id = None
        return None

    def _skip_what_passes_already(self) -> None:
        from ladder.runner.baseline import Baseline

        plan = self.plan
        baseline = Baseline(self.services.registry, self.loop.workspaces, self.loop.checker)
        asks = ((x.submission, plan.data_at(at)) for at, x in plan.work() if isinstance(x, Ask))
        with contextlib.suppress(Stopped):  # no task will start either
            if passing := baseline.already_passing(asks):
                plan.skip(
                    passing,
                    "its checks already pass, with no change to the repository",
                )

    def _catch_up(self) -> dict[int | None, Result]:
        """Other runs may have moved some of our chains on. The summary is of the ledger now."""
        changed = {}
        for chain in self.services.store.changed_since(self.summary.stamps):
            self.summary.update(chain.outcome)
            changed[chain.id] = self._result(chain.outcome)
            if chain.id in self._places:
                self.handle.results[self._places[chain.id]] = changed[chain.id]
        return changed

    def _result(self, outcome: Outcome) -> Result:
        return result_of(outcome, self.services.store.bundles, self.services.registry.secrets)


# Few runs need these two, so they are imported when they are first used. They are not methods: a
# part that referred back to the runner would keep a finished plan in memory.


def _verification(
    services: Services, checker: Checker, conclusion: Conclusion, staging: Staging, who: str
) -> "Verification":
    from ladder.runner.verification import Verification

    return Verification(services, checker, conclusion, staging, who)


def _landing(services: Services, checker: Checker, notifier: Notifier, who: str) -> "Landing":
    from ladder.runner.landing import Landing

    return Landing(services.registry, checker, notifier, who)
