"""Options that several commands share, as dataclasses that a command takes as one parameter."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ladder.errors import UsageError
from ladder.money import MAX_USD, from_usd


def option(*names: str, help: str, value: str | None = None, panel: str | None = None) -> Any:
    return Option(*names, help=help, metavar=value, rich_help_panel=panel, show_default=False)


_common = functools.partial(option, panel="Everywhere")
_filter = functools.partial(option, panel="Choose bundles")

Id = Annotated[str, typer.Argument(metavar="ID", help="A dispatch's id, or a unique prefix of it.")]
Ids = Annotated[
    list[str] | None,
    typer.Argument(metavar="ID", help="Ids, unique prefixes or paths.", show_default=False),
]
Jobs = Annotated[
    int, Option("--jobs", "-j", min=1, max=512, metavar="N", help="How many calls run at once.")
]
Budget = Annotated[
    float | None, option("--budget", value="USD", help="The most that this command may spend.")
]
AutoClimb = Annotated[
    bool, option("--auto-climb", help="Approve every climb in advance. Needs `--budget`.")
]
DEFAULT_JOBS = 8


@dataclass
class Common:
    registry: Annotated[
        str | None, _common(value="PATH|NAME", help="A registry file, or a ready-made ladder.")
    ] = None
    state_dir: Annotated[
        Path | None, _common(value="PATH", help="The folder of the ledger and the bundles.")
    ] = None
    json: Annotated[bool, _common("--json", help="Print JSON.")] = False
    quiet: Annotated[bool, _common("--quiet", "-q", help="Say only what needs a person.")] = False


@dataclass
class Filters:
    batch: Annotated[str | None, _filter(value="KEY", help="Only this batch's.")] = None
    class_: Annotated[
        str | None, _filter("--class", value="CLASS", help="Only this failure class or task class.")
    ] = None
    to: Annotated[str | None, _filter(value="TIER", help="Only climbs to this tier.")] = None

    @property
    def given(self) -> bool:
        return any(value is not None for value in (self.batch, self.class_, self.to))


def budget_of(usd: float | None, auto_climb: bool = False) -> int | None:
    if usd is None:
        if auto_climb:
            raise UsageError("--auto-climb is an approval to spend. Give its limit: --budget USD.")
        return None
    if not (math.isfinite(usd) and 0 <= usd <= MAX_USD):
        raise UsageError(f"--budget should be a number of dollars from 0 to {MAX_USD:,}.")
    return from_usd(usd)


def flattened(command: Callable[..., int | None]) -> Callable[..., None]:
    """Show Typer a dataclass's fields as options, and turn the command's result into its exit."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
        else:
            parameters.append(parameter)
    for group in reversed(groups.values()):
        parameters += inspect.signature(group).parameters.values()

    def run(**values: Any) -> None:
        for name, value in values.items():
            _require_unicode(name, value)
        for name, group in groups.items():
            values[name] = group(*(values.pop(each.name) for each in dataclasses.fields(group)))
        raise typer.Exit(command(**values) or 0)

    by_name = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    run.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in by_name}
    run.__doc__ = command.__doc__
    return run


def _require_unicode(name: str, value: Any) -> None:
    try:
        for each in value if isinstance(value, list) else [value]:
            str(each).encode()
    except UnicodeEncodeError:
        raise UsageError(f"the value of {name} is not UTF-8 text. Convert it.") from None
