"""The plan of `promote`, and which staged bundles a command means.

A bundle's file supplies the task and nothing else. Counts, spend and mode come from the ledger, and
the tier must still be the right one in today's registry.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ladder.domain.fields import TASK_CLASSES
from ladder.domain.records import Chain, Dispatch
from ladder.domain.task import Task
from ladder.domain.transitions import require_staged
from ladder.errors import AlreadyClaimed, Elsewhere, UsageError
from ladder.escalation import TABLE
from ladder.jobs import prompts
from ladder.jobs.preflight import beyond_every_tier, require_runnable
from ladder.jobs.reader import Services
from ladder.jobs.repo_files import RepoFiles
from ladder.plans import quotes
from ladder.plans.plan import Amend, Plan, Promote, ReadyBundle, Rules, RunOptions, require_count
from ladder.provider_registry.registry import Registry
from ladder.store.store import Store
from ladder.support.data_files import suggestion
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.store.listings import StagedRow


class BundleFilter(NamedTuple):
    batch: str | None
    class_: str | None
    to: str | None

    def staged(self, store: Store, registry: Callable[[], Registry]) -> list["StagedRow"]:
        """The registry is asked for only to name a tier, since listing must work without one."""
        (batch, class_, to), classes = self, (*map(str, TABLE), *TASK_CLASSES)
        if class_ is not None and class_ not in classes:
            raise UsageError(f"there is no class {class_!r}. {suggestion(class_, classes)}")
        batches = {batch, *store.jobs.children(store.jobs.require(batch).key)} if batch else None
        staged = store.listings.staged()
        known = to is None or any(row.tier_to == to for row in staged)
        if not known and to not in (tiers := registry().tiers):
            raise UsageError(f"there is no tier {to!r}. {suggestion(to, tiers)}")
        found = [
            row
            for row in staged
            if (batches is None or row.batch in batches)
            and class_ in (None, row.failure_class, row.task_class)
            and to in (None, row.tier_to)
        ]
        store.bundles.keep_only({row.id for row in staged})
        store.bundles.restore([row.id for row in found])
        return found

    def named(self, ids: object, every: bool) -> list[str] | None:
        """None if the command means all that pass the filter."""
        filters = self[1:] if ids is not None else self  # beside keys, --batch says whose they are
        if (ids is not None) == (every or any(each is not None for each in filters)):
            raise UsageError(
                "give either ids, or --all and its filters. `ladder queue` lists the ids."
            )
        if ids is None:
            return None
        given = (
            [ids] if isinstance(ids, str | os.PathLike) or not isinstance(ids, Iterable) else ids
        )
        # A result stands for its bundle, so that all of a batch's results can be given at once.
        bundles = (getattr(x, "staged", x) for x in given)
        return [str(getattr(x, "id", x)) for x in bundles if x is not None]


class PromotionPlan(Plan):
    def __init__(
        self,
        services: Services,
        options: RunOptions,
        names: list[str] | None,
        chosen: BundleFilter,
        *,
        max_tokens: int | None = None,
        onto: str | None = None,
        via: str | None = None,
        dry_run: bool = False,
    ) -> None:
        require_count(max_tokens, "--max-tokens")
        amend = _amendment(services, max_tokens, onto, dry_run) if max_tokens or onto else None
        batched, store = options.provider_batch, services.store
        rows = chosen.staged(store, lambda: services.registry) if names is None else []
        outdated = {batch: store.flow.outdated(batch) for batch in {x.batch for x in rows} - {""}}
        current = [row for row in rows if row.key not in outdated.get(row.batch, ())]
        rows, self._outdated = current, len(rows) - len(current)
        self._store, self._chosen = store, chosen
        self._from_earlier_inputs = sum(row.has_left for row in rows)
        bundles = {
            x.id: x
            for x in (inspect(services, name, amend, batched, chosen.batch) for name in names or ())
        }
        self._elsewhere: list[Elsewhere] = []
        for row, chain in zip(rows, store.chains([row.chain_id for row in rows]), strict=True):
            try:
                bundles[row.id] = ready(
                    services, chain, chain.dispatch(row.id), None, amend, batched
                )
            except AlreadyClaimed:
                continue  # someone who asked for all will not mind
            except Elsewhere as refusal:
                self._elsewhere.append(refusal)
        if self._elsewhere and not bundles:
            raise self._elsewhere[0]
        approval = via or ("promote --all" if names is None else "promote")
        rules, was_named = Rules(batched=batched), approval == "promote"
        super().__init__(
            options, [Promote(x, approval, rules, was_named) for x in bundles.values()]
        )

    @property
    def description(self) -> str:
        left = self._from_earlier_inputs
        return counted(
            self.size, "bundle"
        ) + f" ({left:,} for rows that have left the input)" * bool(left)

    def warnings(self) -> Iterator[str]:
        if self._elsewhere:
            count = counted(len(self._elsewhere), "bundle")
            yield f"left {count} of other hosts. The first: {self._elsewhere[0]}"
        if self._outdated:
            yield (
                f"left {counted(self._outdated, 'bundle')}, since an earlier step's answer has "
                "changed for those rows. Run the job again"
            )
        if (batch := self._chosen.batch) and self._store.claims.is_unfinished(batch):
            yield (
                f"the calibration of {batch} is unfinished, so it has no new claim. Run "
                "`ladder calibrate` again"
            )


def inspect(
    services: Services,
    given: str | Path,
    amend: Amend | None = None,
    batched: bool = False,
    batch: str | None = None,
) -> ReadyBundle:
    """`given` is an id, a unique prefix, a row's key or a bundle's path. Changes nothing."""
    name = str(given)
    path = Path(given) if isinstance(given, Path) or is_a_path(services.store, name) else None
    if path and path.is_file():
        name = str(services.store.bundles.read(path)["dispatch_id"])
    elif path:  # a racing command may have moved it
        name, path = path.stem, None
        if not name.isalnum():
            raise UsageError(f"there is no bundle {name}. `ladder queue` lists them.")
    return ready(services, *services.store.bundle_named(name, batch), path, amend, batched)


def is_a_path(store: Store, name: str) -> bool:
    """With `--each`, a row's key is a path too. Looking for one reads every chain."""
    return ("/" in name or name.endswith(".json")) and not store.has_key(name)


def ready(
    services: Services,
    chain: Chain,
    followup: Dispatch,
    path: Path | None = None,
    amend: Amend | None = None,
    batched: bool = False,
) -> ReadyBundle:
    registry, store = services.registry, services.store
    require_staged(chain, followup)
    path = path or store.bundles.path(followup.id)
    try:
        task = validated_task(services, chain, followup, path, amend)
    except UsageError:
        require_staged(*store.find(followup.id))  # if a racing command moved the file, say that
        raise
    quote = quotes.of_followup(registry, chain, followup, task)
    if batched:
        tier, asked = registry.tiers[followup.tier], task
        asked = task.without_certainty() if followup.reference else task
        quotes.require_batchable(registry, asked, tier, chain.mode)
        feedback = prompts.latest_reasons(chain, followup)
        quote = quotes.of_batched(registry.policy(chain.mode), asked, tier, feedback)
    return ReadyBundle(followup.id, path, task, quote, followup.tier, chain.batch, amend)


def validated_task(
    services: Services, chain: Chain, followup: Dispatch, path: Path, amend: Amend | None = None
) -> Task:
    """Runs git and the shell, so it must not be called inside a transaction."""
    task = services.store.bundles.task_in(path, chain, followup) if path.exists() else followup.task
    is_foreign, task = services.site.is_foreign(chain), services.site.task_for(chain, task)
    task = amend(task) if amend else task
    try:
        if unreadable := beyond_every_tier(task, services.registry):
            raise UsageError(unreadable[0])
        _require_right_tier(services.registry, chain, followup, task)
        if followup.reference:
            _require_same_reference(services, chain, followup)
        require_runnable(task, services.registry)
        is_as_staged = task.output == followup.task.output and not is_foreign
        written = chain.redirected(task) if is_as_staged else task
        if written.output:
            services.files.require_allowed(
                Path(task.cwd, written.output), makes_folders=bool(written.output_root)
            )
        if task.repo:
            from ladder.workspace.repository import require_pinned

            require_pinned(task.repo, task.base)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return task


def _amendment(
    services: Services, max_tokens: int | None, onto: str | None, dry_run: bool
) -> Amend:
    """What `promote`'s flags change in each bundle's task."""
    from ladder.workspace.repository import pin

    files = RepoFiles(services.secret_files.why_withheld, services.progress.warn)
    pinned = cache(lambda repo: pin(repo, onto or "HEAD", keep=not dry_run))

    def amend(task: Task) -> Task:
        if onto and task.repo:
            task = files.moved(task, pinned(task.repo))
        return task.changed(max_tokens=max_tokens) if max_tokens else task

    return amend


def _require_right_tier(registry: Registry, chain: Chain, followup: Dispatch, task: Task) -> None:
    limits = registry.rules(registry.policy(chain.mode), task)
    parent, tier = chain.dispatch(followup.parent_id), followup.tier
    remedy = f"`ladder stage {parent.id}` stages it afresh."
    if chain.registry != str(registry.path):
        remedy = f"Give --registry {chain.registry}. Or: {remedy}"
    if tier not in registry.order:
        raise UsageError(f"{tier} is not in the escalation_order of {registry.path}. {remedy}")
    if not registry.is_open(registry.tiers[tier], task):
        raise UsageError(f"{registry.forbids(registry.tiers[tier].primary, task)}. {remedy}")
    if not followup.forced and limits.above(parent.tier) != tier:
        raise UsageError(f"{tier} is no longer the rung above {parent.tier}. {remedy}")


def _require_same_reference(services: Services, chain: Chain, followup: Dispatch) -> None:
    """Another model's answer would be paid for, and would not bear the claim out."""
    lane, claim = services.registry.tiers[followup.tier].primary, services.store.claims.of(chain)
    if claim and not claim.ended and claim.tier == followup.tier and claim.lane != lane.name:
        raise UsageError(
            f"calibrate staged this for {claim.lane}, but {claim.tier} is now {lane.name}. Put "
            f"{claim.lane} back, or `ladder stage {followup.parent_id} --to {claim.tier} "
            "--force` stages it outside the claim."
        )
