"""Lists of dispatches, read straight from the tables so that they stay quick in a large ledger."""

import json
from typing import NamedTuple

from ladder.store.job_rows import IS_LISTED, within
from ladder.store.ledger import Ledger

_STAGED = f"""
SELECT d.id, p.id, c.batch, c.key, c.task_class, p.tier, d.tier, d.cause, d.quote,
    (SELECT substr(text, 1, 2000) FROM attempts WHERE chain_id = d.chain_id AND text IS NOT NULL
     ORDER BY checks_passed DESC, seq DESC LIMIT 1),
    c.id, c.batch != '' AND NOT {IS_LISTED}, d.cause_reasons
FROM dispatches AS d INDEXED BY dispatches_staged
JOIN dispatches AS p ON p.id = d.parent_id JOIN chains AS c ON c.id = d.chain_id
WHERE d.bundle = 'staged' ORDER BY d.chain_id
"""
_NEEDING_REVIEW = f"""
SELECT d.id FROM dispatches AS d INDEXED BY dispatches_held JOIN chains AS c ON c.id = d.chain_id
WHERE d.status = 'needs_review' AND NOT c.superseded AND {within("?1")}
ORDER BY CASE WHEN EXISTS (SELECT 1 FROM notes WHERE chain_id = c.id AND kind = 'referred')
    THEN d.id ELSE '' END, d.chain_id
"""
# A row that was drawn for an audit waits for the reference, and not for a person.
_KEYS_THAT_WAIT = f"""
SELECT DISTINCT c.key FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id
WHERE (d.status = 'needs_review' OR (d.bundle = 'staged' AND NOT d.sampled))
  AND c.batch = ? AND {IS_LISTED}
"""
_COUNT = f"""
SELECT count(*), coalesce(sum(quote), 0) FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id
WHERE {{}} AND {within("?1")}
"""
_CLIMBED = """
d.status = 'staged' AND NOT EXISTS (SELECT 1 FROM dispatches AS next
    WHERE next.chain_id = d.chain_id AND next.parent_id = d.id AND next.bundle = 'staged')
"""
_RECENT = f"""
WITH found AS (
    SELECT d.*, c.key, c.batch, c.task_class, {_CLIMBED} AS climbed
    FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id
    WHERE d.created_at >= :since AND (:status IS NULL OR (d.status = :status AND NOT ({_CLIMBED})))
      AND {within(":batch")}
      AND (:text IS NULL OR holds(c.key, :text) OR holds(d.reasons, :text)
        OR EXISTS (SELECT 1 FROM tasks AS t WHERE (t.chain_id, t.seq) = (d.chain_id, d.seq)
                   AND task_holds(t.body, :text))
        OR d.chain_id IN (SELECT chain_id FROM file_uses WHERE sha256 IN (
            SELECT sha256 FROM files WHERE CASE WHEN is_text THEN holds(content, :text) END))
        OR EXISTS (SELECT 1 FROM attempts AS a WHERE a.chain_id = d.chain_id
                   AND a.dispatch_id = d.id AND holds(a.text, :text)))
    ORDER BY d.created_at DESC LIMIT :count
)
SELECT f.id, f.parent_id, f.created_at, f.status, f.tier, f.failure, f.key, f.batch, f.task_class,
    (SELECT coalesce(sum(cost), 0) FROM calls WHERE chain_id = f.chain_id AND dispatch_id = f.id),
    substr(json_extract(t.body, '$.prompt'), 1, 500), f.climbed
FROM found AS f JOIN tasks AS t USING (chain_id, seq) ORDER BY f.created_at DESC
"""


class StagedRow(NamedTuple):
    id: str
    parent: str
    batch: str
    key: str | None
    task_class: str
    tier_from: str
    tier_to: str
    failure_class: str
    quote: int
    rejected: str | None
    chain_id: int
    has_left: bool  # its row is no longer in the batch's input
    reasons: list[str]


class LogRow(NamedTuple):
    id: str
    parent_dispatch: str | None
    time: float
    status: str
    tier: str
    failure_class: str | None
    key: str | None
    batch: str
    task_class: str
    cost: int
    prompt: str
    climbed: bool


class Listings:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def staged(self) -> list[StagedRow]:
        rows = self._ledger.rows(_STAGED)
        return [StagedRow._make((*row[:-1], json.loads(row[-1]))) for row in rows]

    def waiting(self, batch: str | None) -> tuple[int, int, int, int]:
        """The staged bundles and their worst case, answers to review, and rows at a provider."""
        ((staged, worst),) = self._ledger.rows(_COUNT.format("bundle = 'staged'"), (batch,))
        ((out, _),) = self._ledger.rows(_COUNT.format("provider_batch IS NOT NULL"), (batch,))
        return staged, worst, len(self.needing_review(batch)), out

    def needing_review(self, batch: str | None) -> list[str]:
        """Those that a claim has referred come last, in the order of their random ids."""
        return [name for (name,) in self._ledger.rows(_NEEDING_REVIEW, (batch,))]

    def keys_that_wait(self, batch: str) -> list[str]:
        return [key for (key,) in self._ledger.rows(_KEYS_THAT_WAIT, (batch,))]

    def recent(
        self, text: str | None, status: str | None, batch: str | None, since: float, count: int
    ) -> list[LogRow]:
        values = {"text": text, "status": status, "batch": batch, "since": since, "count": count}
        return list(map(LogRow._make, self._ledger.rows(_RECENT, values)))
