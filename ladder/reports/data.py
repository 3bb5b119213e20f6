"""The base of everything that an operation returns."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

_LONGEST = 160


class Data:
    """For dataclasses. Fields whose names start with an underscore are private."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        names = (field.name for field in fields(self))  # type: ignore[arg-type]
        return {name: _plain(getattr(self, name)) for name in names if name[0] != "_"}


def _plain(value: Any) -> Any:
    if isinstance(value, Data):
        return value.to_dict()
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def repr_of(*names: str) -> Callable[[object], str]:
    """A `__repr__` that shows these attributes, where they have a value, with long ones cut."""

    def show(self: object) -> str:
        values = ((name, getattr(self, name)) for name in names)
        shown = (f"{x}={_cut(repr(value))}" for x, value in values if value not in (None, [], ""))
        return f"{type(self).__name__}({', '.join(shown)})"

    return show


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 2]}…{text[-1]}"
