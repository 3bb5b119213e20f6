from pathlib import Path
from typing import Annotated

import typer
import yaml

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import Overwrite, option

EXAMPLE = "ladder tune outcomes.csv --plot tradeoff.svg"


def command(
    context: Context,
    table: Annotated[
        Path, typer.Argument(metavar="OUTCOMES.csv", help="From `ladder trial -o FILE`.")
    ],
    min_pass_rate: Annotated[
        float | None,
        option(value="RATE", help="The cheapest ladder that reaches this, such as 0.9."),
    ] = None,
    plot: Annotated[Path | None, option(value="FILE", help="Draw the trade-off, as SVG.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Recommend which models to use as tiers, from the results of a trial."""
    tuned = context.ladder.tune(table, min_pass_rate=min_pass_rate, plot=plot, overwrite=overwrite)
    if context.json:
        context.print_json(tuned.to_dict())
    else:
        # The figures are comments, so that all of stdout can be pasted into a registry.
        comments = (f"# {terminal.escaped(' '.join(x.splitlines()))}\n" for x in tuned.lines())
        blocks = yaml.safe_dump(
            tuned.registry_blocks(), sort_keys=False, default_flow_style=None, allow_unicode=True
        )
        terminal.write("".join(comments) + blocks)
    for warning in tuned.warnings:
        context.warn(warning)
    if plot:
        context.info(f"wrote {plot}")
