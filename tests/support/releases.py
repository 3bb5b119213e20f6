"""Earlier releases, taken from the repository's history and run with today's libraries."""

import shlex
import subprocess
import sys

from tests.support.operator import ROOT

COMMITS = {"0.1.0": "8bbf158", "0.2.0": "2f186e2"}


def installed(version, folder):
    """The path of that release's command, or None if this copy lacks its history."""
    archive = subprocess.run(["git", "archive", COMMITS[version]], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return None
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    python, path = shlex.quote(sys.executable), shlex.quote(str(folder))
    command = folder / "command"
    command.write_text(f'#!/bin/sh\nPYTHONPATH={path} exec {python} -P -m ladder "$@"\n')
    command.chmod(0o755)
    return command
