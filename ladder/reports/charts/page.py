"""The report and the trial, each as one HTML file that loads nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from ladder.domain.money import dollars
from ladder.domain.records import Chain, shown_key
from ladder.provider_registry.registry import Registry
from ladder.reports import accuracy
from ladder.reports.charts.markup import COLOURS, box, legend, rule, svg, tag, text
from ladder.reports.charts.nights import charts_of
from ladder.reports.spend import HEADERS, Report
from ladder.reports.trial import Trial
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
_LONGEST_SAMPLE, _LONGEST_PROMPT, _MOST_ROWS = 160, 1000, 500
_END_OF = {
    **{name: name for name in _ENDS},
    **dict.fromkeys(("staged", "needs_review"), "waiting"),
    "unmet": "gave up",
}
TITLE = "<title>ladder report</title>"
_TEMPLATES = Environment(
    loader=PackageLoader("ladder.reports", "charts"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(report: Report, store: Store, registry: Registry, sample_count: int) -> str:
    scope, order, secrets = report.scope, list(registry.tiers), registry.secrets
    days = store.spend.by_day_and_tier(scope)
    ends = store.spend.ends(scope)
    used = report.figures.tokens
    # A rejection's reason can quote the answer, so it is shown only beside samples.
    reasons = store.spend.rejections(scope) if sample_count else []
    rejections = [(secrets.scrub(why), f"{count:,}") for why, count in reasons]
    samples = [_sample(x, secrets) for x in store.chains(store.spend.samples(scope, sample_count))]
    nights = report.overview.night_tables if report.overview else {}
    tokens = [f"{count:,}" for count in (used.input, used.cached, used.output, used.cache_hits)]
    return _TEMPLATES.get_template("report.html").render(
        report=report,
        night_charts={batch: charts_of(own) for batch, own in nights.items()},
        headers=list(HEADERS),
        spend_chart=any(cost for *_, cost in days) and _spend(days, order),
        flow_chart=ends and _flow(ends, order),
        tokens=tokens,
        rejections=rejections,
        samples=samples,
    )


def comparison_page(
    trial: Trial,
    comparison: accuracy.Comparison,
    rows: Sequence[tuple[str, str, Mapping[str, str]]],
    secrets: Secrets,
) -> str:
    """Each of `rows` has its name, its first variant's prompt, and its right answer by field."""
    differing, shown = comparison.differing_rows(), []
    for at in differing[:_MOST_ROWS]:
        name, prompt, right = rows[at]
        gold = ", ".join(f"{field}: " * bool(field) + value for field, value in right.items())
        given = [(cell, own[at]) for cell, own in comparison.scores.items() if at in own]
        shown.append((name, secrets.excerpt(prompt, _LONGEST_PROMPT), secrets.scrub(gold), given))
    return _TEMPLATES.get_template("trial.html").render(
        trial=trial, headers=accuracy.HEADERS, rows=shown, differing=len(differing)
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
