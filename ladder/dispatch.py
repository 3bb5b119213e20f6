"""The loop: attempt, decide, and then retry, stop or stage a climb."""

from dataclasses import dataclass

from ladder.domain.records import Chain, Dispatch, Outcome
from ladder.domain.submission import Submission
from ladder.engine.attempt import Attempts
from ladder.engine.conclusion import Conclusion
from ladder.engine.job import AttemptResult, Job, RunOptions
from ladder.engine.notifications import Notifier
from ladder.engine.promotion import Promotion, ReadyBundle
from ladder.engine.resume import Resume
from ladder.errors import KeyTaken, Stopped, UsageError
from ladder.escalation import next_action
from ladder.provider_registry.registry import Registry
from ladder.store.owners import Owner
from ladder.support.stop import Stop


@dataclass(eq=False, repr=False)
class Dispatcher:
    """`submit` and `promote` return with the chain still held. The caller releases it."""

    registry: Registry
    owner: Owner
    attempts: Attempts
    conclusion: Conclusion
    promotion: Promotion
    resume: Resume
    notifier: Notifier
    stop: Stop
    options: RunOptions

    def submit(self, submission: Submission, *, is_new: bool = False) -> Outcome:
        """Start a chain or, if its key has one, resume that or return its present result."""
        if not is_new and (known := self.resume.look_up(self.options.batch, submission)):
            resumed = known.owner == self.owner.id
            return self._run(known, known.latest) if resumed else Outcome(known, known.present)
        chain, dispatch = submission.new_chain(self.registry.path, self.options.batch)
        self.owner.hold(chain)
        try:
            return self._run(chain, dispatch)
        except KeyTaken:
            return self.submit(submission)

    def promote(self, bundle: ReadyBundle, approval: str) -> Outcome:
        return self._run(*self.promotion.claim(bundle, approval))

    def _run(self, chain: Chain, dispatch: Dispatch) -> Outcome:
        attempts_before, dispatches_before = len(chain.attempts), len(chain.dispatches)
        while followup := self._attempt_until_decided(chain, dispatch, attempts_before):
            if not self.options.auto_climb or self.stop.requested:
                break
            try:
                self.promotion.auto_climb(chain, followup)
            except UsageError as error:  # money has been spent, so this must not exit 2
                self.notifier.progress.warn(f"cannot climb: {error}")
                break
            self._comment(f"{dispatch.tier}: {dispatch.failure}; climbing to {followup.tier}")
            dispatch = followup
        if (waiting := chain.waiting) and chain.dispatches.index(waiting) >= dispatches_before:
            self.notifier.count("staged", waiting.id, "; ".join(waiting.cause_reasons))
        return Outcome(chain, dispatch)

    def _attempt_until_decided(
        self, chain: Chain, dispatch: Dispatch, attempts_before: int
    ) -> Dispatch | None:
        """Returns the followup, if the dispatch ends by staging one."""
        job, tier = Job(self.registry, chain, dispatch), self.registry.tiers[dispatch.tier]
        dispatch.tier_cost = str(tier.cost)
        saved = chain.answer_of(dispatch)
        try:
            if saved and saved.unjudged:
                result = self.attempts.recheck(job, saved)
            else:
                result = self.attempts.make(job, tier)
            while not result.refusal:
                position = chain.position(dispatch, in_run=len(chain.attempts) - attempts_before)
                action = next_action(position, result.failure, job.rules)
                if action.kind != "retry":
                    return self.conclusion.conclude(job, result, action)
                self._comment(f"{tier.name}: {_first_line(result)}; trying again")
                result = self.attempts.make(job, tier)
            self.conclusion.over_budget(job, result)
        except Stopped:
            self.conclusion.interrupted(job)
        return None

    def _comment(self, text: str) -> None:
        if not self.options.many:
            self.notifier.progress.note(text)


def _first_line(result: AttemptResult) -> str:
    return result.reasons[0].splitlines()[0].rstrip(":") if result.reasons else str(result.failure)
