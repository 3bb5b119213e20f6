"""What work may cost before it runs: retries, fallbacks and the grader included. Pure."""

from typing import NamedTuple

from ladder import prompts
from ladder.checks import rubric
from ladder.escalation import Failure, Position, forecast, most_attempts
from ladder.lanes import pricing
from ladder.lanes.messages import Request, Usage
from ladder.provider_registry.registry import Lane, Registry, Tier
from ladder.provider_registry.schema import Policy
from ladder.task import Task

# Nothing tells how long an answer will be, so the likely cost assumes a few paragraphs.
LIKELY_OUTPUT_TOKENS = 500
_MOST_BYTES_PER_TOKEN = 8


class Plan(NamedTuple):
    tier: str
    attempts: list[str]
    stop_reason: str | None
    likely: int  # if the first answer passes
    dispatch: int  # the worst case with no promotion
    chain: int  # the worst case if every climb is promoted


def plan(registry: Registry, policy: Policy, task: Task, position: Position) -> Plan:
    rules, tier = registry.rules(policy, task), registry.tiers[position.tier]
    lane = next(lane for lane in tier.lanes if not registry.forbids(lane, task))
    first = likely(lane, prompts.request(task, policy))
    # The quickest climb reaches the most rungs, with the most attempts left on each.
    worst, here = [], position
    for name in forecast(position, rules, Failure.TRUNCATED).attempts:
        if name != here.tier:
            here = here.after_attempt(rules).on(name)
            task = with_doubled_cap(task, policy, registry.tiers[name])
        worst.append(of_dispatch(registry, policy, task, here))
    return Plan(tier.name, *forecast(position, rules), first, worst[0], sum(worst))


def likely(lane: Lane, request: Request) -> int:
    request = request.fitted(lane)
    if lane.provider.protocol == "command":
        return pricing.worst_case(lane, request.size, request.max_tokens)
    output = min(request.max_tokens, LIKELY_OUTPUT_TOKENS)
    usage = Usage(pricing.likely_tokens(request.size), output)
    return pricing.rates(lane.model, usage.input).cost(usage)


def of_dispatch(registry: Registry, policy: Policy, task: Task, position: Position) -> int:
    attempts = most_attempts(position, registry.rules(policy, task))
    return attempts * of_attempt(registry, policy, task, registry.tiers[position.tier])


def of_attempt(registry: Registry, policy: Policy, task: Task, tier: Tier) -> int:
    request = prompts.request(task, policy)
    size = request.size + prompts.MAX_FEEDBACK_BYTES
    cost = _every_lane(registry, policy, task, tier, size, request.max_tokens)
    grader = registry.file.routing.grader
    if grader and (task.rubric or "grader" in registry.file.review.demands):
        answer = rubric.MAX_WORK_BYTES
        if not task.repo:
            answer = min(answer, request.max_tokens * _MOST_BYTES_PER_TOKEN)
        size = rubric.request(task, policy, task.rubric or rubric.DEFAULT, "").size + answer
        cap = policy.max_output_tokens
        cost += rubric.ASKS * _every_lane(registry, policy, task, registry.tiers[grader], size, cap)
    return cost


def with_doubled_cap(task: Task, policy: Policy, tier: Tier) -> Task:
    """Never lowered: each call fits its own model, and a later rung may have more room."""
    cap = task.max_tokens or policy.max_output_tokens
    return task.changed(max_tokens=max(cap, pricing.output_cap(tier.primary, cap * 2)))


def _every_lane(
    registry: Registry, policy: Policy, task: Task, tier: Tier, size: int, cap: int
) -> int:
    """A lane can be cut off after it has been billed, and the next one is then paid too."""
    return sum(
        pricing.worst_case(lane, size, cap)
        for lane in tier.lanes
        if not registry.forbids(lane, task) and not tier.prices_out(lane, policy)
    )
