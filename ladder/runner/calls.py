"""Every paid request goes through here: reserve its worst case, send it, settle its cost."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ladder.domain.budgets import CommandBudget, Refusal
from ladder.domain.money import dollars
from ladder.domain.provider_batches import open_call
from ladder.domain.records import Call, Role, Transcript
from ladder.errors import Stopped
from ladder.lanes import pricing
from ladder.lanes.driver import CallContext
from ladder.lanes.drivers import Drivers, worst_case
from ladder.lanes.messages import Reply
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane, Tier
from ladder.provider_registry.schema import Budget
from ladder.provider_registry.warnings import doubtful_price
from ladder.runner.active import ActiveDispatch
from ladder.runner.caching import CachePrefixes, WarmUp
from ladder.runner.concurrency import Concurrency
from ladder.runner.notifications import Notifier
from ladder.store.cooldowns import Cooldown
from ladder.store.store import Store
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.runner.submitting import Submitter

_RECHECK_S = 0.5


class CallTarget(NamedTuple):
    """What a call is for, as the receipt shows it."""

    active: ActiveDispatch
    tier: Tier
    attempt: int
    role: Role = "answer"


class Calls:
    def __init__(
        self,
        *,
        store: Store,
        drivers: Drivers,
        concurrency: Concurrency,
        notifier: Notifier,
        limits: Budget,
        budget: CommandBudget,
        stop: Stop,
        scratch: Callable[[], Path],
        many: bool,
        submitter: "Submitter | None",
    ) -> None:
        self._submitter, self._warm_up = submitter, WarmUp(stop)
        self.cache_prefixes = CachePrefixes()
        self._store, self._drivers, self._concurrency = store, drivers, concurrency
        self._notifier, self._limits, self._budget = notifier, limits, budget
        self._stop, self._scratch, self._many = stop, scratch, many

    def send(self, target: CallTarget, lane: Lane, request: Request) -> Reply | Refusal | Cooldown:
        """The call is added to the job's chain, unless a budget or a cooldown keeps it back.

        On a lane that is used in batches, it is only reserved, and `Deferred` is raised.
        """
        self._warn_of(lane, request)
        active = target.active
        if target.role != "grader":
            request = self.cache_prefixes.marked(target.tier.name, active.task, request)
        request = request.fitted(lane)
        if active.chain.calls and self._many:
            # The task that has the lane's slot may be waiting for money that our last call holds.
            self._store.settle(active.chain)
        call = _new_call(target, lane, worst_case(lane, request))
        if self._submitter and lane.batched:
            reserve = partial(self._reserve, active, call, lane)
            sent: Reply | Refusal | Cooldown = self._submitter.add(
                active, lane, request, reserve, call.reserved
            )
        else:
            sent = self._warm_up.call(
                lane, request, partial(self._live, active, call, lane, request)
            )
        return _blaming_the_cap(sent, lane, request) if isinstance(sent, Refusal) else sent

    def receive(self, active: ActiveDispatch, lane: Lane, request: Request, reply: Reply) -> Reply:
        """Settle the call that an earlier run put into a provider's batch."""
        call, request = open_call(active.chain), request.fitted(lane)
        assert call
        reply = self._drivers.normalize_reply(lane, request, reply)
        self._budget.hold(call.reserved)
        self._settle(call, lane, request, reply, call.started_at)
        return reply

    def _live(
        self, active: ActiveDispatch, call: Call, lane: Lane, request: Request
    ) -> Reply | Refusal | Cooldown:
        progress = self._notifier.progress
        with self._concurrency.slot(lane):
            if denied := self._reserve(active, call, lane):
                return denied
            progress.working(f"{call.tier}: {lane.name}, attempt {call.attempt}")
            show = progress.streaming if call.role == "answer" and not self._many else None
            context = CallContext(
                active.policy, self._stop, progress, self._scratch, self._store.folder, show
            )
            with self._concurrency.in_flight:
                started = time.time()
                reply = self._drivers.send(lane, request, context)
            self._settle(call, lane, request, reply, started)
        if reply.transcript:
            kept = Transcript(call.dispatch_id, call.attempt, lane.name, reply.transcript)
            active.chain.transcripts.append(kept)
        if call.could_not_run:
            self._store.settle(
                active.chain
            )  # so that its reservation is not held during a back-off
        return reply

    def _warn_of(self, lane: Lane, request: Request) -> None:
        note, asked = self._notifier.note_once, request.effort
        if request.temperature is not None and not lane.takes_temperature:
            note(f"{lane.name} takes no temperature, so none is sent to it")
        if asked and lane.provider.protocol == "command" and not lane.provider.effort_args:
            note(f"{lane.name} has no effort_args, so --effort is not sent to it")
        elif asked and (nearest := lane.effort_for(asked)) != asked:
            note(f"{lane.name} has no effort {asked}, so {nearest} is used")
        if doubt := doubtful_price(lane):
            self._notifier.warn_once(doubt)

    def _reserve(self, active: ActiveDispatch, call: Call, lane: Lane) -> Refusal | Cooldown | None:
        """One of many tasks waits if the money is only held, as most of it will come back."""
        budget = self._budget
        while not self._stop.requested:
            quote = active.quote_limit()
            denied = self._store.reserve(active.chain, call, lane, self._limits, budget, quote)
            may_wait = self._many and not call.batched
            if not (may_wait and isinstance(denied, Refusal) and denied.only_held):
                return denied
            if not budget.wait_for_a_settlement(_RECHECK_S if budget.held else _RECHECK_S / 10):
                self._store.repair()  # the money may be held by a run that has died
        raise Stopped

    def _settle(
        self, call: Call, lane: Lane, request: Request, reply: Reply, started: float
    ) -> None:
        """Reaches the ledger when the chain is next saved, in one commit with what followed."""
        now = time.time()
        charge = pricing.charge(lane, request, reply, call.reserved, started, now)
        call.outcome, call.tool_calls = reply.failure or "answered", reply.tool_calls
        call.cost, call.estimated, call.prices = charge.cost, charge.estimated, charge.prices
        call.input_tokens, call.output_tokens = charge.usage.input, charge.usage.output
        call.cached_input_tokens, call.seconds = charge.usage.cached, now - started
        call.cache_saved = charge.cache_saved
        self._budget.settle(call)
        if call.cost > call.reserved:
            self._notifier.warn_once(
                f"{lane.name} billed {dollars(call.cost)}, past its reservation of "
                f"{dollars(call.reserved)}. The ledger has the true cost; a budget may be exceeded",
                about=f"overrun {lane.name}",
            )


def _blaming_the_cap(refusal: Refusal, lane: Lane, request: Request) -> Refusal:
    input_alone = worst_case(lane, replace(request, max_tokens=1))
    if input_alone > refusal.left or input_alone > worst_case(lane, request) / 2:
        return refusal
    cause = (
        f"Most of that is the output cap of {request.max_tokens:,} tokens: lower --max-tokens on "
        "dispatch or promote, or the policy's max_output_tokens"
    )
    return refusal._replace(message=f"{refusal.message}. {cause}")


def _new_call(target: CallTarget, lane: Lane, reserved: int) -> Call:
    active, tier, attempt, role = target
    names = (tier.name, lane.provider_name, lane.model_name)
    fallback = lane is not tier.primary
    return Call(active.dispatch.id, attempt, role, *names, fallback, reserved, batched=lane.batched)
