"""Judging a stored answer: by checks, by the operator's word, or by staging a climb by hand."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ladder.checks import gate
from ladder.domain.records import NEW_CHECKS, Attempt, Status
from ladder.engine.attempt import Attempts
from ladder.engine.conclusion import Conclusion
from ladder.engine.job import TOP_WAIVER, AttemptResult, Job
from ladder.engine.staging import Staging
from ladder.errors import UsageError
from ladder.escalation import Action, Failure, next_action
from ladder.provider_registry.registry import Registry
from ladder.support.documents import suggestion
from ladder.support.files import require_writable


class Verification:
    """Each method takes a job whose chain the caller holds, and saves afterwards."""

    def __init__(
        self,
        *,
        registry: Registry,
        attempts: Attempts,
        conclusion: Conclusion,
        staging: Staging,
        who: str,
    ) -> None:
        self._registry, self._attempts, self._conclusion = registry, attempts, conclusion
        self._staging, self._who = staging, who

    def accept(self, job: Job) -> None:
        attempt = _answer(job)
        if job.task.output:
            output = Path(job.task.cwd, job.task.output)
            require_writable(output, makes_folders=bool(job.task.output_root))
        over = f"over: {'; '.join(attempt.reasons)}" if attempt.failure else ""
        job.note("accepted", over, self._who)
        attempt.verdict, attempt.failure, attempt.reasons = "passed", None, ()
        self._conclusion.deliver(job, attempt, Status.ACCEPTED)

    def reject(self, job: Job, reason: str, checks: Mapping[str, Any]) -> None:
        attempt, reason = _answer(job), self._registry.secrets.excerpt(reason)
        self._take_checks(job, attempt, checks)
        job.note("rejected", reason, self._who)
        self._reject(job, attempt, reason)

    def _reject(self, job: Job, attempt: Attempt, reason: str) -> None:
        attempt.verdict, attempt.failure = "failed", Failure.VERIFICATION_FAILED
        attempt.reasons = (reason,)
        self._decide(job, AttemptResult(attempt.failure, attempt.reasons, attempt), by_hand=True)

    def recheck(
        self,
        job: Job,
        checks: Mapping[str, Any],
        *,
        every_answer: bool = False,
        by_kind: bool = False,
    ) -> AttemptResult | None:
        """If a check cannot run, the earlier verdict stands, and the failure is returned."""
        attempt, task = _answer(job), job.task
        before = dataclasses.asdict(attempt)
        if job.chain.waiting and job.chain.waiting.reference:
            raise UsageError(
                f"calibrate staged {job.dispatch.id} for its reference, which no check can undo. "
                "Promote it, or give your own verdict with --accept or --set."
            )
        if not attempt.is_whole:
            raise UsageError(
                f"{job.dispatch.id} has no whole answer to check ({attempt.failure}). "
                "Promote its followup, or take it as it is with --accept."
            )
        self._take_checks(job, attempt, checks, by_kind)
        if not job.task.is_checked:
            job.dispatch.task = task
            raise UsageError(
                f"{job.dispatch.id} has no checks that could pass it. Give one, or --accept, or "
                "--reject."
            )
        job.note("verified", NEW_CHECKS if checks else "", self._who)
        if job.task.asks_certainty and self._registry.is_top(job.dispatch.tier, job.task):
            job.waiver = job.waiver or TOP_WAIVER
        result = self._attempts.recheck(job, attempt)
        if every_answer and result.failure == Failure.VERIFICATION_FAILED:
            result = self._another_that_passes(job, attempt) or result
        undecided = job.dispatch.status in (Status.HALTED, Status.OVER_BUDGET, Status.UNAVAILABLE)
        if (result.refusal or result.failure == Failure.UNVERIFIABLE) and not undecided:
            vars(attempt).update(before)
            job.dispatch.task = task
            return result
        if result.refusal:
            self._conclusion.over_budget(job, result)
        else:
            self._decide(job, result, by_hand=False)
        return None

    def move(self, job: Job, revision: str, checks: Mapping[str, Any]) -> AttemptResult | None:
        """Merge the chain's patch into another tree, and `recheck` it there."""
        from ladder.intake.repo_files import RepoFiles
        from ladder.workspace import merging, repository

        attempt, task, dispatch = _answer(job), job.task, job.dispatch
        if not (task.repo and (patch := attempt.patch)):
            raise UsageError(
                f"{dispatch.id} has no patch to move. For a bundle, use promote --onto."
            )
        root, base = repository.root_of(task.repo), repository.pin(task.repo, revision)
        moved = RepoFiles().moved(task, base)
        try:
            merge = merging.merge(root, task.base or "", patch, base)
        except merging.Conflict as conflict:
            dispatch.task = moved  # for the followup to take
            self._reject(job, attempt, f"the patch conflicts with {revision} ({conflict})")
            dispatch.task = task
            return None
        if not merge.patch:
            raise UsageError(f"{revision} already has the patch of {dispatch.id}.")
        dispatch.task, attempt.patch, unfinished, done = moved, merge.patch, None, False
        try:
            unfinished = self.recheck(job, checks)
            done = not unfinished
        finally:
            if done:
                job.note("moved", f"onto {revision}", self._who)
            else:
                dispatch.task, attempt.patch = task, patch
        return unfinished

    def stage(
        self, job: Job, failure: str, reason: str | None, to: str | None, force: bool
    ) -> Action:
        """Returns what the failure table says. Unless that is a climb, nothing was changed."""
        chain, dispatch = job.chain, job.dispatch
        action = next_action(chain.position(dispatch), failure, job.rules, retry=False)
        above = job.rules.above(dispatch.tier)
        if to is not None:
            _require_rung(job, to, force)
        if not (action.tier or force):
            return action
        if not (tier := to or above):
            raise UsageError(f"{dispatch.tier} has no higher tier. Pick a rung with --to.")
        kept = dispatch.reasons if dispatch.failure == failure else ()
        given = (self._registry.secrets.excerpt(reason),) if reason else ()
        reasons = given or kept or ("staged by the operator",)
        if followup := self._staging.stage(job, tier, failure, reasons, by_hand=True):
            followup.forced = tier != above
            overrides = [f"--to {to}"] if to else []
            overrides += [] if action.tier else [f"--force, past: {action.stop_reason or failure}"]
            chain.note(followup, "staged", "; ".join(["by hand", *overrides]), self._who)
        if (answer := chain.answer_of(dispatch)) and answer.failure is None:
            answer.verdict, answer.failure, answer.reasons = "failed", failure, reasons
        return Action("escalate", tier=tier)

    def _decide(self, job: Job, result: AttemptResult, by_hand: bool) -> None:
        action = job.next_action(result.failure, retry=False)
        self._conclusion.conclude(job, result, action, by_hand=by_hand)

    def _another_that_passes(self, job: Job, failed: Attempt) -> AttemptResult | None:
        """A broken check's output was fed to the retry, so the earlier answer may be the better."""
        for attempt in reversed(job.chain.attempts_of(job.dispatch)):
            if attempt.is_whole and (attempt.text, attempt.patch) != (failed.text, failed.patch):
                before = dataclasses.asdict(attempt)
                result = self._attempts.recheck(job, attempt)
                if not (result.failure or result.refusal):
                    return result
                vars(attempt).update(before)
        return None

    def _take_checks(
        self, job: Job, attempt: Attempt, checks: Mapping[str, Any], by_kind: bool = False
    ) -> None:
        """New checks replace the ones that rejected the answer or broke. The rest stay."""
        task = job.task.rechecked(checks, attempt.unmet_checks, by_kind=by_kind)
        gate.validate(task, self._registry)
        job.dispatch.task = task


def _answer(job: Job) -> Attempt:
    if not (attempt := job.chain.answer_of(job.dispatch)):
        why = job.dispatch.failure or job.dispatch.status
        raise UsageError(f"{job.dispatch.id} has no answer to judge ({why}). Dispatch it again.")
    return attempt


def _require_rung(job: Job, to: str, force: bool) -> None:
    order, tier = job.rules.order, job.dispatch.tier
    if to not in order:
        raise UsageError(
            f"--to {to} is not a rung that this task can climb to. {suggestion(to, order)}"
        )
    if not force and tier in order and order.index(to) <= order.index(tier):
        raise UsageError(f"--to {to} is not above {tier}. Pick a higher rung, or add --force.")
