"""How likely each cheap answer is to differ from the reference's, learned from those paid for.

Two small models do it. The student learns the reference's labels from the rows' words. The risk
model weighs the student's opinion with the cheap model's label and confidence. In a step that
`learn`s, the student also proposes answers. The claim audits those like any others, so a mistake
here costs money and never makes a claim false.
"""

import json
import math
import re
import zlib
from array import array
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from operator import mul
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from ladder.calibration.neighbours import Neighbours

# The student's memory is 4 bytes for each bucket and label, so at most 53 MB.
BUCKETS, MOST_LABELS = 2**17, 100
_LONGEST_TEXT = 3000
_MOST_FEATURES = 64
# Each feature's weight before anything is learned, and how unsure of it the model is.
_PRIORS = {
    "base": (-1.5, 1.0),
    "doubt": (1.0, 0.5),
    "much doubt": (0.0, 0.5),
    "student's doubt": (1.0, 0.5),
    "much student's doubt": (0.0, 0.5),
    "overruled": (0.0, 0.5),
    "not called": (-1.0, 0.5),
}
# The student answers alone if its best label leads by the first. Otherwise the cheap model is
# asked, and the second is added to the score of its label.
_SURE, _CHEAP_MODELS_VOTE = 0.4, 0.3
_OF_A_LABEL = (0.0, 0.5)
_RELEARN_AT = 5

Vector = tuple[list[int], list[float]]  # buckets, and their values


class Signals(NamedTuple):
    """What is known of a cheap answer before the reference is asked."""

    doubt: float = 0  # near 0 for a usual answer, and above it for an unsure one
    labels: Mapping[str, str] = {}  # by field; a whole answer's field is ""
    text: str = ""
    # Where the student gave the answer: what became of the cheap model.
    proposal: Literal["overruled", "not called"] | None = None


def doubt_of(confidence: float) -> float:
    return (math.log(1 - confidence + 1e-6) + 4) / 3


class RiskModel:
    """Logistic regression, which takes one Kalman step for each answer that it learns from."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}
        self.weights: list[float] = []
        self.covariance: list[list[float]] = []
        self.surprise, self.answers = 0.0, 0

    def risk(self, features: Mapping[str, float]) -> float:
        total = sum(
            value * (self.weights[self.names[x]] if x in self.names else _prior(x)[0])
            for x, value in features.items()
        )
        return 1 / (1 + math.exp(-max(-30, min(30, total))))

    def learn(self, features: Mapping[str, float], differed: bool) -> None:
        risk, self.answers = self.risk(features), self.answers + 1
        for name in features:
            if name not in self.names and (name in _PRIORS or len(self.names) < _MOST_FEATURES):
                self._add(name)
        self.surprise = max(0, self.surprise + differed * math.log(4) - math.log1p(3 * risk))
        if self.surprise > _RELEARN_AT:  # the rows have changed, so trust what was learned less
            self.surprise = 0
            for name, at in self.names.items():
                self.covariance[at][at] += _prior(name)[1]
        used = [(self.names[x], value) for x, value in features.items() if x in self.names]
        pull = [sum(row[at] * value for at, value in used) for row in self.covariance]
        slope = max(risk * (1 - risk), 0.02)
        gain = 1 / (1 + slope * sum(pull[at] * value for at, value in used))
        self.weights = [
            w + x * gain * (differed - risk) for w, x in zip(self.weights, pull, strict=True)
        ]
        for row, own in zip(self.covariance, pull, strict=True):
            step = slope * gain * own
            row[:] = [value - step * other for value, other in zip(row, pull, strict=True)]

    def _add(self, name: str) -> None:
        weight, variance = _prior(name)
        for row in self.covariance:
            row.append(0)
        self.covariance.append([*[0.0] * len(self.names), variance])
        self.names[name] = len(self.weights)
        self.weights.append(weight)


def _prior(name: str) -> tuple[float, float]:
    return _PRIORS.get(name, _OF_A_LABEL)


class Student:
    """A linear model over a text's words, word pairs and four-letter pieces."""

    def __init__(self) -> None:
        self.texts = 0
        self.counts = _zeros()  # of the texts that had each bucket
        self.weights: dict[tuple[str, str], array[float]] = {}  # by field and label

    def vector(self, text: str) -> Vector:
        """Rare pieces count for more, and every text has the length 1."""
        words = re.findall(r"\w+", text[:_LONGEST_TEXT].casefold())
        padded = (f"<{word}>" for word in words)
        pieces = [*words, *map(" ".join, pairwise(words))]
        pieces += ("#" + x[at : at + 4] for x in padded for at in range(len(x) - 3))
        found = Counter(zlib.crc32(x.encode(errors="replace")) % BUCKETS for x in pieces)
        values = [
            (1 + math.log(times)) * (math.log((1 + self.texts) / (1 + self.counts[bucket])) + 1)
            for bucket, times in found.items()
        ]
        length = math.hypot(*values)
        return list(found), [value / length for value in values]

    def scores(self, vector: Vector) -> dict[tuple[str, str], float]:
        buckets, values = vector
        return {
            x: sum(map(mul, map(w.__getitem__, buckets), values)) for x, w in self.weights.items()
        }

    def learn(self, text: str, labels: Mapping[str, str]) -> None:
        scores = self.scores(vector := self.vector(text))
        for name in labels.items():
            if name not in self.weights and len(self.weights) < MOST_LABELS:
                self.weights[name] = _zeros()
        for (field, label), weights in self.weights.items():
            error = (labels.get(field) == label) - scores.get((field, label), 0)
            if field in labels and abs(error) > 0.02:  # smaller steps are not worth their time
                for bucket, value in zip(*vector, strict=True):
                    weights[bucket] += error * value
        self.texts += 1
        for bucket in vector[0]:
            self.counts[bucket] += 1


class Ranker:
    def __init__(self, neighbours: "Neighbours | None" = None) -> None:
        """With `neighbours`, a text's scores are the mean of theirs and its words'."""
        self.model, self.student, self.neighbours = RiskModel(), Student(), neighbours
        self.last_label = 0  # the id of the newest one that it has learned from

    @property
    def learned_from(self) -> int:
        return self.model.answers

    def features(self, signals: Signals) -> dict[str, float]:
        return self._features(signals, self._scores(signals.text) if signals.labels else {})

    def learn(
        self,
        signals: Signals,
        labels: Mapping[str, str],
        differed: bool | None,
        row: int = 0,
        is_a_persons: bool = False,
    ) -> None:
        """`differed` is None for a person's correction, since people correct mostly mistakes."""
        if differed is not None:
            self.model.learn(self.features(signals), differed)
        if labels and has_words(signals.text):
            self.student.learn(signals.text, labels)
            if self.neighbours:
                self.neighbours.learn(row, signals.text, labels, is_a_persons)

    def proposal(self, text: str, cheap: Mapping[str, str] | None = None) -> dict[str, str]:
        """By field, the student's labels. Before the `cheap` model's are known, it must be sure."""
        scores = Counter[tuple[str, str]]()
        scores.update(self._scores(text))
        scores.update(dict.fromkeys((cheap or {}).items(), _CHEAP_MODELS_VOTE))
        best = dict(name for name, _ in reversed(scores.most_common()))
        is_sure = all(_lead(scores, field, label) >= _SURE for field, label in best.items())
        return best if cheap or is_sure else {}

    def to_bytes(self, identity: Any) -> bytes:
        student = self.student
        head = [identity, self.last_label, vars(self.model), student.texts, list(student.weights)]
        tables = (student.counts, *student.weights.values()) if student.texts else ()
        more = self.neighbours.to_bytes() if self.neighbours else b""
        body = b"".join([json.dumps(head).encode(), b"\n", *map(bytes, tables), more])
        return _checksum(body) + body

    def restore(self, saved: bytes, identity: Any) -> None:
        """Does nothing, unless the bytes are whole and were saved with this `identity`."""
        line, _, body = saved[4:].partition(b"\n")
        if not line or saved[:4] != _checksum(saved[4:]) or json.loads(line)[0] != identity:
            return
        _, self.last_label, model, self.student.texts, names = json.loads(line)
        vars(self.model).update(model)
        size = 4 * BUCKETS
        end = size * (len(names) + 1) * bool(self.student.texts)
        if tables := [array("f", body[at : at + size]) for at in range(0, end, size)]:
            self.student.counts = tables[0]
            self.student.weights = dict(zip(map(tuple, names), tables[1:], strict=True))
        if self.neighbours:
            self.neighbours.restore(body[end:])

    def _scores(self, text: str) -> dict[tuple[str, str], float]:
        if not has_words(text):
            return {}
        own = self.student.scores(self.student.vector(text))
        if not self.neighbours:
            return own
        # Past `MOST_LABELS`, a label has no score from its words.
        return {
            x: (near + own.get(x, near)) / 2 for x, near in self.neighbours.scores(text).items()
        }

    def _features(
        self, signals: Signals, scores: Mapping[tuple[str, str], float]
    ) -> dict[str, float]:
        features = {"base": 1.0, "doubt": signals.doubt, "much doubt": max(signals.doubt, 0)}
        if signals.proposal:
            features[signals.proposal] = 1
        if scores and signals.labels:
            lead = min(_lead(scores, field, label) for field, label in signals.labels.items())
            doubt = 1 - 4 * max(-0.5, min(1.2, lead))
            features |= {"student's doubt": doubt, "much student's doubt": max(doubt, 0)}
        return features | {f"{field}={label}": 1.0 for field, label in signals.labels.items()}


def _lead(scores: Mapping[tuple[str, str], float], field: str, label: str) -> float:
    """The student's score for this label, less its best for another."""
    others = (score for (name, other), score in scores.items() if name == field and other != label)
    return scores.get((field, label), 0) - max(others, default=0)


def has_words(text: str) -> bool:
    return bool(re.search(r"\w", text[:_LONGEST_TEXT]))


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _zeros() -> "array[float]":
    return array("f", bytes(4 * BUCKETS))
