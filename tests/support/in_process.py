"""Runs the command in this process, which takes a tenth of the time of starting a new one.

It borrows the environment, the working directory and the standard streams, so only the main thread
may use it. Tests of signals, kills, terminals and parallel runs start the executable instead.
"""

import contextlib
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from ladder.cli.main import exit_code


def run(words, stdin, env, cwd):
    """The exit code, stdout and stderr."""
    with tempfile.TemporaryDirectory() as folder:
        given, out, err = (Path(folder, name) for name in ("in", "out", "err"))
        given.write_text(stdin or "")
        with (
            given.open() as reading,
            out.open("w") as writing,
            err.open("w") as remarking,
            mock.patch.multiple(sys, stdin=reading, stdout=writing, stderr=remarking),
            mock.patch.dict(os.environ, env, clear=True),
            contextlib.chdir(cwd),
        ):
            code = exit_code(words)
        return code, out.read_bytes(), err.read_bytes()
