"""What work may cost before it runs: retries, fallbacks and the grader included. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from ladder.checks import gate, rubric
from ladder.checks.base import CheckInputs, PlannedCall
from ladder.domain.records import Chain, Dispatch
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.escalation import Failure, Position, forecast, most_attempts
from ladder.jobs import prompts
from ladder.lanes import pricing
from ladder.lanes.drivers import worst_case
from ladder.provider_registry.registry import Registry, Tier
from ladder.provider_registry.schema import Policy

SHORTEST_CACHED = 2000  # characters. No provider caches under 512 tokens.


class ChainQuote(NamedTuple):
    tier: str
    attempts: list[str]
    stop_reason: str | None
    dispatch: int  # the worst case with no promotion
    chain: int  # the worst case if every climb is promoted


def of_chain(registry: Registry, policy: Policy, task: Task, position: Position) -> ChainQuote:
    rules, tier = registry.rules(policy, task), registry.tiers[position.tier]
    if registry.first_lane(tier, task).cannot_read(task.files) and (able := rules.above(tier.name)):
        return of_chain(registry, policy, task, position.on(able))._replace(
            tier=tier.name, dispatch=0
        )
    # The quickest climb reaches the most rungs, with the most attempts left on each.
    worst, here = [], position
    for name in forecast(position, rules, Failure.TRUNCATED).attempts:
        if name != here.tier:
            here = here.after_attempt(rules).on(name)
            task = with_doubled_cap(task, policy, registry.tiers[name])
        worst.append(of_dispatch(registry, policy, task, here))
    return ChainQuote(tier.name, *forecast(position, rules), worst[0], sum(worst))


def of_followup(registry: Registry, chain: Chain, followup: Dispatch, task: Task) -> int:
    policy, position = registry.policy(chain.mode), chain.position(followup)
    return of_dispatch(registry, policy, task, position, once=followup.reference)


def of_dispatch(
    registry: Registry, policy: Policy, task: Task, position: Position, *, once: bool = False
) -> int:
    """`once` is for a calibration's reference: one attempt, on the primary alone."""
    tier = registry.tiers[position.tier]
    if once:
        alone = tier.only(tier.primary)
        return of_attempt(registry, policy, task.without_certainty(), alone, feedback=False)
    attempts = most_attempts(position, registry.rules(policy, task))
    return attempts * of_attempt(registry, policy, task, tier)


def of_attempt(
    registry: Registry, policy: Policy, task: Task, tier: Tier, *, feedback: bool = True
) -> int:
    if registry.first_lane(tier, task).cannot_read(task.files):
        return 0
    request = prompts.request(task, policy)
    answer = PlannedCall(tier, request, prompts.MAX_FEEDBACK_BYTES if feedback else 0)
    inputs = CheckInputs(task, registry, policy, request, tier)
    worst = _on_every_lane(inputs, answer) + (of_checks(registry, policy, task, tier) or 0)
    first = prompts.first_request(task, policy)
    cut_off = (
        worst_case(lane, first.fitted(lane), answer.more_input)
        for lane in tier.lanes
        if first.has_the_label_cap(lane)
    )
    return worst + sum(cut_off)


def of_batched(policy: Policy, task: Task, tier: Tier, reasons: Sequence[str]) -> int:
    """Through a provider's batch: one call, on the primary, at its discount."""
    lane = tier.primary.in_batches
    request = prompts.first_request(task, policy, reasons).fitted(lane)
    return 0 if lane.cannot_read(task.files) else worst_case(lane, request)


def of_checks(registry: Registry, policy: Policy, task: Task, tier: Tier | None) -> int | None:
    """The worst case of checking one answer. None if that makes no call."""
    if "grader" in registry.file.review.demands and not task.rubric:
        task = task.changed(rubric=rubric.DEFAULT)
    if not (task.rubric or task.agree):
        return None
    if tier and registry.is_top(tier.name, task):
        task = task.without_certainty()
    inputs = CheckInputs(task, registry, policy, prompts.request(task, policy), tier)
    calls = [call for check in gate.checks_of(task) for call in check.calls(inputs)]
    return sum(_on_every_lane(inputs, call) for call in calls) if calls else None


def require_batchable(registry: Registry, task: Task, tier: Tier, mode: str | None = None) -> None:
    lane = tier.primary
    if not lane.provider.batch_api:
        raise UsageError(
            f"--provider-batch needs `batch_api` on {lane.provider_name}, which serves "
            f"{tier.name}. If that provider has a batch API, give it "
            "`batch_api: {discount: 0.5}` in the registry. Otherwise, leave the flag out."
        )
    if why := registry.forbids(lane, task):
        raise UsageError(f"--provider-batch uses only the primary of {tier.name}, and {why}.")
    if of_checks(registry, registry.policy(mode), task, tier) is not None:
        raise UsageError(
            "--provider-batch cannot go with a check that makes calls, such as --rubric or "
            "--agree: those would be at full price. Leave one out."
        )


def with_doubled_cap(task: Task, policy: Policy, tier: Tier) -> Task:
    """Never below the old cap, even if this tier's model is: a later tier may have more room."""
    if task.choices and not task.max_tokens and tier.primary.model.thinks is False:
        return task  # what ran past the labels' cap was no label, and more room would not help
    cap = task.max_tokens or policy.max_output_tokens
    return task.changed(max_tokens=max(cap, pricing.output_cap(tier.primary, cap * 2)))


def _on_every_lane(inputs: CheckInputs, call: PlannedCall) -> int:
    """A lane can be cut off after it has been billed, and the next one is then paid too."""
    return sum(
        worst_case(lane, call.request.fitted(lane), call.more_input)
        for lane in call.tier.lanes
        if not inputs.registry.forbids(lane, inputs.task)
        and not call.tier.prices_out(lane, inputs.policy)
    )
