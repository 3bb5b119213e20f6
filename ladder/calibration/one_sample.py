"""How many cheap answers can be kept while a batch still matches a reference. Pure.

Rows are ranked before a uniform sample is drawn, and those above the sample's (k + 1)th mismatch
are kept. With B mismatches allowed, that keeps too many only if at most k of the first B + k + 1
mismatches fell in the sample. That chance is hypergeometric whatever the ranking is, and k is the
largest number that keeps it within 1 - confidence.
"""

import hashlib
import math
import random
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

# Trades the sample's cost against the rows that a looser bound sends up. No guarantee rests on it.
_SAMPLE_FACTOR = 0.4


class Target(NamedTuple):
    match: float
    confidence: float

    @property
    def risk(self) -> Fraction:
        return 1 - Fraction(str(self.confidence))

    def mismatches_allowed(self, rows: int) -> int:
        return math.floor((1 - Fraction(str(self.match))) * rows)


def claimed_confidence(tried: Iterable[Target]) -> float:
    """Whoever tries several targets on one draw may pick the luckiest, so their risks add up."""
    return float(1 - sum(target.risk for target in tried))


def sample_size(rows: int, target: Target) -> int:
    """Trimmed to the fewest rows that tolerate as many mismatches."""
    size = min(rows // 2, int(_SAMPLE_FACTOR * math.sqrt(rows) / (1 - target.match)))
    if (most := tolerated(rows, size, target)) is None:
        return size
    return bisect_left(range(size), True, key=lambda fewer: _holds(rows, fewer, most, target))


def tolerated(rows: int, sample: int, target: Target) -> int | None:
    """The k above. None if even a sample with no mismatch would prove nothing."""
    first_bad = bisect_left(range(sample), True, key=lambda k: not _holds(rows, sample, k, target))
    return first_bad - 1 if first_bad else None


def ranking(scores: Sequence[Any], names: Sequence[str], seed: bytes) -> list[int]:
    """Places in `scores`, best first. A hash breaks ties, as input is often sorted by label."""
    ties = [hashlib.sha256(seed + name.encode()).digest() for name in names]
    return sorted(range(len(scores)), key=lambda at: (scores[at], ties[at]), reverse=True)


def draw(rows: int, sample: int, chance: random.Random) -> set[int]:
    return set(chance.sample(range(rows), sample))


def cut(rows: int, sample: int, mismatches: Iterable[int], target: Target) -> int:
    """Rows of a lower rank than this are kept. `mismatches` are the ranks of the sample's."""
    most, ranks = tolerated(rows, sample, target), sorted(mismatches)
    if most is None:
        return 0
    return ranks[most] if len(ranks) > most else rows


def _holds(rows: int, sample: int, k: int, target: Target) -> bool:
    bad = min(rows, target.mismatches_allowed(rows) + k + 1)
    every = _log_choose(rows, sample)
    chance = sum(
        math.exp(_log_choose(bad, seen) + _log_choose(rows - bad, sample - seen) - every)
        for seen in range(max(0, sample - (rows - bad)), min(k, sample) + 1)
    )
    return chance <= target.risk


def _log_choose(whole: int, part: int) -> float:
    return math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)
