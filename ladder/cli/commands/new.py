from pathlib import Path
from typing import Annotated, Literal

import typer

from ladder.cli.context import Context
from ladder.cli.options import option

EXAMPLE = "ladder new tickets --kind label"


def command(
    context: Context,
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The job's name.")],
    kind: Annotated[
        Literal["label", "extract", "pipeline"],
        option(value="KIND", help="label (the default), extract or pipeline."),
    ] = "label",
    rows: Annotated[int | None, option(value="N", help="Make up this many sample tickets.")] = None,
) -> None:
    """Write a job file to start from, with a few sample rows."""
    files = context.ladder.new(name, kind=kind, rows=rows)
    if context.json:
        context.print_json({"job": str(files[0]), "files": list(map(str, files))})
    context.info(f"wrote {', '.join(map(str, files))}")
    context.info(f"next: {context.command('run', str(files[0]), '--dry-run')}")
