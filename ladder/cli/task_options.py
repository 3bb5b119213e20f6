"""The options that describe a task. Those that are its fields come from `Task`'s declaration."""

from collections.abc import Iterable
from dataclasses import dataclass, field, make_dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ladder.cli.options import Encoding, Sheet, option
from ladder.domain.task import CHECK_PANEL, OPTIONS

Text = str | None
_input = partial(option, panel="Input")


@dataclass(eq=False, repr=False)
class Source:
    prompt: Annotated[
        Text,
        typer.Argument(
            metavar="PROMPT",
            help="What to ask. `{{column}}` is filled from each row.",
            show_default=False,
        ),
    ] = None
    task: Annotated[
        Path | None, _input(value="FILE", help="Read these options from a YAML or JSON file.")
    ] = None
    batch: Annotated[
        Text,
        _input(
            value="FILE", help="Make a task of each row of a CSV, xlsx or JSON file; - is stdin."
        ),
    ] = None
    each: Annotated[
        Text, _input(value="PATH", help="Make a task of each file in a folder or glob.")
    ] = None
    no_stdin: Annotated[bool, _input("--no-stdin", help="Do not read piped stdin.")] = False
    sheet: Sheet = None
    encoding: Encoding = None
    id_column: Annotated[Text, _input(value="NAME", help="The column that names a row.")] = None
    data_only: Annotated[
        bool, _input("--data-only", help="Treat columns such as `key` or `equals` as plain data.")
    ] = False
    skip_unreadable: Annotated[
        bool, _input("--skip-unreadable", help="Go on without files that cannot be read.")
    ] = False
    split_pages: Annotated[
        int | None, _input(value="N", help="With `--each`: a task for every N pages of a file.")
    ] = None
    split_chars: Annotated[
        int | None,
        _input(
            value="N",
            help="With `--each`: a task for every N characters of a file that has no pages.",
        ),
    ] = None

    @property
    def reading(self) -> dict[str, Any]:
        names = ("sheet", "encoding", "id_column", "data_only", "skip_unreadable")
        return {name: getattr(self, name) for name in (*names, "split_pages", "split_chars")}

    @property
    def is_batch(self) -> bool:
        return self.batch is not None or self.each is not None


def _group(title: str, names: Iterable[str]) -> Any:
    """A dataclass with an option for each of these fields."""
    fields = []
    for name in names:
        about = OPTIONS[name]
        flags = about.flags or (f"--{name.replace('_', '-')}",)
        flag = option(*flags, help=about.help, value=about.value, panel=about.panel)
        kind, default = (about.type | None, None) if about.value else (bool, False)
        fields.append((name, Annotated[kind, flag], field(default=default)))
    return make_dataclass(title, fields, eq=False, repr=False)


_CHECKS = [name for name, about in OPTIONS.items() if about.panel == CHECK_PANEL]
# A trial chooses its own lanes and keeps no answer, so it has no use for these.
_HANDLING = ("output", "key", "tier", "auto_route", "irreversible", "apply")

if TYPE_CHECKING:
    from typing import Any as Asking
    from typing import Any as Checks
    from typing import Any as Handling

    __all__ = ["Asking", "Checks", "Handling", "Source"]
else:
    Checks, Handling = _group("Checks", _CHECKS), _group("Handling", _HANDLING)
    Asking = _group("Asking", (name for name in OPTIONS if name not in (*_CHECKS, *_HANDLING)))
