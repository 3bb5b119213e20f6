from typing import Annotated

import typer

from ladder.cli.context import Context
from ladder.cli.options import DEFAULT_JOBS, Jobs, Overwrite, option
from ladder.cli.running import Watch

EXAMPLE = "ladder collect night --wait"


def command(
    context: Context,
    key: Annotated[
        str | None,
        typer.Argument(metavar="KEY", help="Only this batch.", show_default=False),
    ] = None,
    wait: Annotated[bool, option("--wait", help="Poll until the provider has finished.")] = False,
    cancel: Annotated[bool, option("--cancel", help="Cancel, and keep what has finished.")] = False,
    abandon: Annotated[
        bool,
        option(
            "--abandon",
            help="Stop waiting, count the worst cost as spent, and let the rows run again.",
        ),
    ] = False,
    overwrite: Overwrite = False,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Fetch what `--provider-batch` sent, and check, deliver or stage each answer."""
    with Watch(context) as watch:
        context.ladder.collect(
            key,
            wait=wait,
            cancel=cancel,
            abandon=abandon,
            overwrite=overwrite,
            jobs=jobs,
            keep=False,
        )
    return watch.exit_code
