"""Stops a run from paying again and again for one fault: a lane's, or a check's.

A timeout, an unreadable reply or a 400 may be the lane's fault or the task's. If it strikes several
tasks in a row, the lane is down, and those tasks get their attempts back.
"""

import threading
from collections import Counter

from ladder.domain import transitions
from ladder.domain.records import Dispatch
from ladder.escalation import REJECTIONS, STRIKES_FOR_AN_OUTAGE, Failure
from ladder.lanes.messages import Reply
from ladder.provider_registry.registry import Lane
from ladder.runner.active import ActiveDispatch
from ladder.runner.notifications import Notifier
from ladder.store.lane_health import LaneHealth
from ladder.support.redact import shorten

# One odd task can make a healthy lane fail, so a batch needs several before a cooldown.
_FAILURES_FOR_COOLDOWN = 3
_OF_THE_ACCOUNT = (Failure.CREDIT_EXHAUSTED, Failure.AUTH_REJECTED)


class CircuitBreaker:
    def __init__(self, health: LaneHealth, notifier: Notifier, tasks: int) -> None:
        self._health, self._notifier = health, notifier
        self._enough = min(_FAILURES_FOR_COOLDOWN, tasks)
        self._failures: Counter[str] = Counter()  # by lane, tasks in a row that it left unanswered
        # For the rest of the run, since finding out again would cost as many calls again.
        self._down: dict[str, str] = {}

    def of(self, lane: Lane) -> Reply | None:
        reason = self._down.get(lane.name)
        return Reply(Failure.LANE_DOWN, reason=reason) if reason else None

    def answered(self, lane: Lane) -> None:
        self._failures[lane.name] = 0

    def failed(self, lane: Lane, reply: Reply) -> None:
        """The lane could not run a task, so it may be cooled."""
        if reply.scope == "request" or reply.failure == Failure.TOOL_MISSING:
            return
        may_pass = reply.scope == "passing" and reply.failure not in _OF_THE_ACCOUNT
        self._failures[lane.name] += may_pass
        if not may_pass or self._failures[lane.name] >= self._enough:
            self._health.cool(lane, reply)

    def strike(self, active: ActiveDispatch, lane: Lane, reply: Reply) -> Reply | None:
        """Records a strike. Returns the outage, if this task is to be treated as part of one."""
        if active.chain.kind != "task":
            return None
        # Each task counts once, so that a few bad rows cannot block a batch on every run.
        counts = not active.chain.noted(active.dispatch, "struck")
        reason = f"{STRIKES_FOR_AN_OUTAGE} tasks in a row ended in {reply.failure}: {reply.reason}"
        if lane.name not in self._down and self._health.strike(active.chain, lane, counts, reason):
            self._down[lane.name] = reason
            self._notifier.lane_down(lane, f"{lane.name} is down: {reason}", active.dispatch.id)
        if not (counts and lane.name in self._down):
            return None
        self._refund(active, self._down[lane.name])
        return self.of(lane)

    def is_settled(self, active: ActiveDispatch) -> bool:
        """Whether the lane has answered since this task's strike, or been found to be down."""
        strike = self._health.strike_of(active.chain)
        return strike is None or strike.outage is not None

    def refund_if_outage(self, active: ActiveDispatch) -> bool:
        """Gives the task its attempts back, if its strike has turned out to be an outage."""
        strike = self._health.strike_of(active.chain)
        if not (strike and strike.outage):
            return False
        self._refund(active, strike.outage)
        return True

    def _refund(self, active: ActiveDispatch, reason: str) -> None:
        transitions.blame_the_lane(active.chain, active.dispatch, reason)
        self._health.forget_strike(active.chain)


class RejectionBrake:
    """Stops a command whose first tasks are all rejected, since the check is the likely fault."""

    def __init__(self, after: int, notifier: Notifier) -> None:
        """With `after` at 0 it never applies."""
        self._after, self._notifier = after, notifier
        self._lock = threading.Lock()
        self._reasons: Counter[str] = Counter()
        self._first = ""

    def count(self, dispatch: Dispatch) -> None:
        """For each task whose answer this command has judged."""
        with self._lock:
            if self._reasons.total() >= self._after:
                return
            if dispatch.failure in REJECTIONS:
                self._reasons["; ".join(dispatch.reasons)] += 1
                self._first = self._first or dispatch.id
            else:
                self._after = 0

    def holds_back(self) -> bool:
        """Whether a task that is about to start must not."""
        with self._lock:
            if not 0 < self._after <= self._reasons.total():
                return False
            reason, count = self._reasons.most_common(1)[0]
        message = (
            f"the first {self._after:,} tasks were all rejected, so no more were started "
            f"(--stop-after-rejections 0 goes on regardless). {count:,} of them say: "
            f"{shorten(reason, 600)}"
        )
        self._notifier.alert("stop_after_rejections", message, self._first)
        return True
