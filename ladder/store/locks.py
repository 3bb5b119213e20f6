"""Locks that end with their holder: on files in the state folder, and on a shared ledger too."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.domain.task import digest
from ladder.store.ledger import Ledger
from ladder.support import locks
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.store.postgres import PostgresDb

_LOOK_AGAIN_S = 0.1
_SET_RUNNING = (
    "INSERT INTO running VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET work = excluded.work"
)


class Locks:
    def __init__(self, folder: Path, ledger: Ledger, server: "PostgresDb | None") -> None:
        self.owners, self._named = folder / "owners", folder / "locks"
        self._ledger, self._server = ledger, server

    @contextlib.contextmanager
    def life(self) -> Iterator[str]:
        """A new owner's id. It is alive until the block ends."""
        self.owners.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = locks.LifeLock(self.owners)
        try:
            with self._on_the_server(f"owner {lock.path.name}"):
                yield lock.path.name
        finally:
            lock.release()

    def is_alive(self, owner: str) -> bool:
        return locks.is_held(self.owners / owner) or self._is_on_the_server(f"owner {owner}")

    @contextlib.contextmanager
    def held(self, name: str, shared: bool = False) -> Iterator[None]:
        """Waits for any other holder, unless both are `shared`."""
        # The file comes first, since a server lets one connection's threads all have a lock.
        with (
            locks.locked(self._folder_of(name), shared),
            self._on_the_server(f"key {name}", shared),
        ):
            yield

    @contextlib.contextmanager
    def running(self, key: str, work: str, stop: Stop) -> Iterator[None]:
        """Runs of a job with the same `work` share its rows. Any other waits for them to end.

        After a `stop` the block is entered without waiting, and must change nothing.
        """
        name, query = f"running {key}", "SELECT work FROM running WHERE key = ?"
        with contextlib.ExitStack() as stack:
            with self.held(f"joining {key}"):
                while not stop.requested and self._ledger.rows(query, (key,)) != [(work,)]:
                    if locks.is_locked(self._folder_of(name)) or self._is_on_the_server(
                        f"key {name}"
                    ):
                        time.sleep(_LOOK_AGAIN_S)
                    else:
                        self._ledger.write(lambda db: db.execute(_SET_RUNNING, (key, work)))
                stack.enter_context(self.held(name, shared=True))
            yield

    def _folder_of(self, name: str) -> Path:
        folder = self._named / digest(name)[:24]
        for each in (self._named.parent, folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def _is_on_the_server(self, name: str) -> bool:
        server = self._server
        return bool(server and self._ledger.read(lambda db: server.is_locked(name), "query"))

    @contextlib.contextmanager
    def _on_the_server(self, name: str, shared: bool = False) -> Iterator[None]:
        if not (server := self._server):
            yield
            return
        # Waiting in the server would hold up every other thread of this process.
        while not self._ledger.read(lambda db: server.try_lock(name, shared), "query"):
            time.sleep(_LOOK_AGAIN_S)
        try:
            yield
        finally:
            self._ledger.outside_a_transaction(lambda: server.unlock(name, shared))
