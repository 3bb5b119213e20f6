"""Limits on money. They are checked inside the transaction that reserves a call."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from ladder.money import dollars, from_usd
from ladder.provider_registry.schema import Budget
from ladder.store.ledger import Db


@dataclass
class Limit:
    name: str
    amount: int
    spent: int = 0
    held: int = 0

    @property
    def left(self) -> int:
        return max(0, self.amount - self.spent - self.held)


class Refusal(NamedTuple):
    name: str
    message: str
    only_held: bool  # the call would fit if the calls in flight turned out free


def calendar_limits(db: Db, budget: Budget, now: float) -> list[Limit]:
    day = time.strftime("%Y-%m-%d", time.gmtime(now))
    periods = (("daily_usd", budget.daily_usd, day), ("monthly_usd", budget.monthly_usd, day[:7]))
    totals = (
        "SELECT ifnull(sum(spent), 0), ifnull(sum(held), 0) FROM days WHERE day BETWEEN ? AND ?"
    )
    return [
        Limit(f"budget.{name}", from_usd(usd), *db.execute(totals, (start, start + "~")).fetchone())
        for name, usd, start in periods
        if usd is not None
    ]


def refusal(limits: list[Limit], needed: int) -> Refusal | None:
    """A free call always fits, even after a provider has billed past a limit."""
    short = [limit for limit in limits if needed > limit.left]
    if not short:
        return None
    limit = min(short, key=lambda each: each.amount - each.spent)
    return Refusal(
        limit.name,
        f"over budget: the limit of {limit.name} is {dollars(limit.amount)}, with "
        f"{dollars(limit.spent)} spent and {dollars(limit.held)} held; the next call needed "
        f"{dollars(needed)} (its worst case) and was not sent",
        only_held=limit.spent + needed <= limit.amount,
    )
