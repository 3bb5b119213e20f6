"""`--file-exists` and `--protect`."""

from pathlib import PurePath

from ladder.checks.base import Check, CheckContext
from ladder.domain.findings import PASSED, Finding, unless
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.provider_registry.registry import Registry
from ladder.support.globs import is_inside_repository, matches, names_folder


class FileExists(Check[str]):
    name = "file_exists"

    def validate(self, task: Task, registry: Registry) -> None:
        self.require_values(strip=True)
        for path in self.rules if task.repo else ():
            require_inside_repository(path)

    def judge(self, rule: str, context: CheckContext) -> Finding:
        return unless((context.folder / rule).exists(), f"{rule} does not exist")


class Protect(Check[str]):
    name = "protect"

    def validate(self, task: Task, registry: Registry) -> None:
        self.require_values(strip=True)
        if not task.repo:
            raise UsageError("--protect works on a repository. Add --repo PATH.")
        for glob in self.rules:
            require_inside_repository(glob)

    def run(self, context: CheckContext) -> list[Finding]:
        """Leaving files alone is no evidence that the work is right, so only faults count."""
        return [finding for finding in super().run(context) if finding != PASSED]

    def judge(self, rule: str, context: CheckContext) -> Finding:
        exempt = tuple(f"{x}/" for x in context.ignored_folders if _is_exempt(x, rule, context))
        touched = [x for x in context.changed if matches(x, rule) and not x.startswith(exempt)]
        return unless(not touched, f"changed protected files ({rule}): {', '.join(touched[:20])}")


def _is_exempt(folder: str, glob: str, context: CheckContext) -> bool:
    """A tool may fill a folder such as `.venv`, but an attempt may not hide a protected one."""
    above = (PurePath(folder), *PurePath(folder).parents)
    newly_hidden = any(str(each / ".gitignore") in context.changed for each in above)
    return not (names_folder(glob, folder) or (newly_hidden and matches(folder, glob)))


def require_inside_repository(path: str) -> None:
    if not is_inside_repository(path):
        raise UsageError(f"{path} should be a path inside --repo, and relative to it.")
