"""Which class of work an instruction asks for: naive Bayes over its features.

Each line of features.txt has a feature, then how many example prompts of each class show it.
`make features` counts them again.
"""

import math
import re
from functools import cache, lru_cache
from pathlib import Path

from ladder.domain.fields import TASK_CLASSES, TaskClass
from ladder.routing.features import features
from ladder.routing.words import instruction

TABLE = Path(__file__).with_name("features.txt")
TOTAL = "#total"
_SMOOTHING = 0.1
# In nats. With little to go on, work is general.
_HEAD_START = 4
_DECISIVE = 6
_MATERIAL_FOLLOWS = re.compile(r":\s|\n\s*\n")


class Classifier:
    def __init__(self, table: str) -> None:
        # Lines are parsed when they are needed: a prompt has a few dozen of the thousands.
        self._lines = dict(line.split(" ", 1) for line in table.splitlines())
        unseen = _SMOOTHING * len(self._lines)
        self._totals = [int(total) + unseen for total in self._lines[TOTAL].split()]
        self._weights = cache(self._weigh)

    def classify(self, prompt: str) -> TaskClass:
        text = instruction(prompt)
        # What follows "Translate this:" is material, whatever it talks about.
        head, *material = _MATERIAL_FOLLOWS.split(text, maxsplit=1)
        best, lead = self._best(head)
        return self._best(text)[0] if material and lead < _DECISIVE else best

    def _best(self, text: str) -> tuple[TaskClass, float]:
        """The likeliest class, and its lead over the next."""
        prior = [_HEAD_START * (name == "general") for name in TASK_CLASSES]
        known = map(self._weights, features(text) & self._lines.keys())
        scores = map(math.fsum, zip(prior, *known, strict=True))
        *_, (second, _), (first, best) = sorted(zip(scores, TASK_CLASSES, strict=True))
        return best, first - second

    def _weigh(self, feature: str) -> list[float]:
        counts = zip(self._lines[feature].split(), self._totals, strict=True)
        return [math.log((int(count) + _SMOOTHING) / total) for count, total in counts]


@cache
def _shipped() -> Classifier:
    return Classifier(TABLE.read_text(encoding="utf-8"))


@lru_cache(maxsize=256)
def classify(prompt: str) -> TaskClass:
    return _shipped().classify(prompt)
