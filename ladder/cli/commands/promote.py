from dataclasses import asdict
from typing import Annotated

from ladder.cli.context import Context
from ladder.cli.options import (
    DEFAULT_JOBS,
    AutoClimb,
    Budget,
    Filters,
    Ids,
    Jobs,
    StopAfter,
    option,
)
from ladder.cli.running import Watch

EXAMPLE = "ladder promote --all --batch nightly --budget 2"


def command(
    context: Context,
    filters: Filters,
    ids: Ids = None,
    every: Annotated[bool, option("--all", help="Every staged bundle, after a quote.")] = False,
    budget: Budget = None,
    auto_climb: AutoClimb = False,
    jobs: Jobs = DEFAULT_JOBS,
    stop_after_rejections: StopAfter = None,
) -> int:
    """Run staged bundles: the only way up the ladder."""
    with Watch(context) as watch:
        context.ladder.promote(
            ids or None,
            all=every,
            **asdict(filters),
            budget=budget,
            auto_climb=auto_climb,
            jobs=jobs,
            stop_after_rejections=stop_after_rejections,
            approve=context.approve,
            keep=False,
        )
    return watch.exit_code
