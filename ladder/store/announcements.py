"""Staged bundles that have not been notified. They outlast a run that is killed."""

import json
from pathlib import Path
from typing import NamedTuple

from ladder.store.ledger import Db, Ledger
from ladder.store.owners import Owner
from ladder.support import locks

_STILL_STAGED = """
SELECT d.id, c.batch, d.cause_reasons FROM unannounced AS u
JOIN dispatches AS d ON d.id = u.dispatch_id JOIN chains AS c ON c.id = d.chain_id
WHERE u.owner = ? AND d.bundle = 'staged' ORDER BY d.chain_id
"""


class Unannounced(NamedTuple):
    id: str
    batch: str
    reasons: list[str]


class Announcements:
    def __init__(self, ledger: Ledger, owners: Path) -> None:
        self._ledger, self._owners = ledger, owners

    def take(self, owner: Owner) -> list[Unannounced] | None:
        """This run's, and those of runs that died. None if there is nothing to `finish`."""
        names = [name for (name,) in self._ledger.rows("SELECT DISTINCT owner FROM unannounced")]
        dead = [(owner.id, name) for name in names if not locks.is_held(self._owners / name)]
        if dead:
            statement = "UPDATE unannounced SET owner = ? WHERE owner = ?"
            self._ledger.write(lambda db: db.executemany(statement, dead))
        elif owner.id not in names:
            return None
        rows = self._ledger.rows(_STILL_STAGED, (owner.id,))
        return [Unannounced(name, batch, json.loads(reasons)) for name, batch, reasons in rows]

    def finish(self, owner: Owner) -> None:
        def delete(db: Db) -> None:
            db.execute("DELETE FROM unannounced WHERE owner = ?", (owner.id,))

        self._ledger.write(delete)
