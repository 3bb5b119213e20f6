"""Lanes that failed lately, kept in the ledger so that the next process skips them."""

import time
from typing import NamedTuple

from ladder.escalation import Failure
from ladder.lanes.messages import Reply
from ladder.provider_registry.registry import Lane
from ladder.store.ledger import Db, Ledger

LANE_S = 60
PROVIDER_S = 3600
LONGEST_S = 86_400


class Cooldown(NamedTuple):
    failure: str
    reason: str
    until: float


class Cooldowns:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def start(self, lane: Lane, reply: Reply) -> None:
        failure, reason, retry_after = reply.failure, reply.reason, reply.retry_after
        of_the_account = failure in (Failure.CREDIT_EXHAUSTED, Failure.AUTH_REJECTED)
        if of_the_account and reply.scope != "lasting":
            scope, seconds = lane.provider_name, float(PROVIDER_S)
        else:
            scope, seconds = lane.name, LANE_S if retry_after is None else retry_after
        self._ledger.write(lambda db: start(db, scope, lane.account, str(failure), reason, seconds))

    def active(self, lane: Lane) -> Cooldown | None:
        return self._ledger.read(lambda db: active(db, lane))

    def clear(self, lanes: list[Lane]) -> int:
        scopes = [(lane.name, lane.provider_name, time.time()) for lane in lanes]
        statement = "DELETE FROM cooldowns WHERE scope IN (?, ?) AND until > ?"
        return self._ledger.write(lambda db: db.executemany(statement, scopes).rowcount)


def start(
    db: Db, scope: str, account: str, failure: str, reason: str, seconds: float = LANE_S
) -> None:
    """`scope` is a lane or a provider. `account` is the lane's `account` or its `settings`."""
    row = (scope, account, failure, reason, time.time() + min(seconds, LONGEST_S))
    db.execute("REPLACE INTO cooldowns VALUES (?, ?, ?, ?, ?)", row)


def active(db: Db, lane: Lane) -> Cooldown | None:
    row = db.execute(
        "SELECT failure, reason, until FROM cooldowns "
        "WHERE scope IN (?, ?) AND account IN (?, ?) AND until > ? ORDER BY until DESC",
        (lane.name, lane.provider_name, lane.account, lane.settings, time.time()),
    ).fetchone()
    return Cooldown(*row) if row else None


def is_struck_out(db: Db, lane: Lane) -> bool:
    query = "SELECT 1 FROM cooldowns WHERE scope = ? AND account = ? AND until > ?"
    return db.execute(query, (lane.name, lane.settings, time.time())).fetchone() is not None
