"""Chains to rows and back. Columns are the records' fields, and only what changed is written."""

import dataclasses
import json
import sqlite3
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from ladder.domain import transitions
from ladder.domain.records import Attempt, Call, Chain, Dispatch, Note, Outcome, Status, Transcript
from ladder.domain.task import Task
from ladder.errors import KeyTaken, UsageError
from ladder.store.files import Files
from ladder.store.ledger import Db
from ladder.support.redact import Secrets

_LISTS = ("reasons", "cause_reasons", "unmet_checks", "changed_files")
# Keys are hidden in text only. A name that was rewritten would no longer match.
_TEXTS = ("text", "patch", "detail", *_LISTS)
# Format 1 hid keys in names too.
_REVEALED = ("text", "patch", "key", "batch", "tier", "mode", "registry", "origin")
_FLAGS = (
    *("pruned", "forced", "reference", "fallback"),
    *("estimated", "accepted", "unverified", "batched"),
)


_WITH_KEY = """
SELECT id, batch FROM chains
WHERE key = ?1 AND NOT superseded AND (?2 IS NULL OR batch = ?2) LIMIT 6
"""


class _Table:
    def __init__(self, name: str, record: type, leave_out: tuple[str, ...] = ()) -> None:
        self.name, self.record = name, record
        self.columns = [f.name for f in dataclasses.fields(record) if f.name not in leave_out]
        self.values = attrgetter(*self.columns)
        self.texts = [at for at, name in enumerate(self.columns) if name in _TEXTS]
        self.listed = ", ".join(self.columns)
        self.marks = ", ".join("?" * len(self.columns))
        self.select = f"SELECT {self.listed} FROM {name} WHERE chain_id = ? ORDER BY seq"
        self.insert = f"INSERT INTO {name} ({self.listed}, chain_id, seq) VALUES ({self.marks},?,?)"

    def fields(self, row: tuple[Any, ...], secrets: Secrets) -> dict[str, Any]:
        fields = dict(zip(self.columns, row, strict=True))
        for name, value in fields.items():
            if name in _LISTS:
                fields[name] = tuple(json.loads(value))
            elif name in _FLAGS:
                fields[name] = bool(value)
            elif name == "status":
                fields[name] = Status(value)
            elif name in _REVEALED and value:
                fields[name] = _rewritten(value, secrets.reveal)
        return fields


_PARTS = (
    _Table("dispatches", Dispatch, leave_out=("task",)),
    _Table("attempts", Attempt),
    _Table("calls", Call),
    _Table("notes", Note),
    _Table("transcripts", Transcript),
)
_CHAINS = _Table(
    "chains", Chain, leave_out=(*(part.name for part in _PARTS), "id", "last_owner", "saved")
)


class Chains:
    """For use inside a transaction, by the other modules of the store."""

    def __init__(self, secrets: Secrets, files: Files) -> None:
        self._secrets, self.files = secrets, files

    def load(self, db: Db, chain_id: int) -> Chain:
        secrets, query = self._secrets, f"SELECT {_CHAINS.listed} FROM chains WHERE id = ?"
        row = db.execute(query, (chain_id,)).fetchone()
        chain = Chain(**_CHAINS.fields(row, secrets), id=chain_id)
        bodies = db.execute("SELECT body FROM tasks WHERE chain_id = ? ORDER BY seq", (chain_id,))
        tasks = [self._task(db, secrets.reveal(body)) for (body,) in bodies.fetchall()]
        for table in _PARTS:
            for seq, row in enumerate(db.execute(table.select, (chain_id,)).fetchall()):
                fields = table.fields(row, secrets)
                if table.record is Dispatch:
                    fields["task"] = chain.saved["tasks", seq] = tasks[seq]
                getattr(chain, table.name).append(table.record(**fields))
        chain.saved |= {(table.name, seq): values for table, seq, values in _rows(chain)}
        return chain

    def find(self, db: Db, prefix: str) -> Outcome:
        name, prefix = prefix, prefix.strip().lower()
        query = "SELECT id, chain_id FROM dispatches WHERE id >= ? AND id < ? ORDER BY id LIMIT 6"
        rows = db.execute(query, (prefix, prefix + "~")).fetchall() if prefix.isalnum() else []
        is_whole_id = bool(rows) and rows[0][0] == prefix
        if not is_whole_id and db.execute(_WITH_KEY, (name, None)).fetchone():
            raise UsageError(
                f"{name!r} is a task's key, and this command takes an id. `ladder show KEY` has it."
            )
        if not rows:
            raise UsageError(
                f"there is no dispatch {prefix!r}. `ladder queue` and `ladder log` list the ids; "
                "if it is not there, check --state-dir."
            )
        if len(rows) > 1:
            matches = ", ".join(row[0] for row in rows)
            raise UsageError(f"{prefix!r} is ambiguous ({matches}). Give more of the id.")
        chain = self.load(db, rows[0][1])
        return Outcome(chain, chain.dispatch(rows[0][0]))

    def find_row(self, db: Db, name: str, batch: str | None) -> Outcome:
        """By a whole id, else by a key, else by the start of an id."""
        is_id = db.execute("SELECT 1 FROM dispatches WHERE id = ?", (name,)).fetchone()
        rows = [] if is_id else db.execute(_WITH_KEY, (name, batch)).fetchall()
        if len(rows) > 1:
            batches = ", ".join(repr(each) for _, each in rows)
            raise UsageError(f"the key {name!r} is in the batches {batches}. Add --batch KEY.")
        if rows:
            chain = self.load(db, rows[0][0])
            return Outcome(chain, chain.last_run)
        if batch is not None and not is_id:
            raise UsageError(f"the batch {batch!r} has no row {name!r} that has run.")
        return self.find(db, name)

    def by_key(self, db: Db, batch: str, key: str) -> Chain | None:
        query = "SELECT id FROM chains WHERE batch = ? AND key = ? AND NOT superseded"
        row = db.execute(query, (batch, key)).fetchone()
        if not row and self._secrets.are_in(batch + key):  # as format 1 stored it
            row = db.execute(query, tuple(map(self._secrets.hide, (batch, key)))).fetchone()
        return self.load(db, row[0]) if row else None

    def save(self, db: Db, chain: Chain) -> None:
        # The batch's input may have changed while this row ran. Its old text must not be promoted.
        if chain.batch and not chain.owner and chain.staged_dispatch and _is_superseded(db, chain):
            transitions.discard(chain, "its row changed")
        for table, seq, values in _rows(chain):
            before = chain.saved.get((table.name, seq))
            if before is None:
                stored = list(values)
                for at in table.texts:
                    stored[at] = _stored(stored[at], self._secrets)
                _insert(db, chain, table, seq, stored)
            elif before != values:
                changed = {
                    column: _stored(new, self._secrets) if column in _TEXTS else new
                    for column, old, new in zip(table.columns, before, values, strict=True)
                    if old != new
                }
                _update(db, chain, table, seq, changed)
            chain.saved[table.name, seq] = values
        for seq, dispatch in enumerate(chain.dispatches):
            if chain.saved.get(("tasks", seq)) is not dispatch.task:
                body = self.files.save(db, chain.id, dispatch.task)
                db.execute("REPLACE INTO tasks VALUES (?, ?, ?)", (chain.id, seq, body))
                chain.saved["tasks", seq] = dispatch.task

    def _task(self, db: Db, body: str) -> Task:
        if '"sha256"' not in body:
            return Task.model_validate_json(body)
        return self.files.attach(Task.model_validate(self.files.unpacked(db, json.loads(body))))

    def supersede(self, db: Db, chain: Chain) -> None:
        """Free the chain's key for a new chain, and discard its bundle."""
        db.execute("UPDATE chains SET superseded = 1 WHERE id = ?", (chain.id,))
        self.save(db, chain)


def _is_superseded(db: Db, chain: Chain) -> bool:
    query = "SELECT 1 FROM chains WHERE id = ? AND superseded"
    return db.execute(query, (chain.id,)).fetchone() is not None


def _update(db: Db, chain: Chain, table: _Table, seq: int, changed: dict[str, Any]) -> None:
    where = "id = ? AND 0 = ?" if table is _CHAINS else "chain_id = ? AND seq = ?"
    db.execute(
        f"UPDATE {table.name} SET {' = ?, '.join(changed)} = ? WHERE {where}",
        (*changed.values(), chain.id, seq),
    )


def _rows(chain: Chain) -> Iterator[tuple[_Table, int, tuple[Any, ...]]]:
    yield _CHAINS, 0, _CHAINS.values(chain)
    for table in _PARTS:
        for seq, record in enumerate(getattr(chain, table.name)):
            yield table, seq, table.values(record)


def _insert(db: Db, chain: Chain, table: _Table, seq: int, values: list[Any]) -> None:
    if table is _CHAINS:
        statement = f"INSERT INTO chains ({table.listed}) VALUES ({table.marks})"
        try:
            chain.id = db.execute(statement, values).lastrowid
        except sqlite3.IntegrityError:
            raise KeyTaken(f"another run has just taken the key {chain.key!r}") from None
    else:
        db.execute(table.insert, (*values, chain.id, seq))
    if table.record is Dispatch and (followup := chain.dispatches[seq]).bundle:
        db.execute("INSERT INTO unannounced VALUES (?, ?)", (followup.id, chain.last_owner or "-"))


def _stored(value: Any, secrets: Secrets) -> Any:
    """All text passes here, so no key can reach the ledger by a path that forgot to scrub it."""
    if isinstance(value, str):
        return secrets.hide(str(value))
    if isinstance(value, tuple):
        return secrets.hide(json.dumps(value)) if value else "[]"
    return _rewritten(value, secrets.hide) if isinstance(value, bytes) else value


def _rewritten(value: str | bytes, rewrite: Callable[[str], str]) -> str | bytes:
    if isinstance(value, bytes):
        return rewrite(value.decode("latin-1")).encode("latin-1")
    return rewrite(str(value))
