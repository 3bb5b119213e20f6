"""One attempt: prepare a workspace, walk the tier for an answer, and judge it."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ladder import prompts
from ladder.checks import gate, rubric
from ladder.checks.fences import fenced
from ladder.checks.findings import PASSED, Finding, verdict
from ladder.errors import WorkspaceError
from ladder.escalation import Failure
from ladder.lanes.walk import Walk
from ladder.provider_registry.registry import Tier
from ladder.records import Attempt
from ladder.redact import shorten
from ladder.routing.weight import weight_of
from ladder.run import Job
from ladder.store.batches import shown_key
from ladder.store.budgets import Refusal

if TYPE_CHECKING:
    from ladder.workspace.worktree import Worktree

_FAILURES = {"failed": Failure.VERIFICATION_FAILED, "unverifiable": Failure.UNVERIFIABLE}


class Tried(NamedTuple):
    failure: str | None
    reasons: tuple[str, ...]
    attempt: Attempt | None = None
    refusal: Refusal | None = None


def make(job: Job, tier: Tier) -> Tried:
    try:
        with _workspace(job) as tree:
            tried = _ask(job, tier, tree)
            if tried.attempt is None or tried.failure:
                return tried
            return _judge(job, tried.attempt, tree)
    except WorkspaceError as error:
        return _broken(job, error)


def recheck(job: Job, attempt: Attempt) -> Tried:
    """Judge an answer that has been paid for, on the files as it left them."""
    try:
        with _workspace(job) as tree:
            if tree and attempt.patch:
                tree.restore(attempt.patch)
            return _judge(job, attempt, tree)
    except WorkspaceError as error:
        return _broken(job, error)


def _broken(job: Job, error: WorkspaceError) -> Tried:
    return Tried(Failure.UNVERIFIABLE, (job.run.secrets.excerpt(str(error)),))


@contextlib.contextmanager
def _workspace(job: Job) -> Iterator["Worktree | None"]:
    task = job.task
    if not task.repo:
        yield None
        return
    from ladder.checks import shell
    from ladder.workspace.worktree import Worktree

    job.run.observer.working(f"{job.dispatch.tier}: preparing a workspace")
    with contextlib.closing(Worktree(job.run.scratch(), task.repo)) as tree:
        tree.open(task.base or "")
        if task.setup:
            timeout = max(task.check_timeout, job.policy.timeout_s)
            if (found := shell.setup(job.run, task.setup, tree.folder, timeout)) != PASSED:
                raise WorkspaceError(found.reason)
        tree.mark()
        yield tree


def _ask(job: Job, tier: Tier, tree: "Worktree | None") -> Tried:
    chain, dispatch = job.chain, job.dispatch
    number = len(chain.attempts_of(dispatch)) + 1
    feedback = prompts.latest_reasons(chain, dispatch)
    request = prompts.request(job.task, job.policy, feedback, tree.folder if tree else None)
    # A lane that broke off may have left half an edit, which the next must not inherit.
    walked = Walk(job, tier, request, number, "answer", tree.reset if tree else lambda: None).go()
    if walked.refusal:
        return Tried(None, walked.reasons, refusal=walked.refusal)
    lane, reply = walked.lane, walked.reply
    attempt = Attempt(dispatch.id, number, str(tier.cost) if lane else None)
    attempt.failure, attempt.reasons = reply.failure, walked.reasons
    chain.attempts.append(attempt)
    if lane:
        attempt.lane, attempt.text = lane.name, reply.text if reply.text.strip() else None
        if tree:
            _collect(job, attempt, tree)
    return Tried(attempt.failure, attempt.reasons, attempt)


def _collect(job: Job, attempt: Attempt, tree: "Worktree") -> None:
    """The patch is taken before the checks, so that what they leave behind is no part of it."""
    task = job.task
    tree.keep(task.file_exists)
    patch = tree.patch()
    if task.write and not attempt.failure and _is_the_file(task.write, attempt, tree, patch):
        tree.write(task.write, task.answer_in(attempt.text))
        patch = tree.patch()
    if not attempt.failure and (ignored := tree.left_out()):
        warning = f"the patch leaves out what git ignores: {shorten(', '.join(ignored), 300)}"
        job.chain.note(job.dispatch, "warning", warning)
        job.run.alerts.warn_once(warning, about="ignored files")
    attempt.patch = patch or None
    if patch and attempt.failure == Failure.EMPTY_COMPLETION:
        attempt.failure, attempt.reasons = None, ()  # the files are the answer
    elif not (patch or attempt.failure or task.read_only):
        attempt.failure = Failure.COMPLETION_WITHOUT_EXECUTION
        attempt.reasons = ("the lane reported success, and changed no file",)


def _is_the_file(path: str, attempt: Attempt, tree: "Worktree", patch: bytes) -> bool:
    """An agent may have edited files itself, and then its reply is only an account of that."""
    return not patch or bool(
        fenced(attempt.text or "") and os.path.normpath(path) not in tree.changed()
    )


def _judge(job: Job, attempt: Attempt, tree: "Worktree | None") -> Tried:
    run, task, review = job.run, job.task, job.run.registry.file.review
    changed = tree.changed() if tree else []
    attempt.weight = weight_of(task, tree.from_root(changed) if tree else (), review)
    demanded = getattr(review, attempt.weight) == "grader"
    criteria = task.rubric or (rubric.DEFAULT if demanded else ())
    if job.chain.calls and (task.check or task.regex or task.schemas or criteria):
        run.state.save(job.chain)  # checks take time, and a crash must not lose a paid answer
        run.observer.working(f"{job.dispatch.tier}: checking attempt {attempt.number}")
    folder = tree.folder if tree else Path(task.cwd)
    answer, key = task.answer_in(attempt.text), shown_key(job.chain.key)
    findings = gate.examine(run, task, answer, folder, changed, key)
    if task.read_only and attempt.patch:
        findings.append(Finding("failed", f"the task is read-only, but {changed[0]} changed"))
    for inner in tree.stranded() if tree else ():
        reason = f"{inner} is a git repository of its own, so a patch cannot carry the work in it"
        findings.append(Finding("failed", reason))
    if criteria and verdict(findings) in ("passed", "unchecked"):
        from ladder.checks import grader

        graded = grader.grade(job, attempt, criteria)
        if isinstance(graded, Refusal):
            return Tried(None, (f"the grader is {graded.message}",), attempt, graded)
        findings += graded
    faults = [finding for finding in findings if finding.verdict != "passed"]
    # Never lowered by new checks, or an answer that has not met them would become the best.
    attempt.checks_passed = max(attempt.checks_passed, len(findings) - len(faults))
    attempt.verdict, attempt.unmet_checks = verdict(findings), tuple(x.check for x in faults)
    attempt.failure = _FAILURES.get(attempt.verdict)
    attempt.reasons = tuple(run.secrets.excerpt(fault.reason) for fault in faults)
    return Tried(attempt.failure, attempt.reasons, attempt)
