"""Running totals of money, so that checking a budget does not add up the day's calls."""

import time
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from ladder.domain.budgets import Limit
from ladder.domain.money import from_usd
from ladder.domain.records import Call
from ladder.provider_registry.schema import Budget

if TYPE_CHECKING:
    from ladder.store.database import Db

_ADD = """
INSERT INTO days (day, spent, held, estimated) VALUES (?, ?, ?, ?) ON CONFLICT (day) DO UPDATE
SET spent = days.spent + excluded.spent, held = days.held + excluded.held,
    estimated = days.estimated + excluded.estimated
"""
# Money that is still held counts whichever day it was reserved on.
_SINCE = """
SELECT coalesce(sum(spent), 0), (SELECT coalesce(sum(held), 0) FROM days),
    coalesce(sum(estimated), 0), (SELECT held FROM batched_money)
FROM days WHERE day BETWEEN ? AND ?
"""
# The lane ran, whatever became of the answer.
_ANSWERS = (
    *("answered", "truncated", "refused", "empty_completion", "model_error", "context_overflow"),
)


class Totals:
    """What the calls of one transaction add. It is written once, however many calls there are."""

    def __init__(self) -> None:
        self._days: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._batched = 0
        self._stored: dict[str, tuple[int, ...]] = {}  # by day or month, what was there before
        self._answered: dict[str, float] = {}  # by lane, when its last answered call began

    def add(self, call: Call, sign: int = 1) -> None:
        day, held = self._days[utc_day(call.started_at)], call.reserved * (call.outcome is None)
        day["spent"] += sign * call.cost
        day["held"] += sign * held
        day["estimated"] += sign * call.cost * call.estimated
        self._batched += sign * held * call.batched

    def replace(self, before: Call, after: Call) -> None:
        self.add(before, -1)
        self.add(after)
        if before.outcome is None and after.outcome in _ANSWERS:
            self._answered[after.lane] = max(self._answered.get(after.lane, 0), after.started_at)

    def flush(self, db: "Db") -> None:
        for day, more in self._days.items():
            db.execute(_ADD, (day, more["spent"], more["held"], more["estimated"]))
        if self._batched:
            db.execute("UPDATE batched_money SET held = held + ?", (self._batched,))
        for lane, began in self._answered.items():
            # Any answer ends a run of strikes. But one to a call that was already out says nothing
            # of how the lane is now, so those tasks may still turn out to be part of an outage.
            where = "WHERE lane = ? AND outage IS NULL"
            db.execute(f"UPDATE strikes SET in_a_row = 0 {where}", (lane,))
            db.execute(f"DELETE FROM strikes {where} AND at < ?", (lane, began))
        self._days.clear()
        self._stored.clear()
        self._batched, self._answered = 0, {}

    def limits(self, db: "Db", budget: Budget, now: float) -> list[Limit]:
        """The registry's daily and monthly budgets, with what is spent and held against each."""
        limits = []
        for name, start in (("daily_usd", utc_day(now)), ("monthly_usd", utc_day(now)[:7])):
            if (usd := getattr(budget, name)) is not None:
                limits.append(Limit(f"budget.{name}", from_usd(usd), *self._used(db, start)))
        return limits

    def _used(self, db: "Db", start: str) -> tuple[int, int, int, int]:
        """It writes nothing, or undoing one refused change would undo the others' totals too."""
        if start not in self._stored:
            self._stored[start] = db.execute(_SINCE, (start, f"{start}~")).fetchone()
        spent, held, estimated, batched = self._stored[start]
        for day, more in self._days.items():
            is_inside, held = day.startswith(start), held + more["held"]
            spent += more["spent"] * is_inside
            estimated += more["estimated"] * is_inside
        return spent, held, estimated, batched + self._batched


def utc_day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(moment))
