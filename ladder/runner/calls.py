"""Every paid request goes through here: reserve its worst case, send it, settle its cost."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ladder.domain.budgets import CommandBudget, Refusal
from ladder.domain.money import dollars
from ladder.domain.provider_batches import open_call
from ladder.domain.records import Call, Role, Transcript
from ladder.errors import Stopped
from ladder.jobs import prompts
from ladder.jobs.reader import Services
from ladder.lanes import pricing
from ladder.lanes.driver import CallContext
from ladder.lanes.drivers import Drivers, worst_case
from ladder.lanes.messages import Reply
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane, Tier
from ladder.provider_registry.warnings import doubtful_price
from ladder.runner.active import ActiveDispatch
from ladder.runner.caching import CachePrefixes, WarmUp
from ladder.runner.concurrency import Concurrency
from ladder.runner.notifications import Notifier
from ladder.store.lane_health import Cooldown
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


@dataclass(eq=False, repr=False)
class Calls:
    services: Services
    drivers: Drivers
    concurrency: Concurrency
    notifier: Notifier
    stop: Stop
    scratch: Callable[[], Path]
    budget: CommandBudget
    many: bool
    submitter: "Submitter | None"

    def __post_init__(self) -> None:
        self.cache_prefixes, self._warm_up = CachePrefixes(), WarmUp(self.stop)
        self.refused: dict[str, int] = {}  # by dispatch, the reservation that did not fit

    def send(self, target: CallTarget, lane: Lane, request: Request) -> Reply | Refusal | Cooldown:
        """The call is added to the job's chain, unless a budget or a cooldown keeps it back.

        On a lane that is used in batches, it is only reserved, and `Deferred` is raised.
        """
        self._warn_of(lane, request)
        active = target.active
        if target.role != "grader":
            request = self.cache_prefixes.marked(target.tier.name, active.task, request)
        request = prompts.with_pictures(request.fitted(lane), lane)
        if active.chain.calls and self.many:
            # The task that has the lane's slot may be waiting for money that our last call holds.
            self.services.store.settle(active.chain)
        call = _new_call(target, lane, worst_case(lane, request))
        if self.submitter and lane.batched:
            reserve = partial(self._reserve, active, call, lane)
            sent: Reply | Refusal | Cooldown = self.submitter.add(
                active, lane, request, reserve, call.reserved
            )
        else:
            sent = self._warm_up.call(
                lane, request, partial(self._live, active, call, lane, request)
            )
        if not isinstance(sent, Refusal):
            self.refused.pop(active.dispatch.id, None)
            return sent
        self.refused[active.dispatch.id] = call.reserved
        return _blaming_the_cap(sent, lane, request)

    def receive(self, active: ActiveDispatch, lane: Lane, request: Request, reply: Reply) -> Reply:
        """Settle the call that an earlier run put into a provider's batch."""
        call, request = open_call(active.chain), request.fitted(lane)
        assert call
        reply = self.drivers.normalize_reply(lane, request, reply)
        self.budget.hold(call.reserved)
        self._settle(call, lane, request, reply, call.started_at)
        return reply

    def _live(
        self, active: ActiveDispatch, call: Call, lane: Lane, request: Request
    ) -> Reply | Refusal | Cooldown:
        progress = self.notifier.progress
        with self.concurrency.slot(lane):
            if denied := self._reserve(active, call, lane):
                return denied
            progress.working(f"{call.tier}: {lane.name}, attempt {call.attempt}")
            show = progress.streaming if call.role == "answer" and not self.many else None
            context = CallContext(
                active.policy, self.stop, progress, self.scratch, self.services.store.folder, show
            )
            with self.concurrency.in_flight:
                started = time.time()
                reply = self.drivers.send(lane, request, context)
            self._settle(call, lane, request, reply, started)
        if reply.transcript:
            kept = Transcript(call.dispatch_id, call.attempt, lane.name, reply.transcript)
            active.chain.transcripts.append(kept)
        if call.could_not_run:
            self.services.store.settle(
                active.chain
            )  # so that its reservation is not held during a back-off
        return reply

    def _warn_of(self, lane: Lane, request: Request) -> None:
        note, asked = self.notifier.note_once, request.effort
        if request.temperature is not None and not lane.takes_temperature:
            note(f"{lane.name} takes no temperature, so none is sent to it")
        if asked and lane.provider.protocol == "command" and not lane.provider.effort_args:
            note(f"{lane.name} has no effort_args, so --effort is not sent to it")
        elif asked and (nearest := lane.effort_for(asked)) != asked:
            note(f"{lane.name} has no effort {asked}, so {nearest} is used")
        if doubt := doubtful_price(lane):
            self.notifier.warn_once(doubt)

    def _reserve(self, active: ActiveDispatch, call: Call, lane: Lane) -> Refusal | Cooldown | None:
        """One of many tasks waits if the money is only held, as most of it will come back."""
        budget, limits = self.budget, self.services.registry.file.budget
        while not self.stop.requested:
            quote = active.quote_limit()
            denied = self.services.store.reserve(active.chain, call, lane, limits, budget, quote)
            may_wait = self.many and not call.batched
            if not (may_wait and isinstance(denied, Refusal) and denied.only_held):
                return denied
            if not budget.wait_for_a_settlement(_RECHECK_S if budget.held else _RECHECK_S / 10):
                self.services.store.repair()  # the money may be held by a run that has died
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
        self.budget.settle(call)
        if call.cost > call.reserved:
            self.notifier.warn_once(
                f"{lane.name} billed {dollars(call.cost)}, past its reservation of "
                f"{dollars(call.reserved)}. The ledger has the true cost; a budget may be exceeded",
                about=f"overrun {lane.name}",
            )


def _blaming_the_cap(refusal: Refusal, lane: Lane, request: Request) -> Refusal:
    input_alone = worst_case(lane, replace(request, max_tokens=1))
    if input_alone > refusal.left or input_alone > worst_case(lane, request) / 2:
        return refusal
    cause = (
        f"Most of that is the output cap of {request.max_tokens:,} tokens: lower --max-tokens, "
        "a job step's max_tokens, or the policy's max_output_tokens"
    )
    return refusal._replace(message=f"{refusal.message}. {cause}")


def _new_call(target: CallTarget, lane: Lane, reserved: int) -> Call:
    active, tier, attempt, role = target
    names = (tier.name, lane.provider_name, lane.model_name)
    fallback = lane is not tier.primary
    return Call(active.dispatch.id, attempt, role, *names, fallback, reserved, batched=lane.batched)
