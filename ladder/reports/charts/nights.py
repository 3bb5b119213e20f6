"""A batch night by night: the cost of a row, what the audits found, and who answered."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from ladder.domain.money import dollars
from ladder.reports.charts.markup import COLOURS, box, legend, rule, svg, text
from ladder.store.nights import Night

_WIDTH, _LEFT, _TOP, _FLOOR = 380, 58, 30, 150
_WHO = {"student": COLOURS[2], "cheap": COLOURS[4], "reference": COLOURS[1], "person": COLOURS[3]}
# One night's bar: for each part of it, its height, its colour and what a pointer is told.
Bar = list[tuple[float, str, str]]


def charts_of(nights: Sequence[Night]) -> dict[str, Markup]:
    """By their titles."""
    costs = [1000 * night.cost / night.rows for night in nights]
    bars = [[(cost, COLOURS[0], dollars(cost))] for cost in costs]
    charts: dict[str, tuple[Any, ...]] = {
        "Cost of 1,000 rows": (bars, max(costs) or 1, dollars, {})
    }
    if any(night.audits for night in nights):
        bars = [
            [(x.agreed / x.audits, COLOURS[2], f"{x.agreed} of {x.audits}")] if x.audits else []
            for x in nights
        ]
        charts["Audits in which the reference agreed"] = (bars, 1, "{:.0%}".format, {})
        bars = [
            [(n / x.rows, _WHO[who], f"{who}: {n:,}") for who, n in x.answered_by.items() if n]
            for x in nights
        ]
        used = {who: _WHO[who] for who in _WHO if any(x.answered_by[who] for x in nights)}
        charts["Who gave the answers"] = (bars, 1, "{:.0%}".format, used)
    return {title: _chart(title, nights, *chart) for title, chart in charts.items()}


def _chart(
    title: str,
    nights: Sequence[Night],
    bars: Sequence[Bar],
    most: float,
    spell: Callable[[float], str],
    key: Mapping[str, str],
) -> Markup:
    parts, height = legend(_LEFT, 14, key.items()), _FLOOR - _TOP
    for share in (0, 0.5, 1):
        y = _FLOOR - share * height
        parts += [rule(_LEFT, y, _WIDTH, y), text(_LEFT - 6, y + 4, spell(most * share), "end")]
    slot = min(50, (_WIDTH - _LEFT) / len(nights))
    for at, (night, bar) in enumerate(zip(nights, bars, strict=True)):
        x, y = _LEFT + at * slot, float(_FLOOR)
        for value, colour, hint in bar:
            y -= (size := value / most * height)
            parts.append(box(x + slot * 0.1, y, slot * 0.8, size, colour, f"{night.day}: {hint}"))
        if at % (len(nights) // 7 + 1) == 0:
            parts.append(text(x + slot / 2, _FLOOR + 16, night.day[5:], "middle"))
    return svg(_WIDTH, _FLOOR + 22, title, parts)
