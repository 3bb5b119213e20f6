"""What running a batch again means for each of its rows."""

from collections.abc import Iterator
from typing import NamedTuple

from ladder.domain import transitions
from ladder.domain.records import BY_CONTENT, Chain
from ladder.domain.submission import Submission
from ladder.jobs.batch import Batch
from ladder.provider_registry.registry import Registry
from ladder.runner import caching
from ladder.runner.caching import CachePrefixes
from ladder.store.store import Store
from ladder.support.plural import counted


class Turn(NamedTuple):
    submission: Submission
    may_start: bool  # False past `--limit`


class Rerun:
    def __init__(self, store: Store, name: str | None, batch: Batch) -> None:
        self._store, self._name, self._batch = store, name or "", batch
        self._known = store.batches.fingerprints(name) if name else {}
        self.fingerprints = batch.fingerprints
        self._old_keys: dict[int, str] = {}
        self._rebought = 0
        if self._known:
            self._match_rows_whose_checks_changed()

    @property
    def warning(self) -> str | None:
        if not self._rebought:
            return None
        return (
            f"only the checks have changed on {counted(self._rebought, 'row')}, but that buys new "
            f"answers. `ladder verify --batch {self._name}` with the new checks judges the stored "
            "ones instead"
        )

    def strays(self) -> Iterator[str]:
        """Once the input is registered: what may still cost money for rows that it lacks."""
        staged, out = self._store.batches.strays(self._name) if self._known else (0, 0)
        if staged:
            yield (
                f"{counted(staged, 'bundle')} of this batch came from an earlier input, and "
                "`promote --all` takes those too. See `ladder queue` and `ladder discard`"
            )
        if out:
            yield (
                f"the provider still has {counted(out, 'row')} that you have since changed or "
                "removed, and will bill what it answers. `ladder collect --cancel` stops all that "
                "is out"
            )

    def chain_of(self, submission: Submission) -> Chain | None:
        """The chain that answers the row, if it has not changed."""
        key = submission.key or ""
        same = self._known.get(key) == self.fingerprints[key]
        return self._store.by_key(self._name, key) if same else None

    def rows(self, limit: int | None, retry_halted: bool) -> Iterator[tuple[int, Turn]]:
        """Each row with its place in the input, in the order to run them."""
        struck = self._store.batches.struck(self._name) if self._known else set()
        keys, left = list(self.fingerprints), limit
        # Rows that were struck go last, so that they cannot hold up the rest if it is their fault.
        for place in sorted(range(len(keys)), key=lambda place: keys[place] in struck):
            submission, may_start = self._batch[place]._replace(key=keys[place]), left != 0
            if left:
                chain = self.chain_of(submission)
                left -= not chain or transitions.can_resume(chain, retry_halted)
            yield place, Turn(submission, may_start)

    def require_batchable(self, registry: Registry, limit: int | None, retry_halted: bool) -> None:
        from ladder.runner.submitting import require_batchable

        for each in self._to_run(limit, retry_halted):
            if tier := registry.tiers.get(each.tier):
                require_batchable(registry, each.task, tier, each.mode)

    def add_cache_prefixes(
        self, starts: CachePrefixes, limit: int | None, retry_halted: bool
    ) -> None:
        if self._batch.longest >= caching.SHORTEST:
            for each in self._to_run(limit, retry_halted):
                starts.add(each.tier, each.task)

    def to_run_with_data(
        self, limit: int | None, retry_halted: bool
    ) -> Iterator[tuple[Submission, str]]:
        places = {key: place for place, key in enumerate(self.fingerprints)}
        return (
            (x, self._batch.data(places[x.key or ""])) for x in self._to_run(limit, retry_halted)
        )

    def _to_run(self, limit: int | None, retry_halted: bool) -> Iterator[Submission]:
        """Each with the tier that it would run on."""
        for _, (submission, may_start) in self.rows(limit, retry_halted):
            chain = self.chain_of(submission)
            if may_start and (not chain or transitions.can_resume(chain, retry_halted)):
                yield submission._replace(tier=chain.last_run.tier) if chain else submission

    def _match_rows_whose_checks_changed(self) -> None:
        """A row that `verify` has judged by its new checks keeps its chain."""
        changed = [
            (place, key)
            for place, (key, fingerprint) in enumerate(self.fingerprints.items())
            if self._known.get(key) != fingerprint
        ]
        by_content = any(key.startswith(BY_CONTENT) for _, key in changed)
        orphans = self._orphans() if by_content else {}
        for place, key in changed:
            if key in self._known or orphans:
                task = self._batch[place].task
                old = key if key in self._known else next(iter(orphans.get(task.question, ())), "")
                chain = self._store.by_key(self._name, old)
                if not chain or chain.last_run.task.question != task.question:
                    continue
                if old != key:
                    orphans[task.question].remove(old)
                if chain.answers(task):
                    self._old_keys[place] = old
                else:
                    self._rebought += bool(chain.answer_of(chain.last_run))
        if self._old_keys:
            self.fingerprints = dict(
                (kept, self._known[kept]) if (kept := self._old_keys.get(place)) else row
                for place, row in enumerate(self.fingerprints.items())
            )

    def _orphans(self) -> dict[str, list[str]]:
        """By their question: rows of the last input, known by content, that this one lacks."""
        found: dict[str, list[str]] = {}
        for key in self._store.batches.keys(self._name):
            gone = key.startswith(BY_CONTENT) and key not in self.fingerprints
            if gone and (chain := self._store.by_key(self._name, key)):
                found.setdefault(chain.last_run.task.question, []).append(key)
        return found
