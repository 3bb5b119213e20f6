"""`--equals`, `--contains` and `--not-contains`."""

from ladder.checks.base import Check, CheckContext
from ladder.domain.findings import PASSED, Finding, unless
from ladder.domain.task import Task
from ladder.provider_registry.registry import Registry

# Reasons are stored with these words, by which the expected text is kept out of feedback.
EXPECTED, GOT = "expected exactly ", ", got "


class Equals(Check[str]):
    name = "equals"

    def validate(self, task: Task, registry: Registry) -> None:
        """Any text can be expected."""

    def judge(self, rule: str, context: CheckContext) -> Finding:
        answer, expected = context.answer.strip(), rule.strip()
        if answer == expected:
            return PASSED
        shown = context.inputs.registry.secrets.excerpt(answer, 200)
        return Finding("failed", f"{EXPECTED}{expected!r}{GOT}{shown!r}")


class Contains(Check[str]):
    name = "contains"

    def validate(self, task: Task, registry: Registry) -> None:
        self.require_values(strip=False)  # a space is something to look for

    def judge(self, rule: str, context: CheckContext) -> Finding:
        return unless(rule in context.answer, f"the answer does not contain {rule!r}")


class NotContains(Contains):
    name = "not_contains"

    def judge(self, rule: str, context: CheckContext) -> Finding:
        return unless(rule not in context.answer, f"the answer contains {rule!r}")
