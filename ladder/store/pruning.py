"""Deleting the prompts and answers of old chains. The record of what they cost stays."""

from functools import partial

from ladder.domain import transitions
from ladder.domain.records import Chain
from ladder.domain.task import BLANK
from ladder.store.bundles import Bundles
from ladder.store.chains import Chains
from ladder.store.ledger import Db, Ledger

_PAGE = 200
_UNAPPLIED = """
EXISTS (SELECT 1 FROM dispatches AS d JOIN attempts AS a ON a.chain_id = d.chain_id
        WHERE d.chain_id = c.id AND d.status = 'accepted' AND a.dispatch_id = d.id
          AND a.patch IS NOT NULL AND NOT EXISTS (SELECT 1 FROM notes WHERE chain_id = c.id
            AND dispatch_id = d.id AND kind IN ('applied', 'branched')))
"""
# A sample that has been paid for certifies nothing without the rest of its batch.
_BEING_CALIBRATED = """
SELECT batch FROM calibrations JOIN calibration_rows AS r USING (batch)
WHERE claim IS NULL AND r.sampled AND EXISTS (
    SELECT 1 FROM calls WHERE chain_id = r.chain_id AND (started_at >= :before OR outcome IS NULL))
"""
_CLOSED = f"""
SELECT id FROM chains AS c WHERE NOT pruned AND owner IS NULL AND created_at < :before
  AND id BETWEEN :first AND :last AND batch NOT IN ({_BEING_CALIBRATED})
  AND NOT EXISTS (SELECT 1 FROM dispatches WHERE chain_id = c.id
                  AND (bundle = 'staged' OR provider_batch IS NOT NULL
                       OR (status = 'needs_review' AND NOT c.superseded)))
  AND NOT EXISTS (SELECT 1 FROM calls WHERE chain_id = c.id AND started_at >= :before)
  AND NOT EXISTS (SELECT 1 FROM notes WHERE chain_id = c.id AND at >= :before)
  AND {_UNAPPLIED} = :unapplied
ORDER BY id
"""
_FORGET_ROW = """
DELETE FROM row_data WHERE (batch, key) = (SELECT batch, key FROM chains WHERE id = ?1)
  AND NOT EXISTS (SELECT 1 FROM chains AS c WHERE (c.batch, c.key) = (row_data.batch, row_data.key)
                  AND c.key IS NOT NULL AND NOT c.superseded AND NOT c.pruned AND c.id != ?1)
"""
_PINNED = "SELECT DISTINCT json_extract(body, '$.base') FROM tasks"
# The other notes can quote a task or an answer.
_KEPT_NOTES = (
    "promoted",
    "staged",
    "routed",
    "edited",
    "discarded",
    "resumed",
    "applied",
    "branched",
)


Pin = tuple[str, str]  # a repository, and the commit that pins a task's tree in it


class Pruning:
    def __init__(self, ledger: Ledger, chains: Chains, bundles: Bundles) -> None:
        self._ledger, self._chains, self._bundles = ledger, chains, bundles

    def count(self, before: float) -> int:
        return len(self._ledger.read(lambda db: _closed(db, before)))

    def count_unapplied(self, before: float) -> int:
        """Old chains that are kept because their accepted patch is nowhere else."""
        return len(self._ledger.read(lambda db: _closed(db, before, unapplied=True)))

    def prune(self, before: float) -> tuple[int, set[Pin]]:
        """How many chains were pruned, and the pinned trees that no task needs any more."""
        ids, count = self._ledger.read(lambda db: _closed(db, before)), 0
        pins: set[Pin] = set()
        # A page at a time, so that a running batch is not locked out for long.
        for start in range(0, len(ids), _PAGE):
            page = ids[start : start + _PAGE]
            count += self._ledger.write(partial(self._prune_page, page, before, pins))
        if count:
            self._ledger.write(self._chains.files.free_unused)
            self._ledger.compact()
        needed = {base for (base,) in self._ledger.rows(_PINNED)} if pins else set()
        return count, {(repo, base) for repo, base in pins if base not in needed}

    def _prune_page(self, page: list[int], before: float, pins: set[Pin], db: Db) -> int:
        db.execute("PRAGMA secure_delete = ON")
        still_closed = _closed(db, before, page[0], page[-1])
        for chain in (self._chains.load(db, chain_id) for chain_id in still_closed):
            pins.update((x.task.repo, x.task.base or "") for x in chain.dispatches if x.task.repo)
            db.execute(_FORGET_ROW, (chain.id,))
            self._chains.files.forget(db, chain.id)
            if transitions.can_resume(chain):  # with its task gone, its key must start afresh
                self._chains.supersede(db, chain)
            _forget(chain)
            self._chains.save(db, chain)
            for dispatch in chain.dispatches:
                if dispatch.bundle:
                    self._bundles.write(chain, dispatch, rewrite=True)
        return len(still_closed)


def _closed(
    db: Db, before: float, first: int = 0, last: int = 2**62, unapplied: bool = False
) -> list[int]:
    values = {"before": before, "first": first, "last": last, "unapplied": unapplied}
    return [row[0] for row in db.execute(_CLOSED, values)]


def _forget(chain: Chain) -> None:
    chain.pruned = True
    for dispatch in chain.dispatches:
        dispatch.task = BLANK.changed(task_class=dispatch.task.task_class)
        dispatch.reasons = dispatch.cause_reasons = ()
    for attempt in chain.attempts:
        attempt.text, attempt.patch, attempt.reasons = None, None, ()
        attempt.changed_files = ()
    for transcript in chain.transcripts:
        transcript.text = ""
    for note in chain.notes:
        if note.kind not in _KEPT_NOTES:
            note.detail = ""
