"""What a kind of check must provide, and what it is given to work with."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from ladder.checks.matcher import Matcher
from ladder.domain.findings import Finding
from ladder.domain.records import Attempt, Role
from ladder.domain.schemas import field_paths, lacks
from ladder.domain.task import Task, check_id
from ladder.errors import UsageError
from ladder.lanes.messages import Reply
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane, Registry, Tier
from ladder.provider_registry.schema import Policy
from ladder.support.data_files import suggestion
from ladder.support.stop import Stop

Rule = TypeVar("Rule")


class Phase(IntEnum):
    """The order in which checks run."""

    INSTANT = 1
    COMMAND = 2  # after those, so that files left by a command cannot satisfy them
    PAID = 3  # only if everything before has passed


class CheckInputs(NamedTuple):
    """What is known of a task before it has an answer."""

    task: Task
    registry: Registry
    policy: Policy
    request: Request  # what the answering lane is asked, without any feedback
    tier: Tier | None  # None for work that was done elsewhere


class PlannedCall(NamedTuple):
    """A call that a check may make, for the quote."""

    tier: Tier
    request: Request
    more_input: int = 0  # bytes that are not known yet, such as the answer


class Asked(NamedTuple):
    reply: Reply
    lane: Lane | None  # None if no lane of the tier could run
    reasons: tuple[str, ...]


class CheckContext(Protocol):
    inputs: CheckInputs
    attempt: Attempt
    answer: str
    folder: Path
    changed: Sequence[str]  # the files that the attempt changed, relative to `folder`
    ignored_folders: Sequence[str]  # by git, also relative to `folder`
    variables: dict[str, str]  # added to a command's environment
    key: str | None
    row: str | None  # in a batch, the task's own columns as JSON
    stop: Stop
    matcher: Matcher
    scratch: Callable[[], Path]

    def ask(self, tier: Tier, request: Request, role: Role) -> Asked:
        """Make a reserved and recorded call. Raises `OverBudget` or `Stopped`."""

    def note(self, kind: str, detail: str) -> None:
        """Add to the receipt."""

    def warn(self, text: str, about: str) -> None:
        """Add to the receipt, and tell the operator once for each `about`."""


class Check(Generic[Rule]):
    """All of a task's rules of one kind, such as its three `--contains` texts."""

    name: ClassVar[str]  # as in a task file
    phase: ClassVar[Phase] = Phase.INSTANT
    slow: ClassVar[bool] = False  # so the answer is saved first, in case of a crash

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules

    def validate(self, task: Task, registry: Registry) -> None:
        """Raise `UsageError` if the check could never work. Runs before anything is paid for."""
        self.require_values(strip=True)

    def calls(self, inputs: CheckInputs) -> list[PlannedCall]:
        """The most calls that checking one answer can take."""
        return []

    def run(self, context: CheckContext) -> list[Finding]:
        return [self.attributed(self.judge(rule, context), rule) for rule in self.rules]

    def judge(self, rule: Rule, context: CheckContext) -> Finding:
        """One rule's finding. A check that judges its rules together overrides `run` instead."""
        raise NotImplementedError

    def attributed(self, finding: Finding, rule: Any) -> Finding:
        """A fault records which rule found it, so that `verify` can replace just that rule."""
        if finding.verdict == "passed":
            return finding
        return finding._replace(check=check_id(self.name, rule))

    def require_values(self, *, strip: bool) -> None:
        if not all(str(rule).strip() if strip else rule for rule in self.rules):
            flag = "--" + self.name.replace("_", "-")
            raise UsageError(f"{flag} is empty, so it checks nothing. Give it a value.")


def require_fields(task: Task, flag: str, fields: Sequence[str]) -> None:
    """Refuses a misspelt field, which would otherwise fail every answer after it was paid for."""
    for field in fields:
        if task.schemas and all(lacks(schema, field) for schema in task.schemas):
            hint = suggestion(field, field_paths(task.schemas[0]))
            raise UsageError(f"{flag} {field} names a field that the schema lacks. {hint}")
