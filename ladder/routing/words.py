"""An instruction as whole words, without the material that was pasted into it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

# People say what they want at the start or the end, and paste their material between.
_HEAD, _TAIL = 900, 300
_MATERIAL = re.compile(r"(?s)```.*?(?:```|\Z)|\{\{.*?\}\}")
_WORD = re.compile(r"[^\W\d_][^\W_]*[+#]*|\d+")
LONGEST_PHRASE = 3


def instruction(prompt: str) -> str:
    if len(prompt) > 20 * _HEAD:
        prompt = f"{prompt[: 10 * _HEAD]}\n{prompt[-_TAIL:]}"
    text = _MATERIAL.sub("\n", prompt)
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"


def stems(text: str) -> list[str]:
    plain = text.lower().replace("'", "").replace("\N{RIGHT SINGLE QUOTATION MARK}", "")
    return [_stem(word) for word in _WORD.findall(plain)]


def phrases(words: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Every run of up to three words, with the place where it starts."""
    for start in range(len(words)):
        for end in range(start + 1, min(start + LONGEST_PHRASE, len(words)) + 1):
            yield start, " ".join(words[start:end])


def vocabulary(listed: str) -> frozenset[str]:
    """From a list with spaces between entries and underscores inside them."""
    return frozenset(" ".join(stems(entry)) for entry in listed.split())


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            return word.removesuffix(ending)
    return word
