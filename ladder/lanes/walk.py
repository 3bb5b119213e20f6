"""The sideways walk: the first lane of one tier that can run. It never changes the tier."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ladder.escalation import Failure, goes_sideways
from ladder.lanes import pricing
from ladder.lanes.caller import obstacle
from ladder.lanes.messages import Reply, Request
from ladder.lanes.patience import Patience
from ladder.money import dollars
from ladder.provider_registry.registry import Lane, Tier
from ladder.records import Call
from ladder.run import Job
from ladder.store import cooldowns
from ladder.store.budgets import Refusal
from ladder.store.cooldowns import Cooldown

# With nowhere to go sideways, a batch would rather be late than fail.
_BATCH_PATIENCE = 10
# One task can break a healthy lane, so a batch takes a few before it calls the lane dead.
_GIVE_UPS_FOR_COOLDOWN = 3
_ALERTS = (Failure.CREDIT_EXHAUSTED, Failure.AUTH_REJECTED, Failure.UNKNOWN)


@dataclass
class Walked:
    """`lane` is None if no lane ran: the failure is then the primary's, or there is a refusal."""

    reply: Reply
    lane: Lane | None = None
    refusal: Refusal | None = None
    reasons: tuple[str, ...] = ()


@dataclass
class Walk:
    job: Job
    tier: Tier
    request: Request
    attempt: int
    role: Literal["answer", "grader"] = "answer"
    after_failed_call: Callable[[], None] = lambda: None
    _reasons: list[str] = field(default_factory=list)
    _last: Call | None = None

    def go(self) -> Walked:
        barred = {lane: self._why_not(lane) for lane in self.tier.lanes}
        usable = [lane for lane, why in barred.items() if not why]
        first: Reply | None = None
        refusal: Refusal | None = None
        for lane, why in barred.items():
            if why:
                self._pass_over(lane, why)
                continue
            rest = usable[usable.index(lane) + 1 :]
            outcome = self._not_called(lane, obstacle(lane)) or self._insist(lane, rest)
            if isinstance(outcome, Refusal):
                refusal = refusal or outcome
                self._reasons.append(f"{lane.name}: {outcome.message}")
                if first is None:
                    break  # the lane is not down, so this is no reason to go sideways
            elif goes_sideways(outcome.failure):
                first = first or outcome
                self._tell(lane, outcome)
            else:
                return self._ran(lane, outcome)
        reply = first or Reply(Failure.TOOL_MISSING)
        return Walked(reply, refusal=refusal, reasons=tuple(self._reasons))

    def _why_not(self, lane: Lane) -> str | None:
        run, ratio = self.job.run, self.job.policy.max_fallback_cost_ratio
        if (forbidden := run.registry.forbids(lane, self.job.task)) or lane is self.tier.primary:
            return forbidden
        if self.tier.prices_out(lane, self.job.policy):
            return f"it is priced above max_fallback_cost_ratio ({ratio} times the primary)"
        window = lane.model.context_window
        if window and pricing.likely_tokens(self.request.size) > window:
            return f"its context window of {window:,} tokens is too small"
        if run.shuns_dear_fallbacks and run.registry.dearer_than_next_rung(self.tier, lane):
            return "it is priced above the next rung up, and a batch needs --budget for that"
        return None

    def _pass_over(self, lane: Lane, why: str) -> None:
        self._reasons.append(reason := f"{lane.name} is not used: {why}")
        self.job.chain.note(self.job.dispatch, "skipped", reason)
        self.job.run.alerts.warn_once(reason, about=reason)

    def _not_called(self, lane: Lane, reply: Reply | None) -> Reply | None:
        if reply:
            detail = f"{lane.name}: {reply.failure}: {reply.reason}"
            self.job.chain.note(self.job.dispatch, "skipped", detail)
        return reply

    def _insist(self, lane: Lane, rest: list[Lane]) -> Reply | Refusal:
        """Call one lane until it runs, or the patience or its part of the quote is spent."""
        run, most = self.job.run, self.job.policy.max_wait_s
        patience = Patience(most, most * (_BATCH_PATIENCE if run.many and not rest else 1))
        answers = run.traffic.answers(lane)
        while True:
            reply = self._call(lane)
            if isinstance(reply, Refusal):
                return reply
            if isinstance(reply, Cooldown):
                cooling = _cooling(reply)
                throttled = run.many and cooling.failure == Failure.RATE_LIMITED
                if not (throttled and (wait := patience.next_wait(cooling))):
                    return self._not_called(lane, cooling) or cooling
            elif not goes_sideways(reply.failure):
                return reply
            else:
                run.state.save(self.job.chain)  # so that the reservation is not held while waiting
                self.after_failed_call()
                seen, answers = answers, run.traffic.answers(lane)
                if answers > seen and reply.failure == Failure.RATE_LIMITED:
                    patience.renew()  # the lane works; this task has only to get its turn
                # An agent has done its own retrying.
                wait = None if lane.provider.protocol == "command" else patience.next_wait(reply)
                needed = sum(map(self._worst_case, (lane, *rest)))
                if wait is None or not self.job.within_quote(needed):
                    self._cool(lane, reply)
                    return reply
                if reply.failure == Failure.RATE_LIMITED:
                    run.traffic.throttled(lane, reply.retry_after or 0)
            run.observer.working(f"{self.tier.name}: waiting for {lane.name}")
            run.stop.wait(wait)

    def _worst_case(self, lane: Lane) -> int:
        request = self.request.fitted(lane)
        return pricing.worst_case(lane, request.size, request.max_tokens)

    def _call(self, lane: Lane) -> Reply | Refusal | Cooldown:
        job, run, request = self.job, self.job.run, self.request.fitted(lane)
        if job.chain.calls and run.many:
            # Whoever has the slot may be waiting for the money that our last call still holds.
            run.state.save(job.chain)
        with run.traffic.slot(lane):
            call = Call(
                job.dispatch.id,
                self.attempt,
                self.role,
                self.tier.name,
                lane.provider_name,
                lane.model_name,
                fallback=lane is not self.tier.primary,
                reserved=pricing.worst_case(lane, request.size, request.max_tokens),
            )
            if denied := run.purse.reserve(job.chain, call, lane, job.quote_limit()):
                return denied
            run.observer.working(f"{self.tier.name}: {lane.name}, attempt {self.attempt}")
            with run.traffic.turn:
                sent = time.time()
                reply = run.caller.call(lane, request, job.policy)
            now = time.time()
            charge = pricing.charge(lane, request, reply, call.reserved, sent, now)
            run.purse.settle(call, reply, charge, now - sent)
        self._last = call
        if call.cost > call.reserved:
            run.alerts.warn_once(
                f"{lane.name} billed {dollars(call.cost)}, past its reservation of "
                f"{dollars(call.reserved)}. The ledger has the true cost; a budget may be exceeded",
                about=f"overrun {lane.name}",
            )
        return reply

    def _cool(self, lane: Lane, reply: Reply) -> None:
        run = self.job.run
        if reply.scope == "request" or reply.failure == Failure.TOOL_MISSING:
            return
        passing = reply.scope == "passing" and reply.failure not in _ALERTS
        if not passing or run.traffic.give_up(lane) >= min(_GIVE_UPS_FOR_COOLDOWN, run.tasks):
            failure, reason, wait = str(reply.failure), reply.reason, reply.retry_after
            run.state.ledger.write(lambda db: cooldowns.start(db, lane, failure, reason, wait))

    def _tell(self, lane: Lane, reply: Reply) -> None:
        self._reasons.append(reason := f"{lane.name}: {reply.failure}: {reply.reason}")
        if reply.failure in _ALERTS:
            self.job.run.alerts.now(reply.failure, reason, self.job.dispatch.id, lane.provider_name)

    def _ran(self, lane: Lane, reply: Reply) -> Walked:
        job, run = self.job, self.job.run
        run.traffic.answered(lane)
        for warning in reply.warnings:
            job.chain.note(job.dispatch, "warning", warning)
            run.observer.warn(warning)
        if lane is not self.tier.primary and self._last:
            self._announce_fallback(lane, self._last)
        if reply.failure in _ALERTS:
            self._tell(lane, reply)
            return Walked(reply, lane, reasons=(self._reasons[-1],))
        return Walked(
            reply, lane, reasons=(reply.reason or reply.failure,) if reply.failure else ()
        )

    def _announce_fallback(self, lane: Lane, call: Call) -> None:
        job, run = self.job, self.job.run
        served = f"fallback {lane.name} served {self.tier.name} for {dollars(call.cost)}"
        run.alerts.warn_once(f"{served} ({self._reasons[0]})", about=f"fallback {lane.name}")
        if above := run.registry.dearer_than_next_rung(self.tier, lane):
            message = f"fallback {lane.name} is priced above the next rung up, {above.name}"
            run.alerts.now("dear_fallback", message, job.dispatch.id, lane.name)


def _cooling(cooldown: Cooldown) -> Reply:
    left = max(0.01, cooldown.until - time.time())
    reason = f"cooling down for {left:.0f} s more after: {cooldown.reason}"
    return Reply(Failure(cooldown.failure), reason=reason, retry_after=left)
