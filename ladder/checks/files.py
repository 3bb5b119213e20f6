"""`--file-exists` and `--protect`."""

from pathlib import PurePath

from ladder.checks.base import Check, Context
from ladder.domain.findings import PASSED, Finding, unless
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.provider_registry.registry import Registry
from ladder.support.globs import matches


class FileExists(Check[str]):
    name = "file_exists"

    def validate(self, task: Task, registry: Registry) -> None:
        self.require_values(strip=True)
        for path in self.rules if task.repo else ():
            require_inside_repository(path)

    def judge(self, rule: str, context: Context) -> Finding:
        return unless((context.folder / rule).exists(), f"{rule} does not exist")


class Protect(Check[str]):
    name = "protect"

    def validate(self, task: Task, registry: Registry) -> None:
        self.require_values(strip=True)
        if not task.repo:
            raise UsageError("--protect works on a repository. Add --repo PATH.")
        for glob in self.rules:
            require_inside_repository(glob)

    def run(self, context: Context) -> list[Finding]:
        """Leaving files alone is no evidence that the work is right, so only faults count."""
        return [finding for finding in super().run(context) if finding != PASSED]

    def judge(self, rule: str, context: Context) -> Finding:
        touched = [path for path in context.changed if matches(path, rule)]
        return unless(not touched, f"changed protected files ({rule}): {', '.join(touched[:20])}")


def require_inside_repository(path: str) -> None:
    parts = PurePath(path).parts
    outside = PurePath(path).is_absolute() or ".." in parts or ".git" in map(str.lower, parts)
    if outside or not parts:
        raise UsageError(f"{path} should be a path inside --repo, and relative to it.")
