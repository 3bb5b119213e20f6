"""The share of rows that the reference would give each label, from a claim's audits. Pure.

A row that was not asked counts for its cheap label. An audit that differed stands for 1/p rows, as
it was drawn with the chance p, and moves that many from the cheap label to the reference's.
"""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_Z_95 = 1.96


class Observed(NamedTuple):
    """One row."""

    guess: str | None  # the cheap model's label
    chance: float = 0  # with which it was to be asked. It is 0 for a row that no claim has drawn.
    is_asked: bool = False
    truth: str | None = None  # the reference's label, once it has answered


class Share(NamedTuple):
    estimate: float
    interval: tuple[float, float] | None


def shares(rows: Mapping[Observed, int], labels: Iterable[str]) -> dict[str, Share]:
    """`rows` counts those that are alike. With no audit there is no interval."""
    total = sum(rows.values())
    is_audited = any(row.is_asked and row.truth is not None and row.chance < 1 for row in rows)
    is_known = all(row.truth is not None for row in rows)
    # Audits that found nothing do not show that there is nothing, so allow for two more mismatches.
    lowest = min((row.chance for row in rows if row.chance), default=1)
    found = {}
    for label in labels:
        count, variance, fewer, more = 0.0, 2 * (1 - lowest) / lowest**2, 0.0, 0.0
        for row, times in rows.items():
            has_it, weight = row.guess == label, 1 / (row.chance or 1)
            count += times * has_it
            if row.truth is not None:
                moved = (row.truth == label) - has_it
                count += times * moved * weight
                variance += times * moved**2 * (1 - row.chance) * weight**2
            elif row.is_asked or not row.chance:  # it could yet turn out to have any label
                fewer += times * weight * has_it
                more += times * weight * (not has_it)
        half = _Z_95 * math.sqrt(variance)
        low, estimate, high = (
            min(1, max(0, x / total)) for x in (count - half - fewer, count, count + half + more)
        )
        found[label] = Share(estimate, (low, high) if is_audited or is_known else None)
    return found
