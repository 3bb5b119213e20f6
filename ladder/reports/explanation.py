"""The facts behind a result that a message to a person needs, and the JSON does not have."""

from typing import NamedTuple

from ladder.domain.records import Outcome
from ladder.provider_registry.registry import Registry


class Explanation(NamedTuple):
    reused: bool  # an earlier run did all the work
    holder: str | None
    attempts: int
    escalations: int
    lane: str | None  # the one that gave the dispatch's answer, if it has one
    unapplied_patch: bool
    can_recheck: bool
    paid_checks: list[str]  # who they ask
    missing_keys: list[str]  # only if no lane of the tier has a key


def explain(outcome: Outcome, registry: Registry, reused: bool) -> Explanation:
    chain, dispatch = outcome
    answer, escalations, step = chain.answer_of(dispatch), 0, dispatch
    while step.parent_id:
        escalations, step = escalations + 1, chain.dispatch(step.parent_id)
    lanes = tier.lanes if (tier := registry.tiers.get(dispatch.tier)) else ()
    landed = chain.noted(dispatch, "applied") or chain.noted(dispatch, "branched")
    graded = dispatch.task.rubric or "grader" in registry.file.review.demands
    keys = dict.fromkeys(lane.key_source for lane in lanes)
    return Explanation(
        reused,
        chain.holder,
        len(chain.position(dispatch).costs),
        escalations,
        answer.lane if answer else None,
        unapplied_patch=bool(answer and answer.patch and not landed),
        can_recheck=bool(answer and answer.unjudged),
        paid_checks=["the grader"] * bool(graded) + ["--agree"] * bool(dispatch.task.agree),
        missing_keys=list(keys) if all(lane.key.problem for lane in lanes) else [],
    )
