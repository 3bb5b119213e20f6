"""The operator's own commands: `--check` and `--setup`. No model text is ever part of one."""

import os
from functools import lru_cache
from pathlib import Path

from ladder.checks.base import Check, CheckContext, Phase
from ladder.domain.findings import PASSED, Finding
from ladder.domain.task import Task
from ladder.errors import Stopped, UsageError
from ladder.provider_registry.registry import Registry
from ladder.support.files import MB
from ladder.support.stop import Stop

_CANNOT_RUN = (126, 127)


class Command(Check[str]):
    name = "check"
    phase = Phase.COMMAND
    slow = True

    def validate(self, task: Task, registry: Registry) -> None:
        self.require_values(strip=True)
        for command in self.rules:
            require_valid_syntax(command)
        if task.repo:
            return  # the work itself may create what the command runs
        if not os.path.isdir(task.cwd):
            raise UsageError(
                f"the checks run in {task.cwd}, which is gone. Restore it, or edit `cwd`."
            )
        from ladder.checks import programs

        if found := programs.missing(self.rules, task.cwd):
            raise UsageError(f"the check `{found[0]}` cannot start in {task.cwd}: {found[1]}.")

    def judge(self, rule: str, context: CheckContext) -> Finding:
        import tempfile

        timeout = context.inputs.task.check_timeout
        with tempfile.TemporaryDirectory(dir=context.scratch()) as own:
            (file := Path(own, "answer")).write_bytes(answer := context.answer.encode())
            env = context.inputs.registry.secrets.environment() | context.variables
            env |= {"LADDER_ANSWER_FILE": str(file), "LADDER_KEY": context.key or ""}
            if context.row:
                (row := Path(own, "row.json")).write_text(context.row, encoding="utf-8")
                env["LADDER_ROW_FILE"] = str(row)
            found = run("check", rule, context.folder, env, timeout, context.stop, context.answer)
            if found == PASSED and file.is_file() and file.read_bytes() != answer:
                return Finding("unverifiable", edited(f"`{rule}`", "$LADDER_ANSWER_FILE"))
        # The file's name differs each time, and would hide that many rows say the same thing.
        return found._replace(reason=found.reason.replace(str(file), "$LADDER_ANSWER_FILE"))


def edited(check: str, files: str) -> str:
    return (
        f"the check {check} edited {files}, so what passed is not what would be delivered. "
        "Use a check that only looks"
    )


def run(
    kind: str,
    command: str,
    folder: Path,
    env: dict[str, str],
    timeout: float,
    stop: Stop,
    stdin: str = "",
) -> Finding:
    from ladder.support import processes

    name = f"the {kind} `{command}`"
    try:
        finished = processes.run(
            ["/bin/sh", "-c", command],
            env=env | {"PWD": os.fspath(folder)},
            timeout=timeout,
            stop=stop,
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


@lru_cache(maxsize=64)
def require_valid_syntax(command: str) -> None:
    import subprocess

    try:
        parsed = subprocess.run(["/bin/sh", "-nc", command], capture_output=True, text=True)
    except (OSError, ValueError) as error:
        raise UsageError(f"`{command[:80]}` cannot be given to a shell: {error}.") from None
    if parsed.returncode:
        raise UsageError(f"`{command}` is not a valid shell command: {parsed.stderr.strip()}")
