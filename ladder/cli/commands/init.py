from typing import Annotated

import typer

from ladder.cli.context import Context
from ladder.cli.options import option
from ladder.provider_registry.load import ready_made

EXAMPLE = "ladder init anthropic"


def command(
    context: Context,
    name: Annotated[
        str, typer.Argument(metavar="NAME", help=f"One of: {', '.join(ready_made())}.")
    ] = "wave7_models",
    force: Annotated[bool, option("--force", help="Replace yours, and keep a copy.")] = False,
) -> None:
    """Copy a ready-made ladder to your config folder, and say what it still needs."""
    installed = context.ladder.init(name, force=force)
    if context.json:
        context.print_json(installed.to_dict())
    context.say("next: ladder validate-ladder")
