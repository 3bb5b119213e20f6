from dataclasses import asdict
from typing import Annotated, Any

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import (
    DEFAULT_JOBS,
    AutoClimb,
    Budget,
    Filters,
    Ids,
    Jobs,
    Onto,
    Overwrite,
    ProviderBatch,
    StopAfter,
    option,
)
from ladder.cli.running import Watch
from ladder.domain.money import cost_of_rows, usd_text
from ladder.support.plural import counted

EXAMPLE = "ladder promote --all --batch nightly --budget 2"


def command(
    context: Context,
    filters: Filters,
    ids: Ids = None,
    every: Annotated[bool, option("--all", help="Every staged bundle, after a quote.")] = False,
    budget: Budget = None,
    auto_climb: AutoClimb = False,
    dry_run: Annotated[bool, option("--dry-run", help="Only quote it.")] = False,
    max_tokens: Annotated[int | None, option(value="N", help="A new output cap for all.")] = None,
    onto: Onto = None,
    jobs: Jobs = DEFAULT_JOBS,
    stop_after_rejections: StopAfter = None,
    provider_batch: ProviderBatch = False,
    overwrite: Overwrite = False,
) -> int:
    """Run staged bundles: the only way up the ladder."""
    chosen: dict[str, Any] = {"all": every, "max_tokens": max_tokens} | asdict(filters)
    chosen |= {"provider_batch": provider_batch, "onto": onto, "budget": budget, "jobs": jobs}
    chosen |= {"auto_climb": auto_climb, "stop_after_rejections": stop_after_rejections}
    chosen["overwrite"] = overwrite
    if dry_run:
        plan = context.ladder.plan_promotion(ids or None, **chosen)
        if context.json:
            context.print_json(plan.to_dict())
        else:
            terminal.write(
                f"{counted(plan.count, 'bundle')} would run, at most "
                f"{usd_text(plan.max_cost_usd)}\n"
                f"likely {cost_of_rows(plan.likely_cost_usd, plan.count)} ({plan._likely_basis})\n"
            )
        return 0
    with Watch(context) as watch:
        context.ladder.promote(ids or None, **chosen, approve=context.approve, keep=False)
    return watch.exit_code
