"""Finds Python environments that import code from the operator's checkout.

A worktree that borrows such an environment would test the checkout, and not the attempt's work.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_POINTERS = ("*.pth", "*.egg-link", "__editable__*finder.py")
_MOST_BYTES = 100_000


def imported_from(checkout: Path, folder: Path, commands: Sequence[str]) -> list[Path]:
    """The import roots inside `checkout` that commands run in `folder` may see, relative to it."""
    roots = [Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    for environment in _environments(folder, commands):
        roots += (x for x in _roots_of(environment) if not x.resolve().is_relative_to(environment))
    inside = (root.resolve() for root in roots if root.is_absolute())
    return sorted({root.relative_to(checkout) for root in inside if root.is_relative_to(checkout)})


def _environments(folder: Path, commands: Sequence[str]) -> set[Path]:
    programs = (folder / word for word in _words(commands) if "/bin/" in word)
    places = [
        *folder.iterdir(),
        *(program.parent.parent for program in programs),
        *(Path(entry).parent for entry in os.get_exec_path()),
    ]
    marks = ("pyvenv.cfg", "conda-meta")
    return {x.resolve() for x in places if any(os.path.exists(x / mark) for mark in marks)}


def _words(commands: Iterable[str]) -> Iterator[str]:
    for command in commands:
        try:
            yield from shlex.split(command)
        except ValueError:
            yield from command.split()


def _roots_of(environment: Path) -> Iterator[Path]:
    for pattern in _POINTERS:
        for file in environment.glob(f"lib/python*/site-packages/{pattern}"):
            text = os.fsdecode(file.read_bytes()[:_MOST_BYTES])
            if file.suffix == ".py":  # it maps each package to that package's own folder
                yield from (Path(path).parent for path in re.findall(r""": ['"](/[^'"]+)""", text))
            else:
                yield from (Path(line) for line in text.splitlines() if line.startswith("/"))
