"""What the classifier notices in an instruction: words, pairs of words and a few shapes. Pure."""

import re
from itertools import pairwise

from ladder.routing.words import stems, vocabulary

_CLAUSE_END = re.compile(r"[.?!;,](?:\s|$)|\n| - ")
_SHAPES = {
    "#code": re.compile(
        r"\w\(|[a-z]_[a-z]|[a-z]{2}[A-Z][a-z]|`|\w\.(?:py|[jt]sx?|go|rs|rb|java|c|cpp|sh)\b"
    ),
    "#error": re.compile(r"[a-z](?:Error|Exception)\b|\bE[A-Z]{5,}\b"),
    "#question": re.compile(r"\?"),
}
_COURTESIES = vocabulary(
    "please pls can could would you u hey ok so just now also and i to help me"
)
# What is learnt of one language holds for the rest.
_HUMAN_LANGUAGES = vocabulary("""
    english french spanish german italian portuguese dutch swedish norwegian danish finnish polish
    czech slovak hungarian romanian bulgarian greek turkish russian ukrainian arabic hebrew persian
    farsi hindi urdu bengali tamil thai vietnamese indonesian malay tagalog chinese mandarin
    cantonese japanese korean swahili latin catalan welsh irish croatian serbian español français
    deutsch inglés anglais englisch italiano português
""")
_PROGRAMMING_LANGUAGES = vocabulary("""
    python javascript js typescript ts java go golang rust ruby php swift kotlin c c++ c# bash
    powershell perl matlab r julia fortran cobol scala haskell elixir erlang lua dart vba sas
    clojure zig pascal delphi groovy node
""")


def features(text: str) -> set[str]:
    words = stems(text)
    found = {*words, *(name for name, shape in _SHAPES.items() if shape.search(text))}
    for before, word in pairwise(["^", *words]):
        found.add(f"{before}_{word}")
        if word in _HUMAN_LANGUAGES:
            found |= {"#human", f"{before}_#human"}
        elif word in _PROGRAMMING_LANGUAGES:
            found.add(f"{before}_#programming")
    if len(_PROGRAMMING_LANGUAGES.intersection(words)) > 1:
        found.add("#programming_#programming")
    for clause in _CLAUSE_END.split(text):
        # The word that opens a clause is often the order itself.
        if opening := next((word for word in stems(clause) if word not in _COURTESIES), None):
            found.add(f">{opening}")
    return found
