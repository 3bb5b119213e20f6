"""The ledger as one SQLite file, opened with care."""

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ladder.errors import StorageError
from ladder.store.database import Cursor, Db, Transaction
from ladder.store.migrations import APPLICATION_ID, FUNCTIONS, MIGRATIONS
from ladder.store.totals import utc_day
from ladder.support.files import sync_to_disk

_BUSY_S = 120


def _holds(text: object, wanted: str) -> bool:
    """SQLite's own LIKE folds the case of ASCII letters only."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return isinstance(text, str) and wanted.casefold() in text.casefold()


def _task_holds(body: str, wanted: str) -> bool:
    def holds(value: Any) -> bool:
        if isinstance(value, dict):
            value = [each for name, each in value.items() if name != "cwd"]
        return any(map(holds, value)) if isinstance(value, list) else _holds(value, wanted)

    return holds(json.loads(body))


# What the store's queries call, beyond SQLite's own functions.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "utc_day": utc_day,
    "holds": _holds,
    "task_holds": _task_holds,
}


class SqliteDb(Db):
    def __init__(self, path: Path | None) -> None:
        """With no path, an empty ledger in memory: looking at nothing must not create anything."""
        super().__init__()
        self.exists, self._path, self._connection = path is not None, path, _opened(path)

    @classmethod
    def copy_of(cls, path: Path, copy: Path) -> "SqliteDb":
        with (
            _translated(path),
            contextlib.closing(_connect(str(path))) as original,
            contextlib.closing(_connect(str(copy))) as new,
        ):
            _version(original, path)
            original.backup(new)
        return cls(copy)

    def execute(self, query: str, values: Any = ()) -> Cursor:
        return self._connection.execute(query, values)

    def executemany(self, statement: str, rows: Iterable[Any]) -> None:
        self._connection.executemany(statement, rows)

    def insert(self, statement: str, values: Any) -> int | None:
        cursor = self._connection.execute(statement, values)
        return cursor.lastrowid if cursor.rowcount else None

    @contextlib.contextmanager
    def transaction(self, kind: Transaction) -> Iterator[None]:
        with _translated(self._path), self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if kind == "write" else "BEGIN")
            yield

    def erase_thoroughly(self) -> None:
        self._connection.execute("PRAGMA secure_delete = ON")

    def compact(self) -> None:
        with _translated(self._path):
            self._connection.execute("VACUUM")

    def close(self) -> None:
        self._connection.close()


def create(path: Path) -> None:
    """Built under another name and then renamed, so that a crash leaves no half-made ledger."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(0o600)
    with _translated(path), contextlib.closing(_connect(str(draft))) as db:
        db.execute("PRAGMA journal_mode = MEMORY")
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        _migrate(db, 0)
    draft.replace(path)
    sync_to_disk(path.parent)


def _opened(path: Path | None) -> sqlite3.Connection:
    with _translated(path), contextlib.ExitStack() as on_failure:
        db = _connect(str(path or ":memory:"))
        on_failure.callback(db.close)
        _migrate(db, _version(db, path) if path else 0)
        # Not WAL: SQLite before 3.51.3 has a rare WAL fault with several writing processes.
        db.execute("PRAGMA journal_mode = TRUNCATE")
        db.execute("PRAGMA synchronous = FULL")
        on_failure.pop_all()
    return db


def _connect(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, _BUSY_S, isolation_level=None, check_same_thread=False)
    for name, function in _FUNCTIONS.items():
        db.create_function(name, -1, function, deterministic=True)
    return db


def _version(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StorageError(
            f"{path} was written by a newer ladder (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}). Upgrade ladder. The file was not changed."
        )
    if version < 1 or db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _damaged(path, "it is empty, or not a ledger")
    return version


def _migrate(db: sqlite3.Connection, version: int) -> None:
    for name, function in FUNCTIONS.items():
        db.create_function(name, -1, function)
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        with db:
            db.execute("BEGIN IMMEDIATE")
            if db.execute("PRAGMA user_version").fetchone()[0] >= number:
                continue  # another process got there first
            # `executescript` would commit first, and so give up the lock.
            statement = ""
            for line in script.splitlines(keepends=True):
                if sqlite3.complete_statement(statement := statement + line):
                    db.execute(statement)
                    statement = ""
            db.execute(f"PRAGMA user_version = {number}")


def _damaged(path: Path | None, why: object) -> StorageError:
    return StorageError(
        f"the ledger {path} is damaged ({why}). It is the record of what was spent, so ladder "
        "will not replace it. Restore it from a backup, or start afresh with another --state-dir."
    )


@contextlib.contextmanager
def _translated(path: Path | None) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StorageError(
            f"cannot use the ledger {path}: {error}. Check the disk's free space and the file's "
            "permissions; the next command repairs whatever was in progress."
        ) from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise _damaged(path, error) from error
