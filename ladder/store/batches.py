"""Which rows a batch has, and which chain answers each."""

from collections.abc import Iterator, Mapping

from ladder.errors import UsageError
from ladder.records import Chain
from ladder.store.ledger import Db
from ladder.store.state import State

# Marks the key of a row that is known only by its content. No typed key can start with it.
BY_CONTENT = "\x1f"
_PAGE = 500


def shown_key(key: str | None) -> str | None:
    return None if key is None or key.startswith(BY_CONTENT) else key


def register(db: Db, state: State, batch: str, fingerprints: Mapping[str, str]) -> set[str]:
    """Record the present input, and retire the chains of changed rows. Returns the new keys."""
    query = "SELECT key, fingerprint, id FROM chains WHERE batch = ? AND key IS NOT NULL"
    known = db.execute(query + " AND NOT superseded", (batch,)).fetchall()
    before = db.execute("SELECT key FROM batch_rows WHERE batch = ?", (batch,)).fetchall()
    # A row known by its content changes by vanishing while another appears.
    appeared = fingerprints.keys() - {row[0] for row in known}
    some_appeared = any(key.startswith(BY_CONTENT) for key in appeared)
    vanished = {key for (key,) in before if key.startswith(BY_CONTENT)} - fingerprints.keys()
    for key, fingerprint, chain_id in known:
        if fingerprints.get(key, fingerprint) != fingerprint:
            supersede(db, state, state.load(db, chain_id))
        elif some_appeared and key in vanished and (chain := state.load(db, chain_id)).waiting:
            supersede(db, state, chain)
    db.execute("DELETE FROM batch_rows WHERE batch = ?", (batch,))
    rows = ((batch, position, key) for position, key in enumerate(fingerprints))
    db.executemany("INSERT INTO batch_rows VALUES (?, ?, ?)", rows)
    return appeared


def supersede(db: Db, state: State, chain: Chain) -> None:
    db.execute("UPDATE chains SET superseded = 1 WHERE id = ?", (chain.id,))
    state.put(db, chain)  # which discards its bundle


def rows(state: State, batch: str, *, earlier: bool) -> Iterator[tuple[str, Chain | None]]:
    """In input order, a page at a time, so that a slow reader never holds the ledger's lock."""
    present = state.ledger.read(lambda db: _present(db, batch))
    if earlier:
        present += state.ledger.read(lambda db: earlier_keys(db, batch))

    def load(keys: list[str]) -> list[tuple[str, Chain | None]]:
        return state.ledger.read(lambda db: [(key, state.by_key(db, batch, key)) for key in keys])

    pages = (present[start : start + _PAGE] for start in range(0, len(present), _PAGE))
    return (row for keys in pages for row in load(keys))


def earlier_keys(db: Db, batch: str) -> list[str]:
    """Rows that ran under this name, but are not in its latest input."""
    query = (
        "SELECT key FROM chains WHERE batch = ?1 AND key IS NOT NULL AND NOT superseded "
        "AND key NOT IN (SELECT key FROM batch_rows WHERE batch = ?1) ORDER BY id"
    )
    return [key for (key,) in db.execute(query, (batch,))]


def origins(db: Db, batch: str) -> dict[str, str]:
    """Each key of a batch that was made from a file, and the file's real path."""
    query = "SELECT key, origin FROM chains WHERE batch = ? AND key IS NOT NULL AND NOT superseded"
    return dict(db.execute(query + " AND origin IS NOT NULL", (batch,)).fetchall())


def require(db: Db, batch: str) -> None:
    if db.execute("SELECT 1 FROM batch_rows WHERE batch = ?", (batch,)).fetchone():
        return
    names = [name for (name,) in db.execute("SELECT DISTINCT batch FROM batch_rows LIMIT 10")]
    known = f"Batches here: {', '.join(names)}." if names else "None has run; check --state-dir."
    raise UsageError(f"there is no batch {batch!r}. {known}")


def _present(db: Db, batch: str) -> list[str]:
    require(db, batch)
    query = "SELECT key FROM batch_rows WHERE batch = ? ORDER BY position"
    return [key for (key,) in db.execute(query, (batch,))]
