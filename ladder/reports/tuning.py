"""What `tune` recommends, as figures, as warnings and as blocks for a registry."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ladder.domain.money import PER_USD, dollars
from ladder.errors import UsageError
from ladder.provider_registry.registry import Registry
from ladder.routing import tuning
from ladder.routing.outcomes import FORM_ONLY, Outcomes, Score, read
from ladder.routing.search import Search
from ladder.routing.tuning import Estimate
from ladder.support.plural import counted


class Recommendation:
    def __init__(self, table: Path, min_pass_rate: float | None, registry: Registry | None) -> None:
        if min_pass_rate is not None and not 0 < min_pass_rate <= 1:
            raise UsageError("--min-pass-rate is a share from 0 to 1. For 90%, write 0.9.")
        search = Search(outcomes := read(table))
        self._form_only = outcomes.form_only
        tuned = tuning.tune(search, min_pass_rate)
        lanes = {x: lane for x in tuned.ladder if registry and (lane := registry.lane_named(x))}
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
            "models": [
                {"model": model, "pass_rate": rate, "cost_per_task_usd": cost}
                for model, (rate, cost) in self._scores().items()
            ],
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
            "",
            *self._table(),
            "",
            f"Held out: choosing on half of the {size:,} tasks and scoring the rest, "
            f"{tuning.SPLITS} times.",
            f"That is {change}, if your checks are as strict as the table's.",
            f"{tuned.same_choice} of those halves chose this very ladder. "
            "± is one standard deviation.",
            *([f"The registry still lacks: {', '.join(missing)}"] if missing else []),
        ]

    def _scores(self) -> dict[str, Score]:
        """Every model on all tasks, the strongest first."""
        scores = {x: self._search.score([x], self._search.everything) for x in self._search.models}
        return dict(sorted(scores.items(), key=lambda each: (-each[1].pass_rate, each[1].cost)))

    def _table(self) -> list[str]:
        rows = [
            ("", "scored on", "passes", "a task"),
            _held_out("the ladder", self._tuned.held_out),
            _held_out("the best of each half", self._tuned.baseline),
            *(
                (model, "all tasks", f"{rate:.1%}", dollars(cost * PER_USD))
                for model, (rate, cost) in self._scores().items()
            ),
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]

    def plot(self) -> str:
        from ladder.reports.charts import tradeoff

        search, tasks = self._search, self._search.everything
        models = self._scores()
        lowest = min(score.pass_rate for score in models.values())
        highest = search.score(search.models, tasks).pass_rate
        rates = (lowest + (highest - lowest) * step / 12 for step in range(1, 13))
        frontier = [search.cheapest(tasks, rate) for rate in rates]
        ladders = {" → ".join(x): search.score(x, tasks) for x in frontier if x and len(x) > 1}
        return tradeoff.plot(models, ladders, self._tuned.held_out.mean, self._form_only)

    def _warnings(self, outcomes: Outcomes, wanted: float | None) -> Iterator[str]:
        search, tuned = self._search, self._tuned
        size, rate = search.size, tuned.held_out.mean.pass_rate
        if size < (enough := tuning.ENOUGH_TASKS):
            yield f"{size} tasks are too few to trust this choice; try {enough} or more"
        if outcomes.form_only:
            yield FORM_ONLY
        if outcomes.incomplete:
            yield f"left out {counted(outcomes.incomplete, 'task')} with no result for some model"
        if wanted and rate < wanted:
            yield f"on tasks that it was not chosen on it passed {rate:.1%}, under --min-pass-rate"
        if tuned.other_best:
            yield (
                f"in {tuned.other_best} of {tuning.SPLITS} halves another model was the best, and "
                "the held-out figures include those"
            )
        if not tuned.baseline.mean.cost:
            yield "the best model is free here, so no ladder can be cheaper"


def _held_out(name: str, estimate: Estimate) -> tuple[str, str, str, str]:
    (rate, cost), (rate_sd, cost_sd) = estimate.mean, estimate.spread
    money = f"{dollars(cost * PER_USD)} ± {dollars(cost_sd * PER_USD)}"
    return name, "held out", f"{rate:.1%} ± {rate_sd:.1%}", money


def _figures(estimate: Estimate) -> dict[str, float]:
    names = ("pass_rate", "cost_per_task_usd", "pass_rate_sd", "cost_per_task_usd_sd")
    return dict(zip(names, (*estimate.mean, *estimate.spread), strict=True))
