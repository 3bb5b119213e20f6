"""A claim about rows that keep arriving: after every run, enough of all the answers match.

Each row goes to the reference with a known chance, and is otherwise delivered as it is. A mismatch
that an audit catches stands for others that none did. `Gate` weighs that evidence, and lets a cheap
answer through only while it is sure that the allowance of mismatches is not used up. Nothing else
here bears on whether the claim is true: the planner only decides how much is saved.

Why it holds. Let M be the mismatches that were delivered, and W the mean over the accounts of
exp(rate * M - sum). W starts at 1. A row that matches leaves it alone. One that differs multiplies
each term by exp(rate) if it slips through, and by exp(-charge) if it is caught, which averages 1.
So by Ville's inequality, W ever reaches 1/risk with a chance of at most `risk`. The claim first
fails when a row slips through and takes M past the allowance, and the gate was open for that row
only because W would then be at least 1/risk.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ladder.calibration.one_sample import Target

RATES = tuple(0.8 / 2**step for step in range(7))
_LEAST_FACTOR, _LEAST_AT_FIRST, _LEAST_AT_LAST = 4, 0.6, 0.02
# The planner keeps some of the allowance back, against bad luck, and plans some way ahead.
_RESERVE, _AHEAD, _BANK, _RECENT = 4, 40, 10, 100
# Drift: the evidence that audits differ `_WORSE` times as often as predicted, in nats.
_WORSE, _ALARM, _QUIET_ROWS = 4, 6.5, 1000
_FIRST_AUDITS, _FIRST_ROWS, _FEWEST_AUDITS = 100, 300, 40


def charge(rate: float, chance: float) -> float:
    """What a caught mismatch adds to an account. At a chance of 1 that is nothing."""
    return math.log(chance / (1 - (1 - chance) * math.exp(rate)))


@dataclass
class Gate:
    target: Target
    rows: int = 0
    sums: list[float | None] = field(default_factory=lambda: [0.0] * len(RATES))  # None: closed

    @property
    def least(self) -> float:
        """No row's chance of an audit may be lower than this."""
        expected = (1 - self.target.match) * max(self.rows, 1)
        return min(_LEAST_AT_FIRST, max(_LEAST_AT_LAST, _LEAST_FACTOR / expected ** (2 / 3)))

    @property
    def allowance(self) -> int:
        return self.target.mismatches_allowed(self.rows)

    @property
    def is_open(self) -> bool:
        return self._rules_out(self.allowance + 1)

    @property
    def bound(self) -> int:
        """The most mismatches that can have been delivered, at the claim's confidence."""
        return bisect_left(range(2**30), True, key=self._rules_out) - 1

    def admit(self, rows: int) -> None:
        """An account is unsound once too low a chance is offered, whether or not any is caught."""
        self.rows += rows
        sound = [(1 - self.least) * math.exp(rate) < 1 for rate in RATES]
        self.sums = [total if ok else None for total, ok in zip(self.sums, sound, strict=True)]

    def caught(self, chance: float) -> None:
        self.sums = [
            None if total is None else total + charge(rate, chance)
            for rate, total in zip(RATES, self.sums, strict=True)
        ]

    def _rules_out(self, mismatches: int) -> bool:
        terms = (
            math.exp(min(50, rate * mismatches - total))
            for rate, total in zip(RATES, self.sums, strict=True)
            if total is not None
        )
        return sum(terms) / len(RATES) >= 1 / float(self.target.risk)


class Drawn(NamedTuple):
    """A row's predicted risk of differing, its chance of an audit, and its coin from 0 to 1."""

    risk: float
    chance: float
    coin: float

    @property
    def is_audited(self) -> bool:
        return self.coin < self.chance < 1


@dataclass
class Stream:
    """All that a standing claim remembers from run to run."""

    gate: Gate
    held: float = 0  # the part of the allowance that this run does not plan to use
    recent: list[float] = field(default_factory=list)  # the risks of the latest rows
    lots: int = 0  # how many times rows have joined
    audits: int = 0
    surprise: float = 0
    drifted_at: int | None = None  # the number of rows when drift was last reported

    def admit(self, rows: int) -> None:
        gate = self.gate
        gate.admit(rows)
        self.lots += 1
        # What quiet nights have saved up is spent slowly, so that no one night takes all of it.
        saved = gate.allowance - (1 - gate.target.match) * rows - gate.bound - _BANK
        self.held = max(_RESERVE / math.sqrt(gate.least), saved)

    def chances(self, risks: Sequence[float], count: int) -> list[float]:
        """For the first `count` of the rows that are yet to be drawn, given all of their risks."""
        gate, least = self.gate, self.gate.least
        if not gate.is_open:
            return [1.0] * count
        room = gate.allowance - gate.bound - self.held + _AHEAD
        now, later = _spread(risks), self.recent or _spread(risks)
        ahead = _AHEAD / (1 - gate.target.match)
        cut = _highest_cut(
            lambda cut: (
                len(risks) * _mean_charge(now, cut, least) + ahead * _mean_charge(later, cut, least)
                <= room
            )
        )
        return [_chance(risk, cut, least) for risk in risks[:count]]

    def remember(self, risks: Sequence[float]) -> None:
        self.recent = [*self.recent, *_spread(risks)][-_RECENT:]

    def keeps(self, row: Drawn, differed: bool = False) -> bool:
        """Whether the row's cheap answer is delivered. Give rows in the order of their draw."""
        if not self.gate.is_open:  # every row from here on goes to the reference, whatever its coin
            return False
        if row.is_audited and differed:
            self.gate.caught(row.chance)
        return row.coin >= row.chance

    def watch(self, risk: float, differed: bool) -> None:
        """Take an audit as evidence of drift. The first ones only show what is usual.

        So do all of the first lot's. Its safest rows are drawn first, so that its last ones
        surprise a model that has seen no others. A good model gets few audits, and waiting for
        all of the first ones could take a collapse for what is usual.
        """
        self.audits += 1
        enough = _FEWEST_AUDITS if self.gate.rows >= _FIRST_ROWS else _FIRST_AUDITS
        if self.audits > enough and self.lots > 1:
            evidence = differed * math.log(_WORSE) - math.log1p((_WORSE - 1) * risk)
            self.surprise = max(0, self.surprise + evidence)

    def has_drifted(self) -> bool:
        """True once for each spell in which audits differ far more often than was predicted."""
        if self.surprise <= _ALARM:
            return False
        is_news = self.drifted_at is None or self.gate.rows > self.drifted_at + _QUIET_ROWS
        self.surprise, self.drifted_at = 0, self.gate.rows
        return is_news


def long_run_share(risks: Sequence[float], target: Target) -> float:
    """The share of rows like these that would go to the reference, once a claim is mature."""
    risks, least = _spread(risks), _LEAST_AT_LAST
    cut = _highest_cut(lambda cut: _mean_charge(risks, cut, least) <= 1 - target.match)
    return sum(_chance(risk, cut, least) for risk in risks) / len(risks)


def _chance(risk: float, cut: float, least: float) -> float:
    return 1.0 if risk >= cut else min(1.0, least + math.sqrt(least * risk / (cut - risk)) / 4)


def _mean_charge(risks: Sequence[float], cut: float, least: float) -> float:
    """How much of the allowance a row is expected to use."""
    chances = ((risk, _chance(risk, cut, least)) for risk in risks)
    return sum(risk * p * charge(least, p) for risk, p in chances if p < 1) / least / len(risks)


def _highest_cut(fits: Callable[[float], bool]) -> float:
    low, high = -7.0, 2.0
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if fits(math.exp(middle)) else (low, middle)
    return math.exp(low)


def _spread(risks: Sequence[float]) -> list[float]:
    """A few that stand for all."""
    ordered, count = sorted(risks), min(len(risks), _RECENT)
    return [ordered[int((at + 0.5) * len(risks) / count)] for at in range(count)]
