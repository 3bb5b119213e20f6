"""What the store needs of a database. `sqlite.py` and `postgres.py` each provide it.

The store has one set of queries. They are written in the SQL that both understand, with SQLite's
placeholders and planner hints, and with a few functions that each of the two modules defines.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sized
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

from ladder.store.totals import Totals

PAGE = 250  # chains that are read or changed at once, so that no command holds the lock for long
# A `write` waits until no other process is in one. A `query` is a read of a single statement.
Transaction = Literal["write", "read", "query"]


class Cursor(Protocol):
    @property
    def rowcount(self) -> int: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...
    def __iter__(self) -> Iterator[Any]: ...


class Db(ABC):
    """One connection, for one thread at a time."""

    exists = True
    is_shared = False  # by several hosts

    def __init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        """Before each transaction."""
        self.totals = Totals()
        self.cooldowns: dict[Any, Any] = {}  # those that this transaction has looked up

    def now(self) -> float:
        """By the clock that all of its users share."""
        return time.time()

    @abstractmethod
    def execute(self, query: str, values: Any = ()) -> Cursor: ...

    @abstractmethod
    def executemany(self, statement: str, rows: Iterable[Any]) -> None: ...

    @abstractmethod
    def insert(self, statement: str, values: Any) -> int | None:
        """The `id` of the new row, or None if the statement added none."""

    @abstractmethod
    def transaction(self, kind: Transaction) -> AbstractContextManager[None]:
        """Undone if the block raises. A fault of the database comes out as `StorageError`."""

    def erase_thoroughly(self) -> None:
        """Overwrite what this transaction deletes, where the database can."""
        return

    @abstractmethod
    def compact(self) -> None:
        """Free the space of what was deleted, so that it does not linger."""

    @abstractmethod
    def close(self) -> None: ...


def marks(values: Sized) -> str:
    """The placeholders for a list, as in `WHERE id IN (?, ?, ?)`. An empty one matches nothing."""
    return ", ".join("?" * len(values)) or "NULL"
