"""Promotion: the only way from a staged bundle to a running dispatch.

The bundle's file supplies the task and nothing else. Counts, spend and mode come from the ledger,
and the tier must still be the right one in today's registry.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ladder.domain.guards import require_staged
from ladder.domain.money import dollars
from ladder.domain.records import Chain, Dispatch, Outcome, Status
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.jobs import prompts
from ladder.jobs.preflight import require_runnable
from ladder.plans import quotes
from ladder.provider_registry.registry import Registry
from ladder.runner.notifications import Notifier
from ladder.store.owners import Owner
from ladder.store.store import Store

# An interrupted promotion may have saved an answer. It is reused unless one of these was edited.
_THE_QUESTION = ("prompt", "system", "examples", "files", "write", "edit", "repo", "base")


Amend = Callable[[Task], Task]


def amendment(max_tokens: int | None, onto: str | None) -> Amend:
    """What `promote`'s flags change in each bundle's task."""
    from ladder.jobs.repo_files import RepoFiles
    from ladder.jobs.secret_files import SecretFiles
    from ladder.workspace.repository import pin

    files, pinned = RepoFiles(SecretFiles().why_withheld, lambda text: None), cache(pin)

    def amend(task: Task) -> Task:
        if onto and task.repo:
            task = files.moved(task, pinned(task.repo, onto))
        return task.changed(max_tokens=max_tokens) if max_tokens else task

    return amend


class ReadyBundle(NamedTuple):
    """A bundle that could be promoted now, with its task as the operator left it."""

    id: str
    path: Path
    task: Task
    quote: int
    tier: str
    batch: str
    mode: str | None
    is_reference: bool
    feedback: tuple[str, ...]
    amend: Amend | None


def inspect(registry: Registry, store: Store, name: str, amend: Amend | None = None) -> ReadyBundle:
    """`name` is an id, a unique prefix or a bundle's path. Changes nothing."""
    path = Path(name) if "/" in name or name.endswith(".json") else None
    if path and path.is_file():
        name = str(store.bundles.read(path)["dispatch_id"])
    elif path:  # a racing command may have moved it
        name, path = path.stem, None
        if not name.isalnum():
            raise UsageError(f"there is no bundle {name}. `ladder queue` lists them.")
    chain, followup = store.find(name)
    require_staged(chain, followup)
    path = path or store.bundles.path(followup.id)
    try:
        task = _validated_task(registry, store, chain, followup, path, amend)
    except UsageError:
        require_staged(*store.find(name))  # if a racing command moved the file, say that instead
        raise
    quote = _quote(registry, chain, followup, task)
    return ReadyBundle(
        followup.id,
        path,
        task,
        quote,
        followup.tier,
        chain.batch,
        chain.mode,
        followup.reference,
        prompts.latest_reasons(chain, followup),
        amend,
    )


def for_provider_batch(registry: Registry, bundle: ReadyBundle) -> ReadyBundle:
    """With the quote that then applies."""
    from ladder.runner.submitting import require_batchable

    tier, policy = registry.tiers[bundle.tier], registry.policy(bundle.mode)
    task = bundle.task.without_certainty() if bundle.is_reference else bundle.task
    require_batchable(registry, task, tier, bundle.mode)
    return bundle._replace(quote=quotes.of_batched(policy, task, tier, bundle.feedback))


class Promotion:
    def __init__(self, registry: Registry, store: Store, owner: Owner, notifier: Notifier) -> None:
        self._registry, self._store, self._owner, self._notifier = registry, store, owner, notifier

    def claim(self, bundle: ReadyBundle, approval: str) -> Outcome:
        # Read again, since the file may have been edited while earlier bundles ran.
        name = str(bundle.path) if bundle.path.exists() else bundle.id
        bundle = inspect(self._registry, self._store, name, bundle.amend)

        def admit(chain: Chain, followup: Dispatch) -> None:
            require_staged(chain, followup)
            self._promote(chain, followup, bundle.task, approval)

        claimed = self._store.claim(bundle.id, self._owner, admit)
        self._store.bundles.sync()
        self._warn_of_another_registry(claimed.chain)
        return claimed

    def auto_climb(self, chain: Chain, followup: Dispatch) -> None:
        """For a chain that this run holds. The climb still goes through a bundle on disk."""
        self._store.settle(chain)
        self._store.bundles.sync()
        path = self._store.bundles.path(followup.id)
        task = _validated_task(self._registry, self._store, chain, followup, path)
        self._promote(chain, followup, task, "--auto-climb")
        self._warn_of_another_registry(chain)

    def _promote(self, chain: Chain, followup: Dispatch, task: Task, approval: str) -> None:
        who = self._owner.label
        followup.quote = _quote(self._registry, chain, followup, task)
        if edits := task.differences(followup.task):
            chain.note(followup, "edited", ", ".join(edits), who)
            followup.task = task
            answer = chain.answer_of(followup)
            if answer and answer.unjudged and edits.keys() & _THE_QUESTION:
                answer.failure, answer.reasons = Failure.INTERRUPTED, ("the task was edited since",)
        if warning := self._another_registry(chain):
            chain.note(followup, "warning", warning)
        followup.bundle, followup.status = "promoted", Status.PENDING
        chain.note(followup, "promoted", f"{approval}, at most {dollars(followup.quote)}", who)

    def _another_registry(self, chain: Chain) -> str | None:
        if chain.registry == str(self._registry.path):
            return None
        return f"staged under {chain.registry}, but promoted under {self._registry.path}"

    def _warn_of_another_registry(self, chain: Chain) -> None:
        if warning := self._another_registry(chain):
            self._notifier.warn_once(warning, about="other registry")


def _quote(registry: Registry, chain: Chain, followup: Dispatch, task: Task) -> int:
    policy, position = registry.policy(chain.mode), chain.position(followup)
    return quotes.of_dispatch(registry, policy, task, position, once=followup.reference)


def _validated_task(
    registry: Registry,
    store: Store,
    chain: Chain,
    followup: Dispatch,
    path: Path,
    amend: Amend | None = None,
) -> Task:
    """Runs git and the shell, so it must not be called inside a transaction."""
    task = store.bundles.task_in(path, chain, followup) if path.exists() else followup.task
    task = amend(task) if amend else task
    try:
        _require_right_tier(registry, chain, followup, task)
        if followup.reference:
            _require_same_reference(registry, store, chain, followup)
        require_runnable(task, registry)
        if task.repo:
            from ladder.workspace.repository import require_pinned

            require_pinned(task.repo, task.base)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return task


def _require_right_tier(registry: Registry, chain: Chain, followup: Dispatch, task: Task) -> None:
    rules = registry.rules(registry.policy(chain.mode), task)
    parent, tier = chain.dispatch(followup.parent_id), followup.tier
    remedy = f"`ladder stage {parent.id}` stages it afresh."
    if chain.registry != str(registry.path):
        remedy = f"Give --registry {chain.registry}. Or: {remedy}"
    if tier not in registry.order:
        raise UsageError(f"{tier} is not in the escalation_order of {registry.path}. {remedy}")
    if not registry.is_open(registry.tiers[tier], task):
        raise UsageError(f"{registry.forbids(registry.tiers[tier].primary, task)}. {remedy}")
    if not followup.forced and rules.above(parent.tier) != tier:
        raise UsageError(f"{tier} is no longer the rung above {parent.tier}. {remedy}")


def _require_same_reference(
    registry: Registry, store: Store, chain: Chain, followup: Dispatch
) -> None:
    """Another model's answer would be paid for, and would not bear the claim out."""
    lane = registry.tiers[followup.tier].primary.name
    for draw in store.calibrations.every(chain.batch):
        if draw.tier == followup.tier and draw.lane != lane:
            raise UsageError(
                f"calibrate staged this for {draw.lane}, but {draw.tier} is now {lane}. Put "
                f"{draw.lane} back, or `ladder stage {followup.parent_id} --to {draw.tier} "
                "--force` stages it outside the claim."
            )
