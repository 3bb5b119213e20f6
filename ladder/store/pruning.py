"""Deleting the prompts and answers of old chains. The record of what they cost stays."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ladder.domain import transitions
from ladder.domain.records import Chain
from ladder.domain.task import BLANK
from ladder.store.bundles import FOLDERS, Bundles
from ladder.store.chains import Chains
from ladder.store.database import Db, marks
from ladder.store.flow import Needed
from ladder.store.job_rows import LIVE_CHAIN
from ladder.store.ledger import Ledger
from ladder.support.files import remove_tree

_PAGE = 200
_UNAPPLIED = """
EXISTS (SELECT 1 FROM dispatches AS d JOIN attempts AS a ON a.chain_id = d.chain_id
        WHERE d.chain_id = c.id AND d.status = 'accepted' AND a.dispatch_id = d.id
          AND a.patch IS NOT NULL AND NOT EXISTS (SELECT 1 FROM notes WHERE chain_id = c.id
            AND dispatch_id = d.id AND kind IN ('applied', 'branched')))
"""
# A sample that has been paid for certifies nothing without the rest of its batch.
_BEING_CALIBRATED = """
SELECT batch FROM claims JOIN claim_rows AS r ON r.claim_id = claims.id
WHERE match IS NULL AND r.sampled AND (tier = 'person' OR EXISTS (
    SELECT 1 FROM calls WHERE chain_id = r.chain_id AND (started_at >= :before OR outcome IS NULL)))
  AND EXISTS (SELECT 1 FROM chains WHERE id = r.chain_id AND NOT superseded)
"""
_CLOSED = f"""
SELECT id, batch, key, superseded FROM chains AS c
WHERE NOT pruned AND owner IS NULL AND created_at < :before
  AND id BETWEEN :first AND :last AND batch NOT IN ({_BEING_CALIBRATED})
  AND NOT EXISTS (SELECT 1 FROM dispatches WHERE chain_id = c.id
                  AND (bundle = 'staged' OR provider_batch IS NOT NULL
                       OR (status = 'needs_review' AND NOT c.superseded)))
  AND NOT EXISTS (SELECT 1 FROM calls WHERE chain_id = c.id AND started_at >= :before)
  AND NOT EXISTS (SELECT 1 FROM notes WHERE chain_id = c.id AND at >= :before)
  AND NOT EXISTS (SELECT 1 FROM job_rows AS r WHERE {LIVE_CHAIN} AND listed_at >= :before)
  AND (superseded OR NOT EXISTS (SELECT 1 FROM claim_rows WHERE chain_id = c.id
      AND kept IS NULL AND state != 'decided'
                                 AND claim_id IN (SELECT id FROM claims WHERE method = 'standing')))
  AND ({_UNAPPLIED}) = :unapplied
ORDER BY id
"""
# A row's digest stays, so that it is known again if it comes back.
_FORGET_ROWS = f"""
UPDATE job_rows AS r SET data = NULL WHERE data IS NOT NULL AND listed_at < ?
  AND NOT EXISTS (SELECT 1 FROM chains AS c WHERE {LIVE_CHAIN} AND NOT c.pruned)
  AND NOT EXISTS (SELECT 1 FROM jobs CROSS JOIN chains AS c ON c.batch = jobs.key AND c.key = r.key
                  WHERE jobs.parent = r.batch AND NOT c.superseded AND NOT c.pruned)
"""
_FORGET_STEPS = """
UPDATE steps SET body = NULL WHERE body IS NOT NULL
  AND id NOT IN (SELECT step FROM job_rows WHERE data IS NOT NULL AND step IS NOT NULL)
"""
_PINNED = "SELECT DISTINCT json_extract(body, '$.base') FROM tasks"
_OF_PRUNED_CHAINS = """
SELECT d.id, c.id FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id
WHERE d.id IN ({}) AND c.pruned AND d.bundle IS NOT NULL
"""
# The other notes can quote a task or an answer.
_KEPT_NOTES = (
    "promoted",
    "staged",
    "routed",
    "proposed",
    "edited",
    "discarded",
    "resumed",
    "applied",
    "branched",
)


Pin = tuple[str, str]  # a repository, and the commit that pins a task's tree in it


class _Closed(NamedTuple):
    id: int
    batch: str
    key: str | None
    superseded: bool


class Pruning:
    def __init__(
        self,
        ledger: Ledger,
        chains: Chains,
        bundles: Bundles,
        learned: Path,
        needed: Callable[[float], Needed],
    ) -> None:
        self._learned, self._needed = learned, needed
        self._ledger, self._chains, self._bundles = ledger, chains, bundles

    def count(self, before: float) -> int:
        return len(self._prunable(before))

    def count_unapplied(self, before: float) -> int:
        """Old chains that are kept because their accepted patch is nowhere else."""
        return len(self._ledger.read(lambda db: _closed(db, before, unapplied=True)))

    def prune(self, before: float) -> tuple[int, set[Pin]]:
        """How many chains were pruned, and the pinned trees that no task needs any more."""
        ids, count = self._prunable(before), 0
        pins: set[Pin] = set()
        # A page at a time, so that a running batch is not locked out for long.
        for start in range(0, len(ids), _PAGE):
            page = ids[start : start + _PAGE]
            count += self._ledger.write(partial(self._prune_page, page, before, pins))
        if self._ledger.write(partial(self._forget_rows, before)) or count:
            remove_tree(self._learned)  # it is made again from the rows that are left
            self._ledger.compact()
        if self._ledger.is_shared:
            self._prune_bundles_of_other_hosts()
        needed = {base for (base,) in self._ledger.rows(_PINNED)} if pins else set()
        return count, {(repo, base) for repo, base in pins if base not in needed}

    def _prunable(self, before: float) -> list[int]:
        if not (closed := self._ledger.read(lambda db: _closed(db, before))):
            return []
        needed = self._needed(before)
        return [x.id for x in closed if not needed.has(x.batch, x.key, x.superseded)]

    def _prune_bundles_of_other_hosts(self) -> None:
        """This folder may have files of chains that a `prune` on another host has emptied."""

        def rewrite(names: list[str], db: Db) -> None:
            found = dict(db.execute(_OF_PRUNED_CHAINS.format(marks(names)), names).fetchall())
            chains = self._chains.load_all(db, list(found.values()))
            bundles = [(x, x.dispatch(name)) for name, x in zip(found, chains, strict=True)]
            self._bundles.write(bundles, rewrite=True)

        filed = [name for folder in FOLDERS for name in self._bundles.filed(folder)]
        for start in range(0, len(filed), _PAGE):
            self._ledger.read(partial(rewrite, filed[start : start + _PAGE]))
        remove_tree(self._learned)

    def _forget_rows(self, before: float, db: Db) -> int:
        forgotten = (
            db.execute(_FORGET_ROWS, (before,)).rowcount + db.execute(_FORGET_STEPS).rowcount
        )
        db.execute("DELETE FROM step_files WHERE step IN (SELECT id FROM steps WHERE body IS NULL)")
        self._chains.files.free_unused(db)
        return forgotten

    def _prune_page(self, page: list[int], before: float, pins: set[Pin], db: Db) -> int:
        db.erase_thoroughly()
        still_closed = sorted({x.id for x in _closed(db, before, page[0], page[-1])} & {*page})
        for chain in self._chains.load_all(db, still_closed):
            pins.update((x.task.repo, x.task.base or "") for x in chain.dispatches if x.task.repo)
            self._chains.files.forget(db, chain.id)
            # With its task gone it could not be finished, so its key must start afresh.
            chain.superseded |= (
                bool(chain.stale) or chain.is_proposed or transitions.can_resume(chain)
            )
            _forget(chain)
            self._chains.save(db, chain)
            self._bundles.write([(chain, x) for x in chain.dispatches if x.bundle], rewrite=True)
        return len(still_closed)


def _closed(
    db: Db, before: float, first: int = 0, last: int = 2**62, unapplied: bool = False
) -> list[_Closed]:
    values = {"before": before, "first": first, "last": last, "unapplied": unapplied}
    return [_Closed(*row) for row in db.execute(_CLOSED, values)]


def _forget(chain: Chain) -> None:
    chain.pruned = True
    for label in chain.labels:  # one of `--choices` says nothing of its row, so that is kept
        if label.text not in chain.dispatch(label.dispatch_id).task.choices:
            label.text = None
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
