"""Tells a lane's fault from a task's.

A timeout, an unreadable reply or a 400 may be either. One that strikes several tasks in a row,
with no answer between, is the lane's: it is then down, and those tasks get their attempts back.
"""

from ladder.domain import transitions
from ladder.escalation import STRIKES_FOR_AN_OUTAGE, Failure
from ladder.lanes.messages import Reply
from ladder.provider_registry.registry import Lane
from ladder.runner.active import ActiveDispatch
from ladder.runner.notifications import Notifier
from ladder.store.strikes import Strikes


class CircuitBreaker:
    def __init__(self, strikes: Strikes, notifier: Notifier) -> None:
        self._strikes, self._notifier = strikes, notifier
        # For the rest of the run, since finding out again would cost as many calls again.
        self._down: dict[str, str] = {}

    def of(self, lane: Lane) -> Reply | None:
        reason = self._down.get(lane.name)
        return Reply(Failure.LANE_DOWN, reason=reason) if reason else None

    def strike(self, active: ActiveDispatch, lane: Lane, reply: Reply) -> Reply | None:
        """Records a strike. Returns the outage, if this task is to be treated as part of one."""
        if active.chain.kind != "task":
            return None
        # Each task counts once, so that a few bad rows cannot block a batch on every run.
        counts = not active.chain.noted(active.dispatch, "struck")
        reason = f"{STRIKES_FOR_AN_OUTAGE} tasks in a row ended in {reply.failure}: {reply.reason}"
        if lane.name not in self._down and self._strikes.record(active.chain, lane, counts, reason):
            self._down[lane.name] = reason
            self._notifier.lane_down(lane, f"{lane.name} is down: {reason}", active.dispatch.id)
        if not (counts and lane.name in self._down):
            return None
        self._refund(active, self._down[lane.name])
        return self.of(lane)

    def is_settled(self, active: ActiveDispatch) -> bool:
        """Whether the lane has answered since this task's strike, or been found to be down."""
        strike = self._strikes.of(active.chain)
        return strike is None or strike.outage is not None

    def refund_if_outage(self, active: ActiveDispatch) -> bool:
        """Gives the task its attempts back, if its strike has turned out to be an outage."""
        strike = self._strikes.of(active.chain)
        if not (strike and strike.outage):
            return False
        self._refund(active, strike.outage)
        return True

    def _refund(self, active: ActiveDispatch, reason: str) -> None:
        transitions.blame_the_lane(active.chain, active.dispatch, reason)
        self._strikes.forget(active.chain)
