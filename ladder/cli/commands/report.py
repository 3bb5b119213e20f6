from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from ladder.cli.context import Context
from ladder.cli.options import Overwrite, option

if TYPE_CHECKING:
    from rich.console import RenderableType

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
        from ladder.cli import layout

        layout.show(*_parts(report))  # in one write, which `head` does not cut short


def _parts(report: "Report") -> Iterator["RenderableType"]:
    from ladder.cli import layout
    from ladder.reports.spend import HEADERS

    headers = (f"{report.by}*", *(f">{header}" for header in HEADERS))
    opening = (f"{name}: {figure} ({detail})" for name, figure, detail in report.headlines)
    yield layout.plain(report.title, "bold")
    yield from (*opening, "")
    for each in report.claims:
        yield from (f"{each['batch']}: {each['claim']}", "")
    for table in _tables(report.overview) if report.overview else ():
        yield from (table, "")
    yield from (layout.table(headers, report.rows), "")
    if report.climbs:
        headers = ("climb*", "cause", ">staged", ">promoted", ">waiting")
        yield from (layout.table(headers, report.climbs), "")
    yield from report.remarks


def _tables(overview: "Overview") -> Iterator["RenderableType"]:
    from ladder.cli import layout

    for title, shares in overview.share_tables.items():
        share = "estimated true share" if any(each.interval for each in shares) else "share"
        headers = (f"{title}*", ">rows", f">{share}", ">95% interval")
        yield layout.table(headers, (each.texts for each in shares))
    for title, nights in overview.night_tables.items():
        if len(nights) > 1 or any(night.answered_by["student"] for night in nights):
            yield layout.nights(title, nights)
