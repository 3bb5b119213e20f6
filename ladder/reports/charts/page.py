"""The report as one page. Purples are tiers, and every other colour is a way to end."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from ladder.domain.money import dollars
from ladder.domain.records import Chain, shown_key
from ladder.provider_registry.registry import Registry
from ladder.reports.charts.markup import COLOURS, Markup, box, legend, rule, svg, tag, text
from ladder.reports.spend import HEADERS, Report
from ladder.store.store import Store
from ladder.support.redact import Secrets

Counts = Sequence[tuple[str, str, int]]
_WIDTH, _LEFT = 800, 110
_ENDS = {
    "climbed": COLOURS[0],
    "accepted": COLOURS[2],
    "unverified": COLOURS[4],
    "waiting": COLOURS[1],
    "gave up": COLOURS[5],
    "discarded": "#555555",
    "did not finish": COLOURS[6],
}
_LIGHTEST, _DARKEST = 80, 25
_LONGEST_SAMPLE = 160
_END_OF = {
    **{name: name for name in _ENDS},
    **dict.fromkeys(("staged", "needs_review"), "waiting"),
    "unmet": "gave up",
}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white;
       max-width: 820px; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem } h2 { font-size: 1.1rem; margin-top: 2.2rem }
.cards { display: flex; flex-wrap: wrap; gap: 1rem }
.cards div { flex: 1 1 12rem; border: 1px solid #ddd; border-radius: 6px; padding: .7rem 1rem }
.cards b { display: block; font-size: 1.7rem } .cards small { color: #555 }
.words td, .words th { text-align: left; vertical-align: top; overflow-wrap: anywhere }
.words td:has(.dot) { white-space: nowrap }
.dot { display: inline-block; width: .7em; height: .7em; margin-right: .4em }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere; min-width: 6rem }
"""
TITLE = "<title>ladder report</title>"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def page(report: Report, store: Store, registry: Registry) -> str:
    scope, order, secrets = report.scope, list(registry.tiers), registry.secrets
    days = store.spend.by_day_and_tier(scope)
    ends = store.spend.ends(scope)
    used = report.figures.tokens
    rejections = [
        (secrets.scrub(why), f"{count:,}") for why, count in store.spend.rejections(scope)
    ]
    samples = [_sample(chain, secrets) for chain in store.chains(store.spend.samples(scope))]
    tokens = [f"{count:,}" for count in (used.input, used.cached, used.output, used.cache_hits)]
    climb_headers = ("climb", "cause", "staged", "promoted", "waiting")
    sections = [
        (f"By {report.by}", _table((report.by, *HEADERS), report.rows)),
        ("Spend by day (UTC)", any(cost for *_, cost in days) and _spend(days, order)),
        ("The flow up the ladder", ends and _flow(ends, order)),
        ("Climbs and their causes", report.climbs and _table(climb_headers, report.climbs)),
        ("Tokens", _table(("in", "of those, cached", "out", "calls with a cache hit"), [tokens])),
        ("The commonest rejections", rejections and _table(("reason", "answers"), rejections)),
        ("Sample rows", samples and _table(("task", "status", "answer"), samples, "words")),
    ]
    cards = (
        tag("div", name, tag("b", x), tag("small", more)) for name, x, more in report.headlines
    )
    body = [
        tag("h1", report.title),
        tag("div", *cards, class_="cards"),
        tag("ul", *(tag("li", line) for line in report.remarks)),
    ]
    for heading, content in sections:
        body += [tag("h2", heading), content if isinstance(content, Markup) else tag("p", "None.")]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"{TITLE}<style>{_STYLE}</style></head>{tag('body', *body)}</html>\n"
    )


def _sample(chain: Chain, secrets: Secrets) -> tuple[str, str, str]:
    dispatch = chain.result_dispatch
    answer, end = chain.answer_of(dispatch), _END_OF.get(dispatch.status, "did not finish")
    task = " ".join(filter(None, (shown_key(chain.key), dispatch.task.prompt)))
    dot = tag("span", class_="dot", style=f"background: {_ENDS[end]}")
    return (
        secrets.excerpt(task, _LONGEST_SAMPLE),
        tag("span", dot, f"{dispatch.status} on {dispatch.tier}"),
        secrets.excerpt(dispatch.task.answer_in(answer.text), _LONGEST_SAMPLE) if answer else "",
    )


def _table(headers: Iterable[str], rows: Iterable[Iterable[str]], style: str = "") -> Markup:
    head = tag("tr", *(tag("th", header) for header in headers))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", head, *body), class_=f"scroll {style}")


def _ranked(names: Iterable[str], order: Sequence[str]) -> list[str]:
    return sorted(
        set(names), key=lambda name: (order.index(name) if name in order else len(order), name)
    )


def _spend(days: Counts, order: Sequence[str]) -> Markup:
    costs: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for day, tier, cost in days:
        costs[day][tier] += cost
    tiers = _ranked((tier for _, tier, _ in days), order)
    step = (_LIGHTEST - _DARKEST) / max(len(tiers) - 1, 1)
    colours = {x: f"hsl(275 45% {_LIGHTEST - at * step:.0f}%)" for at, x in enumerate(tiers)}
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
