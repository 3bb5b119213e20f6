"""`--file-exists` and `--protect`."""

from ladder.checks.base import Check, Context
from ladder.domain.findings import Finding, unless
from ladder.support.globs import matches


class FileExists(Check[str]):
    name = "file_exists"

    def judge(self, rule: str, context: Context) -> Finding:
        return unless((context.folder / rule).exists(), f"{rule} does not exist")


class Protect(Check[str]):
    name = "protect"

    def judge(self, rule: str, context: Context) -> Finding:
        touched = [path for path in context.changed if matches(path, rule)]
        return unless(not touched, f"changed protected files ({rule}): {', '.join(touched[:20])}")
