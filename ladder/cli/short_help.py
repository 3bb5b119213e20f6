"""What `-h` prints: the few things that most people need, on one screen. `--help` has the rest."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

_WIDTH = 80
ROOT = """\
ladder sends work to a cheap language model and checks the answers. It pays for
a dearer model only when you say so.

Try it with two pretend models, and no key:

  export LADDER_REGISTRY=practice
  ladder new tickets --rows 600
  ladder run tickets.yaml --budget 1

{commands}

`ladder COMMAND -h` shows its main options. `ladder --help` lists every command.
"""


def of_the_program(commands: Iterable[Any]) -> str:
    return ROOT.format(commands=_columns([(each.name, each.help) for each in commands]))


def of_a_command(command: Any, first: Sequence[str]) -> str:
    """With no `first`, it has all of the options that are its own."""
    arguments = [x for x in command.params if x.param_type_name == "argument"]
    options = {x.name: x for x in command.params if x.param_type_name == "option"}
    own = [name for name, x in options.items() if x.rich_help_panel != "Everywhere"]
    rows = [(x.metavar, x.help) for x in arguments]
    for option in map(options.__getitem__, first or own):
        rows.append(
            (f"{', '.join(sorted(option.opts, key=len))} {option.metavar or ''}", option.help)
        )
    usage = " ".join(["Usage: ladder", command.name, *(x.metavar for x in arguments), "[OPTIONS]"])
    example = "Example:\n  " + command.epilog.split("`")[1]
    more = f"`ladder {command.name} --help` lists every option."
    parts = (usage, textwrap.fill(command.help, _WIDTH), _columns(rows), example, more)
    return "\n\n".join(filter(None, parts)) + "\n"


def _columns(rows: Sequence[tuple[str, str]]) -> str:
    indent = max((len(name) for name, _ in rows), default=0) + 4
    return "\n".join(
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=f"  {name}".ljust(indent),
            subsequent_indent=" " * indent,
            break_on_hyphens=False,
        )
        for name, text in rows
    )
