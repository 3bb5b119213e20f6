"""Forgetting the words of old chains, and keeping their money."""

from functools import partial

from ladder import transitions
from ladder.records import Chain
from ladder.store.ledger import Db
from ladder.store.state import State
from ladder.task import BLANK

_PAGE = 200
_CLOSED = """
SELECT id FROM chains AS c WHERE NOT pruned AND owner IS NULL AND created_at < :before
  AND id BETWEEN :first AND :last
  AND NOT EXISTS (SELECT 1 FROM dispatches WHERE chain_id = c.id
                  AND (bundle = 'staged' OR (status = 'needs_review' AND NOT c.superseded)))
  AND NOT EXISTS (SELECT 1 FROM calls WHERE chain_id = c.id AND started_at >= :before)
  AND NOT EXISTS (SELECT 1 FROM notes WHERE chain_id = c.id AND at >= :before)
ORDER BY id
"""
_PINNED = "SELECT DISTINCT json_extract(body, '$.base') FROM tasks"
# The other notes can quote a task or an answer.
_KEPT_NOTES = ("promoted", "staged", "routed", "edited", "discarded", "resumed", "applied")


def closed(db: Db, before: float, first: int = 0, last: int = 2**62) -> list[int]:
    return [row[0] for row in db.execute(_CLOSED, {"before": before, "first": first, "last": last})]


def prune(state: State, before: float) -> tuple[int, set[tuple[str, str]]]:
    """How many chains were pruned, and the pinned trees that no task needs any more."""
    pins: set[tuple[str, str]] = set()

    def prune_page(db: Db, page: list[int]) -> int:
        db.execute("PRAGMA secure_delete = ON")
        still_closed = closed(db, before, page[0], page[-1])
        for chain in (state.load(db, chain_id) for chain_id in still_closed):
            pins.update((x.task.repo, x.task.base or "") for x in chain.dispatches if x.task.repo)
            if transitions.can_resume(chain):  # with its task gone, its key must start afresh
                db.execute("UPDATE chains SET superseded = 1 WHERE id = ?", (chain.id,))
            _forget(chain)
            state.put(db, chain)
            for dispatch in chain.dispatches:
                if dispatch.bundle:
                    state.bundles.file(chain, dispatch, rewrite=True)
        return len(still_closed)

    ids = state.ledger.read(lambda db: closed(db, before))
    # A page at a time, so that a running batch is not locked out for long.
    pages = (ids[start : start + _PAGE] for start in range(0, len(ids), _PAGE))
    count = sum(state.ledger.write(partial(prune_page, page=page)) for page in pages)
    if count:
        state.ledger.compact()
    needed = (
        state.ledger.read(lambda db: {row[0] for row in db.execute(_PINNED)}) if pins else set()
    )
    return count, {(repo, base) for repo, base in pins if base not in needed}


def _forget(chain: Chain) -> None:
    chain.pruned = True
    for dispatch in chain.dispatches:
        dispatch.task = BLANK.changed(task_class=dispatch.task.task_class)
        dispatch.reasons = dispatch.cause_reasons = ()
    for attempt in chain.attempts:
        attempt.text, attempt.patch, attempt.reasons = None, None, ()
    for note in chain.notes:
        if note.kind not in _KEPT_NOTES:
            note.detail = ""
