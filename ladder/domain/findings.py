"""What one check found, and what the findings of all amount to."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Verdict = Literal["passed", "failed", "uncertain", "unverifiable", "unchecked"]


class Finding(NamedTuple):
    verdict: Verdict
    reason: str = ""
    check: str = ""  # the id of the check that found a fault


PASSED = Finding("passed")


def unless(passed: object, reason: str) -> Finding:
    return PASSED if passed else Finding("failed", reason)


def verdict(findings: Sequence[Finding]) -> Verdict:
    """A broken check outranks a failed one: no dearer answer could pass until it is mended."""
    found = {finding.verdict for finding in findings}
    ranked: tuple[Verdict, ...] = ("unverifiable", "failed", "uncertain", "passed")
    return next((each for each in ranked if each in found), "unchecked")
