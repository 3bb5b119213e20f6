"""Refuses a task whose checks could never work, before anything is paid for."""

import json
import os
import re
from functools import lru_cache
from pathlib import Path, PurePath

from ladder.checks.paths import matches
from ladder.errors import UsageError
from ladder.files import MB, require_writable
from ladder.provider_registry.registry import Registry
from ladder.routing.weight import weight_of
from ladder.task import MAX_TASK_BYTES, Task

_NEED_A_REPO = ("write", "setup", "protect", "apply", "read_only")
_NEVER_BLANK = ("contains", "not_contains", "regex", "check", "file_exists", "protect", "rubric")


def require_sound(task: Task, registry: Registry) -> None:
    _require_text(task)
    require_sound_checks(task, registry)
    _require_sound_work(task, registry)
    if task.output:
        require_writable(Path(task.cwd, task.output))


def require_sound_checks(task: Task, registry: Registry) -> None:
    for name in _NEVER_BLANK:
        # A space is something to look for, but it is no command, path or criterion.
        exact = name in ("contains", "not_contains", "regex")
        if not all(value if exact else value.strip() for value in getattr(task, name)):
            raise UsageError(f"{_flag(name)} is empty, so it checks nothing. Give it a value.")
    for pattern in task.regex:
        _require_regex(pattern)
    for schema in task.schemas:
        _require_schema(json.dumps(schema))
    for command in (*task.check, *filter(None, [task.setup])):
        _require_command(command)
    if task.rubric:
        _require_grader(task, registry, "--rubric")
    if task.check and not task.repo and not os.path.isdir(task.cwd):
        raise UsageError(f"the checks run in {task.cwd}, which is gone. Restore it, or edit `cwd`.")


def _require_grader(task: Task, registry: Registry, needer: str) -> None:
    if not (grader := registry.file.routing.grader):
        raise UsageError(f"{needer} needs a grader. Set routing.grader in {registry.path}.")
    if not registry.is_open(registry.tiers[grader], task):
        why = registry.forbids(registry.tiers[grader].primary, task)
        raise UsageError(f"{needer} has no grader for this task: {why}. Give it a lane that may.")


def _require_text(task: Task) -> None:
    if not task.prompt.strip():
        raise UsageError("the prompt is empty. Give one as an argument, on stdin or in the task.")
    texts = (task.prompt, task.system or "", *(file.content for file in task.files))
    if sum(len(text.encode()) for text in texts) > MAX_TASK_BYTES:
        raise UsageError(f"the task is over the limit of {MAX_TASK_BYTES // MB} MB. Split it.")


def _require_sound_work(task: Task, registry: Registry) -> None:
    if not task.repo:
        if needy := next((name for name in _NEED_A_REPO if getattr(task, name)), None):
            raise UsageError(f"{_flag(needy)} works on a repository. Add --repo PATH.")
        weight = weight_of(task, (), registry.file.review)
        demand = getattr(registry.file.review, weight)
        if demand == "grader":
            _require_grader(task, registry, f"review.{weight}")
        if demand == "check" and not task.checks:
            raise UsageError(
                f"the registry demands a check of {weight} work (review.{weight}). Add one."
            )
        return
    for path in filter(None, (task.write, *task.file_exists, *task.protect)):
        parts = PurePath(path).parts
        if (
            PurePath(path).is_absolute()
            or not parts
            or ".." in parts
            or ".git" in map(str.lower, parts)
        ):
            raise UsageError(f"{path} should be a path inside --repo, and relative to it.")
    if task.write and (glob := next((x for x in task.protect if matches(task.write, x)), None)):
        raise UsageError(f"--write {task.write} could never pass --protect {glob}. Drop one.")
    if task.read_only and (task.write or task.apply):
        raise UsageError("--read-only cannot go with --write or --apply. Drop one.")
    if task.apply and not task.checks:
        raise UsageError("--apply takes only an accepted patch. Add a check, such as --check.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _require_regex(pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise UsageError(
            f"--regex {pattern!r} is not a valid regex: {error}. Correct it."
        ) from None


@lru_cache(maxsize=64)
def _require_schema(text: str) -> None:
    from ladder.checks import schemas

    if fault := schemas.fault(json.loads(text)):
        raise UsageError(f"--schema {fault}.")


@lru_cache(maxsize=64)
def _require_command(command: str) -> None:
    import subprocess

    try:
        parsed = subprocess.run(["/bin/sh", "-nc", command], capture_output=True, text=True)
    except (OSError, ValueError) as error:
        raise UsageError(f"`{command[:80]}` cannot be given to a shell: {error}.") from None
    if parsed.returncode:
        raise UsageError(f"`{command}` is not a valid shell command: {parsed.stderr.strip()}")
