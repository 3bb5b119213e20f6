"""The loop: attempt, decide, and then retry, stop or stage a climb."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from ladder.domain.records import Chain, Dispatch, Outcome, Status
from ladder.domain.submission import Submission
from ladder.errors import Deferred, KeyTaken, Stopped, UsageError
from ladder.escalation import STRIKES
from ladder.provider_registry.registry import Registry
from ladder.runner.active import ActiveDispatch, AttemptResult, RunOptions
from ladder.runner.attempt import Attempts
from ladder.runner.breaker import CircuitBreaker
from ladder.runner.conclusion import Conclusion
from ladder.runner.notifications import Notifier
from ladder.runner.promotion import Promotion, ReadyBundle
from ladder.runner.rejection_brake import RejectionBrake
from ladder.runner.resume import Resume
from ladder.store.owners import Owner
from ladder.support.stop import Stop

_Value = TypeVar("_Value")
# A task yields a condition to step aside. It goes on once that holds, or all the others are done.
Steps: TypeAlias = Generator[Callable[[], bool], None, _Value]


@dataclass(eq=False, repr=False)
class Dispatcher:
    """`submit` and `promote` end with the chain still held. The caller releases it."""

    registry: Registry
    owner: Owner
    attempts: Attempts
    conclusion: Conclusion
    promotion: Promotion
    resume: Resume
    breaker: CircuitBreaker
    brake: RejectionBrake
    notifier: Notifier
    stop: Stop
    options: RunOptions

    def submit(
        self, submission: Submission, *, is_new: bool = False, start: bool = True
    ) -> Steps[Outcome]:
        """Start a chain or, if its key has one, resume that or return its present result."""

        def may_start() -> bool:
            return start and not self.brake.holds_back()

        if not is_new and (known := self.resume.look_up(self.options, submission, may_start)):
            if known.owner != self.owner.id:
                return Outcome(known, known.result_dispatch)
            return (yield from self._run(known, known.last_run))
        chain, dispatch = submission.new_chain(self.registry.path, self.options.batch)
        if not may_start():
            return Outcome(chain, dispatch)
        self.owner.hold(chain)
        try:
            return (yield from self._run(chain, dispatch))
        except KeyTaken:
            return (yield from self.submit(submission))

    def promote(self, bundle: ReadyBundle, approval: str) -> Steps[Outcome]:
        return (yield from self._run(*self.promotion.claim(bundle, approval)))

    def resume_held(self, chain: Chain) -> Steps[Outcome]:
        return (yield from self._run(chain, chain.last_run))

    def _run(self, chain: Chain, dispatch: Dispatch) -> Steps[Outcome]:
        counted_before, first = len(chain.position(dispatch).costs), dispatch
        while followup := (yield from self._until_decided(chain, dispatch, counted_before)):
            if not self.options.auto_climb or self.stop.requested:
                break
            try:
                self.promotion.auto_climb(chain, followup)
            except UsageError as error:  # money has been spent, so this must not exit 2
                self.notifier.progress.warn(f"cannot climb: {error}")
                break
            self._comment(f"{dispatch.tier}: {dispatch.failure}; climbing to {followup.tier}")
            dispatch = followup
        attempts = chain.attempts_of(dispatch)
        if attempts and attempts[-1].verdict and not dispatch.provider_batch:
            self.brake.count(dispatch)
        if dispatch.status == Status.UNAVAILABLE and dispatch is first:  # else it is newly staged
            self.notifier.count("unavailable", dispatch.id, "; ".join(dispatch.reasons))
        return Outcome(chain, dispatch)

    def _until_decided(
        self, chain: Chain, dispatch: Dispatch, counted_before: int
    ) -> Steps[Dispatch | None]:
        """Returns the followup, if the dispatch ends by staging one."""
        active = ActiveDispatch(self.registry, chain, dispatch)
        tier = active.tier or self.registry.tiers[dispatch.tier]
        if self.options.provider_batch:
            tier = tier.only(tier.primary.in_batches)
        dispatch.tier_cost = str(tier.cost)
        saved = chain.answer_of(dispatch)
        try:
            if saved and saved.unjudged:
                result = self.attempts.recheck(active, saved)
            else:
                result = self.attempts.make(active, tier)
            while not result.refusal:
                if not (yield from self._was_the_lanes_fault(active, result)):
                    in_run = sum(each.counts for each in chain.attempts) - counted_before
                    action = active.next_action(result.failure, in_run)
                    if action.kind != "retry":
                        return self.conclusion.conclude(active, result, action)
                    self._comment(f"{tier.name}: {_first_line(result)}; trying again")
                result = self.attempts.make(active, tier)
            self.conclusion.over_budget(active, result)
        except Deferred:
            dispatch.failure, dispatch.reasons = None, ()
        except Stopped:
            self.conclusion.interrupted(active)
        return None

    def _was_the_lanes_fault(self, active: ActiveDispatch, result: AttemptResult) -> Steps[bool]:
        """Before paying for a retry or a climb, see how the lane does with the other tasks."""
        if result.failure not in STRIKES:
            return False
        if self.options.many:
            yield lambda: self.breaker.is_settled(active)
            if self.stop.requested:
                raise Stopped
        return self.breaker.refund_if_outage(active)

    def _comment(self, text: str) -> None:
        if not self.options.many:
            self.notifier.progress.note(text)


def _first_line(result: AttemptResult) -> str:
    return result.reasons[0].splitlines()[0].rstrip(":") if result.reasons else str(result.failure)
