"""Carries out the action that ends a dispatch: deliver, stop, give up, or stage."""

from ladder.domain import transitions
from ladder.domain.records import DELIVERED, Attempt, Dispatch, Status
from ladder.escalation import TABLE, Action, Failure
from ladder.provider_registry.schema import Review
from ladder.runner.active import ActiveDispatch, AttemptResult
from ladder.runner.delivery import Delivery
from ladder.runner.notifications import Notifier
from ladder.runner.staging import Staging


class Conclusion:
    def __init__(
        self, review: Review, staging: Staging, delivery: Delivery, notifier: Notifier
    ) -> None:
        self._review, self._staging = review, staging
        self._delivery, self._notifier = delivery, notifier

    def conclude(
        self,
        active: ActiveDispatch,
        result: AttemptResult,
        action: Action,
        *,
        by_hand: bool = False,
    ) -> Dispatch | None:
        """Returns the followup, if one was newly staged."""
        chain, dispatch, failure, reasons = (
            active.chain,
            active.dispatch,
            result.failure,
            result.reasons,
        )
        if failure is None:
            assert result.attempt
            self._passed(active, result.attempt)
        elif action.tier:
            return self._staging.stage(active, action.tier, failure, reasons, by_hand=by_hand)
        elif TABLE[failure].sideways:
            why = action.stop_reason
            transitions.end(chain, dispatch, Status.UNAVAILABLE, failure, reasons, why)
        elif action.kind == "give_up":
            transitions.end(chain, dispatch, Status.UNMET, failure, reasons, action.stop_reason)
            self._notifier.count(
                "unmet", dispatch.id, f"{action.stop_reason}: {'; '.join(reasons)}"
            )
        else:
            transitions.end(chain, dispatch, Status.HALTED, failure, reasons)
        return None

    def record_only(self, active: ActiveDispatch, result: AttemptResult) -> None:
        """End a chain that is on no ladder, such as a trial. Nothing is staged or written."""
        failure = result.failure
        if result.refusal:
            return self.over_budget(active, result)
        if failure is None:
            status = Status.ACCEPTED if active.is_checked else Status.UNVERIFIED
        elif TABLE[failure].sideways:
            status = Status.UNAVAILABLE
        else:
            status = Status.UNMET if TABLE[failure].climbs else Status.HALTED
        return transitions.end(active.chain, active.dispatch, status, failure, result.reasons)

    def over_budget(self, active: ActiveDispatch, result: AttemptResult) -> None:
        assert result.refusal
        transitions.end(active.chain, active.dispatch, Status.OVER_BUDGET, None, result.reasons)
        limit = result.refusal.name
        self._notifier.alert("over_budget", result.reasons[-1], active.dispatch.id, limit)

    def interrupted(self, active: ActiveDispatch) -> None:
        reasons = ("ladder was stopped",)
        transitions.end(active.chain, active.dispatch, Status.HALTED, Failure.INTERRUPTED, reasons)

    def deliver(self, active: ActiveDispatch, attempt: Attempt, status: Status) -> None:
        """Files are written before the ledger is, so that a crash between them loses nothing."""
        again = active.dispatch.status in DELIVERED
        self._delivery.write_output(active.task, attempt, new=active.made(attempt), again=again)
        if active.task.apply and status == Status.ACCEPTED:
            self._delivery.apply_patch(active, attempt)
        transitions.end(active.chain, active.dispatch, status)

    def _passed(self, active: ActiveDispatch, attempt: Attempt) -> None:
        demand = getattr(self._review, attempt.weight or "light")
        unchecked = attempt.verdict == "unchecked"
        if demand == "operator" or (demand == "check" and unchecked):
            wanted = "your review" if demand == "operator" else "a check or your review"
            reason = f"the registry demands {wanted} of {attempt.weight} work"
            transitions.end(active.chain, active.dispatch, Status.NEEDS_REVIEW, None, (reason,))
            self._notifier.count("needs_review", active.dispatch.id, reason)
        else:
            self.deliver(active, attempt, Status.UNVERIFIED if unchecked else Status.ACCEPTED)
