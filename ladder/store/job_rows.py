"""Reads a job's rows, and which chain answers each. `jobs.py` writes them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ladder.domain.jobs import Row, placeholder
from ladder.domain.records import Chain
from ladder.escalation import LEARNED
from ladder.store.chains import Chains
from ladder.store.database import PAGE, Db, marks
from ladder.store.jobs import Jobs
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
# A row with no key of its own has one that is made from its first digest.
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


class JobRows:
    def __init__(self, ledger: Ledger, chains: Chains, jobs: Jobs, secrets: Secrets) -> None:
        self._ledger, self._chains, self._jobs, self._secrets = ledger, chains, jobs, secrets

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

    def next_position(self, batch: str) -> int:
        query = "SELECT coalesce(max(position) + 1, 0) FROM job_rows WHERE batch = ?"
        return int(self._column(query, batch)[0])

    def keys(self, batch: str, *, earlier: bool = False) -> list[str]:
        """In input order. `earlier` adds the rows that ran, and have since left the input."""
        self._jobs.require(batch)
        listed = "position IS NOT NULL" + (" OR c.id IS NOT NULL" if earlier else "")
        query = (
            f"SELECT r.key {_WITH_CHAINS} AND ({listed}) ORDER BY position IS NULL, position, c.id"
        )
        return self._column(query, batch)

    def listed_since(self, batch: str, moment: float) -> set[str]:
        query = "SELECT key FROM job_rows WHERE batch = ? AND listed_at >= ?"
        return {key for (key,) in self._ledger.rows(query, (batch, moment))}

    def with_keys(self, batch: str, keys: Sequence[str]) -> Iterator[Row]:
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
            next(self.with_keys(chain.batch, [chain.key]), None)
            if chain.batch and chain.key
            else None
        )

    def started(self, batch: str) -> int:
        return int(self._column(f"SELECT count(c.id) {_WITH_CHAINS}", batch)[0])

    def unfinished(self, batch: str) -> list[str]:
        """The listed rows that a run may be able to take further."""
        return self._column(_UNFINISHED, batch)

    def proposed(self, batch: str) -> list[int]:
        """The chains whose answer is the student's, and waits for a claim."""
        query = f"""
            SELECT c.id FROM chains AS c JOIN dispatches AS d ON d.chain_id = c.id
            WHERE batch = ? AND key IS NOT NULL AND NOT superseded AND d.tier = '{LEARNED}'
              AND d.status = 'pending'
        """
        return [chain_id for (chain_id,) in self._ledger.rows(query, (batch,))]

    def struck(self, batch: str) -> set[str]:
        """The rows that were once caught in an outage which they may have caused."""
        query = """
            SELECT key FROM notes CROSS JOIN chains AS c ON c.id = chain_id
            WHERE notes.kind = 'struck' AND batch = ? AND NOT superseded
        """
        return set(self._column(query, batch))

    def origins(self, batch: str) -> dict[str, str]:
        """Each key of a batch that was made from a file, and the file's real path."""
        query = f"SELECT r.key, c.origin {_WITH_CHAINS} AND c.origin IS NOT NULL"
        return dict(self._ledger.rows(query, (batch,)))

    def chains_at_rest(self, batch: str, home: str) -> list[int]:
        """Of one user and host, superseded or not, but neither running nor pruned."""
        query = (
            "SELECT id FROM chains WHERE batch = ? AND home = ? AND owner IS NULL AND NOT pruned"
        )
        return [chain_id for (chain_id,) in self._ledger.rows(query, (batch, home))]

    def recent_chains(self, batch: str, count: int) -> list[int]:
        query = "SELECT id FROM chains WHERE batch = ? AND key IS NOT NULL AND NOT superseded"
        rows = self._ledger.rows(f"{query} AND NOT pruned ORDER BY id DESC LIMIT ?", (batch, count))
        return [chain_id for (chain_id,) in rows]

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

    def earlier_answers(self, chain: Chain) -> list[str]:
        """The replies that its row has had on chains that are now superseded."""
        query = """
            SELECT text FROM chains AS c JOIN attempts ON chain_id = c.id
            WHERE batch = ? AND key = ? AND superseded AND text IS NOT NULL
        """
        return [text for (text,) in self._ledger.rows(query, (chain.batch, chain.key))]

    def is_current(self, chain: Chain) -> bool:
        """Whether its row still asks for it. Another run may have listed a newer input."""
        return not self._ledger.rows(
            "SELECT 1 FROM chains WHERE id = ? AND superseded", (chain.id,)
        )

    def left_behind(self, batch: str) -> tuple[int, int]:
        """Of rows that have changed or left: how many are staged, and how many at a provider."""
        staged, out = (
            self._column(_LEFT_BEHIND.format(condition), batch)[0]
            for condition in ("d.bundle = 'staged'", "d.provider_batch IS NOT NULL")
        )
        return int(staged), int(out)

    def has_pruned_rows(self, key: str) -> bool:
        query = f"SELECT 1 FROM chains AS c WHERE {within('?1')} AND pruned LIMIT 1"
        return bool(self._column(query, key))

    def has_old_chains(self, key: str) -> bool:
        """Whether this batch or single task has any from before ledger format 3."""
        query = """
            SELECT 1 FROM chains WHERE batch = ? AND key IS NOT NULL AND NOT superseded
              AND question IS NULL AND (batch != '' OR key = ?) LIMIT 1
        """
        return any(self._ledger.rows(query, (batch, key)) for batch in (key, ""))

    def _rows(self, batch: str, keys: Sequence[str], db: Db) -> list[tuple[Row, int | None]]:
        query = f"SELECT {_ROW}, c.id {_WITH_CHAINS} AND r.key IN ({marks(keys)})"
        found = {x[0]: (Row(*x[:-1]), x[-1]) for x in db.execute(query, (batch, *keys)).fetchall()}
        for row, _ in found.values():
            row.data = row.data and self._secrets.reveal(row.data)
        return [found[key] for key in keys if key in found]

    def _column(self, query: str, batch: str) -> list[str]:
        return [value for (value,) in self._ledger.rows(query, (batch,))]
