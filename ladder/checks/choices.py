"""`--choices`: the whole answer must be one of the labels."""

from ladder.checks.base import Check, CheckContext
from ladder.domain.findings import PASSED, Finding
from ladder.domain.labels import bare
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.provider_registry.registry import Registry


class Choices(Check[tuple[str, ...]]):
    name = "choices"

    def validate(self, task: Task, registry: Registry) -> None:
        if len(task.choices) < 2 or not all(task.choices):
            raise UsageError("--choices needs two or more labels, none empty, such as bug,billing.")
        seen: dict[str, str] = {}
        for label in task.choices:
            if bare(label) in seen:
                raise UsageError(
                    f"--choices has {seen[bare(label)]!r} and {label!r}, which no answer could "
                    "tell apart. Keep one."
                )
            seen[bare(label)] = label
        if task.compare:
            raise UsageError("--compare names fields of JSON, and a label has none. Leave it out.")
        if task.schemas or task.write:
            raise UsageError(
                "with --choices the whole answer is a label, so it cannot go with --schema or "
                "--write. In a schema, use an enum."
            )

    def judge(self, rule: tuple[str, ...], context: CheckContext) -> Finding:
        if context.answer in rule:  # the task has put it in the operator's spelling
            return PASSED
        shown = context.inputs.registry.secrets.excerpt(context.answer.strip(), 200)
        return Finding("failed", f"the answer {shown!r} is not one of: {', '.join(rule)}")
