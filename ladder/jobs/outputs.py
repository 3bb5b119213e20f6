"""`-o 'fr/{{path}}'`: a file for each row, which no value can lead out of its folder."""

import os
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from ladder.documents.tables import column_name
from ladder.errors import UsageError
from ladder.jobs.template import Template


class OutputPattern:
    def __init__(self, pattern: str) -> None:
        """`pattern` is absolute."""
        self.root = os.path.dirname(pattern.partition("{{")[0])
        self._template = Template({"prompt": pattern[len(self.root) :].lstrip("/")})
        if not self._template.required:
            raise UsageError(
                "one --output cannot hold a whole batch. Use `ladder results KEY --table`, or a "
                "file for each row, such as -o 'out/{{key}}.txt'."
            )

    def of_file(self, key: str, relative: str) -> str:
        file = PurePath(relative)
        return self.of_row(key, {"path": relative, "name": file.name, "stem": file.stem}, key)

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


def is_inside(path: str, root: str) -> bool:
    """After following links."""
    return PurePath(os.path.realpath(root)) in PurePath(os.path.realpath(path)).parents
