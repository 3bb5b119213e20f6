"""What ladder last wrote to each of a person's paths. `jobs/output_files.py` has the rule."""

from pathlib import Path
from typing import NamedTuple

from ladder.domain.homes import host
from ladder.store.ledger import Ledger

_RECORD = """
INSERT INTO outputs VALUES (?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE SET
    sha256 = excluded.sha256, pruned_rows = excluded.pruned_rows, chain_id = excluded.chain_id,
    batch = excluded.batch
"""


class Written(NamedTuple):
    sha256: str
    pruned_rows: int = 0  # of a table: how many had lost their answers by then
    chain_id: int | None = None  # of an answer: whose it is
    batch: str | None = None  # of a table: whose it is


class Outputs:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def record(self, path: Path, written: Written) -> None:
        self._ledger.write(lambda db: db.execute(_RECORD, (self._name_of(path), *written)))

    def last(self, path: Path) -> Written | None:
        query = "SELECT sha256, pruned_rows, chain_id, batch FROM outputs WHERE path = ?"
        rows = self._ledger.rows(query, (self._name_of(path),))
        return Written(*rows[0]) if rows else None

    def record_corrections(self, path: Path, sha256: str) -> None:
        """The corrections in this version of a table have been taken in."""
        self.record(_beside(path), Written(sha256))

    def has_corrections_of(self, path: Path, sha256: str) -> bool:
        return self.last(_beside(path)) == Written(sha256)

    def _name_of(self, path: Path) -> str:
        return f"{host()}:" * self._ledger.is_shared + str(path.resolve())


def _beside(path: Path) -> Path:
    """A name that no file can have."""
    return path.resolve() / "corrections"
