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
FIRST = ("every", "batch", "budget", "auto_climb", "dry_run")


def command(
    context: Context,
    filters: Filters,
    ids: Ids = None,
    every: Annotated[
        bool,
        option(
            "--all", help="Everything that is staged. It asks first, unless you give `--budget`."
        ),
    ] = False,
    budget: Budget = None,
    auto_climb: AutoClimb = False,
    dry_run: Annotated[
        bool, option("--dry-run", help="Show what it would cost, and send nothing.")
    ] = False,
    max_tokens: Annotated[
        int | None, option(value="N", help="Allow each answer this many tokens.")
    ] = None,
    onto: Onto = None,
    jobs: Jobs = DEFAULT_JOBS,
    stop_after_rejections: StopAfter = None,
    provider_batch: ProviderBatch = False,
    overwrite: Overwrite = False,
    here: Annotated[
        bool, option("--here", help="Run another host's check commands, in the present folder.")
    ] = False,
) -> int:
    """Send rejected or doubtful work to a dearer model."""
    chosen: dict[str, Any] = {"all": every, "max_tokens": max_tokens} | asdict(filters)
    chosen |= {"provider_batch": provider_batch, "onto": onto, "budget": budget, "jobs": jobs}
    chosen |= {"auto_climb": auto_climb, "stop_after_rejections": stop_after_rejections}
    chosen |= {"overwrite": overwrite, "here": here}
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
