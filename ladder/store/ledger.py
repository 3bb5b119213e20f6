"""Shares one connection to the ledger's database between the workers of a process."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from ladder.errors import LedgerLost, UsageError
from ladder.store.database import Db, Transaction

T = TypeVar("T")


class Ledger:
    def __init__(self, db: Db) -> None:
        self._turn = threading.Lock()
        self._queue_lock = threading.Lock()
        self._queue: list[tuple[Callable[[Db], Any], Future[Any]]] = []
        self._committing = False
        self._committer: threading.Thread | None = None
        self._db = db

    @property
    def exists(self) -> bool:
        return self._db.exists

    @property
    def is_shared(self) -> bool:
        return self._db.is_shared

    def now(self) -> float:
        return self._db.now()

    def open(self, db: Db) -> None:
        """In place of the empty one in memory."""
        with self._turn:
            empty, self._db = self._db, db
            empty.close()

    def close(self) -> None:
        if self._committer:
            self._committer.join()
        with self._turn:
            self._db.close()

    def rows(self, query: str, values: Any = ()) -> list[Any]:
        return self.read(lambda db: db.execute(query, values).fetchall(), "query")

    def read(self, query: Callable[[Db], T], kind: Transaction = "read") -> T:
        def read() -> T:
            self._db.start_afresh()
            with self._db.transaction(kind):
                return query(self._db)

        with self._turn:
            try:
                return read()
            except LedgerLost:  # a connection that held no lock is made again
                return read()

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

    def outside_a_transaction(self, action: Callable[[], None]) -> None:
        with self._turn:
            action()

    def compact(self) -> None:
        self.outside_a_transaction(self._db.compact)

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
            with self._turn, self._db.transaction("write"):
                self._db.start_afresh()
                outcomes = [self._apply(change, len(group) > 1) for change, _ in group]
                self._db.totals.flush(self._db)
        except BaseException as error:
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
