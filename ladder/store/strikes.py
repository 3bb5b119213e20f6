"""Counts the tasks that a lane strikes in a row. It is in the ledger, so that it spans runs."""

from typing import NamedTuple

from ladder.domain import transitions
from ladder.domain.records import Chain
from ladder.escalation import STRIKES_FOR_AN_OUTAGE, Failure
from ladder.provider_registry.registry import Lane
from ladder.store import cooldowns
from ladder.store.bundles import Bundles
from ladder.store.chains import Chains
from ladder.store.ledger import Db, Ledger

_OPEN = "FROM strikes WHERE lane = ? AND settings = ? AND counts AND outage IS NULL"


class Strike(NamedTuple):
    outage: str | None  # why the lane is down, once it has been found to be


class Strikes:
    def __init__(self, ledger: Ledger, chains: Chains, bundles: Bundles) -> None:
        self._ledger, self._chains, self._bundles = ledger, chains, bundles

    def record(self, chain: Chain, lane: Lane, counts: bool, reason: str) -> bool:
        """Returns whether this strike shows the lane to be down. If so, it is cooled."""

        def record(db: Db) -> bool:
            self._chains.save(db, chain)
            if cooldowns.is_struck_out(db, lane):  # while this call was in flight
                return True
            row = (chain.id, lane.name, lane.settings, counts)
            db.execute("REPLACE INTO strikes VALUES (?, ?, ?, ?, NULL)", row)
            struck = db.execute(f"SELECT chain_id {_OPEN}", (lane.name, lane.settings)).fetchall()
            if len(struck) < STRIKES_FOR_AN_OUTAGE:
                return False
            cooldowns.start(db, lane.name, lane.settings, Failure.LANE_DOWN, reason)
            for (chain_id,) in struck:
                self._blame_the_lane(db, self._chains.load(db, chain_id), reason)
            return True

        if down := self._ledger.write(record):
            self._bundles.sync()
        return down

    def of(self, chain: Chain) -> Strike | None:
        """None once the lane has answered again."""
        rows = self._ledger.rows("SELECT outage FROM strikes WHERE chain_id = ?", (chain.id,))
        return Strike(*rows[0]) if rows else None

    def forget(self, chain: Chain) -> None:
        self._ledger.write(lambda db: _forget(db, chain))

    def _blame_the_lane(self, db: Db, chain: Chain, reason: str) -> None:
        if chain.owner:  # only its owner may change it, and that run will read this
            db.execute("UPDATE strikes SET outage = ? WHERE chain_id = ?", (reason, chain.id))
        else:
            transitions.end_as_outage(chain, reason)
            self._chains.save(db, chain)
            _forget(db, chain)


def _forget(db: Db, chain: Chain) -> None:
    db.execute("DELETE FROM strikes WHERE chain_id = ?", (chain.id,))
