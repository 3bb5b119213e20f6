"""What ladder last wrote to each output file."""

import hashlib
from pathlib import Path

from ladder.store.ledger import Ledger


class Outputs:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def record(self, path: Path, content: bytes) -> None:
        row = (str(path.resolve()), hashlib.sha256(content).hexdigest())
        self._ledger.write(lambda db: db.execute("REPLACE INTO outputs VALUES (?, ?)", row))

    def was_edited(self, path: Path, content: bytes) -> bool | None:
        """None if there is no record of writing it."""
        rows = self._ledger.rows(
            "SELECT sha256 FROM outputs WHERE path = ?", (str(path.resolve()),)
        )
        return rows[0][0] != hashlib.sha256(content).hexdigest() if rows else None
