"""The cheapest ladder on a set of tasks, by branch and bound. Pure.

A set of tasks is an integer with a bit for each, so "those that this model fails" is one AND.
"""

import math
from collections.abc import Iterable, Sequence
from operator import getitem

from ladder.routing.outcomes import Outcomes, Score

# On public tables, a fourth rung fitted the sample better and new tasks no better.
MAX_RUNGS = 3
Ladder = tuple[str, ...]


class Search:
    def __init__(self, outcomes: Outcomes) -> None:
        self.models, self.size = list(outcomes.passed), len(outcomes.tasks)
        self.everything = (1 << self.size) - 1
        self._fails = {
            model: task_set(at for at, passed in enumerate(results) if not passed)
            for model, results in outcomes.passed.items()
        }
        self._sums = {model: _sums_by_byte(costs) for model, costs in outcomes.costs.items()}

    def score(self, ladder: Sequence[str], tasks: int) -> Score:
        left, cost = tasks, 0.0
        for model in ladder:
            cost += self._cost(model, left)
            left &= self._fails[model]
        return Score(1 - left.bit_count() / tasks.bit_count(), cost / tasks.bit_count())

    def best_model(self, tasks: int) -> str:
        """The one that passes most, and of those the cheapest."""
        return min(
            self.models, key=lambda x: ((tasks & self._fails[x]).bit_count(), self._cost(x, tasks))
        )

    def cheapest(self, tasks: int, min_pass_rate: float | None = None) -> Ladder | None:
        """It ends in the best model or, if a pass rate is asked for, wherever it reaches that."""
        alone = {model: self._cost(model, tasks) for model in self.models}
        ranked, top = sorted(self.models, key=alone.__getitem__), None
        if min_pass_rate is None:
            top = self.best_model(tasks)
            ranked = [model for model in ranked if alone[model] < alone[top]]
        may_fail = math.floor(tasks.bit_count() * (1 - (min_pass_rate or 0)) + 1e-9)
        best: tuple[float, int, Ladder | None] = (math.inf, 0, None)

        def extend(ladder: Ladder, start: int, left: int, spent: float) -> None:
            nonlocal best
            whole = (*ladder, top) if top else ladder
            if top or (ladder and left.bit_count() <= may_fail):
                total = spent + (self._cost(top, left) if top else 0)
                if (total, len(whole)) < best[:2]:
                    best = total, len(whole), whole
            if len(whole) == MAX_RUNGS:
                return
            for at, model in enumerate(ranked[start:], start=start + 1):
                still = left & self._fails[model]
                if still != left and (cost := spent + self._cost(model, left)) <= best[0]:
                    extend((*ladder, model), at, still, cost)

        extend((), 0, tasks, 0)
        return best[2]

    def _cost(self, model: str, tasks: int) -> float:
        sums = self._sums[model]
        total: float = sum(map(getitem, sums, tasks.to_bytes(len(sums), "little")))
        return total


def task_set(positions: Iterable[int]) -> int:
    return sum(1 << at for at in positions)


def _sums_by_byte(costs: Sequence[float]) -> list[list[float]]:
    """For each eight tasks, the cost of all 256 subsets: a sum then takes an eighth as long."""
    tables = []
    for start in range(0, len(costs), 8):
        sums = [0.0]
        for cost in costs[start : start + 8]:
            sums += [each + cost for each in sums]
        tables.append(sums)
    return tables
