"""An answer as data: its JSON, the values of its fields, and whether two are the same. Pure."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Final

from ladder.domain.fences import fenced

MISSING: Final = object()


def parse(answer: str) -> Any:
    """Raises `ValueError` or `RecursionError` if the answer, or its fenced block, is not JSON."""
    text = (fenced(answer) or answer).removeprefix("\N{BYTE ORDER MARK}")
    return json.loads(text, parse_constant=_not_json, object_pairs_hook=_without_duplicates)


def data_of(answer: str) -> Any:
    """`MISSING` if it is not JSON."""
    try:
        return parse(answer)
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


def same(one: str, other: str, fields: Sequence[str] = ()) -> bool:
    """Equal JSON, in `fields` if any are given, or equal text but for case and outer space."""
    ours, theirs = data_of(one), data_of(other)
    if fields:
        return all(_same_field(ours, theirs, field) for field in fields)
    if ours is MISSING or theirs is MISSING:
        return one.strip().casefold() == other.strip().casefold()
    return _equal(ours, theirs)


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
