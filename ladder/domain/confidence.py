"""The probability that a model gave to its own answer. Pure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ladder.domain.labels import bare, label_in


class Token(NamedTuple):
    text: bytes  # a token can be part of a character
    logprob: float
    alternatives: tuple[tuple[str, float], ...] = ()


def probability(tokens: Sequence[Token], answer: str, choices: Sequence[str] = ()) -> float | None:
    """Of the tokens that spell the answer, so not of any reasoning before it.

    None unless they spell all of it: the probability of a part would be too high.
    """
    spelt = _spelling(tokens, answer)
    if not spelt:
        return None
    own = math.exp(sum(token.logprob for token in spelt))
    label = label_in(answer, choices) if choices else None
    return min(1.0, own + _other_spellings(spelt[0], label, choices)) if label else own


def _spelling(tokens: Sequence[Token], answer: str) -> list[Token]:
    # Without spaces, which servers report in ways of their own.
    pieces = [b"".join(token.text.split()) for token in tokens]
    wanted = b"".join(answer.encode().split())
    start = b"".join(pieces).rfind(wanted) if wanted else -1
    if start < 0:
        return []
    spelt, at = [], 0
    for token, piece in zip(tokens, pieces, strict=True):
        if at + len(piece) > start and at < start + len(wanted):
            spelt.append(token)
        at += len(piece)
    return spelt


def _other_spellings(first: Token, label: str, choices: Sequence[str]) -> float:
    """`Bug` beside `bug`. It cannot count if it might have gone on to become `bugfix`."""
    if any(other != label and bare(other).startswith(bare(label)) for other in choices):
        return 0
    others = {text: logprob for text, logprob in first.alternatives if text.encode() != first.text}
    return sum(math.exp(x) for text, x in others.items() if label_in(text, choices) == label)
