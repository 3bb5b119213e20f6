"""Runs the entry point in a new process whose imports are already done, which is most of its time.

Tests of signals, terminals, races and packaging start the executable itself.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(__name__, "pytest", "typer._adapters", "pydantic.plugin._loader", "httpcore"),
        *("ladder.cli.main", "ladder.cli.app", "ladder.cli.commands.dispatch", "ladder.cli.layout"),
        *("ladder.operations.ladder", "ladder.operations.run", "ladder.lanes.http.transport"),
    ]
)


def run(words, stdin, env, cwd):
    """The exit code, stdout and stderr."""
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_text(stdin or "")
        process = _FORKS.Process(target=_main, args=(words, streams, env, cwd), daemon=True)
        process.start()
        process.join(300)
        return process.exitcode, streams[1].read_bytes(), streams[2].read_bytes()


def _main(words, streams, env, cwd):
    from ladder.cli.main import main

    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.stdin, sys.argv = os.fdopen(0), ["ladder", *words]
    main()
