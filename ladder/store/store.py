"""One state folder. Each method is one transaction, and no caller sees a connection.

A run claims a chain, reserves and settles its calls, and releases it. Callbacks run inside the
transaction, under the write lock, so they may only look at and change the records they are given.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from ladder.domain import transitions
from ladder.domain.budgets import CommandBudget, Limit, Refusal, refusal
from ladder.domain.guards import require_staged
from ladder.domain.records import Call, Chain, Dispatch, Outcome
from ladder.errors import StorageError
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import Budget
from ladder.store import budgets, cooldowns, ledger
from ladder.store.announcements import Announcements
from ladder.store.batches import Batches
from ladder.store.bundles import Bundles
from ladder.store.calibrations import Calibrations
from ladder.store.chains import Chains
from ladder.store.cooldowns import Cooldown, Cooldowns
from ladder.store.evidence import Evidence
from ladder.store.files import Files
from ladder.store.ledger import Db, Ledger
from ladder.store.listings import Listings
from ladder.store.outputs import Outputs
from ladder.store.owners import Owner, user
from ladder.store.provider_batches import ProviderBatches
from ladder.store.pruning import Pruning
from ladder.store.spend import SpendQueries
from ladder.store.strikes import Strikes
from ladder.support import locks
from ladder.support.files import remove_tree
from ladder.support.redact import Secrets

LEDGER_NAME = "ledger.sqlite3"
_PAGE, _CHAINS_AT_ONCE = 1000, 100
_STAMPS = """
SELECT id, (owner IS NOT NULL) || (SELECT group_concat(status || ifnull(bundle, ''), '')
    FROM (SELECT status, bundle FROM dispatches WHERE chain_id = c.id ORDER BY seq))
FROM chains AS c WHERE id IN (SELECT value FROM json_each(?))
"""


def stamp(chain: Chain) -> str:
    """Changes whenever the chain's result does. `_STAMPS` works out the same in SQL."""
    states = (f"{each.status}{each.bundle or ''}" for each in chain.dispatches)
    return sys.intern(f"{int(bool(chain.owner))}{''.join(states)}")


def find_folder(choice: str | os.PathLike[str] | None) -> Path:
    if chosen := choice or os.environ.get("LADDER_STATE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    import platformdirs

    return platformdirs.user_state_path("ladder")


class Store:
    def __init__(self, folder: Path, secrets: Secrets, *, create: bool) -> None:
        """Without `create`, a folder that has no ledger reads as empty and is left alone."""
        self.folder = folder
        self._owners, self._work = folder / "owners", folder / "work"
        self._ledger = Ledger(_ledger_path(folder, create))
        self._chains = Chains(secrets, Files(self._ledger, secrets))
        self.exists = self._ledger.exists
        self.bundles = Bundles(folder / "bundles", self._ledger, self._chains, secrets)
        self.batches = Batches(self._ledger, self._chains, self.bundles, secrets)
        self.pruning = Pruning(self._ledger, self._chains, self.bundles)
        self.calibrations = Calibrations(self._ledger)
        self.cooldowns = Cooldowns(self._ledger)
        self.evidence = Evidence(self._ledger)
        self.listings = Listings(self._ledger)
        self.outputs = Outputs(self._ledger)
        self.strikes = Strikes(self._ledger, self._chains, self.bundles)
        self.announcements = Announcements(self._ledger, self._owners)
        self.spend = SpendQueries(self._ledger)
        self.provider_batches = ProviderBatches(
            self._ledger, self._chains, self.bundles, self._owners
        )

    def close(self) -> None:
        self._ledger.close()

    def new_owner(self) -> Owner:
        return Owner(self._owners, self._work)

    def find(self, name: str) -> Outcome:
        """A dispatch by its id or a unique prefix of it, with its chain."""
        return self._ledger.read(lambda db: self._chains.find(db, name))

    def find_row(self, name: str, batch: str | None = None) -> Outcome:
        """As `find`, but a key names its chain's latest dispatch."""
        return self._ledger.read(lambda db: self._chains.find_row(db, name, batch))

    def by_key(self, batch: str, key: str) -> Chain | None:
        return self._ledger.read(lambda db: self._chains.by_key(db, batch, key))

    def chains(self, ids: Sequence[int]) -> Iterator[Chain]:
        """A page at a time, so that a slow reader never holds the ledger's lock."""

        def load(page: Sequence[int], db: Db) -> list[Chain]:
            return [self._chains.load(db, chain_id) for chain_id in page]

        for start in range(0, len(ids), _CHAINS_AT_ONCE):
            yield from self._ledger.read(partial(load, ids[start : start + _CHAINS_AT_ONCE]))

    def is_owned(self, chain: Chain) -> bool:
        query = "SELECT 1 FROM chains WHERE id = ? AND owner IS NOT NULL"
        return bool(self._ledger.rows(query, (chain.id,)))

    def changed_since(self, stamps: Mapping[int, str]) -> Iterator[Chain]:
        """Those of the chains whose `stamp` is no longer the one given."""
        ids = list(stamps)
        for start in range(0, len(ids), _PAGE):
            for chain_id, now in self._ledger.rows(
                _STAMPS, (json.dumps(ids[start : start + _PAGE]),)
            ):
                if now != stamps[chain_id]:
                    yield self._ledger.read(partial(self._chains.load, chain_id=chain_id))

    def claim(self, name: str, owner: Owner, admit: Callable[[Chain, Dispatch], None]) -> Outcome:
        """Take a chain unless `admit` raises. Of any number of racers, exactly one gets it."""

        def claim(db: Db) -> Outcome:
            found = self._chains.find(db, name)
            admit(*found)
            owner.hold(found.chain)
            self._chains.save(db, found.chain)
            return found

        return self._ledger.write(claim)

    def claim_by_key(
        self, batch: str, key: str, owner: Owner, admit: Callable[[Chain], bool]
    ) -> Chain | None:
        """`admit` may change a chain that nobody holds, and says whether to take it."""

        def claim(db: Db) -> Chain | None:
            if (chain := self._chains.by_key(db, batch, key)) and not chain.owner:
                if admit(chain):
                    owner.hold(chain)
                self._chains.save(db, chain)
            return chain

        return self._ledger.write(claim)

    def reserve(
        self,
        chain: Chain,
        call: Call,
        lane: Lane,
        budget: Budget,
        command: CommandBudget,
        quote: Limit | None,
    ) -> Refusal | Cooldown | None:
        """Record a call and hold its worst case, or say why it may not be sent."""

        def reserve(db: Db) -> Refusal | Cooldown | None:
            if chain.id is not None:
                self._chains.save(db, chain)  # its last call may still count as held
            if cooldown := cooldowns.active(db, lane):
                return cooldown
            call.started_at = time.time()
            limits = budgets.limits_on(db, chain, budget, call.started_at)
            if refused := refusal([*limits, *filter(None, (command.limit, quote))], call.reserved):
                return refused
            chain.calls.append(call)
            self._chains.save(db, chain)
            command.hold(call.reserved)
            return None

        return self._ledger.write(reserve)

    def settle(self, chain: Chain) -> None:
        """Save what a held chain has spent and learnt since its last reservation."""
        self._ledger.write(lambda db: self._chains.save(db, chain))

    def release(self, chain: Chain) -> None:
        """Save a chain and let it go. Its bundle files are then brought up to date."""
        chain.owner = chain.holder = None
        self.settle(chain)
        if any(dispatch.bundle for dispatch in chain.dispatches):
            self.bundles.sync()

    def release_soon(self, chain: Chain) -> Future[None]:
        """Without waiting for the disk, so that the worker's next reservation shares the commit."""
        chain.owner = chain.holder = None
        return self._ledger.submit(lambda db: self._chains.save(db, chain))

    def change_all(self, changes: Mapping[str, Callable[[Chain], None]]) -> list[Chain]:
        """Change the chain of each named dispatch, or none if one of the changes raises."""

        def change_all(db: Db) -> list[Chain]:
            chains = [self._chains.find(db, name).chain for name in changes]
            for chain, change in zip(chains, changes.values(), strict=True):
                change(chain)
                self._chains.save(db, chain)
            return chains

        chains = self._ledger.write(change_all)
        self.bundles.sync()
        return chains

    def discard(self, names: Iterable[str], *, skip_taken: bool) -> list[str]:
        """Drop staged bundles, all or none. Returns their ids."""

        def discard(db: Db) -> list[str]:
            dropped: dict[str, None] = {}
            for name in names:
                chain, followup = self._chains.find(db, name)
                taken = chain.owner or followup is not chain.staged_dispatch
                if followup.id in dropped or (skip_taken and taken):
                    continue
                require_staged(chain, followup)
                transitions.discard(chain, "by the operator", user())
                self._chains.save(db, chain)
                dropped[followup.id] = None
            return list(dropped)

        dropped = self._ledger.write(discard)
        self.bundles.sync()
        return dropped

    def repair(self) -> None:
        """Finish the records of runs that died. Every operation starts here."""
        held = "SELECT DISTINCT owner FROM chains WHERE owner IS NOT NULL"
        owners = {name for (name,) in self._ledger.rows(held)}
        traces = {path.name for folder in (self._owners, self._work) for path in folder.glob("*")}
        for owner in owners | traces:
            if locks.is_held(self._owners / owner):
                continue
            if owner in owners:
                self._abandon_chains_of(owner)
            remove_tree(self._work / owner)
        self.provider_batches.take_back_dead_drafts(self.new_owner)
        if self.bundles.out_of_date:
            self.bundles.sync()

    def _abandon_chains_of(self, owner: str) -> None:
        def abandon(db: Db) -> None:
            owned = db.execute("SELECT id FROM chains WHERE owner = ?", (owner,)).fetchall()
            for (chain_id,) in owned:
                chain = self._chains.load(db, chain_id)
                transitions.abandon(chain)
                self._chains.save(db, chain)

        self._ledger.write(abandon)


def _ledger_path(folder: Path, create: bool) -> Path | None:
    path = folder / LEDGER_NAME
    if folder.exists() and not folder.is_dir():
        raise StorageError(f"the state folder {folder} is a file. Give another --state-dir.")
    # Look for the ledger again after the bundles: a racing first use may have just made both.
    if not path.exists() and any(folder.glob("bundles/*/*.json")) and not path.exists():
        raise StorageError(
            f"the ledger {path} is missing, though there are bundles beside it. A new one "
            "would forget what was spent. Restore it, or start afresh with another --state-dir."
        )
    if create and not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locks.locked(folder):
            if not path.exists():
                ledger.create(path)
    return path if path.exists() else None
