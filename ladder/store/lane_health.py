"""How each lane has been doing. It is in the ledger, so that the next process knows too.

A lane that failed is skipped for a while: a cooldown. A timeout, an unreadable reply or a 400 is a
strike, which may be the lane's fault or the task's. Several in a row are the lane's.
"""

from typing import NamedTuple

from ladder.domain import transitions
from ladder.domain.records import Chain
from ladder.escalation import STRIKES_FOR_AN_OUTAGE, Failure
from ladder.lanes.messages import Reply
from ladder.provider_registry.registry import Lane
from ladder.store.bundles import Bundles
from ladder.store.chains import Chains
from ladder.store.database import Db, marks
from ladder.store.ledger import Ledger

LANE_S, PROVIDER_S, LONGEST_S = 60, 3600, 86_400
_CLOCK_SLACK_S = 5
# One that began in the future was timed by a clock that has since been put right.
_ACTIVE = f"""
SELECT failure, reason, until FROM cooldowns WHERE scope IN (?1, ?2) AND account IN (?3, ?4)
  AND until > ?5 AND started_at < ?5 + {_CLOCK_SLACK_S} ORDER BY until DESC
"""
_START = """
INSERT INTO cooldowns VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (scope, account) DO UPDATE SET
    failure = excluded.failure, reason = excluded.reason, until = excluded.until,
    started_at = excluded.started_at
"""
_STRUCK = """
SELECT chain_id, in_a_row FROM strikes WHERE lane = ? AND settings = ? AND counts AND outage IS NULL
"""


class Cooldown(NamedTuple):
    failure: str
    reason: str
    until: float


class Strike(NamedTuple):
    outage: str | None  # why the lane is down, once it has been found to be


class LaneHealth:
    def __init__(self, ledger: Ledger, chains: Chains, bundles: Bundles) -> None:
        self._ledger, self._chains, self._bundles = ledger, chains, bundles

    def cool(self, lane: Lane, reply: Reply) -> None:
        of_the_account = reply.failure in (Failure.CREDIT_EXHAUSTED, Failure.AUTH_REJECTED)
        if of_the_account and reply.scope != "lasting":
            scope, seconds = lane.provider_name, float(PROVIDER_S)
        else:
            scope, seconds = lane.name, LANE_S if reply.retry_after is None else reply.retry_after
        cause = (str(reply.failure), reply.reason)
        self._ledger.write(lambda db: _start(db, scope, lane.account, *cause, seconds))

    def cooldown(self, lane: Lane) -> Cooldown | None:
        return self._ledger.read(lambda db: cooldown(db, lane))

    def clear(self, lanes: list[Lane]) -> int:
        scopes = [name for lane in lanes for name in (lane.name, lane.provider_name)]
        statement = f"DELETE FROM cooldowns WHERE scope IN ({marks(scopes)}) AND until > ?"
        return self._ledger.write(lambda db: db.execute(statement, (*scopes, db.now())).rowcount)

    def strike(self, chain: Chain, lane: Lane, counts: bool, reason: str) -> bool:
        """Returns whether this strike shows the lane to be down. If so, it is cooled."""

        def record(db: Db) -> bool:
            self._chains.save(db, chain)
            db.totals.flush(db)
            now, name, settings = db.now(), lane.name, lane.settings
            if db.execute(_ACTIVE, (name, name, settings, settings, now)).fetchone():
                return True  # it was found to be down while this call was in flight
            _forget(db, chain)
            row = (chain.id, name, settings, bool(counts), now)
            db.execute("INSERT INTO strikes VALUES (?, ?, ?, ?, NULL, ?, 1)", row)
            struck = dict(db.execute(_STRUCK, (name, settings)).fetchall())
            if sum(struck.values()) < STRIKES_FOR_AN_OUTAGE:
                return False
            _start(db, name, settings, Failure.LANE_DOWN, reason, LANE_S)
            for each in self._chains.load_all(db, list(struck)):
                self._blame_the_lane(db, each, reason)
            return True

        if down := self._ledger.write(record):
            self._bundles.sync()
        return down

    def strike_of(self, chain: Chain) -> Strike | None:
        """None once the lane has answered a later call."""
        rows = self._ledger.rows("SELECT outage FROM strikes WHERE chain_id = ?", (chain.id,))
        return Strike(*rows[0]) if rows else None

    def forget_strike(self, chain: Chain) -> None:
        self._ledger.write(lambda db: _forget(db, chain))

    def _blame_the_lane(self, db: Db, chain: Chain, reason: str) -> None:
        if chain.owner:  # only its owner may change it, and that run will read this
            db.execute("UPDATE strikes SET outage = ? WHERE chain_id = ?", (reason, chain.id))
        else:
            transitions.end_as_outage(chain, reason)
            self._chains.save(db, chain)
            _forget(db, chain)


def cooldown(db: Db, lane: Lane) -> Cooldown | None:
    names = (lane.name, lane.provider_name, lane.account, lane.settings)
    if names not in db.cooldowns:
        db.cooldowns[names] = db.execute(_ACTIVE, (*names, db.now())).fetchone()
    row = db.cooldowns[names]
    return Cooldown(*row) if row else None


def blame_late(db: Db, chain: Chain) -> None:
    """As a chain is released: its lane may have been found down since it last looked."""
    query = "SELECT outage FROM strikes WHERE chain_id = ? AND outage IS NOT NULL"
    if row := db.execute(query, (chain.id,)).fetchone():
        transitions.end_as_outage(chain, row[0])
        _forget(db, chain)


def _start(db: Db, scope: str, account: str, failure: str, reason: str, seconds: float) -> None:
    """`scope` is a lane or a provider. `account` is the lane's `account` or its `settings`."""
    now = db.now()
    db.cooldowns.clear()
    db.execute(_START, (scope, account, failure, reason, now + min(seconds, LONGEST_S), now))


def _forget(db: Db, chain: Chain) -> None:
    db.execute("DELETE FROM strikes WHERE chain_id = ?", (chain.id,))
