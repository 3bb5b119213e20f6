"""The ledger on PostgreSQL, for a team.

Writers take turns under one advisory lock, as they do in SQLite, so every guarantee rests on the
same reasoning. A turn is kept short by sending statements together: one is held back until a later
one's result, or the commit, is needed.
"""

import contextlib
import hashlib
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, cast

import psycopg
from psycopg import pq
from psycopg.adapt import Buffer, Loader
from psycopg.conninfo import conninfo_to_dict

from ladder.errors import LedgerLost, StorageError, UsageError
from ladder.store.database import Cursor, Db, Transaction
from ladder.store.postgres_migrations import POSTGRES_MIGRATIONS
from ladder.support.database_urls import URL_FORM, without_password

# With these, either end notices within 25 seconds that the other has vanished.
_CLIENT = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
_CLIENT |= {"tcp_user_timeout": 25_000, "connect_timeout": 10}
_SESSION = """
SET search_path = ladder; SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5;
SET tcp_keepalives_count = 3; SET tcp_user_timeout = 25000; SET lock_timeout = '120s';
SET idle_in_transaction_session_timeout = '60s'; SET jit = off; SET extra_float_digits = 3;
SET default_transaction_isolation = 'read committed'
"""
_WHO_AND_WHEN = "pg_backend_pid(), extract(epoch FROM clock_timestamp())::float8"
_IS_LOCKED = """
SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND granted
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND (classid::bigint << 32 | objid::bigint) = ?
"""
_PLACEHOLDER = re.compile(r"'[^']*'|\?(\d*)|(?<!:):([a-z_]+)")
_PLANNER_HINT = re.compile(r"CROSS (?=JOIN)| INDEXED BY \w+")
_MOST_HELD_BACK = 1_000_000  # bytes
_RECONNECT_S = 30
# PostgreSQL's text cannot hold a NUL, so that is stored as this noncharacter and a digit.
_ESCAPE = "\ufdd0"
_POOLER = (
    "is behind a pooler in transaction mode, where a lock cannot tell a live run from a dead one. "
    "Connect to the server itself, or use session mode."
)


class _Text(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "utf-8")
        if _ESCAPE in text:
            return text.replace(f"{_ESCAPE}0", "\0").replace(f"{_ESCAPE}1", _ESCAPE)
        return text


class _Sum(Loader):
    """Sums come as `numeric`, which would otherwise be a `Decimal`."""

    def load(self, data: Buffer) -> float:
        return float(text) if "." in (text := str(data, "ascii")) else int(text)


class _HeldBack:
    """The cursor of a statement that is not sent yet. Use it at once, or never."""

    def __init__(self, db: "PostgresDb") -> None:
        self._db = db

    def __getattr__(self, name: str) -> Any:
        return getattr(self._db.send(), name)


class PostgresDb(Db):
    is_shared = True

    def __init__(self, url: str) -> None:
        super().__init__()
        self._url, self.name = url, without_password(url)
        self._held_back: list[bytes] = []
        self._size, self._offset, self._pid = 0, 0.0, 0
        self._locks: Counter[tuple[int, bool]] = Counter()
        self._connect()

    def now(self) -> float:
        return time.monotonic() + self._offset

    def execute(self, query: str, values: Any = ()) -> Cursor:
        self._hold_back(query, values)
        if query.lstrip().startswith(("SELECT", "WITH")):
            return self.send()
        return cast(Cursor, _HeldBack(self))

    def executemany(self, statement: str, rows: Iterable[Any]) -> None:
        for row in rows:
            self._hold_back(statement, row)

    def insert(self, statement: str, values: Any) -> int | None:
        found = self.execute(f"{statement} RETURNING id", values).fetchone()
        return found and int(found[0])

    def send(self) -> psycopg.Cursor[Any]:
        """Everything that was held back, in one round trip. Returns the last statement's cursor."""
        script, self._held_back, self._size = b";\n".join(self._held_back), [], 0
        return self._connection.execute(script, prepare=False).set_result(-1)

    @contextlib.contextmanager
    def transaction(self, kind: Transaction) -> Iterator[None]:
        if self._connection.closed and not self._locks.total():
            self._connect()
        with self._translated():
            try:
                if kind == "read":
                    self.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                elif kind == "write":
                    self._take_a_turn()
                yield
                if kind != "query":
                    self.execute("COMMIT")
                    self.send()
            except BaseException:
                self._held_back, self._size = [], 0
                if not self._connection.closed:
                    self._connection.rollback()
                raise

    def try_lock(self, name: str, shared: bool) -> bool:
        """It is held until `unlock`, or until the connection ends."""
        query = f"SELECT pg_try_advisory_lock{'_shared' * shared}(?)"
        (is_taken,) = self.execute(query, (_key(name),)).fetchone()
        self._locks[_key(name), shared] += is_taken
        return bool(is_taken)

    def unlock(self, name: str, shared: bool) -> None:
        """Until the last lost lock has been given up, nothing can use this ledger."""
        self._locks -= Counter([(_key(name), shared)])
        with contextlib.suppress(psycopg.OperationalError):
            self.execute(f"SELECT pg_advisory_unlock{'_shared' * shared}(?)", (_key(name),))

    def is_locked(self, name: str) -> bool:
        return bool(self.execute(_IS_LOCKED, (_key(name),)).fetchone())

    @property
    def is_lost(self) -> bool:
        return self._connection.closed

    def reconnected(self) -> "PostgresDb":
        """Another connection, which holds no lock. A server that is restarting is waited for."""
        deadline = time.monotonic() + _RECONNECT_S
        while time.monotonic() < deadline:
            with contextlib.suppress(StorageError):
                return PostgresDb(self._url)
            time.sleep(0.5)
        return PostgresDb(self._url)

    def compact(self) -> None:
        with self.transaction("query"):
            self._connection.execute("VACUUM chains, tasks, attempts, transcripts, files, job_rows")

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> None:
        self._connection = connection = self._new_connection()
        self._quote = pq.Escaping(connection.pgconn).escape_literal
        connection.adapters.register_loader("text", _Text)
        connection.adapters.register_loader("numeric", _Sum)
        try:
            with self._translated():
                self._pid, now = self.execute(f"SELECT {_WHO_AND_WHEN}").fetchone()
                self._offset = now - time.monotonic()
                if self._pid != connection.info.backend_pid:  # so a pooler stands in between
                    self._require_session_mode()
                if connection.info.parameter_status("server_encoding") != "UTF8":
                    raise StorageError(f"{self.name} is not UTF-8. Create it with ENCODING 'UTF8'.")
                connection.execute(_SESSION)
                self._migrate()
        except BaseException:
            connection.close()
            raise

    def _new_connection(self) -> psycopg.Connection[Any]:
        try:
            given = conninfo_to_dict(self._url)
        except psycopg.Error:  # whose message may quote the password
            raise UsageError(
                f"the ledger's URL is not one that PostgreSQL takes. {URL_FORM}"
            ) from None
        settings: dict[str, Any] = {
            **_CLIENT,
            "application_name": "ladder",
            **given,
            "client_encoding": "UTF8",
        }
        try:
            return psycopg.connect(autocommit=True, prepare_threshold=None, **settings)
        except psycopg.Error as error:
            raise StorageError(
                f"cannot reach the ledger {self.name}: {_first_line(error)}. Nothing is sent to a "
                "model without it. Check the server, the address and the password."
            ) from None

    def _require_session_mode(self) -> None:
        """In transaction mode, another client is given the session that this one has just used."""
        with self._new_connection() as other, other.transaction():
            theirs = other.execute("SELECT pg_backend_pid()").fetchone()
            if (
                theirs == (self._pid,)
                or self.execute("SELECT pg_backend_pid()").fetchone()[0] != self._pid
            ):
                raise StorageError(f"the ledger {self.name} {_POOLER}")

    def _take_a_turn(self) -> None:
        self.execute("BEGIN")
        query = f"SELECT {_WHO_AND_WHEN} FROM pg_advisory_xact_lock(?)"
        pid, now = self.execute(query, (_key("the turn to write"),)).fetchone()
        if pid != self._pid:
            raise StorageError(f"the ledger {self.name} {_POOLER}")
        self._offset = now - time.monotonic()

    def _migrate(self) -> None:
        def version() -> int:
            query = "SELECT 1 FROM pg_tables WHERE schemaname = 'ladder' AND tablename = 'format'"
            is_there = self.execute(query).fetchone()
            return (
                self.execute("SELECT version FROM ladder.format").fetchone()[0] if is_there else 0
            )

        if (found := version()) > max(POSTGRES_MIGRATIONS):
            raise StorageError(
                f"{self.name} was written by a newer ladder (format {found}). Upgrade ladder."
            )
        for number in (each for each in POSTGRES_MIGRATIONS if each > found):
            with self.transaction("write"):
                if version() < number:  # or else another host got there first
                    self._connection.execute(POSTGRES_MIGRATIONS[number].encode())
                    self.execute("UPDATE format SET version = ?", (number,))

    def _hold_back(self, query: str, values: Any) -> None:
        if self._size > _MOST_HELD_BACK:
            self.send()
        template, names = _parsed(query)
        statement = template % tuple([self._literal(values[name]) for name in names])
        self._held_back.append(statement)
        self._size += len(statement)

    def _literal(self, value: Any) -> bytes:
        """Statements that travel together cannot have parameters, so libpq quotes each text."""
        if isinstance(value, str):
            text = value.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0")
            return self._quote(text.encode())
        if value is None or isinstance(value, bool):
            return b"NULL" if value is None else b"TRUE" if value else b"FALSE"
        if isinstance(value, int):
            return b"(%d)" % value
        if isinstance(value, float):
            return b"'%r'::float8" % float(value)
        return b"decode('%s', 'hex')" % bytes(value).hex().encode()

    @contextlib.contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            if self._connection.closed:
                raise LedgerLost(
                    f"the connection to the ledger {self.name} broke, so nothing more is sent. "
                    "Once the server is back, the same command carries on."
                ) from error
            raise StorageError(
                f"cannot use the ledger {self.name}: {_first_line(error)}."
            ) from error


@lru_cache(maxsize=1024)
def _parsed(query: str) -> tuple[bytes, list[int | str]]:
    """The query with a %s for each of SQLite's placeholders, and which value each one takes."""
    names: list[int | str] = []

    def slot(found: re.Match[str]) -> str:
        if found[0].startswith("'"):
            return found[0]
        following = max((x for x in names if isinstance(x, int)), default=-1) + 1
        names.append(found[2] or (int(found[1]) - 1 if found[1] else following))
        return "%s"

    return _PLACEHOLDER.sub(slot, _PLANNER_HINT.sub("", query).replace("%", "%%")).encode(), names


def _key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"ladder {name}".encode()).digest()[:8]) >> 1


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].removeprefix("connection failed: ")
