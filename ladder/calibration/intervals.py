"""How far a share that was measured on a sample may be from the truth."""

import math

_Z_95 = 1.96


def wilson(hits: int, tries: int) -> tuple[float, float]:
    """Wilson's 95% interval, which unlike the usual one holds for small samples and no hits."""
    share, pull = hits / tries, _Z_95**2 / tries
    centre = (share + pull / 2) / (1 + pull)
    half = _Z_95 * math.sqrt((share * (1 - share) + pull / 4) / tries) / (1 + pull)
    return max(0, centre - half), min(1, centre + half)
