"""What the ledger shows of how good the lanes, and the checks, are."""

import json
import time

from ladder.escalation import TABLE
from ladder.store.ledger import Db

_FIRST_ATTEMPTS = """
SELECT a.lane, c.task_class, sum(a.failure IS NULL AND audits.correct IS NOT 0), count(*)
FROM (SELECT chain_id, min(seq), lane, verdict, failure FROM attempts
      WHERE tier_cost IS NOT NULL GROUP BY chain_id) AS a
JOIN chains AS c ON c.id = a.chain_id
LEFT JOIN audits USING (chain_id)
WHERE a.verdict = 'passed' OR a.failure IN (SELECT value FROM json_each(?))
GROUP BY 1, 2
"""
_UNAUDITED = """
SELECT d.id FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id
WHERE d.status = 'accepted' AND c.kind = 'task' AND NOT c.pruned AND (?1 IS NULL OR c.batch = ?1)
  AND c.id NOT IN (SELECT chain_id FROM audits)
  AND NOT EXISTS (SELECT 1 FROM notes WHERE chain_id = c.id AND kind = 'accepted')
ORDER BY random() LIMIT ?2
"""


def first_attempts(db: Db) -> dict[tuple[str, str], tuple[int, int]]:
    """Passes and tries by lane and class. Later attempts see only hard tasks, and would mislead."""
    the_models_fault = json.dumps([name for name, row in TABLE.items() if row.climbs])
    rows = db.execute(_FIRST_ATTEMPTS, (the_models_fault,))
    return {(lane, task_class): (passed, tried) for lane, task_class, passed, tried in rows}


def sample(db: Db, count: int, batch: str | None) -> list[str]:
    """At random, from answers that checks accepted and no person has looked at."""
    return [row[0] for row in db.execute(_UNAUDITED, (batch, count))]


def audit(db: Db, chain_id: int | None, correct: bool, who: str) -> None:
    db.execute("REPLACE INTO audits VALUES (?, ?, ?, ?)", (chain_id, correct, who, time.time()))
