from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from ladder.cli.context import Context
from ladder.cli.options import Overwrite, option

if TYPE_CHECKING:
    from ladder.reports.overview import Overview
    from ladder.reports.spend import Report

EXAMPLE = "ladder report --since 30d --by batch --html report.html"
FIRST = ("batch", "since", "by", "html")


def command(
    context: Context,
    batch: Annotated[
        str | None, option(value="KEY", help="Only this batch, since it began.")
    ] = None,
    since: Annotated[
        str | None, option(value="AGE", help="7d by default; or 12h, a date, `all`.")
    ] = None,
    by: Annotated[
        Literal["day", "tier", "model", "class", "batch", "user", "host"],
        option(value="WHAT", help="day, tier (the default), model, class, batch, user or host."),
    ] = "tier",
    html: Annotated[Path | None, option(value="FILE", help="Write a page with charts.")] = None,
    samples: Annotated[
        int, option(value="N", help="Put this many rows, with their text, on the page.")
    ] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Show what was spent, what was saved, and what has been proven."""
    report = context.ladder.report(
        since=since, by=by, batch=batch, html=html, samples=samples, overwrite=overwrite
    )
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
    for each in report.claims:
        layout.show(f"{each['batch']}: {each['claim']}", "")
    if report.overview:
        _show_overview(report.overview)
    layout.show(layout.table(headers, report.rows), "")
    if report.climbs:
        headers = ("climb*", "cause", ">staged", ">promoted", ">waiting")
        layout.show(layout.table(headers, report.climbs), "")
    layout.show(*report.remarks)


def _show_overview(overview: "Overview") -> None:
    from ladder.cli import layout

    for title, shares in overview.share_tables.items():
        share = "estimated true share" if any(each.interval for each in shares) else "share"
        headers = (f"{title}*", ">rows", f">{share}", ">95% interval")
        layout.show(layout.table(headers, (each.texts for each in shares)), "")
    for title, nights in overview.night_tables.items():
        if len(nights) > 1 or any(night.answered_by["student"] for night in nights):
            layout.show(layout.nights(title, nights), "")
