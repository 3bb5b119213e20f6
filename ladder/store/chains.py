"""Chains to rows and back. Columns are the records' fields, and only what changed is written."""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from ladder.domain import transitions
from ladder.domain.records import (
    Attempt,
    Call,
    Chain,
    Dispatch,
    Label,
    Note,
    Outcome,
    Status,
    Transcript,
)
from ladder.domain.task import Task
from ladder.errors import KeyTaken, UsageError
from ladder.store.database import Db, marks
from ladder.store.files import Files
from ladder.support.redact import Secrets

_LISTS = ("reasons", "cause_reasons", "unmet_checks", "changed_files", "reads")
# Keys are hidden in text only. A name that was rewritten would no longer match.
_TEXTS = ("text", "patch", "detail", "field_confidence", *_LISTS)
# Format 1 hid keys in names too.
_REVEALED = ("text", "patch", "key", "batch", "tier", "mode", "registry", "origin")
_WITH_KEY = """
SELECT id, batch FROM chains
WHERE key = ?1 AND NOT superseded
    AND (?2 IS NULL OR batch = ?2 OR batch IN (SELECT key FROM jobs WHERE parent = ?2)) LIMIT 6
"""
_LISTED_WITH_KEY = """
SELECT r.batch FROM jobs CROSS JOIN job_rows AS r ON r.batch = jobs.key AND r.key = ? LIMIT 1
"""
# A run with an older input may not start a row that a newer run has since given another task.
_UNLESS_CHANGED = """
WHERE NOT EXISTS (SELECT 1 FROM job_rows WHERE batch = ? AND key = ? AND fingerprint != ?)
ON CONFLICT DO NOTHING
"""


class _Table:
    def __init__(self, name: str, record: type, leave_out: tuple[str, ...] = ()) -> None:
        self.name, self.record = name, record
        fields = [each for each in dataclasses.fields(record) if each.name not in leave_out]
        self.columns = [each.name for each in fields]
        self.values = attrgetter(*self.columns)
        self.texts = [at for at, name in enumerate(self.columns) if name in _TEXTS]
        self.listed = ", ".join(self.columns)
        self.insert = (
            f"INSERT INTO {name} ({self.listed}, chain_id, seq) VALUES ({marks(fields)},?,?)"
        )
        self._decoders = [(x.name, decode) for x in fields if (decode := _decoder(x))]
        self._revealed = [name for name in self.columns if name in _REVEALED]

    def fields(self, row: Sequence[Any], secrets: Secrets) -> dict[str, Any]:
        fields = dict(zip(self.columns, row, strict=True))
        for name, decode in self._decoders:
            fields[name] = decode(fields[name])
        for name in self._revealed:
            if fields[name]:
                fields[name] = _rewritten(fields[name], secrets.reveal)
        return fields


def _decoder(field: dataclasses.Field[Any]) -> Callable[[Any], Any] | None:
    if field.name in _LISTS:
        return lambda text: () if text == "[]" else tuple(json.loads(text))
    if field.name == "field_confidence":
        return lambda text: text and json.loads(text)
    return {bool: bool, Status: Status}.get(field.type)  # type: ignore[arg-type]


_PARTS = (
    _Table("dispatches", Dispatch, leave_out=("task",)),
    _Table("attempts", Attempt),
    _Table("calls", Call),
    _Table("notes", Note),
    _Table("transcripts", Transcript),
    _Table("labels", Label),
)
_CHAINS = _Table(
    "chains", Chain, leave_out=(*(part.name for part in _PARTS), "id", "last_owner", "saved")
)


class Chains:
    """For use inside a transaction, by the other modules of the store."""

    def __init__(self, secrets: Secrets, files: Files, place: str) -> None:
        """`place` tells this state folder from the others of a shared ledger."""
        self._secrets, self.files, self.place = secrets, files, place

    def load(self, db: Db, chain_id: int) -> Chain:
        return self.load_all(db, [chain_id])[0]

    def load_all(self, db: Db, ids: Sequence[int]) -> list[Chain]:
        """With one query for each table, however many chains there are."""
        secrets, among = self._secrets, f"IN ({marks(ids)})"
        chains = {
            chain_id: Chain(**_CHAINS.fields(row, secrets), id=chain_id)
            for chain_id, *row in db.execute(
                f"SELECT id, {_CHAINS.listed} FROM chains WHERE id {among}", ids
            ).fetchall()
        }
        where = f"WHERE chain_id {among} ORDER BY chain_id, seq"
        tasks: defaultdict[int, list[Task]] = defaultdict(list)
        for chain_id, body in db.execute(
            f"SELECT chain_id, body FROM tasks {where}", ids
        ).fetchall():
            tasks[chain_id].append(self.files.task(db, body))
        for table in _PARTS:
            query = f"SELECT chain_id, seq, {table.listed} FROM {table.name} {where}"
            for chain_id, seq, *row in db.execute(query, ids).fetchall():
                chain, fields = chains[chain_id], table.fields(row, secrets)
                if table.record is Dispatch:
                    fields["task"] = chain.saved["tasks", seq] = tasks[chain_id][seq]
                getattr(chain, table.name).append(table.record(**fields))
        for chain in chains.values():
            chain.saved |= {(table.name, seq): values for table, seq, values in _rows(chain)}
        return [chains[chain_id] for chain_id in ids]

    def find(self, db: Db, name: str) -> Outcome:
        """By the start of an id."""
        prefix = name.strip().lower()
        query = "SELECT id, chain_id FROM dispatches WHERE id >= ? AND id < ? ORDER BY id LIMIT 6"
        rows = db.execute(query, (prefix, prefix + "~")).fetchall() if prefix.isalnum() else []
        if not rows and db.execute("SELECT 1 FROM jobs WHERE key = ?", (name,)).fetchone():
            raise UsageError(
                f"{name} is the key of a whole batch, and this needs one row's key or id. `ladder "
                f"results {name}` lists its rows, and `ladder promote --all --batch {name}` "
                "approves all that are staged."
            )
        if not rows:
            raise UsageError(
                f"there is no dispatch or key {name!r}. `ladder queue` and `ladder log` list "
                "them; if it is not there, check --state-dir."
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
            raise UsageError(
                f"the key {name!r} is in the batches {batches}. Name one with --batch."
            )
        if rows:
            chain = self.load(db, rows[0][0])
            return Outcome(chain, chain.last_run)
        if batch is not None and not is_id:
            raise UsageError(f"the batch {batch!r} has no row {name!r} that has run.")
        if not is_id and (listed := db.execute(_LISTED_WITH_KEY, (name,)).fetchone()):
            raise UsageError(f"the row {name!r} of the batch {listed[0]!r} has not run.")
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
            transitions.shelve(chain)
        changes = [
            (table, seq, before, values)
            for table, seq, values in _rows(chain)
            if (before := chain.saved.get((table.name, seq))) != values
        ]
        for table, seq, before, values in changes:
            if before is None:
                stored = list(values)
                for at in table.texts:
                    stored[at] = _stored(stored[at], self._secrets)
                _insert(db, chain, table, seq, stored)
            else:
                changed = {
                    column: _stored(new, self._secrets) if column in _TEXTS else new
                    for column, old, new in zip(table.columns, before, values, strict=True)
                    if old != new
                }
                _update(db, chain, table, seq, changed)
            is_a_bundle = table.record is Dispatch and chain.dispatches[seq].bundle
            if is_a_bundle and (before is None or "bundle" in changed):
                # Its file follows after the commit or, after a crash, in the next command.
                db.execute(_TO_BE_FILED, (chain.dispatches[seq].id, chain.id, self.place))
        for seq, dispatch in enumerate(chain.dispatches):
            if chain.saved.get(("tasks", seq)) is not dispatch.task:
                body = self.files.save(db, chain.id, dispatch.task)
                db.execute(_SAVE_TASK, (chain.id, seq, body))
                chain.saved["tasks", seq] = dispatch.task
        # Last, since a refusal above is undone in the database and could not be undone here.
        for table, seq, before, values in changes:
            chain.saved[table.name, seq] = values
            if table.record is Call:
                now = chain.calls[seq]
                db.totals.replace(Call(*before), now) if before else db.totals.add(now)

    def supersede(self, db: Db, chain: Chain) -> None:
        """Free the chain's key for a new chain, and shelve its bundle."""
        chain.superseded = True
        self.save(db, chain)


_TO_BE_FILED = "INSERT INTO unfiled VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
_SAVE_TASK = """
INSERT INTO tasks VALUES (?, ?, ?) ON CONFLICT (chain_id, seq) DO UPDATE SET body = excluded.body
"""


def _is_superseded(db: Db, chain: Chain) -> bool:
    """As it will be once it is saved. Another run may have changed that since it was loaded."""
    before = chain.saved.get(("chains", 0))
    if not before or before[_CHAINS.columns.index("superseded")] != chain.superseded:
        return chain.superseded
    return bool(db.execute("SELECT superseded FROM chains WHERE id = ?", (chain.id,)).fetchone()[0])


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
        statement = f"INSERT INTO chains ({table.listed}) SELECT {marks(values)} {_UNLESS_CHANGED}"
        chain.id = db.insert(statement, (*values, chain.batch, chain.key, chain.fingerprint))
        if chain.id is None:
            raise KeyTaken(f"another run has just taken the key {chain.key!r}")
    else:
        db.execute(table.insert, (*values, chain.id, seq))
    if table.record is Dispatch and (followup := chain.dispatches[seq]).bundle:
        db.execute("INSERT INTO unannounced VALUES (?, ?)", (followup.id, chain.last_owner or "-"))
    elif table.record is Label and chain.labels[seq].source == "person":
        db.execute("UPDATE jobs SET revision = revision + 1 WHERE key = ?", (chain.batch,))


def _stored(value: Any, secrets: Secrets) -> Any:
    """All text passes here, so no key can reach the ledger by a path that forgot to scrub it."""
    if isinstance(value, str):
        return secrets.hide(str(value))
    if isinstance(value, tuple | dict):
        return secrets.hide(json.dumps(value)) if value else "[]"
    return _rewritten(value, secrets.hide) if isinstance(value, bytes) else value


def _rewritten(value: str | bytes, rewrite: Callable[[str], str]) -> str | bytes:
    if isinstance(value, bytes):
        return rewrite(value.decode("latin-1")).encode("latin-1")
    return rewrite(str(value))
