"""The table of checks. A new kind is a module, a row here and a field of `Task`."""

from functools import cache
from importlib import import_module
from operator import attrgetter
from typing import Any

from ladder.checks.base import Check
from ladder.domain.task import Task
from ladder.errors import LadderError
from ladder.provider_registry.registry import Registry

# By name, so that a command imports only the kinds that its tasks use.
_KINDS = {
    "equals": "text:Equals",
    "contains": "text:Contains",
    "not_contains": "text:NotContains",
    "regex": "patterns:Regex",
    "schema": "patterns:Schema",
    "choices": "choices:Choices",
    "in_source": "in_source:InSource",
    "min_confidence": "certainty:MinConfidence",
    "agree": "certainty:Agree",
    "check": "command:Command",
    "python_check": "python:PythonCheck",
    "file_exists": "files:FileExists",
    "protect": "files:Protect",
    "rubric": "rubric:Rubric",
}


def checks_of(task: Task) -> list[Check[Any]]:
    """In the order in which they run."""
    checks = (_kind(name)(rules) for name, rules in task.checks.items())
    return sorted(checks, key=attrgetter("phase"))


def validate(task: Task, registry: Registry) -> None:
    for check in checks_of(task):
        check.validate(task, registry)


@cache
def _kind(name: str) -> type[Check[Any]]:
    if name not in _KINDS:
        raise LadderError(f"{name!r} is not a kind of check that this ladder knows.")
    module, _, type_name = _KINDS[name].partition(":")
    found: type[Check[Any]] = getattr(import_module(f"ladder.checks.{module}"), type_name)
    return found
