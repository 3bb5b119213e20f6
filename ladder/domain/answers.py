"""An answer as data: its JSON, the values of its fields, and whether two are the same. Pure."""

import json
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any, Final

from ladder.domain.fences import fenced

MISSING: Final = object()


class Answering:
    """A result. Where a program gives one in place of a text, its answer is meant."""

    __slots__ = ()
    answer: str | None


def parse(answer: str, fraction: Callable[[str], Any] = float) -> Any:
    """Raises `ValueError` or `RecursionError` if the answer, or its fenced block, is not JSON."""
    text = (fenced(answer) or answer).removeprefix("\N{BYTE ORDER MARK}")
    return json.loads(
        text, parse_float=fraction, parse_constant=_not_json, object_pairs_hook=_without_duplicates
    )


def data_of(answer: str, fraction: Callable[[str], Any] = float) -> Any:
    """`MISSING` if it is not JSON."""
    try:
        return parse(answer, fraction)
    except (ValueError, RecursionError):
        return MISSING


def values_at(data: Any, field: str) -> Iterator[Any]:
    """`field` is a path such as `items.*.name`. It gives `MISSING` wherever it leads nowhere."""
    step, _, rest = field.partition(".")
    if not field:
        yield data
    elif isinstance(data, dict) and field in data:
        yield data[field]
    elif step == "*" and isinstance(data, list | dict):
        for each in data.values() if isinstance(data, dict) else data:
            yield from values_at(each, rest)
    elif isinstance(data, dict) and step in data:
        yield from values_at(data[step], rest)
    elif isinstance(data, list) and step.isdecimal() and int(step) < len(data):
        yield from values_at(data[int(step)], rest)
    else:
        yield MISSING


def same(one: str, other: str, fields: Sequence[str] = (), *, as_json: bool = False) -> bool:
    """Equal text but for case and outer space, or equal JSON, in `fields` if any are given.

    Without `as_json` or `fields`, only an answer that is an object or a list, and nothing more, is
    read as JSON. `3.1` and `3.10` are then two texts, and not one number.
    """
    if fields or as_json or (_is_only_json(one) and _is_only_json(other)):
        ours, theirs = data_of(one, Decimal), data_of(other, Decimal)
        if fields:
            return all(_same_field(ours, theirs, field) for field in fields)
        if ours is not MISSING and theirs is not MISSING:
            return _equal(ours, theirs)
    return one.strip().casefold() == other.strip().casefold()


def _is_only_json(answer: str) -> bool:
    text = answer.strip()
    if text.startswith("```") and text.endswith("```") and text.count("```") == 2:
        text = (fenced(text) or "").strip()
    return text.startswith(("{", "[")) and fenced(text) is None


def _same_field(ours: Any, theirs: Any, field: str) -> bool:
    """A field that both lack is no agreement, or a misspelt name would make all answers agree."""
    values = list(values_at(ours, field))
    return MISSING not in values and _equal(values, list(values_at(theirs, field)))


def _equal(one: Any, other: Any) -> bool:
    """As Python compares them, except that `true` is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers disagree on which value wins, so the one that was checked may not be the one used."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} appears twice")
        found[key] = value
    return found


def _not_json(word: str) -> None:
    raise ValueError(f"{word} is not a JSON value")
