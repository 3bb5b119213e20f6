"""Runs a page's `console` blocks from an empty folder. `make docs` writes their output into it.

Two comments set a page up. `<!-- file: NAME -->` saves the next block as that file, and
`<!-- scene: NAME -->` calls that function of `scenes.py`.
"""

import contextlib
import itertools
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.docs import scenes
from tests.support.operator import ROOT, Operator
from tests.support.server import Server

PARTS = re.compile(
    r"<!-- scene: (?P<scene>\w+) -->|<!-- file: (?P<file>\S+) -->\n```\w+\n(?P<content>.*?)```"
    r"|```console\n(?P<commands>.*?)```",
    re.DOTALL,
)
EVERY_PAGE = [*ROOT.glob("*.md"), ROOT / "examples/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = [page for page in EVERY_PAGE if "```console" in page.read_text()]
# What differs from one run to the next, even with the same random numbers.
CHANGING = re.compile(
    r"\d{4}-\d\d-\d\d([ T][\d:]+\d)?|\(pid \d+\)|\d+\.\d s\b"
    r"|commit \w+|batch_\d+|\b[0-9a-f]{7,40}\b"
)


def repeatable(ladder):
    """With a `ladder` and a `python` whose random numbers are the same on every run."""
    ladder.env = {x: ladder.env[x] for x in ("PATH", "HOME")} | {"LADDER_HOST": "laptop"}
    ladder.env |= {"PYTHONPATH": str(Path(__file__).with_name("seeded")), "PYTHONHASHSEED": "0"}
    ladder.env |= {f"GIT_{x}_NAME": "ops" for x in ("AUTHOR", "COMMITTER")} | {
        "EMAIL": "ops@example.com"
    }


def filled(page, ladder, server):
    """The page's text, with what each command prints now."""
    ladder.in_process, seeds = False, itertools.count()

    def run(command):
        if command.startswith("export "):
            ladder.env.update([command.removeprefix("export ").split("=")])
            return ""
        options = {"cwd": ladder.folder, "env": ladder.env | {"SEED": str(next(seeds))}}
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        ran = subprocess.run(command, shell=True, text=True, **streams, **options)
        assert ran.returncode in (0, 3), f"{command}\n{ran.stdout}"
        shown = ran.stdout.replace(str(ladder.home), "/home/ops").replace("\ufeff", "")
        return re.sub(r"@127\.0\.0\.1:\d+/test\d+", "@db.example/ladder", shown)

    def fill(part):
        if part["scene"]:
            getattr(scenes, part["scene"])(ladder, server)
        elif part["file"]:
            ladder.write(part["file"], part["content"])
        else:
            commands = re.findall(r"(?m)^\$ (.*)", part["commands"])
            return "```console\n" + "".join(f"$ {x}\n{run(x)}" for x in commands) + "```"
        return part[0]

    repeatable(ladder)
    return PARTS.sub(fill, page.read_text())


def is_of_a_team(page):
    return page.name == "team.md"


if __name__ == "__main__":
    from tests.support.postgres import Postgres

    for page in [Path(name) for name in sys.argv[1:]] or PAGES:
        with contextlib.ExitStack() as stack:
            server, home = (
                stack.enter_context(Server()),
                stack.enter_context(tempfile.TemporaryDirectory()),
            )
            url = stack.enter_context(Postgres()).new_database() if is_of_a_team(page) else None
            text = filled(page, Operator(Path(home), server.url, ledger=url), server)
        if CHANGING.sub("", text) != CHANGING.sub("", page.read_text()):
            page.write_text(text)
