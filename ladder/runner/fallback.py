"""Going sideways: find the first lane of one tier that can run. The tier never changes here."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ladder.domain.budgets import Refusal
from ladder.domain.money import dollars
from ladder.escalation import STRIKES, Failure, goes_sideways
from ladder.lanes import pricing
from ladder.lanes.drivers import driver_type, unavailable_reason, worst_case
from ladder.lanes.messages import Reply
from ladder.lanes.request import HOLDS_A_KEY, Request
from ladder.plans.plan import Plan
from ladder.provider_registry.registry import Lane, Registry
from ladder.runner.active import ActiveDispatch
from ladder.runner.breaker import CircuitBreaker
from ladder.runner.calls import Calls, CallTarget
from ladder.runner.concurrency import Backoff, Concurrency
from ladder.runner.notifications import Notifier
from ladder.store.lane_health import Cooldown
from ladder.support.stop import Stop

# With no fallback left, a batch waits this many times longer: late is better than failed.
_BATCH_WAIT_FACTOR = 10
_ALWAYS_NOTIFY = (Failure.CREDIT_EXHAUSTED, Failure.AUTH_REJECTED, Failure.UNKNOWN)


class TierReply(NamedTuple):
    """`lane` is None if no lane ran. The failure is then the primary's, or there is a refusal."""

    reply: Reply
    lane: Lane | None = None
    reasons: tuple[str, ...] = ()
    refusal: Refusal | None = None


@dataclass(eq=False, repr=False)
class Fallback:
    calls: Calls
    registry: Registry
    concurrency: Concurrency
    breaker: CircuitBreaker
    notifier: Notifier
    stop: Stop
    plan: Plan
    _refused_schemas: set[tuple[str, str]] = field(default_factory=set)  # each with its lane

    def ask(
        self, target: CallTarget, request: Request, after_failure: Callable[[], None] = lambda: None
    ) -> TierReply:
        active = target.active
        if active.reply and target.role == "answer":
            return self._collected(target, request, active.reply)
        if request.holds_a_key(self.registry.secrets):
            return TierReply(Reply(Failure.BAD_REQUEST), None, (HOLDS_A_KEY,))
        barred = {lane: self._why_barred(target, lane, request) for lane in target.tier.lanes}
        usable = [lane for lane, why in barred.items() if not why]
        reasons: list[str] = []
        first: Reply | None = None
        refusal: Refusal | None = None
        for lane, why in barred.items():
            if why:
                reasons.append(f"{lane.name} is not used: {why}")
                active.note("skipped", reasons[-1])
                self.notifier.warn_once(reasons[-1])
                continue
            if refusal and not first and worst_case(lane, request):
                continue  # no lane is down, and a lack of money is no reason to pay another
            if not (first or refusal or unavailable_reason(lane)) and (
                overflow := _too_long(lane, request)
            ):
                return TierReply(overflow, lane, (f"{lane.name}: {overflow.reason}",))
            rest = usable[usable.index(lane) + 1 :]
            outcome = self._call_with_backoff(target, lane, request, rest, after_failure)
            if isinstance(outcome, Refusal):
                refusal = refusal or outcome
                reasons.append(f"{lane.name}: {outcome.message}")
            elif goes_sideways(outcome.failure):
                first = first or outcome
                reasons.append(self._report(active, lane, outcome))
            elif (first or refusal) and _is_too_small(lane, usable[0], request, outcome):
                reasons.append(self._report(active, lane, outcome))
                after_failure()
            else:
                return self._served(target, lane, outcome, reasons)
        return TierReply(first or Reply(Failure.TOOL_MISSING), None, tuple(reasons), refusal)

    def _collected(self, target: CallTarget, request: Request, reply: Reply) -> TierReply:
        active, lane = target.active, target.tier.primary
        reply = self.calls.receive(active, lane, request, reply)
        if goes_sideways(reply.failure):
            return TierReply(reply, None, (self._report(active, lane, reply),))
        return self._served(target, lane, reply, [])

    def _why_barred(self, target: CallTarget, lane: Lane, request: Request) -> str | None:
        tier, policy = target.tier, target.active.policy
        if (forbidden := self.registry.forbids(lane, target.active.task)) or lane is tier.primary:
            return forbidden
        if target.role != "grader" and lane.cannot_read(request.files):
            return "it cannot read images or scans"
        if tier.prices_out(lane, policy):
            ratio = policy.max_fallback_cost_ratio
            return f"it is priced above max_fallback_cost_ratio ({ratio} times the primary)"
        if overflow := _too_long(lane, request):
            return overflow.reason
        uncapped_batch = self.plan.batch and self.plan.options.budget.cap is None
        if uncapped_batch and self.registry.dearer_than_next_rung(tier, lane):
            return "it is priced above the next rung up, and a batch needs --budget for that"
        return None

    def _call_with_backoff(
        self,
        target: CallTarget,
        lane: Lane,
        request: Request,
        rest: list[Lane],
        after_failure: Callable[[], None],
    ) -> Reply | Refusal:
        """Call one lane until it runs, or the waiting time or its share of the quote is used up."""
        active, many = target.active, self.plan.many
        if blocked := unavailable_reason(lane) or self.breaker.of(lane):
            return _skipped(active, lane, blocked)
        longest = active.policy.max_wait_s
        backoff = Backoff(longest, longest * (_BATCH_WAIT_FACTOR if many and not rest else 1))
        answers = self.concurrency.answers(lane)
        while True:
            reply = self._send(target, lane, request)
            if isinstance(reply, Cooldown):
                cooling = _cooling(reply)
                worth_waiting = many and cooling.failure == Failure.RATE_LIMITED
                if not (worth_waiting and (wait := backoff.next_wait(cooling))):
                    return _skipped(active, lane, cooling)
            elif isinstance(reply, Refusal):
                return reply
            elif reply.failure in STRIKES and (outage := self.breaker.strike(active, lane, reply)):
                after_failure()
                return outage
            elif not goes_sideways(reply.failure):
                return reply
            else:
                after_failure()
                throttled = reply.failure == Failure.RATE_LIMITED
                before, answers = answers, self.concurrency.answers(lane)
                if throttled and answers > before:
                    backoff.reset()  # other tasks are getting answers, so this one's turn will come
                own_retries = driver_type(lane.provider.protocol).retries_by_itself
                wait = None if own_retries else backoff.next_wait(reply)
                if wait is None or not _fits_quote(active, request, (lane, *rest)):
                    self.breaker.failed(lane, reply)
                    return reply
                if throttled:
                    self.concurrency.throttled(lane, reply.retry_after or 0)
            self.notifier.progress.working(f"{target.tier.name}: waiting for {lane.name}")
            self.stop.sleep(wait)

    def _send(self, target: CallTarget, lane: Lane, request: Request) -> Reply | Refusal | Cooldown:
        """A server that refuses a native schema is asked again, with it only in the prompt."""
        if not (request.schema and lane.model.supports_json_schema):
            return self.calls.send(target, lane, request)
        native = (lane.name, repr(request.schema))
        if native not in self._refused_schemas:
            reply = self.calls.send(target, lane, request)
            if not (isinstance(reply, Reply) and reply.failure == Failure.BAD_REQUEST):
                return reply
        reply = self.calls.send(target, lane, replace(request, schema=None))
        if isinstance(reply, Reply) and not reply.failure:
            self._refused_schemas.add(native)
            self.notifier.note_once(f"{lane.name} refused the schema, so only the prompt has it")
        return reply

    def _report(self, active: ActiveDispatch, lane: Lane, reply: Reply) -> str:
        reason = f"{lane.name}: {reply.failure}: {reply.reason}"
        if reply.failure in _ALWAYS_NOTIFY:
            self.notifier.alert(reply.failure, reason, active.dispatch.id, lane.provider_name)
        return reason

    def _served(self, target: CallTarget, lane: Lane, reply: Reply, passed: list[str]) -> TierReply:
        self.concurrency.answered(lane)
        self.breaker.answered(lane)
        for warning in reply.warnings:
            target.active.note("warning", warning)
            self.notifier.warn_once(warning)
        if lane is not target.tier.primary:
            self._announce_fallback(target, lane, passed[0])
        if reply.failure in _ALWAYS_NOTIFY:
            return TierReply(reply, lane, (self._report(target.active, lane, reply),))
        return TierReply(reply, lane, (reply.reason or reply.failure,) if reply.failure else ())

    def _announce_fallback(self, target: CallTarget, lane: Lane, why: str) -> None:
        active, tier = target.active, target.tier
        served = (
            f"fallback {lane.name} served {tier.name} for {dollars(active.chain.calls[-1].cost)}"
        )
        self.notifier.warn_once(f"{served} ({why})", about=f"fallback {lane.name}")
        if above := self.registry.dearer_than_next_rung(tier, lane):
            message = f"fallback {lane.name} is priced above the next rung up, {above.name}"
            self.notifier.alert("dear_fallback", message, active.dispatch.id, lane.name)


def _too_long(lane: Lane, request: Request) -> Reply | None:
    window, tokens = lane.model.context_window, pricing.likely_tokens(request.size)
    if not window or tokens <= window:
        return None
    reason = f"its context window of {window:,} tokens is too small for about {tokens:,}"
    return Reply(Failure.CONTEXT_OVERFLOW, reason=reason)


def _is_too_small(fallback: Lane, primary: Lane, request: Request, reply: Reply) -> bool:
    """A limit that the primary may not have. To climb for it would let an outage buy a climb."""
    smaller_cap = request.fitted(fallback).max_tokens < request.fitted(primary).max_tokens
    cut = reply.failure == Failure.TRUNCATED and smaller_cap
    return cut or reply.failure == Failure.CONTEXT_OVERFLOW


def _fits_quote(active: ActiveDispatch, request: Request, lanes: tuple[Lane, ...]) -> bool:
    """Whether one more call to each of these lanes would stay within the dispatch's quote."""
    limit = active.quote_limit()
    return not limit or sum(worst_case(x, request.fitted(x)) for x in lanes) <= limit.left


def _skipped(active: ActiveDispatch, lane: Lane, reply: Reply) -> Reply:
    active.note("skipped", f"{lane.name}: {reply.failure}: {reply.reason}")
    return reply


def _cooling(cooldown: Cooldown) -> Reply:
    left = max(0.01, cooldown.until - time.time())
    reason = f"cooling down for {left:.0f} s more after: {cooldown.reason}"
    return Reply(Failure(cooldown.failure), reason=reason, retry_after=left)
