"""`--auto-route`: the cheapest lane that is good enough at a class of work. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from ladder.provider_registry.registry import Tier

# The registry's score weighs as much as this many of the operator's own results.
PRIOR_WEIGHT = 10


class Record(NamedTuple):
    passed: int = 0
    tried: int = 0


class Candidate(NamedTuple):
    tier: Tier
    prior: float | None
    record: Record
    barred: str | None  # why it cannot be chosen, whatever its score

    @property
    def score(self) -> float | None:
        passed, tried = self.record
        if self.prior is None:
            return 10 * passed / tried if tried >= PRIOR_WEIGHT else None
        return (self.prior * PRIOR_WEIGHT + 10 * passed) / (PRIOR_WEIGHT + tried)


class Route(NamedTuple):
    tier: str | None  # None if every candidate is barred
    clears_the_bar: bool
    account: list[str]


def choose(candidates: Sequence[Candidate], bar: float) -> Route:
    usable = [each for each in candidates if not each.barred]
    good = [each for each in usable if each.score is not None and each.score >= bar]
    if good:
        winner = min(good, key=lambda each: (each.tier.cost, -(each.score or 0)))
    elif usable:
        winner = max(usable, key=lambda each: (each.score or 0, each.tier.cost))
    else:
        return Route(None, False, [_line(each, str(each.barred)) for each in candidates])

    def fate(each: Candidate) -> str:
        if each is winner:
            return "chosen, the cheapest to clear the bar" if good else "chosen, the strongest"
        return each.barred or ("dearer" if each in good else f"under the bar of {bar:g}")

    return Route(winner.tier.name, bool(good), [_line(each, fate(each)) for each in candidates])


def _line(candidate: Candidate, fate: str) -> str:
    tier, (passed, tried) = candidate.tier, candidate.record
    score = "no score" if candidate.score is None else f"score {candidate.score:.1f}"
    own = f" ({passed} of your {tried} passed)" if tried else ""
    return f"{tier.name} {tier.primary.name}, {score}{own}: {fate}"
