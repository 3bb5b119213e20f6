from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from ladder.cli.context import Context
from ladder.cli.options import Overwrite, option

if TYPE_CHECKING:
    from ladder.reports.spend import Report

EXAMPLE = "ladder report --since 30d --by batch --html report.html"


def command(
    context: Context,
    batch: Annotated[
        str | None, option(value="KEY", help="Only this batch, since it began.")
    ] = None,
    since: Annotated[
        str | None, option(value="AGE", help="7d by default; or 12h, a date, `all`.")
    ] = None,
    by: Annotated[
        Literal["day", "tier", "model", "class", "batch"],
        option(value="WHAT", help="day, tier (the default), model, class or batch."),
    ] = "tier",
    html: Annotated[Path | None, option(value="FILE", help="Write a page with charts.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Where the money went, and what it bought."""
    report = context.ladder.report(since=since, by=by, batch=batch, html=html, overwrite=overwrite)
    if html:
        context.info(f"wrote {html}")
    if context.json:
        context.print_json(report.to_dict())
    else:
        _show(report)


def _show(report: "Report") -> None:
    from ladder.cli import layout
    from ladder.reports.spend import HEADERS

    headers = (f"{report.by}*", *(f">{header}" for header in HEADERS))
    opening = (f"{name}: {figure} ({detail})" for name, figure, detail in report.headlines)
    layout.show(layout.plain(report.title, "bold"), *opening, "")
    layout.show(layout.table(headers, report.rows), "")
    if report.climbs:
        headers = ("climb*", "cause", ">staged", ">promoted", ">waiting")
        layout.show(layout.table(headers, report.climbs), "")
    layout.show(*report.remarks)
