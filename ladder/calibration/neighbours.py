"""A student that scores a text by the labelled texts that lie near it: kernel ridge regression.

Its memory grows with the square of the examples, and its fit with their cube, so it keeps a fixed
number of them. The oldest make room, and a person's go last.
"""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_EXAMPLES = 4000
# How far an example is distrusted. A person's is fitted closely, so it outweighs those around it.
_NOISE, _PERSONS_NOISE = 0.2, 0.02
_STALE_AT = 0.1  # the share of new examples that is worth a new fit
Vector = NDArray[np.float32]


class Example(NamedTuple):
    vector: Vector
    labels: Mapping[str, str]
    is_a_persons: bool


class Neighbours:
    def __init__(self, embed: Callable[[str], Vector]) -> None:
        self._embed = embed
        self._examples: dict[int, Example] = {}  # by row, the oldest first
        self._names: list[tuple[str, str]] = []
        self._fitted = self._weights = np.zeros((0, 0), np.float32)
        self._unfitted = 0

    def learn(self, row: int, text: str, labels: Mapping[str, str], is_a_persons: bool) -> None:
        """A row's new label takes the place of its old one."""
        self._examples.pop(row, None)
        if len(self._examples) >= MOST_EXAMPLES:
            others = [x for x, each in self._examples.items() if not each.is_a_persons]
            del self._examples[
                others[0] if 2 * len(others) > MOST_EXAMPLES else next(iter(self._examples))
            ]
        self._examples[row] = Example(self._embed(text), labels, is_a_persons)
        self._unfitted += 1

    def scores(self, text: str) -> dict[tuple[str, str], float]:
        """By field and label."""
        if self._unfitted > _STALE_AT * len(self._fitted):
            self.fit()
        if not self._names:
            return {}
        found = _likeness(self._fitted @ self._embed(text)) @ self._weights
        return dict(zip(self._names, found.tolist(), strict=True))

    def fit(self) -> None:
        if not self._unfitted:
            return
        examples, self._unfitted = self._examples.values(), 0
        self._names = sorted({name for each in examples for name in each.labels.items()})
        self._fitted = np.stack([each.vector for each in examples])
        wanted = [
            [each.labels.get(field) == label for field, label in self._names] for each in examples
        ]
        kernel = _likeness(self._fitted @ self._fitted.T)
        kernel[np.diag_indices_from(kernel)] += [
            _PERSONS_NOISE if x.is_a_persons else _NOISE for x in examples
        ]
        self._weights = np.linalg.solve(kernel, np.array(wanted, np.float32))

    def to_bytes(self) -> bytes:
        head = [(row, *each[1:]) for row, each in self._examples.items()]
        vectors = (each.vector.tobytes() for each in self._examples.values())
        return b"".join([json.dumps(head).encode(), b"\n", *vectors])

    def restore(self, saved: bytes) -> None:
        line, _, body = saved.partition(b"\n")
        head = json.loads(line)
        vectors = np.frombuffer(body, np.float32).reshape(len(head), -1) if head else ()
        for (row, *rest), vector in zip(head, vectors, strict=True):
            self._examples[row] = Example(vector, *rest)
        self._unfitted = len(head)


def _likeness(cosines: Vector) -> Vector:
    return np.exp(2 * (cosines - 1))
