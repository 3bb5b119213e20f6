"""Pass rate against cost, for single models and for ladders."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from ladder.domain.money import PER_USD, dollars
from ladder.reports.charts.markup import COLOURS, legend, rule, svg, tag, text
from ladder.routing.outcomes import Score

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 900, 560, 64, 870, 50, 505
_MODEL, _LADDER, _CHOSEN = COLOURS[6], COLOURS[0], COLOURS[5]


TITLE = "Pass rate against cost per task"


def plot(
    models: Mapping[str, Score], ladders: Mapping[str, Score], chosen: Score, form_only: bool
) -> str:
    axes = _Axes([*models.values(), *ladders.values(), chosen])
    kinds = (
        ("single models", _MODEL),
        ("other ladders", _LADDER),
        ("recommended, held out", _CHOSEN),
    )
    parts = [*legend(_LEFT, 24, kinds), *axes.grid()]
    if form_only:
        parts.append(text(_RIGHT, 24, "The checks test only an answer's form.", "end"))
    taken: list[tuple[float, float, float]] = []
    points = [("recommended", chosen, _CHOSEN, 7)]
    by_strength = sorted(models.items(), key=lambda each: -each[1].pass_rate)
    points += [(name, score, _MODEL, 4) for name, score in by_strength]
    points += [(name, score, _LADDER, 4) for name, score in ladders.items()]
    for name, score, colour, radius in reversed(points):
        x, y = axes.place(score)
        hint = tag("title", f"{name}: {score.pass_rate:.1%} at {dollars(score.cost * PER_USD)}")
        parts.append(tag("circle", hint, cx=x, cy=y, r=radius, fill=colour))
    # Labels go to the strongest first, and are left off where they would collide.
    for name, score, _, radius in points[: 1 + len(models)]:
        (x, y), width = axes.place(score), 6 * len(name)
        left = x + radius + 3 if x + width + 10 < _WIDTH else x - radius - 3 - width
        if not any(
            abs(y - at) < 11 and left < end and start < left + width for start, end, at in taken
        ):
            taken.append((left, left + width, y))
            parts.append(text(left, y + 4, name, font_size=11))
    return svg(_WIDTH, _HEIGHT, TITLE, parts) + "\n"


class _Axes:
    def __init__(self, scores: Sequence[Score]) -> None:
        paid = [score.cost for score in scores if score.cost] or [1.0]
        # A log scale has no zero, so free models stand at its left edge.
        self._cheapest, self._dearest = min(paid) / 1.5, max(paid) * 1.5
        self._lowest = min(18, math.floor(min(score.pass_rate for score in scores) * 20))

    def place(self, score: Score) -> tuple[float, float]:
        span = math.log(self._dearest / self._cheapest)
        across = math.log(max(score.cost, self._cheapest) / self._cheapest) / span
        up = (score.pass_rate * 20 - self._lowest) / (20 - self._lowest)
        return _LEFT + across * (_RIGHT - _LEFT), _BOTTOM - up * (_BOTTOM - _TOP)

    def grid(self) -> list[Markup]:
        parts = [
            text((_LEFT + _RIGHT) / 2, _HEIGHT - 12, "cost per task (log scale)", "middle"),
            text(-(_TOP + _BOTTOM) / 2, 16, "pass rate", "middle", transform="rotate(-90)"),
        ]
        for step in range(self._lowest, 21):
            _, y = self.place(Score(step / 20, 0))
            parts += [rule(_LEFT, y, _RIGHT, y), text(_LEFT - 6, y + 4, f"{step * 5}%", "end")]
        for cost in (digit * 10.0**power for power in range(-9, 7) for digit in (1, 2, 5)):
            if self._cheapest <= cost <= self._dearest:
                x, _ = self.place(Score(1, cost))
                parts += [
                    rule(x, _TOP, x, _BOTTOM),
                    text(x, _BOTTOM + 18, dollars(cost * PER_USD), "middle"),
                ]
        return parts
