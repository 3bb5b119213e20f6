from typing import TYPE_CHECKING, Annotated

import typer

from ladder.cli.context import Context
from ladder.cli.options import option

if TYPE_CHECKING:
    from ladder.operations.registry import LaneState

EXAMPLE = "ladder lanes --clear deepseek"


def command(
    context: Context,
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="Only this provider or lane.", show_default=False),
    ] = None,
    clear: Annotated[bool, option("--clear", help="Lift the cooldowns.")] = False,
) -> None:
    """Show whether each lane can run, and why not. Makes no call."""
    states = context.ladder.lanes(name, clear=clear)
    if context.json:
        context.print_json({"lanes": [each.to_dict() for each in states]})
        return
    from ladder.cli import layout

    rows = [(each.lane, layout.status(each.state), _cause(each)) for each in states]
    layout.show(layout.table(("lane", "state", "cause*"), rows))


def _cause(state: "LaneState") -> str:
    left = f" for {state.seconds_left:,} s more" if state.seconds_left else ""
    return f"{state.failure_class}{left}: {state.reason[:200]}" if state.reason else ""
