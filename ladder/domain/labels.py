"""Reads a reply as one of the labels of `--choices`. Pure."""

import unicodedata
from collections.abc import Sequence

_WRAPPERS = ("**", "__", "``", '""', "''", "“”", "\u2018\u2019", "„“", "«»", "「」")
_STOPS = (".", "。")
_MOST_DECORATION = 100
# Tokens for emphasis, quotes, a final stop and the end of the turn.
_SLACK = 12


def label_in(reply: str, choices: Sequence[str]) -> str | None:
    """As the operator spelt it. None unless the whole reply is one label."""
    reply = reply.strip()
    if len(reply) > 3 * max(map(len, choices)) + _MOST_DECORATION:
        return None
    wanted = bare(reply)
    return next((label for label in choices if bare(label) == wanted), None)


def bare(text: str) -> str:
    """Less case, outer space, quotes, emphasis and a final stop. `A*` keeps its star."""
    text, stops = unicodedata.normalize("NFC", text).casefold().strip(), 1
    while True:
        if len(text) > 2 and text[0] + text[-1] in _WRAPPERS:
            text = text[1:-1].strip()
        elif stops and len(text) > 1 and text.endswith(_STOPS):
            text, stops = text[:-1].strip(), 0
        else:
            return text


def output_cap(choices: Sequence[str]) -> int:
    """No tokenizer turns a label into more tokens than it has bytes."""
    return max(len(label.encode()) for label in choices) + _SLACK
