"""How far a share that was measured on a sample may be from the truth."""

import math
from typing import NamedTuple

_Z_95 = 1.96


def wilson(hits: int, tries: int) -> tuple[float, float]:
    """Wilson's 95% interval, which unlike the usual one holds for small samples and no hits."""
    share, pull = hits / tries, _Z_95**2 / tries
    centre = (share + pull / 2) / (1 + pull)
    half = _Z_95 * math.sqrt((share * (1 - share) + pull / 4) / tries) / (1 + pull)
    return max(0, centre - half), min(1, centre + half)


class Gap(NamedTuple):
    """Between two accuracies that were measured on the same rows."""

    p_value: float  # how often equally good ones would differ as much by chance
    most: float  # that the first may be ahead, at 95% confidence


def paired_gap(wins: int, losses: int, rows: int) -> Gap:
    """`wins` are the rows that only the first has right. The test is McNemar's exact one, and the
    interval is Agresti and Min's.
    """
    differing = wins + losses
    tail = sum(math.comb(differing, k) for k in range(min(wins, losses) + 1)) / 2**differing
    lead, size = wins - losses, rows + 2
    spread = math.sqrt(differing + 1 - lead**2 / size)
    return Gap(min(1, 2 * tail), min(1, (lead + _Z_95 * spread) / size))
