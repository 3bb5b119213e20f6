"""Jobs, their steps and their rows, and which chain answers each row."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from ladder.domain.flow import step_key
from ladder.domain.jobs import Condition, Job, Link, Row, Step, file_of_a_part, placeholder
from ladder.domain.records import Chain
from ladder.domain.task import TaskFields, digest
from ladder.errors import UsageError
from ladder.escalation import LEARNED
from ladder.store.bundles import Bundles
from ladder.store.chains import Chains
from ladder.store.database import PAGE, Db, marks
from ladder.store.ledger import Ledger
from ladder.support.redact import Secrets

# Joins a row `r` to the chain `c` that answers it.
LIVE_CHAIN = "c.batch = r.batch AND c.key = r.key AND c.key IS NOT NULL AND NOT c.superseded"
# Whether the chain `c` answers a row that is in its job's input.
IS_LISTED = """
(NOT c.superseded AND EXISTS (SELECT 1 FROM job_rows AS listed
    WHERE listed.batch = c.batch AND listed.key = c.key AND listed.position IS NOT NULL))
"""
_WITH_CHAINS = f"FROM job_rows AS r LEFT JOIN chains AS c ON {LIVE_CHAIN} WHERE r.batch = ?"
_HEAD = "c.id, c.fingerprint, c.question, c.pruned, c.rechecked"
_ROW = "r.key, r.position, r.data, r.digest, r.fingerprint, r.attached, r.step, r.skipped"
_details = attrgetter("digest", "fingerprint", "attached", "skipped")
_ADD = """
INSERT INTO jobs (key, revision, parent) VALUES (?, 0, ?)
ON CONFLICT (key) DO UPDATE SET parent = coalesce(excluded.parent, jobs.parent)
"""
_LIST = """
INSERT INTO job_rows (
    batch, key, position, data, digest, fingerprint, attached, skipped, step, listed_at
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (batch, key) DO UPDATE SET
    position = excluded.position, data = excluded.data, digest = excluded.digest,
    fingerprint = excluded.fingerprint, attached = excluded.attached, step = excluded.step,
    skipped = excluded.skipped, listed_at = excluded.listed_at
"""
# A row with no key of its own has one that is made from its first digest.
# A file that is sent again may be cut differently, so none of its earlier parts can stay.
_UNLIST_PARTS = """
UPDATE job_rows SET position = NULL WHERE batch = ?1 AND key >= ?2 AND key < ?2 || '$'
  AND (key = ?2 OR substr(key, length(?2) + 1, 6) IN ('#pages', '#part='))
"""
_IS_LIKE = """
AND (r.digest IS NULL OR r.key IN (SELECT value FROM json_each(?2))
    OR r.digest IN (SELECT value FROM json_each(?2))
    OR substr(r.key, 2, 32) IN (SELECT value FROM json_each(?2)))
"""
_UNFINISHED = f"""
SELECT r.key {_WITH_CHAINS} AND r.position IS NOT NULL AND r.skipped IS NULL AND (
    c.id IS NULL OR c.stale IS NOT NULL OR EXISTS (
        SELECT 1 FROM dispatches AS d WHERE d.chain_id = c.id AND (
            d.status IN ('unavailable', 'over_budget', 'halted') OR d.provider_batch IS NOT NULL
            OR (d.bundle = 'staged' AND d.cause = 'credit_exhausted'))))
ORDER BY r.position
"""
_VERDICTS = """
SELECT c.key, c.id FROM labels AS l CROSS JOIN chains AS c ON c.id = l.chain_id
WHERE l.source = 'person' AND c.batch = ? ORDER BY l.id DESC
"""
_LEFT_BEHIND = f"""
SELECT count(*) FROM dispatches AS d CROSS JOIN chains AS c ON c.id = d.chain_id
WHERE {{}} AND c.batch = ? AND NOT {IS_LISTED}
"""


def within(key: str, batch: str = "c.batch") -> str:
    """Whether the batch is the one that the parameter `key` names, or a step of it. Null is any."""
    steps = f"SELECT key FROM jobs WHERE parent = {key}"
    return f"({key} IS NULL OR {batch} = {key} OR {batch} IN ({steps}))"


class ChainHead(NamedTuple):
    """Enough of a chain to tell whether it answers a task."""

    id: int
    fingerprint: str
    question: str | None
    pruned: bool
    rechecked: bool


class RowHead(NamedTuple):
    """Enough of a stored row to know it again."""

    key: str
    position: int | None
    digest: str | None
    fingerprint: str | None
    has_data: bool
    chain: ChainHead | None


class Changes(NamedTuple):
    """What listing a new input does to a job's earlier rows and chains, in this order."""

    renamed: Mapping[str, str]
    superseded: Sequence[int]
    edited: Mapping[int, Callable[[Chain], None]]
    added: Sequence[Chain]


class Jobs:
    def __init__(self, ledger: Ledger, chains: Chains, bundles: Bundles, secrets: Secrets) -> None:
        self._ledger, self._chains, self._bundles, self._secrets = ledger, chains, bundles, secrets

    def find(self, key: str) -> Job | None:
        for *head, links in self._ledger.rows("SELECT * FROM jobs WHERE key = ?", (key,)):
            found = map(Link._make, json.loads(links or "[]"))
            return Job._make(
                (*head, [x._replace(where=[*map(Condition._make, x.where)]) for x in found])
            )
        return None

    def require(self, key: str) -> Job:
        if not (job := self.find(key)):
            names = ", ".join(
                x for (x,) in self._ledger.rows("SELECT key FROM jobs ORDER BY key LIMIT 10")
            )
            hint = f"Batches here: {names}." if names else "None has run; check --state-dir."
            raise UsageError(f"there is no batch {key!r}. {hint}")
        return job

    def batches(self, key: str) -> list[str]:
        """A job file's steps, in order. Any other key stands for itself."""
        return [step_key(key, link.name) for link in self.require(key).links] or [key]

    def one_batch(self, key: str) -> str:
        """For a command that works on one step. A job's key will do if it has only one."""
        if (batches := self.batches(key))[1:]:
            raise UsageError(
                f"{key} has several steps. Name one of them: {', '.join(batches)}. For all of them "
                f"in one table: `ladder results {key} --table`."
            )
        return batches[0]

    def parent_of(self, batch: str) -> Job | None:
        job = self.find(batch)
        return self.find(job.parent) if job and job.parent else None

    def link_of(self, batch: str) -> Link | None:
        """None unless the batch is a step of a job file."""
        job = self.parent_of(batch) or Job("")
        return next((x for x in job.links if step_key(job.key, x.name) == batch), None)

    def proposed(self, batch: str) -> list[int]:
        """The chains whose answer is the student's, and waits for a claim."""
        query = f"""
            SELECT c.id FROM chains AS c JOIN dispatches AS d ON d.chain_id = c.id
            WHERE batch = ? AND key IS NOT NULL AND NOT superseded AND d.tier = '{LEARNED}'
              AND d.status = 'pending'
        """
        return [chain_id for (chain_id,) in self._ledger.rows(query, (batch,))]

    def children(self, key: str) -> list[str]:
        """The steps that it has, or has ever had."""
        return self._column("SELECT key FROM jobs WHERE parent = ?", key)

    def has_pruned_rows(self, key: str) -> bool:
        query = f"SELECT 1 FROM chains AS c WHERE {within('?1')} AND pruned LIMIT 1"
        return bool(self._column(query, key))

    def of_files(self) -> list[Job]:
        found = self._ledger.rows("SELECT key FROM jobs WHERE links IS NOT NULL")
        return [self.require(key) for (key,) in found]

    def has_asked(self, batch: str, question: str) -> bool:
        query = "SELECT 1 FROM steps WHERE batch = ? AND question = ?"
        return bool(self._ledger.rows(query, (batch, question)))

    def rename_steps(self, job: Job, renamed: Mapping[str, str]) -> None:
        """In two moves, since two steps may swap their names. The links change with them."""
        keys = {step_key(job.key, old): step_key(job.key, new) for old, new in renamed.items()}
        aside = [(f"\x1e{old}", old) for old in keys]
        back = [(new, f"\x1e{old}") for old, new in keys.items()]

        def rename(db: Db) -> None:
            for moves in (aside, back):
                db.executemany("UPDATE jobs SET key = ? WHERE key = ?", moves)
                for table in ("job_rows", "steps", "chains", "claims", "provider_batches"):
                    db.executemany(f"UPDATE {table} SET batch = ? WHERE batch = ?", moves)
            _save_links(db, job, {})

        self._ledger.write(rename)

    def heads(self, batch: str, like: Sequence[str] | None = None) -> list[RowHead]:
        """Those in the input come first, in its order.

        Given keys and digests, it leaves out the rows that could not be taken for one of those.
        """
        query = f"""
            SELECT r.key, r.position, r.digest, r.fingerprint, r.data IS NOT NULL, {_HEAD}
            {_WITH_CHAINS} {"" if like is None else _IS_LIKE}
            ORDER BY r.position IS NULL, r.position, r.listed_at DESC
        """
        values = (batch,) if like is None else (batch, json.dumps(like))
        return [
            RowHead._make((*row[:5], ChainHead._make(row[5:]) if row[5] else None))
            for row in self._ledger.rows(query, values)
        ]

    def has_old_chains(self, key: str) -> bool:
        """Whether this batch or single task has any from before ledger format 3."""
        query = """
            SELECT 1 FROM chains WHERE batch = ? AND key IS NOT NULL AND NOT superseded
              AND question IS NULL AND (batch != '' OR key = ?) LIMIT 1
        """
        return any(self._ledger.rows(query, (batch, key)) for batch in (key, ""))

    def next_position(self, batch: str) -> int:
        query = "SELECT coalesce(max(position) + 1, 0) FROM job_rows WHERE batch = ?"
        return int(self._column(query, batch)[0])

    def earlier_chains(self, batch: str) -> dict[str, list[ChainHead]]:
        """By row, those that have been superseded, the newest first."""
        query = f"SELECT key, {_HEAD} FROM chains AS c WHERE batch = ? AND superseded ORDER BY id"
        found = defaultdict(list)
        for key, *head in reversed(self._ledger.rows(query, (batch,))):
            found[key].append(ChainHead._make(head))
        return found

    def judged_chains(self, batch: str) -> dict[str, list[int]]:
        """By row, the chains that have a person's verdict, the newest verdict first."""
        found = defaultdict(list)
        for key, chain_id in dict.fromkeys(self._ledger.rows(_VERDICTS, (batch,))):
            found[key].append(chain_id)
        return found

    def struck(self, batch: str) -> set[str]:
        """The rows that were once caught in an outage which they may have caused."""
        query = """
            SELECT key FROM notes CROSS JOIN chains AS c ON c.id = chain_id
            WHERE notes.kind = 'struck' AND batch = ? AND NOT superseded
        """
        return set(self._column(query, batch))

    def started(self, batch: str) -> int:
        return int(self._column(f"SELECT count(c.id) {_WITH_CHAINS}", batch)[0])

    def unfinished(self, batch: str) -> list[str]:
        """The listed rows that a run may be able to take further."""
        return self._column(_UNFINISHED, batch)

    def keys(self, batch: str, *, earlier: bool = False) -> list[str]:
        """In input order. `earlier` adds the rows that ran, and have since left the input."""
        self.require(batch)
        listed = "position IS NOT NULL" + (" OR c.id IS NOT NULL" if earlier else "")
        query = (
            f"SELECT r.key {_WITH_CHAINS} AND ({listed}) ORDER BY position IS NULL, position, c.id"
        )
        return self._column(query, batch)

    def rows(self, batch: str, keys: Sequence[str]) -> Iterator[Row]:
        for start in range(0, len(keys), PAGE):
            page = self._ledger.read(partial(self._rows, batch, keys[start : start + PAGE]))
            yield from (row for row, _ in page)

    def with_chains(self, batch: str, keys: Sequence[str]) -> Iterator[tuple[Row, Chain]]:
        """A page at a time, so that a slow reader never holds the ledger's lock.

        A row that has not started, or is skipped, comes with a placeholder.
        """

        def load(page: Sequence[str], db: Db) -> list[tuple[Row, Chain]]:
            rows = self._rows(batch, page, db)
            ids = [chain_id for row, chain_id in rows if chain_id and not row.skipped]
            chains = {chain.id: chain for chain in self._chains.load_all(db, ids)}
            return [(x, chains.get(at) or placeholder(batch, x.key, x.skipped)) for x, at in rows]

        for start in range(0, len(keys), PAGE):
            yield from self._ledger.read(partial(load, keys[start : start + PAGE]))

    def listed(self, batch: str, *, earlier: bool = False) -> Iterator[tuple[Row, Chain]]:
        return self.with_chains(batch, self.keys(batch, earlier=earlier))

    def row_of(self, chain: Chain) -> Row | None:
        return (
            next(self.rows(chain.batch, [chain.key]), None) if chain.batch and chain.key else None
        )

    def is_current(self, chain: Chain) -> bool:
        """Whether its row still asks for it. Another run may have listed a newer input."""
        return not self._ledger.rows(
            "SELECT 1 FROM chains WHERE id = ? AND superseded", (chain.id,)
        )

    def earlier_answers(self, chain: Chain) -> list[str]:
        """The replies that its row has had on chains that are now superseded."""
        query = """
            SELECT text FROM chains AS c JOIN attempts ON chain_id = c.id
            WHERE batch = ? AND key = ? AND superseded AND text IS NOT NULL
        """
        return [text for (text,) in self._ledger.rows(query, (chain.batch, chain.key))]

    def left_behind(self, batch: str) -> tuple[int, int]:
        """Of rows that have changed or left: how many are staged, and how many at a provider."""
        staged, out = (
            self._column(_LEFT_BEHIND.format(condition), batch)[0]
            for condition in ("d.bundle = 'staged'", "d.provider_batch IS NOT NULL")
        )
        return int(staged), int(out)

    def origins(self, batch: str) -> dict[str, str]:
        """Each key of a batch that was made from a file, and the file's real path."""
        query = f"SELECT r.key, c.origin {_WITH_CHAINS} AND c.origin IS NOT NULL"
        return dict(self._ledger.rows(query, (batch,)))

    def recent_chains(self, batch: str, count: int) -> list[int]:
        query = "SELECT id FROM chains WHERE batch = ? AND key IS NOT NULL AND NOT superseded"
        rows = self._ledger.rows(f"{query} AND NOT pruned ORDER BY id DESC LIMIT ?", (batch, count))
        return [chain_id for (chain_id,) in rows]

    def latest_step(self, batch: str) -> Step | None:
        """That of the rows which were listed last."""
        query = """
            SELECT step FROM job_rows WHERE batch = ? AND position IS NOT NULL
            ORDER BY listed_at DESC, position DESC LIMIT 1
        """
        return next((self.step(x) for (x,) in self._ledger.rows(query, (batch,))), None)

    def step(self, step_id: int | None) -> Step | None:
        """None for a row that was listed before steps were stored."""

        def load(db: Db) -> Step | None:
            row = db.execute("SELECT body FROM steps WHERE id = ?", (step_id,)).fetchone()
            if not (row and row[0]):
                return None
            step = Step(*json.loads(row[0]))
            layers = (self._chains.files.task(db, str(x), TaskFields) for x in step[:2])
            return Step._make((*layers, *step[2:]))

        return self._ledger.read(load)

    def register(
        self, job: Job, step: Step, rows: Iterable[Row], changes: Changes, *, append: bool
    ) -> bool:
        """Stores a run's input, all or nothing. Returns False if the job has changed meanwhile."""
        batch, hide, now = job.key, self._secrets.hide, time.time()

        def register(db: Db) -> bool:
            db.execute(_ADD, (batch, None))
            bump = "UPDATE jobs SET revision = revision + 1 WHERE key = ? AND revision = ?"
            if not db.execute(bump, job[:2]).rowcount:
                return False
            _rename(db, batch, changes.renamed)
            if job.links:
                _save_links(db, job, changes.renamed)
            if not append:
                db.execute("UPDATE job_rows SET position = NULL WHERE batch = ?", (batch,))
            step_id = self._save_step(db, batch, step)
            listed = rows
            if append and step.format == "each" and not job.parent:
                listed = list(rows)
                files = {file_of_a_part(row.key) for row in listed}
                db.executemany(_UNLIST_PARTS, ((batch, path) for path in files))
            values = (
                (batch, x.key, x.position, hide(x.data or ""), *_details(x), step_id, now)
                for x in listed
            )
            db.executemany(_LIST, values)
            self.apply(db, changes)
            return True

        registered = self._ledger.write(register)
        self._bundles.sync()
        return registered

    def apply(self, db: Db, changes: Changes) -> None:
        retire = "UPDATE chains SET superseded = TRUE WHERE id = ?"
        db.executemany(retire, ((chain_id,) for chain_id in changes.superseded))
        query = "SELECT chain_id FROM dispatches WHERE bundle = 'staged'"
        staged = {chain_id for (chain_id,) in db.execute(query)}.intersection(changes.superseded)
        ids = [*staged, *changes.edited]
        for start in range(0, len(ids), PAGE):
            for chain in self._chains.load_all(db, ids[start : start + PAGE]):
                if edit := changes.edited.get(chain.id or 0):
                    edit(chain)
                self._chains.save(db, chain)  # which shelves the bundle of a superseded one
        for chain in changes.added:
            self._chains.save(db, chain)

    def step_id(self, batch: str, step: Step) -> int | None:
        """None if no row has been listed with this version of the step."""
        query = "SELECT id FROM steps WHERE batch = ? AND digest = ?"
        return next((x for (x,) in self._ledger.rows(query, (batch, self._digest(step)))), None)

    def _digest(self, step: Step) -> str:
        packed = self._chains.files.packed
        return digest([packed(step.task_file)[0], packed(step.flags)[0], step[2:]])

    def _save_step(self, db: Db, batch: str, step: Step) -> int:
        files, name = self._chains.files, (batch, self._digest(step))
        insert = (
            "INSERT INTO steps (batch, digest, question) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        )
        db.execute(insert, (*name, step.question))
        query = "SELECT id, body FROM steps WHERE batch = ? AND digest = ?"
        step_id, body = db.execute(query, name).fetchone()
        if body is None:
            layers = [
                files.save(db, step_id, x, "step_files") for x in (step.task_file, step.flags)
            ]
            body = json.dumps([*layers, *step[2:]])
            db.execute("UPDATE steps SET body = ? WHERE id = ?", (body, step_id))
        return int(step_id)

    def _rows(self, batch: str, keys: Sequence[str], db: Db) -> list[tuple[Row, int | None]]:
        query = f"SELECT {_ROW}, c.id {_WITH_CHAINS} AND r.key IN ({marks(keys)})"
        found = {x[0]: (Row(*x[:-1]), x[-1]) for x in db.execute(query, (batch, *keys)).fetchall()}
        for row, _ in found.values():
            row.data = row.data and self._secrets.reveal(row.data)
        return [found[key] for key in keys if key in found]

    def _column(self, query: str, batch: str) -> list[str]:
        return [value for (value,) in self._ledger.rows(query, (batch,))]


def _save_links(db: Db, job: Job, renamed: Mapping[str, str]) -> None:
    """A step's rows have the keys of the job's, so they are renamed with them."""
    update = "UPDATE jobs SET file = ?, links = ? WHERE key = ?"
    db.execute(update, (job.file, json.dumps(job.links), job.key))
    db.executemany(_ADD, ((step_key(job.key, link.name), job.key) for link in job.links))
    steps = db.execute("SELECT key FROM jobs WHERE parent = ?", (job.key,)).fetchall()
    for (batch,) in steps if renamed else ():
        own = {}
        for (key,) in db.execute("SELECT key FROM job_rows WHERE batch = ?", (batch,)):
            row = key if key in renamed else key.rpartition("#")[0]
            if row in renamed:
                own[key] = renamed[row] + key[len(row) :]
        _rename(db, batch, own)


def _rename(db: Db, batch: str, renamed: Mapping[str, str]) -> None:
    """In two moves, since two rows may swap their keys."""
    aside = [(f"\x1e{old}", batch, old) for old in renamed]
    back = [(new, batch, f"\x1e{old}") for old, new in renamed.items()]
    for moves in (aside, back):
        db.executemany("UPDATE job_rows SET key = ? WHERE batch = ? AND key = ?", moves)
        for kind in ("superseded", "NOT superseded"):  # each has an index of its own
            db.executemany(
                f"UPDATE chains SET key = ? WHERE batch = ? AND key = ? AND {kind}", moves
            )
