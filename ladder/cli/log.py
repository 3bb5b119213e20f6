from datetime import UTC, datetime
from typing import Annotated

import typer

from ladder import periods
from ladder.cli.context import Context
from ladder.cli.options import Common, option
from ladder.money import dollars, to_usd
from ladder.records import Status
from ladder.store import listings
from ladder.store.batches import shown_key

EXAMPLE = "ladder log invoice --status unmet"


def command(
    common: Common,
    search: Annotated[
        str | None,
        typer.Argument(
            metavar="TEXT", help="Text in a task, answer, reason or key.", show_default=False
        ),
    ] = None,
    status: Annotated[Status | None, option(value="STATUS", help="Only this status.")] = None,
    batch: Annotated[str | None, option(value="KEY", help="Only this batch's.")] = None,
    since: Annotated[str, option(value="AGE", help="Such as 12h, 7d or a date.")] = "all",
    count: Annotated[
        int, typer.Option("--limit", "-n", min=1, max=10**9, metavar="N", help="How many.")
    ] = 20,
) -> None:
    """List and search dispatches, newest first."""
    context, start = Context(common), periods.moment(since, "--since")
    entries = context.state.ledger.read(
        lambda db: listings.recent(db, search, status, batch, start, count)
    )
    if context.json:
        for entry in entries:
            data = entry._asdict() | {"key": shown_key(entry.key), "batch": entry.batch or None}
            data["time"] = datetime.fromtimestamp(entry.time, UTC).isoformat(timespec="seconds")
            data["prompt"] = context.secrets.scrub(entry.prompt)
            data["cost_usd"] = to_usd(entry.cost)
            del data["cost"]
            context.print_json(data)
    elif entries:
        from ladder.cli import layout

        rows = [
            (
                each.id,
                layout.when(each.time)[5:],
                layout.status(each.status),
                each.tier,
                dollars(each.cost),
                layout.brief(shown_key(each.key) or context.secrets.scrub(each.prompt), 40),
            )
            for each in entries
        ]
        layout.show(layout.table(("id", "UTC", "status", "tier", ">cost", "task*"), rows))
    else:
        context.say("no dispatch matches")
