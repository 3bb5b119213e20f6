"""Copies a state folder's own ledger into a shared one, whole or not at all."""

import contextlib
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ladder.domain.homes import home, host
from ladder.domain.money import to_usd
from ladder.domain.task import digest
from ladder.errors import StorageError, UsageError
from ladder.store.database import Db, marks
from ladder.store.ledger import Ledger
from ladder.store.sqlite import SqliteDb
from ladder.support import locks

_COLUMNS = """
SELECT table_name::text, column_name::text, data_type = 'boolean' FROM information_schema.columns
WHERE table_schema = 'ladder' AND table_name != 'format' ORDER BY 1, ordinal_position
"""
_SUMS = """
SELECT (SELECT coalesce(sum(cost), 0) FROM calls), (SELECT coalesce(sum(reserved), 0) FROM calls),
    (SELECT coalesce(sum(spent), 0) FROM days), (SELECT coalesce(sum(held), 0) FROM days),
    (SELECT coalesce(sum(length(content)), 0) FROM files)
"""
_WORK = "SELECT 1 FROM chains UNION ALL SELECT 1 FROM jobs UNION ALL SELECT 1 FROM provider_batches"
_NUMBERED = ("chains", "steps", "labels", "claims")


class Migrated(NamedTuple):
    ledger: str
    copied: bool  # False if this had been done before
    chains: int
    calls: int
    cost_usd: float

    def to_dict(self) -> dict[str, Any]:
        return self._asdict()


def copy_folder(path: Path, target: Ledger, name: str, place: str) -> Migrated:
    if not path.exists():
        raise UsageError(
            f"there is no ledger in {path.parent}, so nothing to copy. Check --state-dir."
        )
    if any(map(locks.is_held, (path.parent / "owners").glob("*"))):
        raise UsageError(
            f"a command is still running in {path.parent}. Try again once it has ended."
        )
    # An older format is upgraded as it is opened, so that happens to a copy.
    with (
        tempfile.TemporaryDirectory(dir=path.parent) as scratch,
        contextlib.closing(SqliteDb.copy_of(path, Path(scratch, path.name))) as source,
    ):
        return target.write(partial(_copy, source, name, place))


def _copy(source: Db, name: str, place: str, db: Db) -> Migrated:
    tables: defaultdict[str, dict[str, bool]] = defaultdict(dict)
    for table, column, is_boolean in db.execute(_COLUMNS).fetchall():
        tables[table][column] = is_boolean
    counts, sums = figures = _figures(source, tables)
    result = Migrated(name, True, counts["chains"], counts["calls"], to_usd(sums[0]))
    first = source.execute("SELECT id FROM dispatches ORDER BY chain_id, seq LIMIT 1").fetchone()
    mark = digest([first, counts | {"unfiled": 0, "unannounced": 0}, sums])
    if db.execute("SELECT copied FROM format").fetchone() == (mark,):
        return result._replace(copied=False)
    if db.execute(f"{_WORK} LIMIT 1").fetchone():
        raise UsageError(
            f"{name} already holds other work, or this folder has been used since it was copied. "
            "Two histories cannot be merged, so nothing was changed. Use a new, empty database."
        )
    for table, columns in tables.items():
        db.execute(f"DELETE FROM {table}")
        rows = source.execute(f"SELECT {', '.join(columns)} FROM {table}")
        typed = (
            [
                x if x is None or not is_boolean else bool(x)
                for x, is_boolean in zip(row, columns.values(), strict=True)
            ]
            for row in rows
        )
        db.executemany(f"INSERT INTO {table} VALUES ({marks(columns)})", typed)
    if _figures(db, tables) != figures:
        raise StorageError(f"the copy in {name} does not add up to the same, so it was undone.")
    for table in _NUMBERED:
        db.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
    db.execute("UPDATE chains SET home = ?", (home(),))
    for table in ("outputs", "corrected_tables"):
        db.execute(f"UPDATE {table} SET path = ? || path", (f"{host()}:",))
    db.execute("UPDATE unfiled SET place = ?", (place,))
    db.execute("UPDATE format SET copied = ?", (mark,))
    db.execute(f"ANALYZE {', '.join(tables)}")
    return result


def _figures(db: Db, tables: Iterable[str]) -> tuple[dict[str, int], tuple[int, ...]]:
    counts = {x: db.execute(f"SELECT count(*) FROM {x}").fetchone()[0] for x in tables}
    return counts, db.execute(_SUMS).fetchone()
