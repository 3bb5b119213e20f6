"""Which class of work an instruction asks for, by its words alone. Pure."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import cast

from ladder.fields import TaskClass
from ladder.routing import cues
from ladder.routing.words import instruction, phrases, stems, vocabulary

_WEIGHTS = (4.0, 2.0, 0.7)
_ENOUGH = 1.9
_CLAUSE_END = re.compile(r"[.?!;,](?:\s|$)|\n| - ")
_QUOTED = re.compile(r"\"[^\"\n]{12,}\"|(?<!\w)'[^'\n]{12,}'(?!\w)|“[^”]{12,}”")
_CODE = re.compile(
    r"\w\(|[a-z]_[a-z]|[a-z]{2}[A-Z][a-z]|`|\w\.(?:py|[jt]sx?|go|rs|rb|java|c|cpp|sh)\b"
)
_ERROR_NAME = re.compile(r"[a-z](?:Error|Exception)\b|\bE[A-Z]{5,}\b")
_COURTESIES = vocabulary(
    "please pls can could would you u hey ok so just now also and i to help me"
)
_SOFTWARE, _LANGUAGES = vocabulary(cues.SOFTWARE), vocabulary(cues.LANGUAGES)


def _by_phrase() -> dict[str, list[tuple[str, float]]]:
    table = defaultdict(list)
    for name, levels in cues.CUES.items():
        for weight, listed in zip(_WEIGHTS, levels, strict=True):
            for phrase in vocabulary(listed):
                table[phrase].append((name, weight))
    return table


_TABLE = _by_phrase()


@lru_cache(maxsize=256)
def classify(prompt: str) -> TaskClass:
    text = instruction(prompt)
    about_software = bool(_CODE.search(text) or "```" in prompt)
    # What follows "Translate this:" is material, whatever it talks about.
    head, colon, _ = text.partition(": ")
    scores = _score(head, about_software) if colon else {}
    if max(scores.values(), default=0) < _WEIGHTS[0]:
        scores = _score(text, about_software)
    best = max(cues.CUES, key=lambda name: scores[name])
    return cast(TaskClass, best) if scores[best] >= _ENOUGH else "general"


def _score(text: str, about_software: bool) -> dict[str, float]:
    found: dict[tuple[str, str], float] = {}
    for clause in _CLAUSE_END.split(_QUOTED.sub(" ", text)):
        words = stems(clause)
        opening = next((at for at, word in enumerate(words) if word not in _COURTESIES), 0)
        for start, phrase in phrases(words):
            about_software = about_software or phrase in _SOFTWARE
            # The verb that opens a clause is the order itself.
            stress = 1.5 if start == opening else 1
            for name, weight in _TABLE.get(phrase, ()):
                found[name, phrase] = max(found.get((name, phrase), 0), weight * stress)
            if phrase in _LANGUAGES:
                found["translation", phrase] = _language_weight(words, start)
    scores = dict.fromkeys(cues.CUES, 0.0)
    for (name, _), weight in found.items():
        scores[name] += weight if about_software or name not in cues.NEED_SOFTWARE else weight / 4
    scores["debugging"] += 3 * bool(_ERROR_NAME.search(text))
    return scores


def _language_weight(words: list[str], at: int) -> float:
    before, after = words[at - 1] if at else "", words[at + 1 : at + 2]
    if before == "plain" or (words[at] == "polish" and before not in ("to", "into", "in")):
        return 0
    named_as_target = before in ("to", "into", "in", "from", "en", "auf", "al") or after == [
        "version"
    ]
    return 3.5 if named_as_target else 1.3
