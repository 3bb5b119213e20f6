"""How often each variant is right on each lane, and which of them to choose."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ladder.calibration.intervals import Gap, paired_gap, wilson
from ladder.domain.money import usd_text
from ladder.reports.data import Data

_SIGNIFICANT = 0.05
_CLOSE_ENOUGH = 0.05  # a gap that may be wider than this needs more rows
_LONGEST_VALUE, _MOST_CONFUSIONS = 60, 50


class Scored(NamedTuple):
    variant: str
    lane: str
    row: int
    answer: str
    mistakes: list[tuple[str, str, str]]  # a field, its right value and the given one
    cost_usd: float

    @property
    def is_right(self) -> bool:
        return not self.mistakes


@dataclass(eq=False)
class Confusion(Data):
    field: str | None
    gold: str
    answer: str
    rows: int

    def __str__(self) -> str:
        return f"{self.field}: " * bool(self.field) + f"{self.gold} → {self.answer} ({self.rows:,})"


@dataclass(eq=False)
class TrialCell(Data):
    """One variant on one lane. With no row judged, it has no figures."""

    variant: str
    lane: str
    rows: int
    accuracy: float | None
    interval: list[float] | None
    cost_per_1000_usd: float | None
    confusion: list[Confusion]
    left_out: int

    @property
    def name(self) -> str:
        return f"{self.variant} on {self.lane}"

    @property
    def figures(self) -> tuple[str, ...]:
        """For a row under `HEADERS`."""
        figures = ["-"] * 3
        if self.accuracy is not None and self.interval:
            low, high = self.interval
            cost = usd_text(self.cost_per_1000_usd or 0)
            figures = [f"{self.accuracy:.1%}", f"{low:.1%} to {high:.1%}", cost]
        return (self.variant, self.lane, f"{self.rows:,}", *figures)


HEADERS = ("variant", "lane", "rows", "accuracy", "95% interval", "per 1,000 rows")


class Comparison:
    def __init__(self, tried: Mapping[tuple[str, str], int], scored: Iterable[Scored]) -> None:
        """`tried` has how many rows each variant was to get on each lane."""
        found: dict[tuple[str, str], dict[int, Scored]] = {name: {} for name in tried}
        for each in scored:
            found[each.variant, each.lane][each.row] = each
        self.scores = {_cell(*x, list(rows.values()), tried[x]): rows for x, rows in found.items()}

    def differing_rows(self) -> list[int]:
        """Those that some cell has right and another wrong. With one cell, those that it missed."""
        verdicts = defaultdict(set)
        for each in (x for rows in self.scores.values() for x in rows.values()):
            verdicts[each.row].add(each.is_right)
        wanted = {True, False} if len(self.scores) > 1 else {False}
        return sorted(row for row, seen in verdicts.items() if seen == wanted)

    def choice(self, least: float | None) -> tuple[TrialCell | None, str]:
        """The cheapest cell that a paired test cannot tell from the best, and why, in words.

        It has the `least` accuracy, if any cell does.
        """
        cells = sorted((x for x in self.scores if x.rows), key=lambda x: x.cost_per_1000_usd or 0)
        if not cells or len(self.scores) < 2:
            return next(iter(cells), None), ""
        # A cell that an outage left with a few lucky rows must not pass for the best, or as good.
        cells = [x for x in cells if 2 * x.rows >= max(each.rows for each in cells)]
        short = ", ".join(x.name for x in self.scores if x not in cells)
        best = max(cells, key=lambda cell: cell.accuracy or 0)
        enough = [x for x in cells if (x.accuracy or 0) >= (least or 0)] or cells
        gaps = {cell: self._gap(best, cell) for cell in cells}
        chosen = next(cell for cell in enough if gaps[cell].p_value >= _SIGNIFICANT)
        if chosen is not best:
            text = (
                f"Choose {chosen.name}. It is the cheapest that is not measurably less accurate "
                f"than the best, which is {best.name}."
            )
        elif chosen is cells[0]:
            text = f"Choose {chosen.name}. None is more accurate, and none is cheaper."
        elif len(enough) < len(cells):
            text = (
                f"Choose {chosen.name}. Every cheaper choice is below --min-accuracy, or is "
                "clearly less accurate."
            )
        else:
            text = f"Choose {chosen.name}. Every cheaper choice is clearly less accurate."
        untold = (
            self._gap(x, chosen).most
            for x in cells
            if x is not chosen and gaps[x].p_value >= _SIGNIFICANT
        )
        if (doubt := max(untold, default=0)) > _CLOSE_ENOUGH:
            caveat = (
                f"With so few rows, another choice may still be up to {100 * doubt:.0f} points "
                "more accurate."
            )
            unsure = (
                f"{best.name} scored best, but the cheaper {chosen.name} could be as good. "
                f"{caveat} Add rows before you choose."
            )
            text = f"{text} {caveat}" if chosen is best else unsure
        if short:
            text = (
                f"The trial is unfinished: too few rows were answered by {short}, which may be "
                f"better. So far, the best choice among the rest is {chosen.name}."
            )
        return chosen, text

    def _gap(self, one: TrialCell, other: TrialCell) -> "Gap":
        ours, theirs = self.scores[one], self.scores[other]
        leads = Counter(ours[x].is_right - theirs[x].is_right for x in ours.keys() & theirs.keys())
        return paired_gap(leads[1], leads[-1], leads.total())


def _cell(variant: str, lane: str, scored: Sequence[Scored], tried: int) -> TrialCell:
    if not (rows := len(scored)):
        return TrialCell(variant, lane, 0, None, None, None, [], tried)
    right = sum(each.is_right for each in scored)
    mistakes = Counter(
        (field or None, _short(gold), _short(given))
        for x in scored
        for field, gold, given in x.mistakes
    )
    confusion = [Confusion(*each, count) for each, count in mistakes.most_common(_MOST_CONFUSIONS)]
    cost = round(1000 * sum(each.cost_usd for each in scored) / rows, 9)
    return TrialCell(
        variant, lane, rows, right / rows, [*wilson(right, rows)], cost, confusion, tried - rows
    )


def _short(value: str) -> str:
    line = " ".join(value.split())
    return line if len(line) <= _LONGEST_VALUE else f"{line[: _LONGEST_VALUE - 1]}…"
