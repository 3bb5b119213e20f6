"""Limits on money, and whether a call fits them."""

import math
import threading
from typing import NamedTuple

from ladder.domain.money import MAX_USD, dollars, from_usd
from ladder.domain.records import Call
from ladder.errors import UsageError


class Limit(NamedTuple):
    name: str
    amount: int
    spent: int = 0
    held: int = 0  # reserved for calls that are in flight
    estimated: int = 0  # the part of `spent` that no provider reported
    batched: int = 0  # the part of `held` that is out in providers' batches, perhaps for hours

    @property
    def left(self) -> int:
        return max(0, self.amount - self.spent - self.held)


class Refusal(NamedTuple):
    """Why a call was not sent."""

    name: str
    message: str
    only_held: bool  # the call would fit if the calls in flight turned out to be free
    left: int = 0


class OverBudget(Exception):
    """A check needed a call that does not fit."""

    def __init__(self, refusal: Refusal, reason: str) -> None:
        self.refusal, self.reason = refusal, reason


def refusal(limits: list[Limit], needed: int) -> Refusal | None:
    """A free call always fits, even after a provider has billed past a limit."""
    short = [limit for limit in limits if needed > limit.left]
    if not short:
        return None
    limit = min(short, key=lambda each: each.amount - each.spent - each.batched)
    out = f" ({dollars(limit.batched)} of it by provider batches)" if limit.batched else ""
    guessed = f" ({dollars(limit.estimated)} of it estimated)" if limit.estimated else ""
    return Refusal(
        limit.name,
        f"over budget: the limit of {limit.name} is {dollars(limit.amount)}, with "
        f"{dollars(limit.spent)} spent{guessed} and {dollars(limit.held)} held{out}; the next call "
        f"needed {dollars(needed)} (its worst case) and was not sent",
        only_held=limit.spent + limit.batched + needed <= limit.amount,
        left=limit.left,
    )


class CommandBudget:
    """What one command has spent and holds, against its `--budget`. It is never stored."""

    def __init__(self, usd: float | None) -> None:
        is_number = isinstance(usd, int | float) and not isinstance(usd, bool)
        if usd is not None and not (is_number and math.isfinite(usd) and 0 <= usd <= MAX_USD):
            raise UsageError(f"--budget should be a number of dollars from 0 to {MAX_USD:,}.")
        self.cap = None if usd is None else from_usd(usd)
        self.spent = self.held = self.estimated = 0
        self.fallback_calls = self.fallback_cost = 0
        self._settled = threading.Condition()

    @property
    def limit(self) -> Limit | None:
        with self._settled:
            used = (self.spent, self.held, self.estimated)
        return None if self.cap is None else Limit("--budget", self.cap, *used)

    def hold(self, amount: int) -> None:
        with self._settled:
            self.held += amount

    def book(self, amount: int) -> None:
        """An estimate, for calls that an earlier command reserved."""
        with self._settled:
            self.spent, self.estimated = self.spent + amount, self.estimated + amount

    def settle(self, call: Call) -> None:
        with self._settled:
            self.held -= call.reserved
            self.spent += call.cost
            self.estimated += call.cost * call.estimated
            if call.fallback and not call.could_not_run:
                self.fallback_calls += 1
                self.fallback_cost += call.cost
            self._settled.notify_all()

    def wait_for_a_settlement(self, seconds: float) -> bool:
        with self._settled:
            return self._settled.wait(seconds)
