import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
import yaml

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import Common, option
from ladder.errors import UsageError
from ladder.files import require_writable, write_atomically
from ladder.money import PER_USD, dollars
from ladder.plural import counted
from ladder.provider_registry.load import RegistryError
from ladder.provider_registry.registry import Lane
from ladder.routing import outcomes, tuning
from ladder.routing.search import Search
from ladder.routing.tuning import Estimate, Tuning

EXAMPLE = "ladder tune outcomes.csv --plot tradeoff.svg"


def command(
    common: Common,
    table: Annotated[Path, typer.Argument(metavar="OUTCOMES.csv", help="As `trial` writes it.")],
    min_pass_rate: Annotated[
        float | None,
        option(value="RATE", help="The cheapest ladder that reaches this, such as 0.9."),
    ] = None,
    plot: Annotated[Path | None, option(value="FILE", help="Draw the trade-off, as SVG.")] = None,
) -> None:
    """Recommend the cheapest ladder that ends in the best single model."""
    context = Context(common)
    if min_pass_rate is not None and not 0 < min_pass_rate <= 1:
        raise UsageError("--min-pass-rate is a share from 0 to 1. For 90%, write 0.9.")
    if plot:
        require_writable(plot)
        if plot.suffix.lower() not in (".svg", ".html"):
            raise UsageError(f"--plot draws SVG. Name it {plot.with_suffix('.svg')}.")
    results = outcomes.read(table)
    search = Search(results)
    tuned = tuning.tune(search, min_pass_rate)
    lanes = _lanes(context, tuned)
    blocks = _blocks(tuned, tuning.cost_ratios(search, tuned.ladder), lanes)
    missing = [model for model in tuned.ladder if model not in lanes]
    warnings = list(_warnings(results, search, tuned, min_pass_rate))
    if context.json:
        extra = {"tasks": search.size, "missing_models": missing, "warnings": warnings}
        context.print_json(_data(tuned) | extra | blocks)
    else:
        # The figures are comments, so that all of stdout can be pasted into a registry.
        comments = "".join(
            f"# {terminal.defused(' '.join(line.splitlines()))}\n"
            for line in _lines(search, tuned, missing)
        )
        terminal.write(
            comments
            + yaml.safe_dump(blocks, sort_keys=False, default_flow_style=None, allow_unicode=True)
        )
    for warning in warnings:
        context.warn(warning)
    if plot:
        write_atomically(plot, _plot(search, tuned))
        context.say(f"wrote {plot}")


def _lanes(context: Context, tuned: Tuning) -> dict[str, Lane]:
    with contextlib.suppress(*(() if context.common.registry else (RegistryError,))):
        return {x: lane for x in tuned.ladder if (lane := context.registry.lane_named(x))}
    return {}


def _blocks(tuned: Tuning, ratios: list[float], lanes: dict[str, Lane]) -> dict[str, Any]:
    tiers = {
        model: {
            "provider": lanes[model].provider_name if model in lanes else "FILL-IN",
            "model": lanes[model].model_name if model in lanes else model,
            "cost_ratio": ratio,
        }
        for model, ratio in zip(tuned.ladder, ratios, strict=True)
    }
    # The table has one run of each task, so it says nothing in favour of a retry.
    limits = {
        "retries_per_tier": 0,
        "max_total_attempts": len(tiers),
        "cost_ceiling_multiple": None,
    }
    return {"routing": {"tier_map": tiers, "escalation_order": list(tiers)}, "policy": limits}


def _warnings(
    results: outcomes.Outcomes, search: Search, tuned: Tuning, wanted: float | None
) -> Iterator[str]:
    size, rate = len(results.tasks), tuned.held_out.mean.pass_rate
    if size < tuning.ENOUGH_TASKS:
        yield f"{size} tasks are too few to trust this choice; try {tuning.ENOUGH_TASKS} or more"
    if results.incomplete:
        yield f"left out {counted(results.incomplete, 'task')} with no result for some model"
    if wanted and rate < wanted:
        yield f"on tasks that it was not chosen on it passed {rate:.1%}, under --min-pass-rate"
    if tuned.other_best:
        passes, cost = search.score([tuned.best_model], search.everything)
        yield (
            f"in {tuned.other_best} of {tuning.SPLITS} halves another model was the best, and the "
            f"figures include those. On all tasks, {tuned.best_model} passes {passes:.1%} at "
            f"{dollars(cost * PER_USD)}"
        )
    if not tuned.baseline.mean.cost:
        yield "the best model is free here, so no ladder can be cheaper"


def _lines(search: Search, tuned: Tuning, missing: list[str]) -> list[str]:
    def figures(name: str, estimate: Estimate) -> str:
        (rate, cost), (rate_sd, cost_sd) = estimate.mean, estimate.spread
        money = f"{dollars(cost * PER_USD)} ± {dollars(cost_sd * PER_USD)}"
        return f"  {name:<18} passes {rate:.1%} ± {rate_sd:.1%}, at {money} a task"

    change = "cheaper" if tuned.savings >= 0 else "dearer"
    return [
        f"Recommended: {' → '.join(tuned.ladder)}",
        f"Best single model: {tuned.best_model}",
        f"Choosing on half of {search.size:,} tasks, scoring the rest, {tuning.SPLITS} times:",
        figures("ladder", tuned.held_out),
        figures("best single model", tuned.baseline),
        f"That is {abs(tuned.savings):.0%} {change}, if your checks are as strict as the table's.",
        f"{tuned.same_choice} of those halves chose this very ladder. ± is one standard deviation.",
        *([f"The registry still lacks: {', '.join(missing)}"] if missing else []),
    ]


def _data(tuned: Tuning) -> dict[str, Any]:
    def figures(estimate: Estimate) -> dict[str, float]:
        names = ("pass_rate", "cost_per_task_usd", "pass_rate_sd", "cost_per_task_usd_sd")
        return dict(zip(names, (*estimate.mean, *estimate.spread), strict=True))

    return {
        "escalation_order": tuned.ladder,
        **figures(tuned.held_out),
        "savings": tuned.savings,
        "baseline": {"model": tuned.best_model, **figures(tuned.baseline)},
    }


def _plot(search: Search, tuned: Tuning) -> str:
    from ladder.charts import tradeoff

    tasks = search.everything
    models = {model: search.score([model], tasks) for model in search.models}
    lowest, most = (
        min(x.pass_rate for x in models.values()),
        search.score(search.models, tasks).pass_rate,
    )
    rates = (lowest + (most - lowest) * step / 12 for step in range(1, 13))
    frontier = [search.cheapest(tasks, rate) for rate in rates]
    ladders = {" → ".join(x): search.score(x, tasks) for x in frontier if x and len(x) > 1}
    return tradeoff.plot(models, ladders, tuned.held_out.mean)
