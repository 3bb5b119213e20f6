"""Runs git, undisturbed by the hooks and variables of whoever started ladder."""

import os
import subprocess
from pathlib import Path

from ladder.errors import WorkspaceError
from ladder.support.redact import GIT_LOCATIONS

_SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false")
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    # A fixed date gives the same tree the same commit, and so one ref however often it is pinned.
    for field, value in (("NAME", "ladder"), ("EMAIL", "ladder@localhost"), ("DATE", "@0 +0000"))
}


def git(folder: Path | str, *arguments: str, stdin: bytes = b"", **env: str) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if name not in GIT_LOCATIONS}
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        finished = subprocess.run(
            ["git", "-C", os.fspath(folder), *settings, *arguments],
            input=stdin,
            capture_output=True,
            env=inherited | _IDENTITY | env,
            process_group=0,  # Ctrl-C must not cut `git apply` in half
        )
    except FileNotFoundError:
        raise WorkspaceError("git is not installed") from None
    if finished.returncode:
        raise WorkspaceError(
            f"git {arguments[0]}: {finished.stderr.decode(errors='replace').strip()}"
        )
    return finished.stdout


def line(folder: Path | str, *arguments: str, **env: str) -> str:
    return os.fsdecode(git(folder, *arguments, stdin=b"", **env)).removesuffix("\n")


def names(output: bytes) -> list[str]:
    return [name.decode(errors="replace") for name in output.split(b"\0") if name]
