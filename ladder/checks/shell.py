"""The operator's own commands: `--check` and `--setup`. No model text is ever part of one."""

import os
import tempfile
from pathlib import Path

from ladder import processes
from ladder.checks.findings import PASSED, Finding
from ladder.errors import Stopped
from ladder.files import MB
from ladder.run import Run

_CANNOT_RUN = (126, 127)


def check(
    run: Run, command: str, answer: str, folder: Path, timeout: float, key: str | None
) -> Finding:
    with tempfile.TemporaryDirectory(dir=run.scratch()) as own:
        (answer_file := Path(own, "answer")).write_bytes(answer.encode())
        env = {"LADDER_ANSWER_FILE": str(answer_file), "LADDER_KEY": key or ""}
        return _run(run, f"the check `{command}`", command, folder, timeout, answer, env)


def setup(run: Run, command: str, folder: Path, timeout: float) -> Finding:
    finding = _run(run, f"the setup `{command}`", command, folder, timeout, "", {})
    return finding if finding == PASSED else finding._replace(verdict="unverifiable")


def _run(
    run: Run, name: str, command: str, folder: Path, timeout: float, stdin: str, env: dict[str, str]
) -> Finding:
    try:
        finished = processes.run(
            ["/bin/sh", "-c", command],
            env=run.secrets.environment() | env | {"PWD": os.fspath(folder)},
            timeout=timeout,
            stop=run.stop,
            cwd=os.fspath(folder),
            stdin=stdin,
        )
    except OSError as error:
        return Finding("unverifiable", f"{name} could not start in {folder}: {error.strerror}")
    output = f":\n{finished.stdout}" if finished.stdout.strip() else ""
    if finished.cut == "stopped":
        raise Stopped
    if finished.cut == "timeout":
        return Finding("unverifiable", f"{name} was killed after {timeout:g} s{output}")
    if finished.cut:
        limit = processes.MAX_OUTPUT_BYTES // MB
        return Finding("unverifiable", f"{name} was killed for printing over {limit} MB")
    if finished.code in _CANNOT_RUN:
        return Finding("unverifiable", f"{name} could not run (exit {finished.code}){output}")
    return Finding("failed", f"{name} exited {finished.code}{output}") if finished.code else PASSED
