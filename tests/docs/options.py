"""Writes the page of options from the commands themselves. Run by `make docs`."""

import dataclasses

from ladder.cli.app import _Commands
from ladder.cli.options import Common
from tests.support.operator import ROOT

PAGE = ROOT / "docs/reference/options.md"
COMMON = {field.name for field in dataclasses.fields(Common)}


def table(parameters):
    yield "| | |\n|---|---|"
    for each in parameters:
        flags = ", ".join(name for name in each.opts if name.startswith("-"))
        usage = f"{flags} {each.metavar or ''}".strip().replace("|", " or ")
        default = f" Default: {each.default}." if type(each.default) is int else ""
        yield f"| `{usage}` | {each.help}{default} |"


def page():
    commands = _Commands()
    lines = [
        "# Options\n\nLook up a flag. `ladder COMMAND --help` prints the same, and `make docs` "
        "writes this page from it.\n\n## Every command\n"
    ]
    lines += table(each for each in commands["show"].params if each.name in COMMON)
    for name, command in commands.items():
        lines.append(f"\n## {name}\n\n{command.help}\n\n{command.epilog}")
        if own := [each for each in command.params if each.name not in COMMON]:
            lines += ["", *table(own)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
