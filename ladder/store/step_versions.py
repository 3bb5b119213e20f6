"""Each version of a job's step, kept for as long as a row was listed with it."""

import json

from ladder.domain.jobs import Step
from ladder.domain.task import TaskFields, digest
from ladder.store.database import Db
from ladder.store.files import Files
from ladder.store.ledger import Ledger


class StepVersions:
    def __init__(self, ledger: Ledger, files: Files) -> None:
        self._ledger, self._files = ledger, files

    def find(self, step_id: int | None) -> Step | None:
        """None for a row that was listed before steps were stored."""

        def load(db: Db) -> Step | None:
            row = db.execute("SELECT body FROM steps WHERE id = ?", (step_id,)).fetchone()
            if not (row and row[0]):
                return None
            step = Step(*json.loads(row[0]))
            layers = (self._files.task(db, str(x), TaskFields) for x in step[:2])
            return Step._make((*layers, *step[2:]))

        return self._ledger.read(load)

    def latest(self, batch: str) -> Step | None:
        """That of the rows which were listed last."""
        query = """
            SELECT step FROM job_rows WHERE batch = ? AND position IS NOT NULL
            ORDER BY listed_at DESC, position DESC LIMIT 1
        """
        return next((self.find(x) for (x,) in self._ledger.rows(query, (batch,))), None)

    def id_of(self, batch: str, step: Step) -> int | None:
        """None if no row has been listed with this version of the step."""
        query = "SELECT id FROM steps WHERE batch = ? AND digest = ?"
        return next((x for (x,) in self._ledger.rows(query, (batch, self._digest(step)))), None)

    def has_any(self, batch: str) -> bool:
        return bool(self._ledger.rows("SELECT 1 FROM steps WHERE batch = ? LIMIT 1", (batch,)))

    def has_asked(self, batch: str, question: str) -> bool:
        query = "SELECT 1 FROM steps WHERE batch = ? AND question = ?"
        return bool(self._ledger.rows(query, (batch, question)))

    def save(self, db: Db, batch: str, step: Step) -> int:
        files, name = self._files, (batch, self._digest(step))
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

    def _digest(self, step: Step) -> str:
        packed = self._files.packed
        return digest([packed(step.task_file)[0], packed(step.flags)[0], step[2:]])
