"""Staging a climb. The followup is a dispatch that has not run, and its bundle is its file."""

import contextlib
from typing import Any

from ladder.domain import transitions
from ladder.domain.records import Chain, Dispatch, Status, new_id
from ladder.domain.task import LISTED_FIELDS, Task
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.plans import quotes
from ladder.provider_registry.registry import Registry
from ladder.runner.active import ActiveDispatch
from ladder.store.bundles import Bundles


class Staging:
    def __init__(self, registry: Registry, bundles: Bundles) -> None:
        self._registry, self._bundles = registry, bundles

    def stage(
        self,
        active: ActiveDispatch,
        tier: str,
        failure: str,
        reasons: tuple[str, ...],
        *,
        by_hand: bool = False,
        reference: bool = False,
        blameless: bool = False,
    ) -> Dispatch | None:
        """The new followup, or None if the open one already says the same. The caller saves."""
        registry, chain, parent = self._registry, active.chain, active.dispatch
        task, old = active.task, chain.staged_dispatch
        if failure == Failure.TRUNCATED:
            task = quotes.with_doubled_cap(task, active.policy, registry.tiers[tier])
        if old is parent:
            old = None  # a promotion that was interrupted, whose saved answer has now been judged
        transitions.end(chain, parent, Status.STAGED, failure, reasons, blameless=blameless)
        if old:
            before = (old.tier, old.cause, _judging(old.task), old.reference)
            same = before == (tier, failure, _judging(task), reference)
            if same and not (by_hand and old.cause_reasons != reasons):
                old.cause_reasons = reasons  # a mended check may have more to tell the next model
                return None
            task = task if reference else self._with_edits(task, chain, old)
            transitions.drop_followup(chain, "replaced by a newer followup")
        followup = Dispatch(new_id(), parent.id, tier, task, str(registry.costs[tier]))
        followup.bundle, followup.cause, followup.cause_reasons = "staged", failure, reasons
        chain.dispatches.append(followup)
        followup.reference = followup.forced = reference
        followup.sampled = reference and bool(old and old.sampled)
        followup.quote = quotes.of_followup(registry, chain, followup, task)
        return followup

    def _with_edits(self, task: Task, chain: Chain, old: Dispatch) -> Task:
        """Carry over the operator's edits to the old bundle. If it is unreadable there are none."""
        with contextlib.suppress(UsageError):
            edited = self._bundles.task_in(self._bundles.path(old.id), chain, old)
            edits = edited.differences(old.task)
            for name in edits.keys() & LISTED_FIELDS:
                edits[name] = _merged(getattr(old.task, name), edits[name], getattr(task, name))
            return task.changed(**edits)
        return task


def _judging(task: Task) -> tuple[object, ...]:
    """Its checks, and where they run."""
    return task.checks, task.base, task.cwd


def _merged(base: tuple[Any, ...], ours: tuple[Any, ...], theirs: tuple[Any, ...]) -> Any:
    """A three-way merge of lists: what either side added, and what neither removed."""
    kept = [rule for rule in ours if rule in theirs or rule not in base]
    return (*kept, *(rule for rule in theirs if rule not in base and rule not in kept))
