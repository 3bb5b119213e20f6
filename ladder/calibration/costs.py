"""What the present answers would have cost from one lane alone. Every saving is against this."""

from typing import NamedTuple

from ladder.lanes import pricing
from ladder.lanes.messages import Usage
from ladder.provider_registry.registry import Lane
from ladder.store.spend import FirstAnswers, Scope, SpendQueries


class Comparison(NamedTuple):
    tasks: int
    spent: int  # on their present answers, and on all that led to those
    alone: int

    @property
    def each(self) -> float:
        """What one more answer from the lane is likely to cost."""
        return self.alone / self.tasks if self.tasks else 0


def against(lane: Lane, spend: SpendQueries, scope: Scope) -> Comparison:
    """A row that only a student answered is taken to cost what its step's other rows would."""
    tasks, spent, alone = _of_asked_rows(lane, spend, scope)
    for batch, count in spend.never_asked(scope):
        tasks += count
        alone += round(count * _of_asked_rows(lane, spend, Scope(0, batch)).each)
    return Comparison(tasks, spent, alone)


def _of_asked_rows(lane: Lane, spend: SpendQueries, scope: Scope) -> Comparison:
    """One attempt for each task, in a provider's batch if the task was sent in one.

    The lane's own bills, where there are some, show how much it writes and what it really charges.
    """
    groups = spend.first_answers(scope, lane.name)
    own = [group for group in groups if group.by_the_lane]

    def listed(group: FirstAnswers, output: float) -> int:
        discount = (
            lane.in_batches.discount if group.batched and lane.provider.batch_api else lane.discount
        )
        rates = pricing.rates(lane.model, group.input // group.tasks).less(discount)
        return rates.cost(Usage(group.input, round(output), group.cached))

    billed, expected = sum(x.cost for x in own), sum(listed(x, x.output) for x in own)
    output = sum(x.output for x in own) / sum(x.tasks for x in own) if own else None
    others = sum(
        listed(x, (output or pricing.likely_output(lane, None, x.output / x.tasks)) * x.tasks)
        for x in groups
        if not x.by_the_lane
    )
    tasks = sum(x.tasks for x in groups)
    if own and not expected:  # the lane reports no tokens, so each task costs what the others did
        alone = billed * tasks // sum(x.tasks for x in own)
    else:
        alone = billed + round(others * (billed / expected if expected else 1))
    return Comparison(tasks, spend.on_present_answers(scope), alone)
