"""The table of checks. A new kind is a module, a row here and a field of `Task`."""

from operator import attrgetter
from typing import Any

from ladder.checks.base import Check
from ladder.checks.certainty import Agree, MinConfidence
from ladder.checks.choices import Choices
from ladder.checks.command import Command
from ladder.checks.files import FileExists, Protect
from ladder.checks.in_source import InSource
from ladder.checks.patterns import Regex, Schema
from ladder.checks.rubric import Rubric
from ladder.checks.text import Contains, Equals, NotContains
from ladder.domain.task import Task
from ladder.errors import LadderError
from ladder.provider_registry.registry import Registry

KINDS: dict[str, type[Check[Any]]] = {
    kind.name: kind
    for kind in (
        *(Equals, Contains, NotContains, Regex, Schema, Choices, InSource),
        *(MinConfidence, Agree, Command, FileExists, Protect, Rubric),
    )
}


def checks_of(task: Task) -> list[Check[Any]]:
    """In the order in which they run."""
    return sorted((_check(*each) for each in task.checks.items()), key=attrgetter("phase"))


def validate(task: Task, registry: Registry) -> None:
    for check in checks_of(task):
        check.validate(task, registry)


def _check(name: str, rules: list[Any]) -> Check[Any]:
    if name not in KINDS:
        raise LadderError(f"{name!r} is not a kind of check that this ladder knows.")
    return KINDS[name](rules)
