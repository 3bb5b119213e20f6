"""One state folder: its ledger and bundles, kept in step, and repaired after a crash."""

import os
from pathlib import Path

from ladder import transitions
from ladder.errors import StorageError
from ladder.records import Chain, Dispatch
from ladder.redact import Secrets
from ladder.store import chains, ledger, owners
from ladder.store.bundles import Bundles
from ladder.store.ledger import Db, Ledger


def find_folder(choice: Path | None) -> Path:
    if chosen := choice or os.environ.get("LADDER_STATE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    import platformdirs

    return platformdirs.user_state_path("ladder")


class State:
    def __init__(self, folder: Path, secrets: Secrets, *, create: bool) -> None:
        self.folder, self.secrets = folder, secrets
        self.owners, self.work = folder / "owners", folder / "work"
        self.bundles = Bundles(folder / "bundles", secrets)
        path = folder / "ledger.sqlite3"
        if folder.exists() and not folder.is_dir():
            raise StorageError(f"the state folder {folder} is a file. Give another --state-dir.")
        # Bundles are looked for first: a racing first use makes its ledger before any bundle.
        if not path.exists() and self.bundles.exist() and not path.exists():
            raise StorageError(
                f"the ledger {path} is missing, though there are bundles beside it. A new one "
                "would forget what was spent. Restore it, or start afresh with another --state-dir."
            )
        if create and not path.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with owners.locked(folder):
                if not path.exists():
                    ledger.create(path)
        self.ledger = Ledger(path if path.exists() else None)

    def load(self, db: Db, chain_id: int) -> Chain:
        return chains.load(db, chain_id, self.secrets)

    def find(self, db: Db, prefix: str) -> tuple[Chain, Dispatch]:
        return chains.find(db, prefix, self.secrets)

    def by_key(self, db: Db, batch: str, key: str) -> Chain | None:
        return chains.by_key(db, batch, key, self.secrets)

    def put(self, db: Db, chain: Chain) -> None:
        # Its row may have changed while it ran, and nobody must pay to climb with the old one.
        if chain.batch and not chain.owner and chain.waiting and chains.is_superseded(db, chain):
            transitions.discard(chain, "its row changed")
        chains.save(db, chain, self.secrets)

    def save(self, chain: Chain) -> None:
        self.ledger.write(lambda db: self.put(db, chain))

    def file_bundles(self) -> None:
        """After the decision is committed, and under the ledger's lock, which orders the moves."""

        def file(db: Db) -> None:
            for dispatch_id, chain_id in db.execute("SELECT * FROM unfiled").fetchall():
                chain = self.load(db, chain_id)
                self.bundles.file(chain, chain.dispatch(dispatch_id))
            db.execute("DELETE FROM unfiled")

        self.ledger.write(file)

    def restore_bundles(self, dispatch_ids: list[str]) -> None:
        """Write again, from the ledger, any of these staged bundles whose file is gone."""
        missing = [(each,) for each in dispatch_ids if not self.bundles.path(each).exists()]
        if missing:
            mark = "REPLACE INTO unfiled SELECT id, chain_id FROM dispatches WHERE id = ?"
            self.ledger.write(lambda db: db.executemany(mark, missing))
            self.file_bundles()

    def repair(self) -> None:
        """Close the books of runs that died. Every command starts here."""
        held = "SELECT DISTINCT owner FROM chains WHERE owner IS NOT NULL"
        names = {row[0] for row in self.ledger.read(lambda db: db.execute(held).fetchall())}
        traces = {path.name for folder in (self.owners, self.work) for path in folder.glob("*")}
        for owner in names | traces:
            if owners.is_alive(self.owners, owner):
                continue
            if owner in names:
                self._interrupt(owner)
            if (self.work / owner).exists():
                from ladder.workspace.worktree import remove

                remove(self.work / owner)
        if self.ledger.read(lambda db: db.execute("SELECT 1 FROM unfiled").fetchone()):
            self.file_bundles()

    def _interrupt(self, owner: str) -> None:
        def interrupt(db: Db) -> None:
            owned = db.execute("SELECT id FROM chains WHERE owner = ?", (owner,)).fetchall()
            for (chain_id,) in owned:
                chain = self.load(db, chain_id)
                transitions.abandon(chain)
                self.put(db, chain)

        self.ledger.write(interrupt)
