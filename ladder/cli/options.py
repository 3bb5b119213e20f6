"""Options that several commands share, as dataclasses that a command takes as one parameter."""

import contextlib
import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ladder.errors import UsageError


def option(*names: str, help: str, value: str | None = None, panel: str | None = None) -> Any:
    return Option(*names, help=help, metavar=value, rich_help_panel=panel, show_default=False)


_common = functools.partial(option, panel="Everywhere")
_filter = functools.partial(option, panel="Choose bundles")

Id = Annotated[str, typer.Argument(metavar="ID", help="An answer's id, or its row's key.")]
IdOrKey = Annotated[str, typer.Argument(metavar="ID", help="An id, a unique prefix, or a key.")]
Onto = Annotated[
    str | None, option(value="REV", help="Move repository work to `HEAD`, or another commit.")
]
Ids = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="ID", help="Ids from `queue`, rows' keys, or bundles' paths.", show_default=False
    ),
]
Jobs = Annotated[
    int, Option("--jobs", "-j", min=1, max=512, metavar="N", help="How many calls run at once.")
]
Budget = Annotated[
    float | None,
    option("--budget", value="USD", help="The most that this command may spend, in dollars."),
]
AutoClimb = Annotated[
    bool,
    option(
        "--auto-climb",
        help="Send rejected and doubtful work to a dearer model without asking. Needs `--budget`.",
    ),
]
BatchKey = Annotated[
    str,
    typer.Argument(
        metavar="KEY", help="The key of a batch or job. By default, a job's is its file's name."
    ),
]
Sheet = Annotated[str | None, option(value="NAME", help="The workbook's sheet.", panel="Input")]
Encoding = Annotated[
    str | None,
    option(
        value="NAME",
        help="The input's encoding, if it is not UTF-8, such as cp1252.",
        panel="Input",
    ),
]
ProviderBatch = Annotated[
    bool,
    option(
        "--provider-batch",
        help="Use the provider's cheaper, slower batch API. `collect` fetches the answers.",
    ),
]
Overwrite = Annotated[
    bool,
    option("--overwrite", help="Replace files that ladder did not write, or that were edited."),
]
StopAfter = Annotated[
    int | None,
    option(
        "--stop-after-rejections",
        value="N",
        help="Start no more tasks if the first N are all rejected; 0 is off.",
    ),
]
DEFAULT_JOBS = 8


@dataclass(eq=False, repr=False)
class Common:
    registry: Annotated[
        str | None,
        _common(
            value="PATH|NAME", help="The file that lists your models, or a ready-made one's name."
        ),
    ] = None
    state_dir: Annotated[
        Path | None, _common(value="PATH", help="The folder where ladder keeps its records.")
    ] = None
    ledger: Annotated[
        str | None,
        _common(value="URL", help="Keep the records in this PostgreSQL database instead."),
    ] = None
    json: Annotated[bool, _common("--json", help="Print JSON.")] = False
    quiet: Annotated[
        bool, _common("--quiet", "-q", help="Print only warnings, and what waits for you.")
    ] = False


@dataclass(eq=False, repr=False)
class Filters:
    batch: Annotated[str | None, _filter(value="KEY", help="Only those of this batch or job.")] = (
        None
    )
    class_: Annotated[
        str | None,
        _filter(
            "--class",
            value="CLASS",
            help="Only tasks with this failure, such as truncated, or of this kind of task.",
        ),
    ] = None
    to: Annotated[
        str | None, _filter(value="TIER", help="Only those that would go to this tier.")
    ] = None


def flattened(command: Callable[..., int | None]) -> Callable[..., None]:
    """Adapts a command to Typer.

    The command takes a `Context`, then options, some of which are grouped in dataclasses. Typer is
    shown the fields of those, and of `Common`. What the command returns is its exit code.
    """
    groups: dict[str, Any] = {"common": Common}
    parameters: list[inspect.Parameter] = []
    for name, parameter in list(inspect.signature(command).parameters.items())[1:]:
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
        else:
            parameters.append(parameter)
    for group in reversed(groups.values()):
        parameters += inspect.signature(group).parameters.values()

    def run(**values: Any) -> None:
        from ladder.cli.context import Context

        for name, value in values.items():
            _require_unicode(name, value)
        for name, group in groups.items():
            values[name] = group(*(values.pop(each.name) for each in dataclasses.fields(group)))
        with contextlib.closing(Context(values.pop("common"))) as context:
            raise typer.Exit(command(context, **values) or 0)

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
