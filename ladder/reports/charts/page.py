"""The report as one page: spend by day, and the flow up the ladder."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import cycle

from ladder.domain.money import dollars
from ladder.reports.charts.markup import COLOURS, Markup, box, legend, rule, svg, tag, text
from ladder.reports.spend import HEADERS, Report

Counts = Sequence[tuple[str, str, int]]
_WIDTH, _LEFT = 800, 110
_ENDS = {
    "climbed": COLOURS[0],
    "accepted": COLOURS[2],
    "unverified": COLOURS[4],
    "waiting": COLOURS[1],
    "gave up": COLOURS[5],
    "discarded": COLOURS[3],
    "did not finish": COLOURS[6],
}
_END_OF = {
    **{name: name for name in _ENDS},
    **dict.fromkeys(("staged", "needs_review"), "waiting"),
    "unmet": "gave up",
}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white;
       max-width: 820px; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem } h2 { font-size: 1.1rem; margin-top: 2.2rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere; min-width: 6rem }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def page(report: Report, days: Counts, ends: Counts, order: Sequence[str]) -> str:
    climb_headers = ("climb", "cause", "staged", "promoted", "waiting")
    sections = [
        (f"By {report.by}", _table((report.by, *HEADERS), report.rows)),
        ("Spend by day (UTC)", any(cost for *_, cost in days) and _spend(days, order)),
        ("The flow up the ladder", ends and _flow(ends, order)),
        ("Climbs and their causes", report.climbs and _table(climb_headers, report.climbs)),
    ]
    body = [tag("h1", report.title), tag("ul", *(tag("li", line) for line in report.remarks))]
    for heading, content in sections:
        body += [tag("h2", heading), content if isinstance(content, Markup) else tag("p", "None.")]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>ladder report</title><style>{_STYLE}</style></head>{tag('body', *body)}</html>\n"
    )


def _table(headers: Iterable[str], rows: Iterable[Iterable[str]]) -> Markup:
    head = tag("tr", *(tag("th", header) for header in headers))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", head, *body), class_="scroll")


def _ranked(names: Iterable[str], order: Sequence[str]) -> list[str]:
    return sorted(
        set(names), key=lambda name: (order.index(name) if name in order else len(order), name)
    )


def _spend(days: Counts, order: Sequence[str]) -> Markup:
    costs: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for day, tier, cost in days:
        costs[day][tier] += cost
    colours = dict(zip(_ranked((tier for _, tier, _ in days), order), cycle(COLOURS), strict=False))
    first, last = date.fromisoformat(min(costs)), date.fromisoformat(max(costs))
    calendar = [str(first + timedelta(step)) for step in range((last - first).days + 1)]
    most, floor, height = max(each.total() for each in costs.values()), 230, 190
    parts = legend(_LEFT, 16, colours.items())
    for share in (0, 0.5, 1):
        y = floor - share * height
        parts += [rule(_LEFT, y, _WIDTH, y), text(_LEFT - 8, y + 4, dollars(most * share), "end")]
    slot = min(90, (_WIDTH - _LEFT) / len(calendar))
    for index, day in enumerate(calendar):
        x, y = _LEFT + index * slot, float(floor)
        for tier, colour in colours.items():
            if cost := costs[day][tier]:
                y -= (size := cost / most * height)
                parts.append(
                    box(
                        x + slot * 0.1,
                        y,
                        slot * 0.8,
                        size,
                        colour,
                        f"{day} {tier}: {dollars(cost)}",
                    )
                )
        if index % (len(calendar) // 12 + 1) == 0:
            parts.append(text(x + slot / 2, floor + 18, day[5:], "middle"))
    return svg(_WIDTH, floor + 28, "Spend by day and tier", parts)


def _flow(ends: Counts, order: Sequence[str]) -> Markup:
    """The lowest rung is at the bottom, and what climbed from a rung rises into the next."""
    rungs: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tier, status, count in ends:
        rungs[tier][_END_OF.get(status, "did not finish")] += count
    scale = (_WIDTH - _LEFT - 10) / max(each.total() for each in rungs.values())
    parts = legend(_LEFT, 16, _ENDS.items())
    for row, tier in enumerate(reversed(_ranked(rungs, order))):
        x, y, counts = float(_LEFT), 56 + row * 66, rungs[tier]
        if row and counts["climbed"]:
            band = tag("rect", x=x, y=y - 40, width=counts["climbed"] * scale, height=40)
            parts.append(tag("g", band, fill=_ENDS["climbed"], opacity="0.15"))
        said = ", ".join(f"{counts[end]:,} {end}" for end in _ENDS if counts[end])
        parts += [
            text(_LEFT - 8, y + 17, tier, "end", font_weight="bold"),
            text(x + 4, y - 6, said),
        ]
        for end, colour in _ENDS.items():
            if counts[end]:
                parts.append(
                    box(x, y, counts[end] * scale, 26, colour, f"{tier}: {counts[end]:,} {end}")
                )
                x += counts[end] * scale
    return svg(_WIDTH, 30 + len(rungs) * 66, "How the dispatches of each tier ended", parts)
