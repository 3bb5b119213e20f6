"""The SQLite file: opening it with care, and sharing one connection between workers."""

import contextlib
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sized
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from ladder.errors import StorageError, UsageError
from ladder.store.migrations import APPLICATION_ID, FUNCTIONS, MIGRATIONS
from ladder.store.totals import Totals, utc_day
from ladder.support.files import sync_to_disk

T = TypeVar("T")
_BUSY_S = 120
PAGE = 250  # chains that are read or changed at once, so that no command holds the lock for long


class Db(sqlite3.Connection):
    totals: Totals  # of the transaction that is under way


def marks(values: Sized) -> str:
    """The placeholders for a list, as in `WHERE id IN (?, ?, ?)`."""
    return ", ".join("?" * len(values))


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


class Ledger:
    def __init__(self, path: Path | None) -> None:
        """With no path, an empty ledger in memory: looking at nothing must not create anything."""
        self._turn = threading.Lock()
        self._queue_lock = threading.Lock()
        self._queue: list[tuple[Callable[[Db], Any], Future[Any]]] = []
        self._committing = False
        self._committer: threading.Thread | None = None
        self._path, self._db = path, _opened(path)

    @property
    def exists(self) -> bool:
        return self._path is not None

    def open(self, path: Path | None) -> None:
        """In place of the empty one in memory."""
        with self._turn:
            empty, self._db, self._path = self._db, _opened(path), path
            empty.close()

    def close(self) -> None:
        if self._committer:
            self._committer.join()
        with self._turn:
            self._db.close()

    def rows(self, query: str, values: Any = ()) -> list[Any]:
        return self.read(lambda db: db.execute(query, values).fetchall())

    def read(self, query: Callable[[Db], T]) -> T:
        with self._turn, _translated(self._path), self._db:
            self._db.execute("BEGIN")
            return query(self._db)

    def write(self, change: Callable[[Db], T]) -> T:
        """Run a change under the write lock of all processes, and return once it is on disk."""
        return self.submit(change).result()

    def write_first(self, change: Callable[[Db], T]) -> T:
        """As `write`, for a change that touches files and so must see only what is on disk.

        The other changes of its commit would be undone by a crash, and its files would not.
        """
        return self.submit(change, first=True).result()

    def submit(self, change: Callable[[Db], T], *, first: bool = False) -> Future[T]:
        """Changes are made in order. Those that arrive during a commit share the next one, so
        that 32 workers wait for the disk about as often as one does.
        """
        done: Future[T] = Future()
        with self._queue_lock:
            self._queue.insert(0 if first else len(self._queue), (change, done))
            if not self._committing:
                self._committing = True
                self._committer = threading.Thread(
                    target=self._commit_until_idle, args=(self._committer,), daemon=True
                )
                self._committer.start()
        return done

    def compact(self) -> None:
        """Rewrite the file, so that nothing deleted lingers in its free space."""
        with self._turn, _translated(self._path):
            self._db.execute("VACUUM")

    def _commit_until_idle(self, previous: threading.Thread | None) -> None:
        if previous:
            previous.join()  # so that `close` need only wait for the latest
        while self._commit_queued():
            pass

    def _commit_queued(self) -> bool:
        """Returns whether more has been queued meanwhile."""
        with self._queue_lock:
            group, self._queue = self._queue, []
        try:
            with self._turn, _translated(self._path), self._db:
                self._db.execute("BEGIN IMMEDIATE")
                outcomes = [self._apply(change, len(group) > 1) for change, _ in group]
                self._db.totals.flush(self._db)
        except BaseException as error:
            self._db.totals = Totals()
            outcomes = [(None, error)] * len(group)
        with self._queue_lock:
            more = self._committing = bool(self._queue)
        for (_, done), (value, failure) in zip(group, outcomes, strict=True):
            if failure:
                done.set_exception(failure)
            else:
                done.set_result(value)
        return more

    def _apply(self, change: Callable[[Db], T], shared: bool) -> tuple[Any, BaseException | None]:
        """One worker's refusal must not undo the others' changes; a storage fault undoes all."""
        if not shared:
            return change(self._db), None
        self._db.execute("SAVEPOINT change")
        try:
            outcome: tuple[Any, BaseException | None] = change(self._db), None
        except UsageError as refusal:
            self._db.execute("ROLLBACK TO change")
            outcome = None, refusal
        # Savepoints that pile up spill to a file, at 30 writes for each task.
        self._db.execute("RELEASE change")
        return outcome


def _opened(path: Path | None) -> Db:
    with _translated(path), contextlib.ExitStack() as on_failure:
        db = _connect(str(path or ":memory:"))
        on_failure.callback(db.close)
        _migrate(db, _version(db, path) if path else 0)
        # Not WAL: SQLite before 3.51.3 has a rare WAL fault with several writing processes.
        db.execute("PRAGMA journal_mode = TRUNCATE")
        db.execute("PRAGMA synchronous = FULL")
        on_failure.pop_all()
    return db


def _connect(path: str) -> Db:
    db = sqlite3.connect(path, _BUSY_S, isolation_level=None, check_same_thread=False, factory=Db)
    db.totals = Totals()
    db.create_function("utc_day", 1, utc_day, deterministic=True)
    return db


def _version(db: Db, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StorageError(
            f"{path} was written by a newer ladder (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}). Upgrade ladder. The file was not changed."
        )
    if version < 1 or db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _damaged(path, "it is empty, or not a ledger")
    return version


def _migrate(db: Db, version: int) -> None:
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
