"""One state folder. Each method is one transaction, and no caller sees a connection.

A run claims a chain, reserves and settles its calls, and releases it. Callbacks run inside the
transaction, under the write lock, so they may only look at and change the records they are given.
"""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.domain import transitions
from ladder.domain.budgets import CommandBudget, Limit, Refusal, refusal
from ladder.domain.claims import Claim, ClaimRow, has_matched
from ladder.domain.homes import Site, home, host, user
from ladder.domain.money import from_usd
from ladder.domain.records import Call, Chain, Dispatch, Outcome
from ladder.domain.transitions import require_staged
from ladder.errors import StorageError
from ladder.escalation import STRIKES
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import Budget
from ladder.store import lane_health, sqlite
from ladder.store.bundles import Bundles
from ladder.store.chains import Chains
from ladder.store.database import PAGE, Db, marks
from ladder.store.evidence import Evidence
from ladder.store.files import Files
from ladder.store.job_rows import JobRows
from ladder.store.jobs import Jobs
from ladder.store.lane_health import Cooldown, LaneHealth
from ladder.store.ledger import Ledger
from ladder.store.locks import Locks
from ladder.store.outputs import Outputs
from ladder.store.owners import Announcements, Owner
from ladder.store.provider_batches import ProviderBatches
from ladder.store.sqlite import SqliteDb
from ladder.store.step_versions import StepVersions
from ladder.support import locks
from ladder.support.files import remove_tree
from ladder.support.redact import Secrets

if TYPE_CHECKING:
    from ladder.store.claims import Claims
    from ladder.store.copying import Migrated
    from ladder.store.flow import Flow, Needed
    from ladder.store.listings import Listings
    from ladder.store.nights import Nights
    from ladder.store.postgres import PostgresDb
    from ladder.store.pruning import Pruning
    from ladder.store.spend import SpendQueries

LEDGER_NAME = "ledger.sqlite3"
_PAGE = 1000
_STAMPS = """
SELECT c.id, c.owner IS NOT NULL, d.status || coalesce(d.bundle, '')
FROM chains AS c JOIN dispatches AS d ON d.chain_id = c.id WHERE c.id IN ({}) ORDER BY c.id, d.seq
"""


def stamp(chain: Chain) -> str:
    """Changes whenever the chain's result does. `_STAMPS` works out the same in SQL."""
    states = (f"{each.status}{each.bundle or ''}" for each in chain.dispatches)
    return sys.intern(f"{int(bool(chain.owner))}{''.join(states)}")


def find_folder(choice: str | os.PathLike[str] | None, for_practice: bool) -> Path:
    """Practice has a folder of its own, so that pretend dollars use up no real budget."""
    if chosen := choice or os.environ.get("LADDER_STATE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    import platformdirs

    return platformdirs.user_state_path("ladder-practice" if for_practice else "ladder")


class Store:
    def __init__(self, folder: Path, secrets: Secrets, url: str | None = None) -> None:
        """A folder that has no ledger reads as empty, and is left alone until `open_folder`.

        With a `url` the ledger is there, and the folder has only this host's files.
        """
        self.folder, self._secrets, self._work = folder, secrets, folder / "work"
        self._server = server = connect(url) if url else None
        self._ledger = Ledger(server or SqliteDb(_ledger_path(folder, create=False)))
        self._paying: dict[int, Chain] = {}  # by `id()`, those whose calls may not all be settled
        self.locks = Locks(folder, self._ledger, server)
        self._chains = Chains(
            secrets, Files(self._ledger, secrets), place_of(folder) if server else ""
        )
        self.bundles = Bundles(folder / "bundles", self._ledger, self._chains, secrets)
        self.steps = StepVersions(self._ledger, self._chains.files)
        self.jobs = Jobs(self._ledger, self._chains, self.steps, self.bundles, secrets)
        self.rows = JobRows(self._ledger, self._chains, self.jobs, secrets)
        self.lane_health = LaneHealth(self._ledger, self._chains, self.bundles)
        self.evidence = Evidence(self._ledger)
        self.outputs = Outputs(self._ledger)
        self.announcements = Announcements(self._ledger, self.locks)
        self.provider_batches = ProviderBatches(
            self._ledger, self._chains, self.bundles, self.locks
        )

    # A dispatch needs none of these, so they are imported when they are first used.

    @cached_property
    def flow(self) -> "Flow":
        from ladder.store.flow import Flow

        return Flow(self._ledger, self.jobs, self.rows, self.bundles, self._secrets)

    @cached_property
    def claims(self) -> "Claims":
        from ladder.store.claims import Claims

        return Claims(self._ledger, self.folder)

    @cached_property
    def listings(self) -> "Listings":
        from ladder.store.listings import Listings

        return Listings(self._ledger)

    @cached_property
    def nights(self) -> "Nights":
        from ladder.store.nights import Nights

        return Nights(self._ledger)

    @cached_property
    def pruning(self) -> "Pruning":
        from ladder.store.pruning import Pruning

        def needed(before: float) -> "Needed":
            # Without the verdicts, a claim that they have overturned would seem to hold again.
            in_doubt = {x.batch for x in self.claims.every(None) if self.overturned(x)}
            return self.flow.still_needed(before)._replace(batches=in_doubt)

        return Pruning(self._ledger, self._chains, self.bundles, self.claims.learned, needed)

    @cached_property
    def spend(self) -> "SpendQueries":
        from ladder.store.spend import SpendQueries

        return SpendQueries(self._ledger)

    @property
    def exists(self) -> bool:
        return self._ledger.exists

    @property
    def is_shared(self) -> bool:
        return self._ledger.is_shared

    def open_folder(self) -> None:
        """Creates the ledger, if another command has not done so by now."""
        self._ledger.open(SqliteDb(_ledger_path(self.folder, create=True)))

    def copy_in(self) -> "Migrated":
        """Copies the folder's own ledger to the shared one."""
        from ladder.store.copying import copy_folder

        assert self._server
        return copy_folder(
            self.folder / LEDGER_NAME, self._ledger, self._server.name, self._chains.place
        )

    def close(self) -> None:
        self._ledger.close()

    def new_owner(self, site: Site | None = None) -> Owner:
        return Owner(self.locks, self._work, site)

    def find(self, name: str) -> Outcome:
        """A dispatch by its id or a unique prefix of it, with its chain."""
        return self._ledger.read(lambda db: self._chains.find(db, name))

    def find_all(self, ids: Sequence[str]) -> dict[str, Chain]:
        """The chains of those of these dispatches that there are."""
        query = f"SELECT id, chain_id FROM dispatches WHERE id IN ({marks(ids)})"
        found = dict(self._ledger.rows(query, ids))
        return dict(zip(found, self.chains(list(found.values())), strict=True))

    def find_row(self, name: str, batch: str | None = None) -> Outcome:
        """As `find`, but a key names its chain's latest dispatch."""
        return self._ledger.read(lambda db: self._chains.find_row(db, name, batch))

    def has_key(self, key: str) -> bool:
        return bool(
            self._ledger.rows(
                "SELECT 1 FROM chains WHERE key = ? AND NOT superseded LIMIT 1", (key,)
            )
        )

    def bundle_named(self, name: str, batch: str | None) -> Outcome:
        """As `find_row`, but a key names its chain's open bundle, if it has one."""
        chain, dispatch = self.find_row(name, batch)
        return Outcome(chain, (chain.key == name and chain.staged_dispatch) or dispatch)

    def by_key(self, batch: str, key: str) -> Chain | None:
        return self._ledger.read(lambda db: self._chains.by_key(db, batch, key))

    def chains(self, ids: Sequence[int]) -> Iterator[Chain]:
        """A page at a time, so that a slow reader never holds the ledger's lock."""

        for start in range(0, len(ids), PAGE):
            page = ids[start : start + PAGE]
            yield from self._ledger.read(partial(self._chains.load_all, ids=page))

    def overturned(self, claim: Claim) -> list[ClaimRow]:
        """The audits that a reviewer passed, and has since corrected or rejected."""
        if not claim.is_by_a_person:
            return []
        rows = self.claims.judged_again(claim)
        found = zip(rows, self.chains([row.chain_id for row in rows]), strict=True)
        refused = [row for row, x in found if not (x.pruned or has_matched(x, row, claim))]
        return refused + self.claims.refused_since_pruned(claim)

    def reloaded(self, chain: Chain) -> Chain:
        return next(self.chains([chain.id or 0]))

    def is_owned(self, chain: Chain) -> bool:
        query = "SELECT 1 FROM chains WHERE id = ? AND owner IS NOT NULL"
        return bool(self._ledger.rows(query, (chain.id,)))

    def changed_since(self, stamps: Mapping[int, str]) -> Iterator[Chain]:
        """Those of the chains whose `stamp` is no longer the one given."""
        ids = list(stamps)
        for start in range(0, len(ids), _PAGE):
            page = ids[start : start + _PAGE]
            rows = self._ledger.rows(_STAMPS.format(marks(page)), page)
            for (chain_id, is_owned), states in groupby(rows, lambda row: row[:2]):
                if f"{is_owned:d}{''.join(row[2] for row in states)}" != stamps[chain_id]:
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

    def claim_if(self, chain: Chain, owner: Owner, admit: Callable[[Chain], bool]) -> Chain:
        """The chain as it now is. If nobody holds it, `admit` may change it, and take it."""

        def claim(db: Db) -> Chain:
            found = self._chains.load(db, chain.id or 0)
            if not found.owner:
                if admit(found):
                    owner.hold(found)
                self._chains.save(db, found)
            return found

        return self._ledger.write(claim)

    def supersede(self, chain: Chain) -> None:
        self._ledger.write(
            lambda db: self._chains.supersede(db, self._chains.load(db, chain.id or 0))
        )
        self.bundles.sync()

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
            if cooldown := lane_health.cooldown(db, lane):
                return cooldown
            call.started_at, call.who, call.host = db.now(), user(), host()
            limits = db.totals.limits(db, budget, call.started_at)
            if budget.per_chain_usd is not None:
                cap = budget.per_chain_usd
                estimated = sum(x.cost * x.estimated for x in chain.calls)
                limits.append(
                    Limit("budget.per_chain_usd", from_usd(cap), chain.cost, 0, estimated)
                )
            if refused := refusal([*limits, *filter(None, (command.limit, quote))], call.reserved):
                return refused
            chain.calls.append(call)
            self._chains.save(db, chain)
            self._paying[id(chain)] = chain
            command.hold(call.reserved)
            return None

        return self._ledger.write(reserve)

    def settle(self, chain: Chain) -> None:
        """Save what a held chain has spent and learnt since its last reservation."""
        self._ledger.write(lambda db: self._chains.save(db, chain))

    def release(self, chain: Chain) -> None:
        """Save a chain and let it go. Its bundle files are then brought up to date."""
        self.release_soon(chain).result()
        if any(dispatch.bundle for dispatch in chain.dispatches):
            self.bundles.sync()

    def release_soon(self, chain: Chain) -> Future[None]:
        """Without waiting for the disk, so that the worker's next reservation shares the commit."""
        chain.owner = chain.holder = None

        def release(db: Db) -> None:
            if chain.last_run.failure in STRIKES:
                lane_health.blame_late(db, chain)
            self._chains.save(db, chain)

        done = self._ledger.submit(release)
        done.add_done_callback(lambda _: done.exception() or self._paying.pop(id(chain), None))
        return done

    def record_finished_calls(self, owner: Owner) -> None:
        """As a run ends. If it lost its lock, its chains are no longer its own, but its bill is."""
        own = [x for x, chain in list(self._paying.items()) if chain.last_owner == owner.id]
        chains = [self._paying.pop(each) for each in own]
        if not (chains and self._server and self._server.is_lost):
            return

        def record(db: Db) -> None:
            for ours in chains:
                stored = self._chains.load(db, ours.id or 0)
                transitions.take_costs(stored, ours.calls)
                self._chains.save(db, stored)

        with (
            contextlib.suppress(StorageError),
            contextlib.closing(Ledger(self._server.reconnected())) as ledger,
        ):
            ledger.write(record)

    def change_all(
        self, ids: Sequence[int], change: Callable[[Chain], None], added: Sequence[Chain] = ()
    ) -> None:
        """Change all of these chains, or none if the change raises for one."""

        def change_all(db: Db) -> None:
            for chain in added:
                self._chains.save(db, chain)
            for start in range(0, len(ids), PAGE):
                for chain in self._chains.load_all(db, ids[start : start + PAGE]):
                    change(chain)
                    self._chains.save(db, chain)

        self._ledger.write(change_all)
        self.bundles.sync()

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
                transitions.discard(chain, "by the operator", home())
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
        traces = {
            path.name for folder in (self.locks.owners, self._work) for path in folder.glob("*")
        }
        for owner in owners | traces:
            if self.locks.is_alive(owner):
                continue
            if owner in owners:
                self._abandon_chains_of(owner)
            remove_tree(self._work / owner)
        self.provider_batches.take_back_dead_drafts(self.new_owner)
        self.bundles.sync()

    def _abandon_chains_of(self, owner: str) -> None:
        def abandon(db: Db) -> None:
            owned = db.execute("SELECT id FROM chains WHERE owner = ?", (owner,)).fetchall()
            for (chain_id,) in owned:
                chain = self._chains.load(db, chain_id)
                transitions.abandon(chain)
                self._chains.save(db, chain)

        self._ledger.write(abandon)


def connect(url: str) -> "PostgresDb":
    try:
        from ladder.store.postgres import PostgresDb
    except ImportError:
        raise StorageError(
            "a shared ledger needs the `postgres` extra. In ladder's folder, run: "
            "pip install '.[postgres]'"
        ) from None
    return PostgresDb(url)


def place_of(folder: Path) -> str:
    return f"{host()}:{folder}"


def _ledger_path(folder: Path, create: bool) -> Path | None:
    path = folder / LEDGER_NAME
    if folder.exists() and not folder.is_dir():
        raise StorageError(f"the state folder {folder} is a file. Give another --state-dir.")
    # Look for the ledger again after the bundles: a racing first use may have just made both.
    if not path.exists() and any(folder.glob("bundles/*/*.json")) and not path.exists():
        raise StorageError(
            f"the ledger {path} is missing, though there are bundles beside it. A new one "
            "would forget what was spent. Restore it, or start afresh with another --state-dir. "
            "If they came from a shared ledger, set LADDER_LEDGER."
        )
    if create and not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locks.locked(folder):
            if not path.exists():
                sqlite.create(path)
    return path if path.exists() else None
