"""Staging the climb. A followup is a dispatch that has not run, and a bundle stands for it."""

import contextlib
from typing import Any

from ladder import quotes, transitions
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.provider_registry.registry import Registry
from ladder.records import Chain, Dispatch, Status, new_id
from ladder.store.state import State
from ladder.task import CHECK_FIELDS, Task


def stage(
    registry: Registry,
    state: State,
    chain: Chain,
    parent: Dispatch,
    tier: str,
    failure: str,
    reasons: tuple[str, ...],
    *,
    by_hand: bool = False,
) -> Dispatch | None:
    """The new followup, or None if the open one already says the same. The caller saves."""
    policy, task, old = registry.policy(chain.mode), parent.task, chain.waiting
    if failure == Failure.TRUNCATED:
        task = quotes.with_doubled_cap(task, policy, registry.tiers[tier])
    if old is parent:
        old = None  # a promotion that was cut short, whose answer has now been judged
    transitions.end(chain, parent, Status.STAGED, failure, reasons)
    if old:
        same = (old.tier, old.cause, old.task.checks) == (tier, failure, task.checks)
        if same and not (by_hand and old.cause_reasons != reasons):
            return None
        task = _with_edits(task, state, chain, old)
        transitions.drop_followup(chain, "replaced by a newer followup")
    followup = Dispatch(new_id(), parent.id, tier, task, str(registry.costs[tier]))
    followup.bundle, followup.cause, followup.cause_reasons = "staged", failure, reasons
    chain.dispatches.append(followup)
    followup.quote = quotes.of_dispatch(registry, policy, task, chain.position(followup))
    return followup


def _with_edits(task: Task, state: State, chain: Chain, old: Dispatch) -> Task:
    """Carry over what the operator wrote in the old bundle. A damaged one is kept in discarded/."""
    with contextlib.suppress(UsageError):
        edited = state.bundles.task_in(state.bundles.path(old.id), chain, old)
        edits = edited.differences(old.task)
        for name in edits.keys() & CHECK_FIELDS:
            edits[name] = _merged(getattr(old.task, name), edits[name], getattr(task, name))
        return task.changed(**edits)
    return task


def _merged(base: tuple[Any, ...], ours: tuple[Any, ...], theirs: tuple[Any, ...]) -> Any:
    """What either side added, and what neither removed."""
    kept = [rule for rule in ours if rule in theirs or rule not in base]
    return (*kept, *(rule for rule in theirs if rule not in base and rule not in kept))
