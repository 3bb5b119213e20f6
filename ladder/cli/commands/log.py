from typing import Annotated

import typer

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import option
from ladder.domain.money import usd_text
from ladder.domain.records import Status

EXAMPLE = "ladder log invoice --status unmet"


def command(
    context: Context,
    search: Annotated[
        str | None,
        typer.Argument(
            metavar="TEXT", help="Text in a task, answer, reason or key.", show_default=False
        ),
    ] = None,
    status: Annotated[Status | None, option(value="STATUS", help="Only this status.")] = None,
    batch: Annotated[
        str | None, option(value="KEY", help="Only those of this batch or job.")
    ] = None,
    since: Annotated[str, option(value="AGE", help="Such as 12h, 7d or a date.")] = "all",
    count: Annotated[
        int, typer.Option("--limit", "-n", min=1, max=10**9, metavar="N", help="How many.")
    ] = 20,
) -> None:
    """List and search past tasks, newest first."""
    entries = context.ladder.log(search, status=status, batch=batch, since=since, limit=count)
    if context.json:
        for entry in entries:
            context.print_json(entry.to_dict())
    elif entries:
        from ladder.cli import layout

        rows = [
            (
                each.id,
                each.time[5:16].replace("T", " "),
                layout.status("climbed" if each.climbed else each.status),
                each.tier,
                usd_text(each.cost_usd),
                terminal.brief(each.key or each.prompt, 40),
            )
            for each in entries
        ]
        layout.show(layout.table(("id", "UTC", "status", "tier", ">cost", "task*"), rows))
    else:
        context.info("no dispatch matches")
