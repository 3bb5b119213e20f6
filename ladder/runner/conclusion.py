"""Carries out the action that ends a dispatch: deliver, stop, give up, or stage."""

from dataclasses import dataclass

from ladder.domain import transitions
from ladder.domain.records import DELIVERED, Attempt, Dispatch, Status
from ladder.escalation import LEARNED, TABLE, Action, Failure
from ladder.provider_registry.schema import Review
from ladder.runner.active import ActiveDispatch, AttemptResult
from ladder.runner.delivery import Delivery
from ladder.runner.notifications import Notifier
from ladder.runner.staging import Staging


@dataclass(eq=False, repr=False)
class Conclusion:
    review: Review
    staging: Staging
    delivery: Delivery
    notifier: Notifier

    def conclude(
        self,
        active: ActiveDispatch,
        result: AttemptResult,
        action: Action,
        *,
        by_hand: bool = False,
    ) -> Dispatch | None:
        """Returns the followup, if one was newly staged."""
        chain = active.chain
        dispatch = active.dispatch
        failure = result.failure
        reasons = result.reasons
        if failure and dispatch.status in DELIVERED:
            self.delivery.warn_of_withdrawal(active)
        if failure is None:
            assert result.attempt
            self._passed(active, result.attempt)
        elif action.tier:
            return self.staging.stage(active, action.tier, failure, reasons, by_hand=by_hand)
        elif TABLE[failure].sideways:
            why = action.stop_reason
            transitions.end(chain, dispatch, Status.UNAVAILABLE, failure, reasons, why)
        elif action.kind == "give_up":
            transitions.end(chain, dispatch, Status.UNMET, failure, reasons, action.stop_reason)
            if active.rules.on_ladder:
                why = f"{action.stop_reason}: {'; '.join(reasons)}"
                self.notifier.count("unmet", dispatch.id, why)
        else:
            transitions.end(chain, dispatch, Status.HALTED, failure, reasons)
        return None

    def over_budget(self, active: ActiveDispatch, result: AttemptResult) -> None:
        assert result.refusal
        transitions.end(active.chain, active.dispatch, Status.OVER_BUDGET, None, result.reasons)
        limit = result.refusal.name
        self.notifier.alert("over_budget", result.reasons[-1], active.dispatch.id, limit)

    def left_for_a_rerun(self, active: ActiveDispatch, result: AttemptResult) -> None:
        reasons = (*result.reasons, "the next run asks again, with the usual cap")
        transitions.end(active.chain, active.dispatch, Status.UNAVAILABLE, result.failure, reasons)

    def interrupted(self, active: ActiveDispatch) -> None:
        reasons = ("ladder was stopped",)
        transitions.end(active.chain, active.dispatch, Status.HALTED, Failure.INTERRUPTED, reasons)

    def deliver(self, active: ActiveDispatch, attempt: Attempt, status: Status) -> None:
        """Files are written before the ledger is, so that a crash between them loses nothing."""
        self.delivery.write_output(active.chain, active.task, attempt)
        if active.task.apply and status == Status.ACCEPTED:
            self.delivery.apply_patch(active, attempt)
        transitions.end(active.chain, active.dispatch, status)

    def _passed(self, active: ActiveDispatch, attempt: Attempt) -> None:
        demand = getattr(self.review, attempt.weight or "light")
        unchecked = attempt.verdict == "unchecked"
        status = Status.UNVERIFIED if unchecked or not attempt.verdict else Status.ACCEPTED
        if attempt.lane == LEARNED and not active.chain.noted(active.dispatch, "calibrated"):
            transitions.hold_proposal(active.chain, active.dispatch)
        elif not active.rules.on_ladder:
            transitions.end(active.chain, active.dispatch, status)
        elif demand == "operator" or (demand == "check" and unchecked):
            wanted = "your review" if demand == "operator" else "a check or your review"
            reason = f"the registry demands {wanted} of {attempt.weight} work"
            transitions.end(active.chain, active.dispatch, Status.NEEDS_REVIEW, None, (reason,))
            self.notifier.count("needs_review", active.dispatch.id, reason)
        else:
            self.deliver(active, attempt, status)
