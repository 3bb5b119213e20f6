"""What ladder last wrote to each of a person's paths. `jobs/output_files.py` has the rule."""

import os
from pathlib import Path
from typing import NamedTuple

from ladder.domain.homes import host
from ladder.store.database import Db
from ladder.store.ledger import Ledger

_RECORD = """
INSERT INTO outputs (path, sha256, chain_id, batch, cells, pruned_answers)
VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE SET
    sha256 = excluded.sha256, pruned_answers = excluded.pruned_answers,
    chain_id = excluded.chain_id, batch = excluded.batch, cells = excluded.cells
"""
_RECORD_CORRECTIONS = """
INSERT INTO corrected_tables VALUES (?, ?) ON CONFLICT (path) DO UPDATE SET sha256 = excluded.sha256
"""
# For a column of paths whose start changes from ?1 to ?2.
_MOVED, _IS_BELOW = "?2 || substr({}, length(?1) + 1)", "substr({}, 1, length(?1)) = ?1"
_FOLLOW = f"""
UPDATE labels SET origin = {_MOVED.format("origin")}
WHERE source = 'person' AND {_IS_BELOW.format("origin")}
"""


class TableFacts(NamedTuple):
    batch: str | None = None
    cells: str | None = None  # a digest of what it shows
    pruned_answers: int = 0  # how many of its answers had been pruned by then


NO_TABLE = TableFacts()


class Written(NamedTuple):
    sha256: str
    chain_id: int | None = None  # of an answer: whose it is
    table: TableFacts = NO_TABLE


class Outputs:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def record(self, path: Path, written: Written) -> None:
        values = (self._name_of(path), written.sha256, written.chain_id, *written.table)
        self._ledger.write(lambda db: db.execute(_RECORD, values))

    def last(self, path: Path) -> Written | None:
        query = "SELECT sha256, chain_id, batch, cells, pruned_answers FROM outputs WHERE path = ?"
        rows = self._ledger.rows(query, (self._name_of(path),))
        return next((Written(x[0], x[1], TableFacts(*x[2:])) for x in rows), None)

    def record_corrections(self, path: Path, sha256: str) -> None:
        """The corrections in this version of a table have been taken in."""
        values = (self._name_of(path), sha256)
        self._ledger.write(lambda db: db.execute(_RECORD_CORRECTIONS, values))

    def follow_corrections(self, old: Path, new: Path) -> None:
        """A correction can be undone only in the file that it came from, which has been moved."""
        values = (f"{old.resolve()} ", f"{new.resolve()} ")
        self._ledger.write(lambda db: db.execute(_FOLLOW, values))

    def follow_folder(self, old: Path, new: Path) -> None:
        """What is known of a moved folder's files goes with them, unless more is known there."""
        folders = (f"{_as_it_was(old)}/", f"{new.resolve()}/")
        names = [self._on_this_host(folder) for folder in folders]

        def follow(db: Db) -> None:
            moved, is_below = _MOVED.format("path"), _IS_BELOW.format("path")
            for table in ("outputs", "corrected_tables"):
                is_known = f"{moved} IN (SELECT path FROM {table})"
                db.execute(f"DELETE FROM {table} WHERE {is_below} AND {is_known}", names)
                db.execute(f"UPDATE {table} SET path = {moved} WHERE {is_below}", names)
            db.execute(_FOLLOW, folders)

        if len(set(folders)) > 1:
            self._ledger.write(follow)

    def was_an_answer(self, folder: Path, inner: str) -> bool:
        """Whether an answer was written at this path inside a folder that has moved since."""
        name = self._on_this_host(os.path.normpath(_as_it_was(folder) / inner))
        query = "SELECT 1 FROM outputs WHERE path = ? AND chain_id IS NOT NULL"
        return bool(self._ledger.rows(query, (name,)))

    def has_corrections_of(self, path: Path, sha256: str) -> bool:
        query = "SELECT 1 FROM corrected_tables WHERE path = ? AND sha256 = ?"
        return bool(self._ledger.rows(query, (self._name_of(path), sha256)))

    def _name_of(self, path: Path) -> str:
        return self._on_this_host(str(path.resolve()))

    def _on_this_host(self, path: str) -> str:
        return f"{host()}:" * self._ledger.is_shared + path


def _as_it_was(folder: Path) -> Path:
    """Its real path before it moved, though a link may stand there now."""
    return folder.parent.resolve() / folder.name
