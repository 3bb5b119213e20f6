"""Staged bundles: listing, promoting and discarding them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ladder.api.base import (
    DEFAULT_JOBS,
    Approve,
    FilePath,
    Operations,
    command_budget,
    operation,
    require_approval,
    require_count,
)
from ladder.domain.fields import TASK_CLASSES
from ladder.domain.money import dollars, to_usd
from ladder.domain.records import Outcome
from ladder.domain.task import Task
from ladder.errors import AlreadyClaimed, UsageError
from ladder.escalation import TABLE
from ladder.reports.data import Data
from ladder.reports.queue import Bundle, Queue, out_at_providers
from ladder.reports.results import Result
from ladder.reports.summary import points_at_the_check
from ladder.store.listings import StagedRow
from ladder.store.store import Store
from ladder.support.data_files import suggestion
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.runner.loop import Steps
    from ladder.runner.promotion import ReadyBundle

Names = FilePath | Iterable[FilePath]


class BundleQuote(NamedTuple):
    task: Task  # with the operator's edits
    worst_case: int


@dataclass(eq=False)
class PromotionPlan(Data):
    status: str
    count: int
    likely_cost_usd: float
    max_cost_usd: float
    _likely_basis: str


class PromoteOperations(Operations):
    @operation
    def queue(
        self, *, batch: str | None = None, class_: str | None = None, to: str | None = None
    ) -> Queue:
        """The staged bundles, of one `batch`, failure or task class, or target tier if given."""
        store = self._store()
        rows = self._staged(store, batch, class_, to)
        bundles = [Bundle.of(row, store.bundles.path(row.id), self._secrets) for row in rows]
        queue = Queue(bundles, store.listings.needing_review(batch))
        queue.at_provider = out_at_providers(store, batch)
        for name in {row.batch for row in rows if row.batch}:
            reasons = ["\n".join(row.reasons) for row in rows if row.batch == name]
            suspect = points_at_the_check(set(reasons), len(reasons))
            if suspect and len(reasons) >= len(store.batches.fingerprints(name)):
                queue.doubtful_checks.append(name)
        return queue

    @operation
    def promote(
        self,
        ids: Names | None = None,
        *,
        all: bool = False,
        batch: str | None = None,
        class_: str | None = None,
        to: str | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        jobs: int = DEFAULT_JOBS,
        max_tokens: int | None = None,
        onto: str | None = None,
        stop_after_rejections: int | None = None,
        provider_batch: bool = False,
        approve: Approve | None = None,
        keep: bool = True,
        _via: str | None = None,
    ) -> list[Result]:
        """Run the bundles with these `ids`, or `all` that pass `queue`'s filters.

        `all` needs a `budget`, or an `approve` callback that is given the quote and says yes.
        """
        spending, store = command_budget(budget, auto_climb, jobs, provider_batch), self._store()
        named, progress = ids is not None, self._progress()
        chosen = self._chosen(store, ids, all, batch, class_, to)
        bundles = self._ready(store, chosen, named, max_tokens, provider_batch, onto)
        if not bundles:
            out = "; `ladder collect` fetches what is out" if out_at_providers(store, batch) else ""
            progress.note(f"nothing is staged{out}")
            return []
        worst = sum(bundle.quote for bundle in bundles)
        quote = f"{counted(len(bundles), 'bundle')}, at most {dollars(worst)}"
        if spending.cap is not None:
            progress.note(f"promoting {quote}; --budget {dollars(spending.cap)}")
        elif named:
            progress.note(f"promoting {quote}")
        else:
            require_approval(quote, approve, "nothing was promoted")
        approval = _via or ("promote" if named else "promote --all")

        def promote(bundle: "ReadyBundle") -> "Steps[Outcome]":
            dispatcher = run.engine.dispatcher
            try:
                if not dispatcher.brake.holds_back():
                    return (yield from dispatcher.promote(bundle, approval))
            except AlreadyClaimed:
                # Another command got there first. Someone who asked for all will not mind.
                if approval == "promote":
                    raise
            chain, _ = store.find(bundle.id)
            return Outcome(chain, chain.result_dispatch)

        with self._run(
            spending,
            tasks=len(bundles),
            jobs=jobs,
            auto_climb=auto_climb,
            stop_after_rejections=self._rejection_limit(stop_after_rejections, None),
            provider_batch=provider_batch,
        ) as run:
            for bundle in bundles:
                run.engine.calls.cache_prefixes.add(bundle.tier, bundle.task)
            return run.results(bundles, promote, keep=keep)

    @operation
    def plan_promotion(
        self,
        ids: Names | None = None,
        *,
        all: bool = False,
        batch: str | None = None,
        class_: str | None = None,
        to: str | None = None,
        max_tokens: int | None = None,
        provider_batch: bool = False,
    ) -> PromotionPlan:
        """Quote a `promote`. Nothing is sent or changed."""
        from ladder.plans.estimator import CostEstimator

        store, registry = self._store(), self._registry
        chosen = self._chosen(store, ids, all, batch, class_, to)
        bundles = self._ready(store, chosen, ids is not None, max_tokens, provider_batch)
        estimates = CostEstimator(registry, store, provider_batch)
        likely = sum(estimates.cost(x.task, registry.tiers[x.tier], x.batch) for x in bundles)
        worst = sum(bundle.quote for bundle in bundles)
        return PromotionPlan(
            "planned", len(bundles), to_usd(likely), to_usd(worst), estimates.basis
        )

    @operation
    def discard(
        self,
        ids: Names | None = None,
        *,
        all: bool = False,
        batch: str | None = None,
        class_: str | None = None,
        to: str | None = None,
    ) -> list[str]:
        """Drop staged bundles, chosen as for `promote`. Returns their ids."""
        store = self._store()
        # By the file's name and not its content, so that a damaged bundle can be dropped too.
        chosen = self._chosen(store, ids, all, batch, class_, to)
        names = [Path(name).name.removesuffix(".json") for name in chosen]
        return store.discard(names, skip_taken=ids is None)

    @operation
    def _quote_bundle(self, id: str) -> BundleQuote:
        """Validate a bundle as `promote` would, and quote it afresh. For `ladder review`."""
        (bundle,) = self._ready(self._store(), [id], named=True)
        return BundleQuote(bundle.task, bundle.quote)

    def _ready(
        self,
        store: Store,
        names: list[str],
        named: bool,
        max_tokens: int | None = None,
        provider_batch: bool = False,
        onto: str | None = None,
    ) -> list["ReadyBundle"]:
        from ladder.runner.promotion import amendment, for_provider_batch, inspect

        require_count(max_tokens, "--max-tokens")
        bundles, amend = {}, amendment(max_tokens, onto) if max_tokens or onto else None
        for name in names:
            try:
                bundle = inspect(self._registry, store, name, amend)
            except AlreadyClaimed:
                if named:
                    raise
            else:
                bundles[bundle.id] = (
                    for_provider_batch(self._registry, bundle) if provider_batch else bundle
                )
        return list(bundles.values())

    def _chosen(
        self, store: Store, ids: Names | None, every: bool, *filters: str | None
    ) -> list[str]:
        if (ids is not None) == (every or any(each is not None for each in filters)):
            raise UsageError(
                "give either ids, or --all and its filters. `ladder queue` lists the ids."
            )
        if ids is None:
            return [row.id for row in self._staged(store, *filters)]
        return [os.fspath(x) for x in ([ids] if isinstance(ids, str | os.PathLike) else ids)]

    def _staged(
        self, store: Store, batch: str | None, class_: str | None, to: str | None
    ) -> list[StagedRow]:
        classes = (*map(str, TABLE), *TASK_CLASSES)
        if class_ is not None and class_ not in classes:
            raise UsageError(f"there is no class {class_!r}. {suggestion(class_, classes)}")
        if batch is not None:
            store.batches.require(batch)
        staged = store.listings.staged()
        known = to is None or any(row.tier_to == to for row in staged)
        if not known and to not in (tiers := self._registry.tiers):
            raise UsageError(f"there is no tier {to!r}. {suggestion(to, tiers)}")
        found = [
            row
            for row in staged
            if batch in (None, row.batch)
            and class_ in (None, row.failure_class, row.task_class)
            and to in (None, row.tier_to)
        ]
        store.bundles.restore([row.id for row in found])
        return found
