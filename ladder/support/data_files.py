"""YAML and JSON as people write them, within limits, with the line of every key.

Scalars keep their spelling, and the schema that receives them gives them a type. YAML's own
guesses would read the expected answer `no` as false, `007` as 7 and the model `3.10` as 3.1.
"""

import difflib
import functools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

import yaml

from ladder.errors import UsageError
from ladder.support.files import read_text

MAX_DEPTH = 50
MAX_NODES = 200_000

Place = tuple[str | int, ...]


class Unquoted(str):
    """A scalar written without quotes, which may stand for a number or a boolean."""

    __slots__ = ()


@dataclass
class Document:
    name: str
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    duplicates: list[Place] = field(default_factory=list)

    def line(self, place: Place) -> int:
        """The line of a place or, where that is missing, of the nearest thing that holds it."""
        holders = (place[:size] for size in range(len(place), 0, -1))
        return next((self.lines[holder] for holder in holders if holder in self.lines), 0)

    def part(self, place: Place, data: Any) -> "Document":
        """A document of `data`, which stands at this place, with the lines that it has here."""
        size = len(place)
        lines = {x[size:]: line for x, line in self.lines.items() if x[:size] == place}
        return Document(self.name, data, lines)

    def locate(self, place: Place) -> str:
        line = f"line {self.line(place)}: " if self.line(place) else ""
        return line + (".".join(map(str, place)) or "top level")


def load(path: Path, limit: int) -> Document:
    text = read_text(path, limit)
    if path.suffix.lower() == ".json":
        return Document(str(path), parse_json(text, str(path)))
    return _Builder(str(path), text).build()


def parse_json(text: str, name: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in pairs:
            if key in mapping:
                raise UsageError(f"{name}: the key {key!r} appears twice. Keep one.")
            mapping[key] = value
        return mapping

    try:
        data = json.loads(text, object_pairs_hook=unique, parse_int=Unquoted, parse_float=Unquoted)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise UsageError(
            f"{name}, {line}column {error.colno}: not valid JSON ({error.msg}). Correct it there."
        ) from error
    except RecursionError:
        raise _too_deep(name) from None
    level = [data]
    for _ in range(MAX_DEPTH):
        level = [child for item in level for child in _children(item)]
        if not level:
            return data
    raise _too_deep(name)


def typed(value: Any) -> Any:
    """Give JSON's types to free-form data, such as a schema, which no field declares."""
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    try:
        return json.loads(value, parse_constant=str)
    except ValueError:
        # YAML's spellings that JSON lacks: .9, 1. and +1. A leading zero, as in 007, keeps it text.
        if re.fullmatch(r"\+[1-9]\d*", value):
            return int(value)
        is_float = re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+)([eE][-+]?\d+)?", value)
        return float(value) if is_float else str(value)


def as_text(value: Any) -> str:
    if isinstance(value, bool | dict | list | tuple):
        return json.dumps(typed(value), ensure_ascii=False, default=str)
    return str(value)


@functools.lru_cache(maxsize=1024)
def column_name(written: str) -> str:
    """`Ticket Text` and `ticket-text` are both the column `ticket_text`."""
    return "_".join(written.casefold().replace("-", " ").split())


def suggestion(word: object, choices: Iterable[str]) -> str:
    """A remedy for an unknown name."""
    names = list(choices)
    spelling = {name.lower(): name for name in names}
    if close := difflib.get_close_matches(str(word).lower(), spelling, n=1):
        return f"Did you mean {spelling[close[0]]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "None is defined."


def _children(item: Any) -> Iterable[Any]:
    if isinstance(item, dict):
        return item.values()
    return item if isinstance(item, list) else ()


def _line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _too_deep(name: str) -> UsageError:
    return UsageError(f"{name} is nested over the limit of {MAX_DEPTH} levels. Flatten it.")


class _Builder:
    """Builds data from parser events, so that limits hold before anything large exists."""

    def __init__(self, name: str, text: str) -> None:
        self._document = Document(name)
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        self._events: Iterator[Any] = iter(yaml.parse(text, loader))
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._nodes = 0
        self._deepest = 0

    def build(self) -> Document:
        try:
            for event in self._events:
                if isinstance(event, yaml.NodeEvent):
                    if self._nodes:
                        raise self._error(event, "a second YAML document starts here. Keep one.")
                    self._document.data = self._node(event, ())
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            line = f", line {mark.line + 1}" if mark else ""
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            raise UsageError(
                f"{self._document.name}{line}: not valid YAML ({problem}). "
                "Indent with spaces, not tabs, and quote text that has ': ' or starts with a sign."
            ) from error
        return self._document

    def _node(self, event: Any, place: Place) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"*{event.anchor} names no finished anchor above it.")
            value, size, depth = self._anchors[event.anchor]
            self._count(event, size, len(place) + depth)
            return value
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            raise self._error(event, f"the tag {event.tag} is not supported. Remove or quote it.")
        before, outer, self._deepest = self._nodes, self._deepest, 0
        self._count(event, 1 + len(getattr(event, "value", "")) // 100, len(place))
        value = self._value(event, place)
        if event.anchor:
            self._anchors[event.anchor] = value, self._nodes - before, self._deepest - len(place)
        self._deepest = max(outer, self._deepest)
        return value

    def _value(self, event: Any, place: Place) -> Any:
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(place)
        if isinstance(event, yaml.SequenceStartEvent):
            items: list[Any] = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                self._document.lines[*place, len(items)] = _line_of(item)
                items.append(self._node(item, (*place, len(items))))
            return items
        if event.style or event.tag:
            return event.value
        return None if event.value.lower() in ("", "~", "null") else Unquoted(event.value)

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, "a key must be text. Quote a value that starts with '{'.")
            self._document.lines[*place, key.value] = _line_of(key)
            value = self._node(next(self._events), (*place, key.value))
            if key.value == "<<":
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise self._error(key, "only mappings can be merged with <<.")
                    merged = source | merged
            elif key.value in mapping:
                self._document.duplicates.append((*place, key.value))
            else:
                mapping[key.value] = value
        return merged | mapping

    def _count(self, event: Any, nodes: int, depth: int) -> None:
        self._nodes += nodes
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise _too_deep(self._document.name)
        if self._nodes > MAX_NODES:
            raise self._error(event, f"over the limit of {MAX_NODES:,} values, aliases expanded.")

    def _error(self, event: Any, problem: str) -> UsageError:
        return UsageError(f"{self._document.name}, line {_line_of(event)}: {problem}")


def plain_value(value: Any) -> Any:
    """Python's own value for one of NumPy's or of a DataFrame's, or for a member of an enum."""
    if isinstance(value, Enum):
        return value.value
    if type(value).__name__ == "datetime64":  # in nanoseconds, it would become a number
        value = value.astype("datetime64[us]") if value.dtype.name.endswith("[ns]") else value
    for method in ("tolist", "to_list"):
        if callable(getattr(type(value), method, None)):
            return getattr(value, method)()
    return value
