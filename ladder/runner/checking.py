"""Runs a task's checks on one answer, and records the verdict on its attempt."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.checks import command, gate, rubric
from ladder.checks.base import Asked, CheckInputs, Phase
from ladder.checks.matcher import Matcher
from ladder.domain.budgets import OverBudget
from ladder.domain.findings import PASSED, Finding, verdict
from ladder.domain.records import Attempt, Role, shown_key
from ladder.errors import Stopped, WorkspaceError
from ladder.escalation import LEARNED, Failure
from ladder.jobs import prompts
from ladder.jobs.reader import Services
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Tier
from ladder.routing.weight import weight_of
from ladder.runner.active import KEPT, ActiveDispatch, AttemptResult
from ladder.runner.calls import CallTarget
from ladder.runner.fallback import Fallback
from ladder.runner.notifications import Notifier
from ladder.runner.workspaces import Workspaces
from ladder.support.globs import permits
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.workspace.worktree import Worktree

_FAILURES = {
    "failed": Failure.VERIFICATION_FAILED,
    "uncertain": Failure.UNCERTAIN,
    "unverifiable": Failure.UNVERIFIABLE,
}


@dataclass(eq=False, repr=False)
class Checker:
    services: Services
    fallback: Fallback
    workspaces: Workspaces
    notifier: Notifier
    stop: Stop
    scratch: Callable[[], Path]

    def recheck(self, active: ActiveDispatch, attempt: Attempt) -> AttemptResult:
        """Check an answer that has been paid for, on the files as its patch leaves them."""
        self.services.site.require(active.chain)
        try:
            with self.workspaces.open(active) as tree:
                if tree and attempt.patch:
                    tree.restore(attempt.patch)
                return self.judge(active, attempt, tree)
        except WorkspaceError as error:
            return self.unverifiable(error)

    def unverifiable(self, error: WorkspaceError) -> AttemptResult:
        reason = self.services.registry.secrets.excerpt(str(error))
        return AttemptResult(Failure.UNVERIFIABLE, (reason,))

    def judge(
        self, active: ActiveDispatch, attempt: Attempt, tree: "Worktree | None"
    ) -> AttemptResult:
        """Every free check runs, so that one retry can be told of every fault."""
        task, review = active.task, self.services.registry.file.review
        changed = tree.changed() if tree else []
        if tree:  # what passes must be what the patch delivers
            tree.remove_left_out()
        attempt.weight = weight_of(task, tree.from_root(changed) if tree else (), review)
        if getattr(review, attempt.weight) == "grader" and not task.rubric:
            task = task.changed(rubric=rubric.DEFAULT)
        # The student has no logprobs, and its claim audits it.
        waiver = active.waiver or (attempt.lane == LEARNED and "the student gave the answer")
        checks = gate.checks_of(task.without_certainty() if waiver else task)
        if active.rules.checks == "free":
            checks = [check for check in checks if check.phase < Phase.PAID]
        if active.chain.calls and any(check.slow for check in checks):
            self.services.store.settle(
                active.chain
            )  # a crash during the checks must not lose a paid answer
            self.notifier.progress.working(
                f"{active.dispatch.tier}: checking attempt {attempt.number}"
            )
        context = self._context(active, attempt, tree, changed)
        findings = [x for check in checks if check.phase < Phase.PAID for x in check.run(context)]
        if tree and task.check and verdict(findings) == "passed":
            findings += _edits_by_the_checks(tree)
        findings += _faults_of_the_work(active, attempt, tree, changed) if tree else []
        try:
            for check in checks:
                if check.phase == Phase.PAID and verdict(findings) in ("passed", "unchecked"):
                    findings += check.run(context)
        except OverBudget as over:
            return AttemptResult(None, (over.reason,), attempt, over.refusal)
        if active.waiver and task.asks_certainty and verdict(findings) in ("passed", "unchecked"):
            flags = {"--min-confidence": task.min_confidence, "--agree": task.agree}
            waived = " and ".join(flag for flag, value in flags.items() if value is not None)
            active.note("waived", f"{waived} did not apply: {active.waiver}")
            findings += [PASSED] * (active.waiver == KEPT)  # the calibration is then its check
        return self._record(attempt, findings)

    def findings(self, active: ActiveDispatch, tree: "Worktree") -> list[Finding]:
        """Of the job's checks on a tree that no attempt has touched."""
        context = self._context(active, Attempt(active.dispatch.id, 0, None), tree, [])
        return [found for check in gate.checks_of(active.task) for found in check.run(context)]

    def _context(
        self,
        active: ActiveDispatch,
        attempt: Attempt,
        tree: "Worktree | None",
        changed: Sequence[str],
    ) -> "_Context":
        task, folder = active.task, tree.folder if tree else Path(active.task.cwd)
        inputs = CheckInputs(
            active.task,
            self.services.registry,
            active.policy,
            prompts.request(active.task, active.policy),
            active.tier,
        )
        context = _Context(active, attempt, self.fallback, self.notifier)
        context.inputs, context.folder, context.changed = inputs, folder, changed
        context.stop = self.stop
        context.matcher = self.services.matcher
        context.scratch = self.scratch
        if task.checks_read_the_row:
            stored = None if active.row else self.services.store.rows.row_of(active.chain)
            context.row = stored.data if stored else active.row
        if tree and task.check:
            context.variables = _imports_from_the_worktree(context, tree)
        if tree and task.protect:
            context.ignored_folders = tree.ignored_folders()
        return context

    def _record(self, attempt: Attempt, findings: list[Finding]) -> AttemptResult:
        faults = [finding for finding in findings if finding.verdict != "passed"]
        # Keep the highest count: re-checking with stricter checks must not make an answer that
        # never met them rank first.
        attempt.checks_passed = max(attempt.checks_passed, len(findings) - len(faults))
        attempt.verdict, attempt.unmet_checks = verdict(findings), tuple(x.check for x in faults)
        attempt.failure = _FAILURES.get(attempt.verdict)
        attempt.reasons = tuple(self.services.registry.secrets.excerpt(x.reason) for x in faults)
        return AttemptResult(attempt.failure, attempt.reasons, attempt)


class _Context:
    """Implements `checks.base.Context`."""

    inputs: CheckInputs
    folder: Path
    changed: Sequence[str]
    ignored_folders: Sequence[str] = ()
    row: str | None = None
    stop: Stop
    matcher: Matcher
    scratch: Callable[[], Path]

    def __init__(
        self, active: ActiveDispatch, attempt: Attempt, fallback: Fallback, notifier: Notifier
    ) -> None:
        self._active, self.fallback, self.notifier = active, fallback, notifier
        self.attempt, self.answer = attempt, active.task.answer_in(attempt.text)
        self.key = shown_key(active.chain.key)
        self.variables: dict[str, str] = {}

    def ask(self, tier: Tier, request: Request, role: Role) -> Asked:
        target = CallTarget(self._active, tier, self.attempt.number, role)
        reply, lane, reasons, refusal = self.fallback.ask(target, request)
        if refusal:
            raise OverBudget(refusal, f"the {role} is {refusal.message}")
        if reply.failure == Failure.INTERRUPTED:
            raise Stopped
        return Asked(reply, lane, reasons)

    def note(self, kind: str, detail: str) -> None:
        self._active.note(kind, detail)

    def warn(self, text: str, about: str) -> None:
        self._active.note("warning", text)
        self.notifier.warn_once(text, about)


def _imports_from_the_worktree(context: _Context, tree: "Worktree") -> dict[str, str]:
    """Puts the worktree's copy ahead of any editable install of the operator's checkout."""
    from ladder.workspace import editable, repository

    task = context.inputs.task
    checkout = Path(repository.root_of(task.repo or "")).resolve()
    if not (roots := editable.imported_from(checkout, tree.folder, task.check)):
        return {}
    context.warn(
        f"a Python environment of the checks imports your checkout ({checkout / roots[0]}), not "
        "the worktree. ladder put the worktree first on PYTHONPATH; to be sure, have --setup "
        "install into a new environment",
        about="editable install",
    )
    first = (str(tree.root / root) for root in roots)
    return {"PYTHONPATH": os.pathsep.join(filter(None, (*first, os.environ.get("PYTHONPATH"))))}


def _edits_by_the_checks(tree: "Worktree") -> list[Finding]:
    if not (files := tree.edited_since_patch()):
        return []
    return [Finding("unverifiable", command.edited("command", ", ".join(files[:20])))]


def _faults_of_the_work(
    active: ActiveDispatch, attempt: Attempt, tree: "Worktree", changed: Sequence[str]
) -> list[Finding]:
    reasons = [
        f"{inner} is a git repository of its own, so a patch cannot carry the work in it"
        for inner in tree.nested_repositories()
    ]
    if active.task.read_only and attempt.patch:
        reasons.insert(0, f"the task is read-only, but {changed[0]} changed")
    if not (active.task.read_only or attempt.patch):
        reasons.append("the answer changed no file")
    if globs := active.task.edit:
        outside = (x for x in attempt.changed_files if not permits(globs, x))
        reasons += (f"{path} changed, but matches no --edit glob" for path in islice(outside, 20))
    return [Finding("failed", reason) for reason in reasons]
