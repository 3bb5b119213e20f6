"""Evidence of quality: how often each lane passes, and how often the checks were wrong."""

import json
import time

from ladder.escalation import TABLE
from ladder.store.job_rows import within
from ladder.store.ledger import Ledger

_FIRST_ATTEMPTS = """
SELECT a.lane, c.task_class,
    count(*) FILTER (WHERE a.failure IS NULL AND coalesce(audits.correct, TRUE)), count(*)
FROM (SELECT chain_id, min(seq) AS seq FROM attempts WHERE tier_cost IS NOT NULL GROUP BY 1) AS own
JOIN attempts AS a USING (chain_id, seq) JOIN chains AS c ON c.id = a.chain_id
LEFT JOIN audits ON audits.chain_id = c.id
WHERE c.kind != 'probe'
  AND (a.verdict = 'passed' OR a.failure IN (SELECT value FROM json_each(?)))
GROUP BY 1, 2
"""
_USUAL_OUTPUT = """
SELECT CASE WHEN count(*) >= 5 THEN avg(k.output_tokens) END
FROM calls AS k JOIN chains AS c ON c.id = k.chain_id
WHERE k.chain_id > (SELECT max(id) - 2000 FROM chains) AND k.provider || '/' || k.model = ?
  AND k.role = 'answer' AND k.outcome = 'answered' AND c.task_class = ? AND c.kind = 'task'
"""
_UNAUDITED = f"""
SELECT d.id FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id
WHERE d.status = 'accepted' AND c.kind = 'task' AND NOT c.pruned AND {within("?1")}
  AND c.id NOT IN (SELECT chain_id FROM audits)
  AND NOT EXISTS (SELECT 1 FROM notes WHERE chain_id = c.id AND kind = 'accepted')
ORDER BY random() LIMIT ?2
"""


_AUDIT = """
INSERT INTO audits VALUES (?, ?, ?, ?) ON CONFLICT (chain_id) DO UPDATE
SET correct = excluded.correct, who = excluded.who, at = excluded.at
"""


class Evidence:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def first_attempts(self) -> dict[tuple[str, str], tuple[int, int]]:
        """Passes and tries by lane and class. Later attempts see only hard tasks, so mislead."""
        the_models_fault = json.dumps([name for name, row in TABLE.items() if row.climbs])
        rows = self._ledger.rows(_FIRST_ATTEMPTS, (the_models_fault,))
        return {(lane, task_class): (passed, tried) for lane, task_class, passed, tried in rows}

    def usual_output(self, lane: str, task_class: str) -> float | None:
        """The mean tokens of the lane's recent answers to this class, if it has given enough."""
        found: float | None = self._ledger.rows(_USUAL_OUTPUT, (lane, task_class))[0][0]
        return found

    def sample(self, count: int, batch: str | None) -> list[str]:
        """Random ids of answers that checks accepted and no person has looked at."""
        return [name for (name,) in self._ledger.rows(_UNAUDITED, (batch, count))]

    def audit(self, chain_id: int | None, correct: bool, who: str) -> None:
        row = (chain_id, correct, who, time.time())
        self._ledger.write(lambda db: db.execute(_AUDIT, row))
