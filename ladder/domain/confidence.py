"""The probability that a model gave to its own answer. Pure."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ladder.domain import answers
from ladder.domain.fences import fenced
from ladder.domain.labels import bare, label_in

_JSON, _GAP = json.JSONDecoder(), re.compile(r"[\s,]*")
_MOST_FIELDS = 100


class Token(NamedTuple):
    text: bytes  # a token can be part of a character
    logprob: float
    alternatives: tuple[tuple[str, float], ...] = ()


def probability(tokens: Sequence[Token], answer: str, choices: Sequence[str] = ()) -> float | None:
    """Of the tokens that spell the answer, so not of any reasoning before it.

    None unless they spell all of it: the probability of a part would be too high.
    """
    spelt = [token for token, _, _ in _placed(tokens, answer)]
    if not spelt:
        return None
    own = math.exp(sum(token.logprob for token in spelt))
    label = label_in(answer, choices) if choices else None
    return min(1.0, own + _other_spellings(spelt[0], label, choices)) if label else own


def of_fields(tokens: Sequence[Token], answer: str) -> dict[str, float] | None:
    """For a JSON object: the probability of each value, from the tokens that spell it."""
    text = (fenced(answer) or answer).strip()
    if not (text.startswith("{") and isinstance(answers.data_of(text), dict)):
        return None
    placed = list(_placed(tokens, text))
    found = {}
    for field, start, end in islice(_spans(text, 0, ""), _MOST_FIELDS):
        # A text's closing quote counts, since it is what tells `bug` from `bugfix`.
        first, last = (len(_squeezed(text[:at])) for at in (start + (text[start] == '"'), end))
        own = (token.logprob for token, at, to in placed if to > first and at < last)
        found[field] = math.exp(sum(own))
    return found if placed else None


def in_fields(by_field: Mapping[str, float] | None, fields: Sequence[str]) -> float | None:
    """The probability of these fields together, or of all. None if one of them has no score."""
    if not by_field:
        return None
    # A list has one score, which stands for any field inside it.
    groups = [
        [x for x in by_field if f"{x}.".startswith(f"{f}.") or f.startswith(f"{x}.")]
        for f in fields
    ]
    names = {name for group in groups for name in group} if fields else by_field
    return math.prod(by_field[name] for name in sorted(names)) if all(groups) else None


def _spans(text: str, at: int, above: str) -> Iterator[tuple[str, int, int]]:
    """Where each value of the object at `at` lies. The text is known to be JSON."""
    while (gap := _GAP.match(text, at + 1)) and text[gap.end()] != "}":
        name, after = _JSON.raw_decode(text, gap.end())
        start = after + len(text[after:]) - len(text[after:].lstrip(": \t\r\n"))
        value, end = _JSON.raw_decode(text, start)
        if isinstance(value, dict) and value:
            yield from _spans(text, start, f"{above}{name}.")
        else:
            yield above + name, start, end
        at = end - 1


def _squeezed(text: str) -> bytes:
    """Without spaces, which servers report in ways of their own."""
    return b"".join(text.encode().split())


def _placed(tokens: Sequence[Token], answer: str) -> Iterator[tuple[Token, int, int]]:
    """The tokens that spell the answer, each with its start and end in the squeezed answer."""
    pieces, wanted = [b"".join(token.text.split()) for token in tokens], _squeezed(answer)
    if (start := b"".join(pieces).rfind(wanted) if wanted else -1) < 0:
        return
    at = -start
    for token, piece in zip(tokens, pieces, strict=True):
        if at + len(piece) > 0 and at < len(wanted):
            yield token, at, at + len(piece)
        at += len(piece)


def _other_spellings(first: Token, label: str, choices: Sequence[str]) -> float:
    """`Bug` beside `bug`. It cannot count if it might have gone on to become `bugfix`."""
    if any(other != label and bare(other).startswith(bare(label)) for other in choices):
        return 0
    others = {text: logprob for text, logprob in first.alternatives if text.encode() != first.text}
    return sum(math.exp(x) for text, x in others.items() if label_in(text, choices) == label)
