"""The entry point, and the one boundary between expected failures, bugs and interrupts."""

import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from ladder.cli import terminal
from ladder.cli.options import flattened
from ladder.errors import Declined, LadderError
from ladder.support.version import VERSION

_PANELS = {
    "Run work": ("dispatch", "promote", "verify", "stage", "discard", "review", "apply"),
    "Look at it": ("queue", "show", "results", "log", "report", "lanes"),
    "Keep the ladder": ("init", "validate-ladder", "trial", "tune", "prices", "prune"),
}
COMMANDS = {name: panel for panel, names in _PANELS.items() for name in names}
_HELP = ["-h", "--help"]


class _Commands(Mapping[str, Any]):
    """A command's module is imported when it is asked for, which keeps start-up short."""

    def __getitem__(self, name: str) -> Any:
        app, panel = typer.Typer(add_completion=False, rich_markup_mode="markdown"), COMMANDS[name]
        module = importlib.import_module(f"ladder.cli.commands.{name.replace('-', '_')}")
        epilog = f"Example: `{module.EXAMPLE}`"
        app.command(name, epilog=epilog, rich_help_panel=panel)(flattened(module.command))
        return _built(app)

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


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
        elif not parameter.required:
            parameter.process_value = _skipping_unset(parameter.process_value)  # type: ignore[method-assign]
    return command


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
    """Start work on a cheap tier, check the answer, and climb only when a person says so."""


def _run(arguments: list[str]) -> None:
    app = typer.Typer(cls=_Group, no_args_is_help=True, rich_markup_mode="markdown")
    example = 'Example: `ladder dispatch "The capital of France?" --contains Paris`'
    app.callback(epilog=example, context_settings={"help_option_names": _HELP})(_root)
    _built(app).main(_command_first(arguments), prog_name="ladder")


def _command_first(arguments: list[str]) -> list[str]:
    """So that an alias such as `ladder --registry local` works with every command."""
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in ("--registry", "--state-dir") else 1
    if at < len(arguments) and arguments[at] in COMMANDS:
        return [arguments[at], *arguments[:at], *arguments[at + 1 :]]
    return arguments


def main() -> NoReturn:
    # Imports make many objects and no garbage, so collecting at the usual rate only costs time.
    gc.set_threshold(100_000, 20, 100)
    # Where it finds click, httpx loads a command line of its own: an eighth of our start-up.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    code = _exit_code(sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError):
            stream.flush()
    # Everything has been closed by now. Python's own teardown would only free memory, slowly.
    os._exit(code)


def _exit_code(arguments: list[str]) -> int:
    try:
        _run(arguments)
    except SystemExit as ended:
        return int(ended.code or 0)
    except Declined as declined:
        terminal.remark(str(declined))
        return declined.exit_code
    except LadderError as error:
        return _fail(str(error), error.exit_code)
    except OSError as error:
        return _fail(f"{error}. Check the disk's free space and the permissions.", 1)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        return _fail(f"a bug in ladder ({type(error).__name__}). {_keep_traceback()}", 1)
    return 0


def _fail(message: str, code: int) -> int:
    terminal.remark(f"error: {message}")
    return code


def _keep_traceback() -> str:
    import tempfile
    import traceback

    from ladder.support.redact import Secrets

    text = Secrets().scrub(traceback.format_exc())
    try:
        with tempfile.NamedTemporaryFile("w", prefix="ladder-", suffix=".log", delete=False) as log:
            log.write(text)
    except OSError:
        return text
    return f"The next command repairs what was in progress. The traceback is in {log.name}."
