"""What ladder last wrote to each of a person's paths. `jobs/output_files.py` has the rule."""

from pathlib import Path
from typing import NamedTuple

from ladder.store.ledger import Ledger

_RECORD = """
INSERT INTO outputs VALUES (?, ?, ?, ?) ON CONFLICT (path) DO UPDATE SET
    sha256 = excluded.sha256, pruned_rows = excluded.pruned_rows, chain_id = excluded.chain_id
"""


class Written(NamedTuple):
    sha256: str
    pruned_rows: int = 0  # of a table: how many had lost their answers by then
    chain_id: int | None = None  # of an answer: whose it is


class Outputs:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def record(self, path: Path, written: Written) -> None:
        self._ledger.write(lambda db: db.execute(_RECORD, (str(path.resolve()), *written)))

    def last(self, path: Path) -> Written | None:
        query = "SELECT sha256, pruned_rows, chain_id FROM outputs WHERE path = ?"
        rows = self._ledger.rows(query, (str(path.resolve()),))
        return Written(*rows[0]) if rows else None
