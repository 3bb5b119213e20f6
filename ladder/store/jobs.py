"""Jobs and their steps, and the one transaction that stores a run's input."""

import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from ladder.domain.flow import owner_of_an_item, renamed_uses, step_key
from ladder.domain.jobs import Condition, Job, Link, Row, Step, file_of_a_part, row_digest
from ladder.domain.records import Chain
from ladder.errors import UsageError
from ladder.store.bundles import Bundles
from ladder.store.chains import Chains
from ladder.store.database import PAGE, Db
from ladder.store.ledger import Ledger
from ladder.store.step_versions import StepVersions
from ladder.support.data_files import column_name
from ladder.support.redact import Secrets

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
# A file that is sent again may be cut differently, so none of its earlier parts can stay.
_UNLIST_PARTS = """
UPDATE job_rows SET position = NULL WHERE batch = ?1 AND key >= ?2 AND key < ?2 || '$'
  AND (key = ?2 OR substr(key, length(?2) + 1, 6) IN ('#pages', '#part='))
"""


class Changes(NamedTuple):
    """What listing a new input does to a job's earlier rows and chains, in this order."""

    renamed: Mapping[str, str]
    superseded: Sequence[int]
    edited: Mapping[int, Callable[[Chain], None]]
    added: Sequence[Chain]


class Jobs:
    def __init__(
        self,
        ledger: Ledger,
        chains: Chains,
        steps: StepVersions,
        bundles: Bundles,
        secrets: Secrets,
    ) -> None:
        self._ledger, self._chains, self._steps = ledger, chains, steps
        self._bundles, self._secrets = bundles, secrets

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

    def children(self, key: str) -> list[str]:
        """The steps that it has, or has ever had."""
        return [x for (x,) in self._ledger.rows("SELECT key FROM jobs WHERE parent = ?", (key,))]

    def of_files(self) -> list[Job]:
        found = self._ledger.rows("SELECT key FROM jobs WHERE links IS NOT NULL")
        return [self.require(key) for (key,) in found]

    def rename_steps(
        self, job: Job, renamed: Mapping[str, str], questions: Sequence[tuple[str, str, str]]
    ) -> None:
        """In two moves, since two steps may swap their names. The links change with them.

        `questions` has a later step's new question, its batch and its old question, where only a
        placeholder's name has changed.
        """
        keys = {step_key(job.key, old): step_key(job.key, new) for old, new in renamed.items()}
        aside = [(f"\x1e{old}", old) for old in keys]
        back = [(new, f"\x1e{old}") for old, new in keys.items()]
        aliases = {column_name(old): column_name(new) for old, new in renamed.items()}
        users = {
            step_key(job.key, link.name): columns
            for link in self.require(job.key).links
            if (columns := renamed_uses(link, aliases))
        }

        def rename(db: Db) -> None:
            for batch, columns in users.items():
                self._rename_columns(db, batch, columns)
            for moves in (aside, back):
                db.executemany("UPDATE jobs SET key = ? WHERE key = ?", moves)
                for table in ("job_rows", "steps", "chains", "claims", "provider_batches"):
                    db.executemany(f"UPDATE {table} SET batch = ? WHERE batch = ?", moves)
            for table in ("steps", "claims"):
                update = f"UPDATE {table} SET question = ? WHERE batch = ? AND question = ?"
                db.executemany(update, questions)
            _save_links(db, job, {})

        self._ledger.write(rename)

    def swap_rows(self, batch: str, pairs: Mapping[str, str]) -> None:
        """Each pair of keys changes places, whether or not both have a row."""
        both_ways = {**pairs, **{new: old for old, new in pairs.items()}}
        self._ledger.write(lambda db: _rename(db, batch, both_ways))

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
            step_id = self._steps.save(db, batch, step)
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

    def _rename_columns(self, db: Db, batch: str, names: Mapping[str, str]) -> None:
        """A step's rows hold the earlier answers that it was given, under their steps' names."""
        query = "SELECT key, data FROM job_rows WHERE batch = ? AND data IS NOT NULL"
        update = "UPDATE job_rows SET data = ?, digest = ? WHERE batch = ? AND key = ?"
        for key, stored in db.execute(query, (batch,)).fetchall():
            columns = json.loads(self._secrets.reveal(stored))
            data = json.dumps({names.get(name, name): x for name, x in columns.items()})
            db.execute(update, (self._secrets.hide(data), row_digest(data), batch, key))
        # Their order stays, since a chain's `content` was worked out in it.
        reads = db.execute("SELECT id, reads FROM chains WHERE batch = ?", (batch,)).fetchall()
        renamed = (
            (json.dumps([names.get(x, x) for x in json.loads(old)]), at) for at, old in reads
        )
        db.executemany("UPDATE chains SET reads = ? WHERE id = ?", renamed)


def _save_links(db: Db, job: Job, renamed: Mapping[str, str]) -> None:
    """A step's rows have the keys of the job's, so they are renamed with them."""
    update = "UPDATE jobs SET file = ?, links = ? WHERE key = ?"
    db.execute(update, (job.file, json.dumps(job.links), job.key))
    db.executemany(_ADD, ((step_key(job.key, link.name), job.key) for link in job.links))
    steps = db.execute("SELECT key FROM jobs WHERE parent = ?", (job.key,)).fetchall()
    for (batch,) in steps if renamed else ():
        own = {}
        for (key,) in db.execute("SELECT key FROM job_rows WHERE batch = ?", (batch,)):
            row = key if key in renamed else owner_of_an_item(key) or key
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
