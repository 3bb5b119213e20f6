"""The one attempt loop: ask, check, decide, and then retry, stop or stage a climb."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from ladder.domain import confidence, transitions
from ladder.domain.provider_batches import open_call
from ladder.domain.records import Attempt, Dispatch
from ladder.errors import Deferred, Stopped, WorkspaceError
from ladder.escalation import LEARNED, STRIKES, Failure
from ladder.jobs import prompts
from ladder.lanes.request import LABEL_CAP
from ladder.runner.active import ActiveDispatch, AttemptResult
from ladder.runner.breaker import CircuitBreaker
from ladder.runner.calls import CallTarget
from ladder.runner.checking import Checker
from ladder.runner.conclusion import Conclusion
from ladder.runner.fallback import Fallback
from ladder.runner.notifications import Notifier
from ladder.runner.workspaces import Workspaces
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.workspace.worktree import Worktree

_Value = TypeVar("_Value")
# A task pauses by yielding a predicate. It resumes when that is true, or all the others are done.
Steps: TypeAlias = Generator[Callable[[], bool], None, _Value]


@dataclass(eq=False, repr=False)
class AttemptLoop:
    fallback: Fallback
    checker: Checker
    workspaces: Workspaces
    conclusion: Conclusion
    breaker: CircuitBreaker
    notifier: Notifier
    stop: Stop
    many: bool

    def run(
        self,
        active: ActiveDispatch,
        saved: Attempt | None = None,
        counted_before: int | None = None,
    ) -> Steps[Dispatch | None]:
        """Starts by checking a `saved` answer, if there is one. Returns any followup it stages."""
        chain, dispatch = active.chain, active.dispatch
        if counted_before is None:
            counted_before = len(chain.position(dispatch).costs)
        if (
            not (saved or active.reply)
            and (answer := chain.answer_of(dispatch))
            and answer.unjudged
        ):
            saved = answer
        try:
            result = self.checker.recheck(active, saved) if saved else self._attempt(active)
            if saved and saved.lane == LEARNED and result.failure == Failure.VERIFICATION_FAILED:
                transitions.drop_proposal(saved)
                result = self._attempt(active)
            if open_call(chain):  # its workspace failed, so its result waits for the next collect
                raise WorkspaceError("; ".join(result.reasons))
            while not result.refusal:
                if result.needs_more_room and active.reply:  # `collect` buys nothing
                    self.conclusion.left_for_a_rerun(active, result)
                    return None
                if not (
                    result.needs_more_room or (yield from self._was_the_lanes_fault(active, result))
                ):
                    in_run = sum(each.counts for each in chain.attempts) - counted_before
                    action = active.next_action(result.failure, in_run)
                    if action.kind != "retry":
                        return self.conclusion.conclude(active, result, action)
                    if not self.many:
                        self.notifier.progress.note(
                            f"{dispatch.tier}: {_why(result)}; trying again"
                        )
                result = self._attempt(active)
            self.conclusion.over_budget(active, result)
        except Deferred:
            dispatch.failure, dispatch.reasons = None, ()
        except Stopped:
            if not dispatch.provider_batch:  # or else it stays out, and the next collect checks it
                self.conclusion.interrupted(active)
        return None

    def _attempt(self, active: ActiveDispatch) -> AttemptResult:
        assert active.tier
        active.dispatch.tier_cost = str(active.tier.cost)
        if unread := active.unreadable_on(active.tier):
            return AttemptResult(Failure.UNSUPPORTED_INPUT, unread)
        try:
            with self.workspaces.open(active) as tree:
                result = self._ask(active, tree)
                if result.attempt is None or result.failure or active.rules.checks == "none":
                    return result
                return self.checker.judge(active, result.attempt, tree)
        except WorkspaceError as error:
            return self.checker.unverifiable(error)

    def _ask(self, active: ActiveDispatch, tree: "Worktree | None") -> AttemptResult:
        chain, dispatch, task, tier = active.chain, active.dispatch, active.task, active.tier
        assert tier
        number = len(chain.attempts_of(dispatch)) + 1
        feedback = prompts.latest_reasons(chain, dispatch)
        was_cut = any(x.failure == Failure.TRUNCATED for x in chain.attempts_of(dispatch))
        build = prompts.request if was_cut else prompts.first_request
        request = build(task, active.policy, feedback, tree.folder if tree else None)
        # A lane that broke off may have left half an edit, which the next must not inherit.
        undo_edits = tree.reset if tree else lambda: None
        target = CallTarget(active, tier, number)
        reply, lane, reasons, refusal = self.fallback.ask(target, request, undo_edits)
        if refusal:
            return AttemptResult(None, reasons, refusal=refusal)
        if lane and reply.failure == Failure.TRUNCATED and request.has_the_label_cap(lane):
            reasons = (f"the answer did not fit the {LABEL_CAP:,} tokens that a label first gets",)
            cut = Attempt(dispatch.id, number, None, failure=reply.failure, reasons=reasons)
            chain.attempts.append(cut)
            return AttemptResult(cut.failure, reasons, cut, needs_more_room=True)
        if lane and reply.failure == Failure.BAD_REQUEST and not lane.batched:
            dispatch.lane_settings = lane.settings
        counts = lane and reply.failure != Failure.INTERRUPTED
        attempt = Attempt(dispatch.id, number, str(tier.cost) if counts else None)
        attempt.failure, attempt.reasons = reply.failure, reasons
        chain.attempts.append(attempt)
        if lane:
            attempt.lane, attempt.model = lane.name, reply.model or lane.api_name
            attempt.text = reply.text if reply.text.strip() else None
            # A probe only asks whether logprobs come, and a talkative model runs past its tiny cap.
            if reply.tokens and (not reply.failure or chain.kind == "probe"):
                spelt = task.block_in(reply.text)
                attempt.confidence = confidence.probability(reply.tokens, spelt, task.choices)
                attempt.field_confidence = confidence.of_fields(reply.tokens, spelt)
            if tree:
                self.workspaces.take_patch(active, attempt, lane, tree)
        return AttemptResult(attempt.failure, attempt.reasons, attempt)

    def _was_the_lanes_fault(self, active: ActiveDispatch, result: AttemptResult) -> Steps[bool]:
        """Before paying for a retry or a climb, see how the lane does with the other tasks."""
        if result.failure not in STRIKES or not (active.rules.on_ladder and active.rules.retries):
            return False
        if self.many:
            yield lambda: self.breaker.is_settled(active)
            if self.stop.requested:
                raise Stopped
        return self.breaker.refund_if_outage(active)


def _why(result: AttemptResult) -> str:
    return result.reasons[0].splitlines()[0].rstrip(":") if result.reasons else str(result.failure)
