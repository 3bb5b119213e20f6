"""A recommended ladder, and what to expect of it on tasks that it was not chosen on. Pure."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

from ladder.errors import UsageError
from ladder.routing.outcomes import Score
from ladder.routing.search import MAX_RUNGS, Ladder, Search, task_set

SPLITS = 20
ENOUGH_TASKS = 100


@dataclass(frozen=True)
class Estimate:
    mean: Score
    spread: Score  # the standard deviation over the splits

    @classmethod
    def of(cls, scores: Sequence[Score]) -> "Estimate":
        rates, costs = zip(*scores, strict=True)
        return cls(Score(fmean(rates), fmean(costs)), Score(pstdev(rates), pstdev(costs)))


@dataclass(frozen=True)
class Tuning:
    ladder: Ladder
    held_out: Estimate
    best_model: str
    baseline: Estimate
    same_choice: int  # splits that chose this very ladder
    other_best: int  # splits in which another model was the best

    @property
    def savings(self) -> float:
        alone = self.baseline.mean.cost
        return 1 - self.held_out.mean.cost / alone if alone else 0


def tune(search: Search, min_pass_rate: float | None) -> Tuning:
    """The ladder is chosen on every task. Its figures come from choosing on half, many times."""
    everything = search.everything
    if search.size < 2:
        raise UsageError("one task is too few: some must be kept back to test the choice on.")
    if (ladder := search.cheapest(everything, min_pass_rate)) is None:
        most = search.score(search.models, everything).pass_rate
        raise UsageError(
            f"no ladder of up to {MAX_RUNGS} rungs passes {min_pass_rate:.1%}; all the models "
            f"together pass {most:.1%}. Lower --min-pass-rate."
        )
    shuffler, chosen, bests, ours, alone = random.Random(0), [], [], [], []
    for _ in range(SPLITS):
        seen = task_set(shuffler.sample(range(search.size), search.size // 2))
        chosen.append(search.cheapest(seen, min_pass_rate) or search.cheapest(seen) or ())
        ours.append(search.score(chosen[-1], everything ^ seen))
        bests.append(search.best_model(seen))
        alone.append(search.score(bests[-1:], everything ^ seen))
    best = search.best_model(everything)
    agreement = chosen.count(ladder), SPLITS - bests.count(best)
    return Tuning(ladder, Estimate.of(ours), best, Estimate.of(alone), *agreement)


def cost_ratios(search: Search, ladder: Ladder) -> list[float]:
    """Measured, with the cheapest paid rung as 1, and strictly rising as a registry needs."""
    costs = [search.score([model], search.everything).cost for model in ladder]
    unit = next((cost for cost in costs if cost), 1)
    ratios: list[float] = []
    for cost in costs:
        ratios.append(round(max(cost / unit, ratios[-1] + 0.01 if ratios else 0), 2))
    return ratios
