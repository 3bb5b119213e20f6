"""Filling `{{column}}` from a row. A value goes in as text, once, and never into a command."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any

from ladder.errors import UsageError
from ladder.jobs.output_files import is_inside
from ladder.support.data_files import as_text, column_name, suggestion

_PLACEHOLDER = re.compile(r"(\\?)\{\{([^{}]+)\}\}")
# A name like this must be a column. Any other, such as `% done`, and one after a backslash, as in
# C:\{{folder}}, is filled if the row has that column, and is otherwise left as the text that it is.
_PLAIN_NAME = re.compile(r" *\w[^\n\"]{0,400}")
_FILLED = ("prompt", "system", "equals", "contains", "not_contains", "regex", "rubric")
_NEVER_FILLED = ("check", "setup", "write", "edit", "file_exists", "protect")


class Template:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields = fields
        self._places = {name: found for name in _FILLED if (found := _names(fields.get(name)))}
        self._elsewhere = {name: _names(fields.get(name)) for name in _NEVER_FILLED}
        self.columns = set().union(*self._places.values())
        self.in_commands = {x: field for field, names in self._elsewhere.items() for x in names}
        # The columns that a model is shown, as against those that only the checks use.
        self.sent = _names(fields.get("prompt")) | _names(fields.get("system"))
        self.required = set().union(*(_names(fields.get(x), required=True) for x in _FILLED))

    def field_with(self, column: str) -> str:
        """The first of the task's fields that names this column."""
        return next(x for x, names in self._places.items() if column in names)

    def is_blank(self, row: Mapping[str, Any]) -> bool:
        """Whether the row would add nothing at all to the prompt."""
        values = [row[name] for name in self.sent if name in row]
        return bool(values) and all(x is not None and not as_text(x).strip() for x in values)

    def fill(self, row: Mapping[str, Any], place: str) -> dict[str, Any]:
        for name in sorted(self.columns):
            if name in row and row[name] is None:
                raise UsageError(f"{place}: the value of {{{{{name}}}}} is null. Give it one.")
            if name in self.required and name not in row:
                raise UsageError(
                    f"{place}: no value for {{{{{name}}}}}. {suggestion(name, row)} "
                    f"For the braces themselves, write \\{{{{{name}}}}}."
                )
        for name, columns in self._elsewhere.items():
            if clash := columns & row.keys():
                raise UsageError(
                    f"{place}: --{name.replace('_', '-')} has {{{{{min(clash)}}}}}, but a row's "
                    "value never goes into a command or a path. A command can read "
                    "$LADDER_ROW_FILE; "
                    "or give each row of a JSON Lines file its own."
                )
        filled = dict(self._fields)
        for name in self._places:
            value, spell = filled[name], re.escape if name == "regex" else str
            if isinstance(value, str):
                filled[name] = _fill(value, row, spell)
            else:
                filled[name] = tuple(_fill(each, row, spell) for each in value)
        return filled


class OutputPattern:
    """`-o 'fr/{{path}}'`: a file for each row, which no value can lead out of its folder."""

    def __init__(self, pattern: str) -> None:
        """`pattern` is absolute."""
        self.root = os.path.dirname(pattern.partition("{{")[0])
        self._template = Template({"prompt": pattern[len(self.root) :].lstrip("/")})
        self.columns = self._template.columns
        if not self.columns:
            raise UsageError(
                "one --output cannot hold a whole batch. Use `ladder results KEY --table`, or a "
                "file for each row, such as -o 'out/{{key}}.txt'."
            )

    def of_file(self, key: str, relative: str, columns: Mapping[str, str]) -> str:
        file = PurePath(relative)
        return self.of_row(
            key, {"path": relative, "name": file.name, "stem": file.stem, **columns}, key
        )

    def of_row(self, place: str, data: Mapping[str, Any], key: str | None) -> str:
        values = {column_name(column): value for column, value in data.items()}
        values |= {} if key is None else {"key": key}
        inner: str = self._template.fill(values, place)["prompt"]
        path = os.path.normpath(os.path.join(self.root, inner))
        blank = any(not str(values[name]).strip() for name in self._template.required)
        odd = not inner.isprintable() or inner.endswith("/") or ".." in inner.split("/")
        if blank or odd or os.path.isabs(inner) or not is_inside(path, self.root):
            raise UsageError(f"{place}: the output {inner!r} is no file inside {self.root}.")
        return path


def _names(value: str | tuple[str, ...] | None, required: bool = False) -> set[str]:
    texts = [value] if isinstance(value, str) else value or ()
    found = (each for text in texts for each in _PLACEHOLDER.findall(text))
    return {
        column_name(name)
        for backslash, name in found
        if not required or (_PLAIN_NAME.fullmatch(name) and not backslash)
    }


def _fill(text: str, row: Mapping[str, Any], spell: Callable[[str], str]) -> str:
    def value_of(found: re.Match[str]) -> str:
        if (name := column_name(found[2])) not in row:
            return spell(found[0].removeprefix("\\")) if found[1] else found[0]
        return found[1] + spell(as_text(row[name]))

    return _PLACEHOLDER.sub(value_of, text)
