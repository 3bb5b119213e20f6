"""The registry's budgets, with what the ledger has spent and holds against each."""

import time

from ladder.domain.budgets import Limit
from ladder.domain.money import from_usd
from ladder.domain.records import Chain
from ladder.provider_registry.schema import Budget
from ladder.store.ledger import Db

# Money that is still held counts whichever day it was reserved on.
_TOTALS = """
SELECT ifnull(sum(spent), 0), (SELECT ifnull(sum(held), 0) FROM days), ifnull(sum(estimated), 0),
    (SELECT held FROM batched_money)
FROM days WHERE day BETWEEN ? AND ?
"""


def calendar_limits(db: Db, budget: Budget, now: float) -> list[Limit]:
    day = time.strftime("%Y-%m-%d", time.gmtime(now))
    periods = (("daily_usd", budget.daily_usd, day), ("monthly_usd", budget.monthly_usd, day[:7]))
    return [
        Limit(
            f"budget.{name}", from_usd(usd), *db.execute(_TOTALS, (start, f"{start}~")).fetchone()
        )
        for name, usd, start in periods
        if usd is not None
    ]


def limits_on(db: Db, chain: Chain, budget: Budget, now: float) -> list[Limit]:
    limits = calendar_limits(db, budget, now)
    if budget.per_chain_usd is not None:
        cap = from_usd(budget.per_chain_usd)
        estimated = sum(x.cost * x.estimated for x in chain.calls)
        limits.append(Limit("budget.per_chain_usd", cap, chain.cost, 0, estimated))
    return limits
