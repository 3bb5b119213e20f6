"""The table of commands, and how a command line reaches one of them."""

import importlib
import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ladder.cli import terminal
from ladder.cli.options import flattened
from ladder.errors import UsageError
from ladder.support.version import VERSION

_PANELS = {
    "Start here": ("init", "new", "run", "dispatch", "queue", "promote", "results", "report"),
    "Judge the answers": ("calibrate", "review", "verify", "trial", "show", "log"),
    "Other work": ("collect", "apply", "stage", "discard", "mcp"),
    "Look after it": ("lanes", "validate-ladder", "tune", "prices", "prune", "migrate"),
}
COMMANDS = {name: panel for panel, names in _PANELS.items() for name in names}
_HELP = ["-h", "--help"]


class _Commands(Mapping[str, Any]):
    """A command's module is imported when it is asked for, which keeps start-up short."""

    def __getitem__(self, name: str) -> Any:
        app, panel = typer.Typer(add_completion=False, rich_markup_mode="markdown"), COMMANDS[name]
        module = importlib.import_module(f"ladder.cli.commands.{name.replace('-', '_')}")
        epilog = f"Example: `{module.EXAMPLE}`"
        register = app.command(name, cls=_Command, epilog=epilog, rich_help_panel=panel)
        register(flattened(module.command))
        command = _built(app)
        command.first = getattr(module, "FIRST", ())
        if others := getattr(module, "OTHERS", None):
            _lead_with(command, command.first, others)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class _Command(TyperCommand):
    first: Sequence[str] = ()  # the options that `-h` shows

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer keeps only the last of a repeated option, and would not say so."""
        given = [] if ctx.resilient_parsing else self.make_parser(ctx).parse_args(list(args))[2]
        if "-h" in args and any("-h" in option.opts for option in given):
            from ladder.cli import short_help

            terminal.write(short_help.of_a_command(self, self.first))
            raise typer.Exit
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                terminal.remark(f"warning: {option.opts[0]} takes one value, so the last is used")
        ctx.allow_extra_args = True
        if (extra := super().parse_args(ctx, args)) and not ctx.resilient_parsing:
            raise UsageError(f"{self.name} did not expect {extra[0]!r}. {self._remedy(extra)}")
        return extra

    def _remedy(self, extra: list[str]) -> str:
        values = {x.name: x.metavar for x in self.params}
        has_arguments = any(x.param_type_name == "argument" for x in self.params)
        if values.get("batch") == "KEY" and not has_arguments and not extra[1:]:
            return f"To name a batch, write --batch {shlex.quote(extra[0])}."
        return (
            "Put quotes around text that has spaces, and write a list with no spaces, as in a,b. "
            f"`ladder {self.name} -h` shows an example."
        )


class _Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(**settings)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)


def _built(app: typer.Typer) -> Any:
    command = typer.main.get_command(app)
    for parameter in command.get_params(typer.Context(command, help_option_names=_HELP)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""  # Typer's `<bool>` suggests that a switch takes a value
        if parameter.param_type_name == "argument":
            parameter.display_type_rich = lambda ctx: None  # type: ignore  # else `<str>`
        if not parameter.required:
            parameter.process_value = _skipping_unset(parameter.process_value)  # type: ignore[method-assign]
    return command


def _lead_with(command: Any, first: Sequence[str], others: str) -> None:
    """Typer draws panels in the order in which their options come."""
    for each in command.params:
        if each.param_type_name == "option":
            each.rich_help_panel = None if each.name in first else each.rich_help_panel or others
    order = {name: at for at, name in enumerate(first)}
    command.params.sort(
        key=lambda x: order.get(x.name, len(first) + (x.rich_help_panel == "Everywhere"))
    )


def _skipping_unset(process: Callable[[Any, Any], Any]) -> Any:
    """Typer builds a validator even for an option that was not given, and `dispatch` has dozens."""
    return lambda context, value: None if value is None else process(context, value)


def _show_version(wanted: bool) -> None:
    if wanted:
        terminal.write(f"ladder {VERSION}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Send work to a cheap language model, and pay for a dearer one only when you say so."""


def run(arguments: list[str]) -> None:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "-h"]
    # A shell that asks for completions gives no arguments either.
    if arguments in ([], ["-h"]) and "_LADDER_COMPLETE" not in os.environ:
        from ladder.cli import short_help

        commands = map(
            _Commands().__getitem__, (*_PANELS["Start here"], "calibrate", "verify", "show")
        )
        terminal.write(short_help.of_the_program(commands))
        raise SystemExit(0 if arguments else UsageError.exit_code)
    app = typer.Typer(cls=_Group, no_args_is_help=True, rich_markup_mode="markdown")
    example = 'Example: `ladder dispatch "The capital of France?" --contains Paris`'
    app.callback(epilog=example, context_settings={"help_option_names": _HELP})(_root)
    _built(app).main(_command_first(arguments), prog_name="ladder")


def _command_first(arguments: list[str]) -> list[str]:
    """So that an alias such as `ladder --registry local` works with every command."""
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in ("--registry", "--state-dir", "--ledger") else 1
    if at < len(arguments) and arguments[at] in COMMANDS:
        return [arguments[at], *arguments[:at], *arguments[at + 1 :]]
    return arguments
