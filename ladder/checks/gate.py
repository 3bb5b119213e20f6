"""Runs every check that needs no model. All run, so that one retry can mend every fault."""

from collections.abc import Sequence
from pathlib import Path

from ladder.checks import paths
from ladder.checks.findings import Finding, unless
from ladder.run import Run
from ladder.task import Task


def examine(
    run: Run, task: Task, answer: str, folder: Path, changed: Sequence[str] = ()
) -> list[Finding]:
    findings = [
        *(_equals(answer.strip(), text.strip(), run) for text in task.equals),
        *(
            unless(text in answer, f"the answer does not contain {text!r}")
            for text in task.contains
        ),
        *(
            unless(text not in answer, f"the answer contains {text!r}")
            for text in task.not_contains
        ),
        *(run.matcher.check("regex", rule, answer, task.check_timeout) for rule in task.regex),
        *(run.matcher.check("schema", rule, answer, task.check_timeout) for rule in task.schemas),
        *(unless((folder / path).exists(), f"{path} does not exist") for path in task.file_exists),
        *(_protected(glob, changed) for glob in task.protect),
    ]
    if task.check:
        from ladder.checks import shell

        findings += [
            shell.check(run, each, answer, folder, task.check_timeout) for each in task.check
        ]
    return findings


def _equals(answer: str, expected: str, run: Run) -> Finding:
    if answer == expected:
        return Finding("passed")
    return Finding(
        "failed", f"expected exactly {expected!r}, got {run.secrets.excerpt(answer, 200)!r}"
    )


def _protected(glob: str, changed: Sequence[str]) -> Finding:
    touched = [path for path in changed if paths.matches(path, glob)]
    return unless(not touched, f"changed protected files ({glob}): {', '.join(touched[:20])}")
