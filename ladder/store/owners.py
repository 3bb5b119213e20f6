"""The run that holds a chain. Nobody else may change the chain until it is released."""

import contextlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from ladder.domain.homes import Site, home
from ladder.domain.records import Chain
from ladder.store.ledger import Ledger
from ladder.store.locks import Locks
from ladder.support.files import remove_tree

_STILL_STAGED = """
SELECT d.id, c.batch, d.cause_reasons FROM unannounced AS u
JOIN dispatches AS d ON d.id = u.dispatch_id JOIN chains AS c ON c.id = d.chain_id
WHERE u.owner = ? AND d.bundle = 'staged' ORDER BY d.chain_id
"""


class Owner:
    """Its lock tells other processes that it is alive. A pid could not, as pids are reused."""

    def __init__(self, locks: Locks, work: Path, site: Site | None) -> None:
        self._site, self._life = site, contextlib.ExitStack()
        self.id, self.label = (
            self._life.enter_context(locks.life()),
            f"{home()} (pid {os.getpid()})",
        )
        self._scratch = work / self.id

    def hold(self, chain: Chain) -> None:
        chain.owner, chain.last_owner, chain.holder = self.id, self.id, self.label
        if self._site:
            self._site.take_over(chain)

    def scratch(self) -> Path:
        """A folder named after the owner, so that the next command can remove it after a crash."""
        self._scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._scratch

    def close(self) -> None:
        remove_tree(self._scratch)
        self._life.close()


class Unannounced(NamedTuple):
    id: str
    batch: str
    reasons: list[str]


class Announcements:
    """Staged bundles that nobody has been told of. They outlast a run that is killed."""

    def __init__(self, ledger: Ledger, locks: Locks) -> None:
        self._ledger, self._locks = ledger, locks

    def take(self, owner: Owner) -> list[Unannounced] | None:
        """This run's, and those of runs that died. None if there is nothing to `finish`."""
        names = [name for (name,) in self._ledger.rows("SELECT DISTINCT owner FROM unannounced")]
        dead = [(owner.id, name) for name in names if not self._locks.is_alive(name)]
        if dead:
            statement = "UPDATE unannounced SET owner = ? WHERE owner = ?"
            self._ledger.write(lambda db: db.executemany(statement, dead))
        elif owner.id not in names:
            return None
        rows = self._ledger.rows(_STILL_STAGED, (owner.id,))
        return [Unannounced(name, batch, json.loads(reasons)) for name, batch, reasons in rows]

    def finish(self, owner: Owner) -> None:
        statement = "DELETE FROM unannounced WHERE owner = ?"
        self._ledger.write(lambda db: db.execute(statement, (owner.id,)))
