"""What `tune` recommends, as figures, as warnings and as blocks for a registry."""

from collections.abc import Iterator
from typing import Any

from ladder.domain.money import PER_USD, dollars
from ladder.provider_registry.registry import Lane
from ladder.routing import tuning
from ladder.routing.outcomes import Outcomes
from ladder.routing.search import Search
from ladder.routing.tuning import Estimate, Tuning
from ladder.support.plural import counted


class Recommendation:
    def __init__(
        self,
        outcomes: Outcomes,
        search: Search,
        tuned: Tuning,
        lanes: dict[str, Lane],
        min_pass_rate: float | None,
    ) -> None:
        self._search, self._tuned, self._lanes = search, tuned, lanes
        self.escalation_order = list(tuned.ladder)
        self.missing_models = [model for model in tuned.ladder if model not in lanes]
        self.warnings = list(self._warnings(outcomes, min_pass_rate))

    def to_dict(self) -> dict[str, Any]:
        tuned = self._tuned
        return {
            "escalation_order": self.escalation_order,
            **_figures(tuned.held_out),
            "savings": tuned.savings,
            "baseline": {"model": tuned.best_model, **_figures(tuned.baseline)},
            "tasks": self._search.size,
            "missing_models": self.missing_models,
            "warnings": self.warnings,
            **self.registry_blocks(),
        }

    def registry_blocks(self) -> dict[str, Any]:
        ladder, lanes = self._tuned.ladder, self._lanes
        tiers = {
            model: {
                "provider": lanes[model].provider_name if model in lanes else "FILL-IN",
                "model": lanes[model].model_name if model in lanes else model,
                "cost_ratio": ratio,
            }
            for model, ratio in zip(ladder, tuning.cost_ratios(self._search, ladder), strict=True)
        }
        # The table has one run of each task, so it has no evidence that a retry would help.
        limits = {
            "retries_per_tier": 0,
            "max_total_attempts": len(tiers),
            "cost_ceiling_multiple": None,
        }
        return {"routing": {"tier_map": tiers, "escalation_order": list(tiers)}, "policy": limits}

    def lines(self) -> list[str]:
        tuned, missing, size = self._tuned, self.missing_models, self._search.size
        change = f"{abs(tuned.savings):.0%} {'cheaper' if tuned.savings >= 0 else 'dearer'}"
        return [
            f"Recommended: {' → '.join(tuned.ladder)}",
            f"Best single model: {tuned.best_model}",
            f"Choosing on half of {size:,} tasks, scoring the rest, {tuning.SPLITS} times:",
            _line("ladder", tuned.held_out),
            _line("best single model", tuned.baseline),
            f"That is {change}, if your checks are as strict as the table's.",
            f"{tuned.same_choice} of those halves chose this very ladder. "
            "± is one standard deviation.",
            *([f"The registry still lacks: {', '.join(missing)}"] if missing else []),
        ]

    def plot(self) -> str:
        from ladder.reports.charts import tradeoff

        search, tasks = self._search, self._search.everything
        models = {model: search.score([model], tasks) for model in search.models}
        lowest = min(score.pass_rate for score in models.values())
        highest = search.score(search.models, tasks).pass_rate
        rates = (lowest + (highest - lowest) * step / 12 for step in range(1, 13))
        frontier = [search.cheapest(tasks, rate) for rate in rates]
        ladders = {" → ".join(x): search.score(x, tasks) for x in frontier if x and len(x) > 1}
        return tradeoff.plot(models, ladders, self._tuned.held_out.mean)

    def _warnings(self, outcomes: Outcomes, wanted: float | None) -> Iterator[str]:
        search, tuned = self._search, self._tuned
        size, rate = search.size, tuned.held_out.mean.pass_rate
        if size < (enough := tuning.ENOUGH_TASKS):
            yield f"{size} tasks are too few to trust this choice; try {enough} or more"
        if outcomes.incomplete:
            yield f"left out {counted(outcomes.incomplete, 'task')} with no result for some model"
        if wanted and rate < wanted:
            yield f"on tasks that it was not chosen on it passed {rate:.1%}, under --min-pass-rate"
        if tuned.other_best:
            passes, cost = search.score([tuned.best_model], search.everything)
            yield (
                f"in {tuned.other_best} of {tuning.SPLITS} halves another model was the best, and "
                f"the figures include those. On all tasks, {tuned.best_model} passes {passes:.1%} "
                f"at {dollars(cost * PER_USD)}"
            )
        if not tuned.baseline.mean.cost:
            yield "the best model is free here, so no ladder can be cheaper"


def _line(name: str, estimate: Estimate) -> str:
    (rate, cost), (rate_sd, cost_sd) = estimate.mean, estimate.spread
    money = f"{dollars(cost * PER_USD)} ± {dollars(cost_sd * PER_USD)}"
    return f"  {name:<18} passes {rate:.1%} ± {rate_sd:.1%}, at {money} a task"


def _figures(estimate: Estimate) -> dict[str, float]:
    names = ("pass_rate", "cost_per_task_usd", "pass_rate_sd", "cost_per_task_usd_sd")
    return dict(zip(names, (*estimate.mean, *estimate.spread), strict=True))
