"""Runs every check that needs no model. All run, so that one retry can mend every fault."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ladder.checks import paths
from ladder.checks.findings import Finding, unless
from ladder.run import Run
from ladder.task import Task, check_id


def examine(
    run: Run, task: Task, answer: str, folder: Path, changed: Sequence[str], key: str | None
) -> list[Finding]:
    def judge(name: str, rule: Any) -> Finding:
        match name:
            case "equals":
                return _equals(answer.strip(), rule.strip(), run)
            case "contains":
                return unless(rule in answer, f"the answer does not contain {rule!r}")
            case "not_contains":
                return unless(rule not in answer, f"the answer contains {rule!r}")
            case "regex" | "schema":
                return run.matcher.check(name, rule, answer, task.check_timeout)
            case "file_exists":
                return unless((folder / rule).exists(), f"{rule} does not exist")
            case "protect":
                return _protected(rule, changed)
            case _:
                from ladder.checks import shell

                return shell.check(run, rule, answer, folder, task.check_timeout, key)

    # Commands go last, so that the files they leave cannot satisfy another check.
    checks = sorted(task.checks.items(), key=lambda each: each[0] == "check")
    return [
        blamed(judge(name, rule), name, rule)
        for name, rules in checks
        if name != "rubric"
        for rule in rules
    ]


def blamed(finding: Finding, name: str, rule: Any) -> Finding:
    return finding if finding.verdict == "passed" else finding._replace(check=check_id(name, rule))


def _equals(answer: str, expected: str, run: Run) -> Finding:
    if answer == expected:
        return Finding("passed")
    return Finding(
        "failed", f"expected exactly {expected!r}, got {run.secrets.excerpt(answer, 200)!r}"
    )


def _protected(glob: str, changed: Sequence[str]) -> Finding:
    touched = [path for path in changed if paths.matches(path, glob)]
    return unless(not touched, f"changed protected files ({glob}): {', '.join(touched[:20])}")
