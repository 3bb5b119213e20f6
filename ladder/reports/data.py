"""The base of everything that an operation returns."""

from dataclasses import fields
from typing import Any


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
