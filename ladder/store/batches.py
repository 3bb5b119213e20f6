"""Which rows a batch has, and which chain answers each."""

from collections.abc import Callable, Iterator, Mapping

from ladder.domain.records import BY_CONTENT, Chain
from ladder.errors import UsageError
from ladder.store.bundles import Bundles
from ladder.store.chains import Chains
from ladder.store.ledger import Db, Ledger
from ladder.support.redact import Secrets

_PAGE = 500
_LIVE = "FROM chains WHERE batch = ?1 AND key IS NOT NULL AND NOT superseded"
_KEEP = """
INSERT INTO row_data VALUES (?, ?, ?)
ON CONFLICT DO UPDATE SET data = excluded.data WHERE data != excluded.data
"""
_EARLIER = f"SELECT key {_LIVE} AND key NOT IN (SELECT key FROM batch_rows WHERE batch = ?1)"
_STRAY = """
SELECT count(*) FROM dispatches AS d CROSS JOIN chains AS c ON c.id = d.chain_id
WHERE {} AND c.batch = ?1
  AND (c.superseded OR c.key NOT IN (SELECT key FROM batch_rows WHERE batch = ?1))
"""
_STRAYS = "SELECT ({}), ({})".format(
    _STRAY.format("d.bundle = 'staged'"), _STRAY.format("d.provider_batch IS NOT NULL")
)


class Batches:
    def __init__(self, ledger: Ledger, chains: Chains, bundles: Bundles, secrets: Secrets) -> None:
        self._secrets = secrets
        self._ledger, self._chains, self._bundles = ledger, chains, bundles

    def fingerprints(self, batch: str) -> dict[str, str]:
        """By key, for every row that has a chain."""
        return dict(self._ledger.rows(f"SELECT key, fingerprint {_LIVE}", (batch,)))

    def struck(self, batch: str) -> set[str]:
        """The keys of rows that were once caught in an outage of their lane's own making."""
        noted = "EXISTS (SELECT 1 FROM notes WHERE chain_id = chains.id AND kind = 'struck')"
        return {key for (key,) in self._ledger.rows(f"SELECT key {_LIVE} AND {noted}", (batch,))}

    def keys(self, batch: str) -> list[str]:
        """Of its latest input, in order."""
        query = "SELECT key FROM batch_rows WHERE batch = ? ORDER BY position"
        return [key for (key,) in self._ledger.rows(query, (batch,))]

    def data(self, batch: str, key: str | None) -> str | None:
        """A row's own columns, as JSON. Format 1 did not keep them."""
        query = "SELECT data FROM row_data WHERE batch = ? AND key = ?"
        rows = self._ledger.rows(query, (batch, key)) if batch else []
        return self._secrets.reveal(rows[0][0]) if rows else None

    def strays(self, batch: str) -> tuple[int, int]:
        """Of work that its latest input lacks: how much is staged, and how much at a provider."""
        staged, out = self._ledger.rows(_STRAYS, (batch,))[0]
        return staged, out

    def latest(self, batch: str, count: int) -> list[int]:
        query = f"SELECT id {_LIVE} AND NOT pruned ORDER BY id DESC LIMIT ?2"
        return [chain_id for (chain_id,) in self._ledger.rows(query, (batch, count))]

    def register(
        self, batch: str, fingerprints: Mapping[str, str], data_at: Callable[[int], str]
    ) -> set[str]:
        """Record the present input, and retire the chains of changed rows. Returns the new keys."""

        def register(db: Db) -> set[str]:
            new = self._retire_changed(db, batch, fingerprints)
            db.execute("DELETE FROM batch_rows WHERE batch = ?", (batch,))
            rows = ((batch, position, key) for position, key in enumerate(fingerprints))
            db.executemany("INSERT INTO batch_rows VALUES (?, ?, ?)", rows)
            hide = self._secrets.hide
            db.executemany(
                _KEEP, ((batch, x, hide(data_at(at))) for at, x in enumerate(fingerprints))
            )
            return new

        new = self._ledger.write(register)
        self._bundles.sync()
        return new

    def rows(self, batch: str, *, earlier: bool = False) -> Iterator[tuple[str, Chain | None]]:
        """In input order, a page at a time, so that a slow reader never holds the ledger's lock.

        `earlier` adds the rows that ran under this name, but are not in its latest input.
        """
        self.require(batch)
        keys = self.keys(batch)
        if earlier:
            keys += [key for (key,) in self._ledger.rows(f"{_EARLIER} ORDER BY id", (batch,))]

        def load(page: list[str]) -> list[tuple[str, Chain | None]]:
            return self._ledger.read(
                lambda db: [(key, self._chains.by_key(db, batch, key)) for key in page]
            )

        pages = (keys[start : start + _PAGE] for start in range(0, len(keys), _PAGE))
        return (row for page in pages for row in load(page))

    def origins(self, batch: str) -> dict[str, str]:
        """Each key of a batch that was made from a file, and the file's real path."""
        query = f"SELECT key, origin {_LIVE} AND origin IS NOT NULL"
        return dict(self._ledger.rows(query, (batch,)))

    def require(self, batch: str) -> None:
        if self._ledger.rows("SELECT 1 FROM batch_rows WHERE batch = ? LIMIT 1", (batch,)):
            return
        names = [x for (x,) in self._ledger.rows("SELECT DISTINCT batch FROM batch_rows LIMIT 10")]
        hint = f"Batches here: {', '.join(names)}." if names else "None has run; check --state-dir."
        raise UsageError(f"there is no batch {batch!r}. {hint}")

    def _retire_changed(self, db: Db, batch: str, fingerprints: Mapping[str, str]) -> set[str]:
        known = db.execute(f"SELECT key, fingerprint, id {_LIVE}", (batch,)).fetchall()
        before = db.execute("SELECT key FROM batch_rows WHERE batch = ?", (batch,)).fetchall()
        # An edit to a row that is known by its content shows as one row gone and another new.
        new = fingerprints.keys() - {row[0] for row in known}
        some_are_new = any(key.startswith(BY_CONTENT) for key in new)
        gone = {key for (key,) in before if key.startswith(BY_CONTENT)} - fingerprints.keys()
        for key, fingerprint, chain_id in known:
            if fingerprints.get(key, fingerprint) != fingerprint:
                self._chains.supersede(db, self._chains.load(db, chain_id))
            elif (
                some_are_new
                and key in gone
                and (chain := self._chains.load(db, chain_id)).staged_dispatch
            ):
                self._chains.supersede(db, chain)
        return new
