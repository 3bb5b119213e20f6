"""Reserve, then settle: no call is sent until its worst case is on disk and within every limit."""

import threading
import time

from ladder.errors import Stopped
from ladder.lanes.messages import Reply
from ladder.lanes.pricing import Charge
from ladder.money import from_usd
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import Budget
from ladder.records import Call, Chain
from ladder.store import budgets, cooldowns
from ladder.store.budgets import Limit, Refusal
from ladder.store.cooldowns import Cooldown
from ladder.store.ledger import Db
from ladder.store.state import State

_RECHECK_S = 0.5


class Purse:
    """One command's spending. A `patient` one waits while the money is only held."""

    def __init__(
        self, state: State, budget: Budget, cap: int | None, stop: threading.Event, patient: bool
    ) -> None:
        self._state, self._budget, self._stop, self._patient = state, budget, stop, patient
        self._capped = cap is not None
        self._own = Limit("--budget", cap or 0)
        self._settled = threading.Condition()
        self.fallback_calls = self.fallback_cost = 0

    @property
    def spent(self) -> int:
        return self._own.spent

    def reserve(
        self, chain: Chain, call: Call, lane: Lane, also: Limit | None
    ) -> Refusal | Cooldown | None:
        while not self._stop.is_set():
            denied = self._state.ledger.write(lambda db: self._hold(db, chain, call, lane, also))
            if not (self._patient and isinstance(denied, Refusal) and denied.only_held):
                return denied
            with self._settled:
                woken = self._settled.wait(_RECHECK_S if self._own.held else _RECHECK_S / 10)
            if not woken:
                self._state.repair()  # what a dead run holds would never settle
        raise Stopped

    def _hold(
        self, db: Db, chain: Chain, call: Call, lane: Lane, also: Limit | None
    ) -> Refusal | Cooldown | None:
        if chain.id is not None:
            self._state.put(db, chain)  # its last call may still count as held
        if cooldown := cooldowns.active(db, lane):
            return cooldown
        call.started_at = time.time()
        limits = budgets.calendar_limits(db, self._budget, call.started_at)
        if (per_chain := self._budget.per_chain_usd) is not None:
            limits.append(Limit("budget.per_chain_usd", from_usd(per_chain), chain.cost))
        limits += [limit for limit in (self._own if self._capped else None, also) if limit]
        with self._settled:
            if refusal := budgets.refusal(limits, call.reserved):
                return refusal
            chain.calls.append(call)
            self._state.put(db, chain)
            self._own.held += call.reserved
        return None

    def settle(self, call: Call, reply: Reply, charge: Charge, seconds: float) -> None:
        """The ledger learns of it when the chain is next saved, with whatever followed from it."""
        call.outcome, call.tool_calls = reply.failure or "answered", reply.tool_calls
        call.cost, call.estimated, call.prices = charge.cost, charge.estimated, charge.prices
        call.input_tokens, call.output_tokens = charge.usage.input, charge.usage.output
        call.cached_input_tokens, call.seconds = charge.usage.cached, seconds
        with self._settled:
            self._own.held -= call.reserved
            self._own.spent += call.cost
            if call.fallback and not call.could_not_run:
                self.fallback_calls += 1
                self.fallback_cost += call.cost
            self._settled.notify_all()
