from pathlib import Path
from typing import Annotated, Literal

from ladder import periods, report
from ladder.cli.context import Context
from ladder.cli.options import Common, option
from ladder.files import require_writable, write_atomically
from ladder.report import Report
from ladder.store import reports

EXAMPLE = "ladder report --since 30d --by batch --html report.html"


def command(
    common: Common,
    since: Annotated[str, option(value="AGE", help="7d by default; or 12h, a date, `all`.")] = "7d",
    by: Annotated[
        Literal["day", "tier", "model", "class", "batch"],
        option(value="WHAT", help="day, tier (the default), model, class or batch."),
    ] = "tier",
    html: Annotated[Path | None, option(value="FILE", help="Write a page with charts.")] = None,
) -> None:
    """Where the money went, and what it bought."""
    context, start = Context(common), periods.moment(since, "--since")
    registry, ledger = context.registry, context.state.ledger
    built = ledger.read(lambda db: report.build(db, registry, start, by))
    if html:
        from ladder.charts.page import page

        require_writable(html)
        days, ends = ledger.read(
            lambda db: (reports.by_day_and_tier(db, start), reports.ends(db, start))
        )
        write_atomically(html, page(built, days, ends, list(registry.tiers)))
        context.say(f"wrote {html}")
    if context.json:
        context.print_json(built.as_data())
    else:
        _show(built)


def _show(built: Report) -> None:
    from ladder.cli import layout

    headers = (f"{built.by}*", *(f">{header}" for header in report.HEADERS))
    layout.show(layout.plain(built.title, "bold"), layout.table(headers, built.rows), "")
    if built.climbs:
        headers = ("climb*", "cause", ">staged", ">promoted", ">waiting")
        layout.show(layout.table(headers, built.climbs), "")
    layout.show(*built.remarks)
