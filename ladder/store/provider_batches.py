"""The record of each batch that was handed to a provider. Whoever owns one may change its rows."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import astuple

from ladder.domain import provider_batches
from ladder.domain.provider_batches import RemoteBatch
from ladder.escalation import Failure
from ladder.store.bundles import Bundles
from ladder.store.chains import Chains
from ladder.store.database import Db, marks
from ladder.store.job_rows import IS_LISTED, within
from ladder.store.ledger import Ledger
from ladder.store.locks import Locks
from ladder.store.owners import Owner

NEVER_SENT = "ladder stopped before the provider had its batch, so nothing was billed"
_PAGE = 500
# An account's limit grows with its use, so a refusal is not remembered for ever.
_REMEMBERED_S = 30 * 86_400
_LEAST_REFUSED = """
SELECT min(tokens) FROM provider_batches
WHERE lane = ? AND was_too_large AND tokens > 0 AND sent_at > ?
"""
_OPEN = f"""
SELECT * FROM provider_batches WHERE stage != 'done' AND ({within("?1", "batch")} OR token = ?1)
ORDER BY sent_at
"""
_ROWS = "SELECT chain_id FROM dispatches WHERE provider_batch = ? ORDER BY chain_id LIMIT ?"
_OUT = """
SELECT count(*), coalesce(sum(k.reserved), 0) FROM dispatches AS d
LEFT JOIN calls AS k ON k.chain_id = d.chain_id AND k.outcome IS NULL WHERE d.provider_batch = ?
"""
_RETIRED = f"""
SELECT c.id FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id
WHERE d.provider_batch = ? AND c.batch != '' AND NOT {IS_LISTED}
"""


class ProviderBatches:
    def __init__(self, ledger: Ledger, chains: Chains, bundles: Bundles, locks: Locks) -> None:
        self._ledger, self._chains, self._bundles, self._locks = ledger, chains, bundles, locks

    def open(self, name: str | None = None) -> list[RemoteBatch]:
        """Those that are not done. `name` is a batch's key, or one's token."""
        return [RemoteBatch(*row) for row in self._ledger.rows(_OPEN, (name,))]

    def queue(self, lane: str) -> tuple[int, int | None]:
        """The tokens that are out at a lane, and half of the least that it has lately refused."""
        out = (x.tokens for x in self.open() if x.lane == lane and x.stage in ("sending", "out"))
        ((refused,),) = self._ledger.rows(_LEAST_REFUSED, (lane, time.time() - _REMEMBERED_S))
        return sum(out), refused and max(1, refused // 2)

    def remote_ids(self) -> set[str]:
        return {name for (name,) in self._ledger.rows("SELECT remote_id FROM provider_batches")}

    def rows(self, remote: RemoteBatch) -> list[int]:
        """The chains that still wait for it."""
        return [chain_id for (chain_id,) in self._ledger.rows(_ROWS, (remote.token, 2**62))]

    def retired_rows(self, remote: RemoteBatch) -> list[int]:
        """Those of them that have left their batch's input, or changed in it."""
        return [x for (x,) in self._ledger.rows(_RETIRED, (remote.token,))]

    def outstanding(self, remote: RemoteBatch) -> tuple[int, int]:
        """How many rows wait for it, and the money that they hold."""
        ((rows, held),) = self._ledger.rows(_OUT, (remote.token,))
        return rows, held

    def save(self, remote: RemoteBatch) -> None:
        row = astuple(remote)

        def save(db: Db) -> None:
            db.execute("DELETE FROM provider_batches WHERE token = ?", (remote.token,))
            db.execute(f"INSERT INTO provider_batches VALUES ({marks(row)})", row)

        self._ledger.write(save)

    def take(self, remote: RemoteBatch, owner: Owner) -> RemoteBatch | None:
        """As it now stands. None if a live run has it."""
        if self._has_live_owner(remote):
            return None
        update = "UPDATE provider_batches SET owner = ? WHERE token = ? AND coalesce(owner, '') = ?"
        values = (owner.id, remote.token, remote.owner or "")
        taken = self._ledger.write(lambda db: db.execute(update, values).rowcount)
        return next(iter(self.open(remote.token)), None) if taken else None

    def take_back(
        self, remote: RemoteBatch, failure: str, reason: str, *, billed: bool = False
    ) -> None:
        """Free every row that still waits for it."""

        def free_a_page(db: Db) -> int:
            page = db.execute(_ROWS, (remote.token, _PAGE)).fetchall()
            for (chain_id,) in page:
                chain = self._chains.load(db, chain_id)
                provider_batches.take_back(chain, failure, reason, billed=billed)
                self._chains.save(db, chain)
            return len(page)

        while self._ledger.write(free_a_page):
            pass
        remote.stage = "over"
        self.save(remote)
        self._bundles.sync()

    def take_back_dead_drafts(self, new_owner: Callable[[], Owner]) -> None:
        for draft in self.open():
            if draft.stage == "drafting" and not self._has_live_owner(draft):
                with contextlib.closing(new_owner()) as owner:
                    # Read again, since its run may have sent it and then ended.
                    if (remote := self.take(draft, owner)) and remote.stage == "drafting":
                        self.take_back(remote, Failure.LANE_DOWN, NEVER_SENT)

    def _has_live_owner(self, remote: RemoteBatch) -> bool:
        return bool(remote.owner and self._locks.is_alive(remote.owner))
