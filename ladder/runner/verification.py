"""Judging a stored answer: by checks, by the operator's word, or by staging a climb by hand."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ladder.checks import gate
from ladder.domain.records import NEW_CHECKS, Attempt, Status
from ladder.errors import UsageError
from ladder.escalation import Action, Failure, next_action
from ladder.provider_registry.registry import Registry
from ladder.runner.active import TOP_WAIVER, ActiveDispatch, AttemptResult
from ladder.runner.attempt import Attempts
from ladder.runner.conclusion import Conclusion
from ladder.runner.staging import Staging
from ladder.support.data_files import suggestion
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

    def accept(self, active: ActiveDispatch) -> None:
        attempt = _answer(active)
        if active.task.output:
            output = Path(active.task.cwd, active.task.output)
            require_writable(output, makes_folders=bool(active.task.output_root))
        over = f"over: {'; '.join(attempt.reasons)}" if attempt.failure else ""
        active.note("accepted", over, self._who)
        attempt.verdict, attempt.failure, attempt.reasons = "passed", None, ()
        self._conclusion.deliver(active, attempt, Status.ACCEPTED)

    def reject(self, active: ActiveDispatch, reason: str, checks: Mapping[str, Any]) -> None:
        attempt, reason = _answer(active), self._registry.secrets.excerpt(reason)
        self._take_checks(active, attempt, checks)
        active.note("rejected", reason, self._who)
        self._reject(active, attempt, reason)

    def _reject(self, active: ActiveDispatch, attempt: Attempt, reason: str) -> None:
        attempt.verdict, attempt.failure = "failed", Failure.VERIFICATION_FAILED
        attempt.reasons = (reason,)
        self._decide(active, AttemptResult(attempt.failure, attempt.reasons, attempt), by_hand=True)

    def recheck(
        self,
        active: ActiveDispatch,
        checks: Mapping[str, Any],
        *,
        every_answer: bool = False,
        by_kind: bool = False,
    ) -> AttemptResult | None:
        """If a check cannot run, the earlier verdict stands, and the failure is returned."""
        attempt, task = _answer(active), active.task
        before = dataclasses.asdict(attempt)
        if active.chain.staged_dispatch and active.chain.staged_dispatch.reference:
            raise UsageError(
                f"calibrate staged {active.dispatch.id} for its reference, whatever its checks say. "
                "Promote it, or give your own verdict with --accept or --set."
            )
        if not attempt.is_whole:
            raise UsageError(
                f"{active.dispatch.id} has no whole answer to check ({attempt.failure}). "
                "Promote its followup, or take it as it is with --accept."
            )
        self._take_checks(active, attempt, checks, by_kind)
        if not active.task.is_checked:
            active.dispatch.task = task
            raise UsageError(
                f"{active.dispatch.id} has no checks that could pass it. Give one, or --accept, or "
                "--reject."
            )
        active.note("verified", NEW_CHECKS if checks else "", self._who)
        if active.task.asks_certainty and self._registry.is_top(active.dispatch.tier, active.task):
            active.waiver = active.waiver or TOP_WAIVER
        result = self._attempts.recheck(active, attempt)
        if every_answer and result.failure == Failure.VERIFICATION_FAILED:
            result = self._another_that_passes(active, attempt) or result
        undecided = active.dispatch.status in (
            Status.HALTED,
            Status.OVER_BUDGET,
            Status.UNAVAILABLE,
        )
        if (result.refusal or result.failure == Failure.UNVERIFIABLE) and not undecided:
            vars(attempt).update(before)
            active.dispatch.task = task
            return result
        if result.refusal:
            self._conclusion.over_budget(active, result)
        else:
            self._decide(active, result, by_hand=False)
        return None

    def move(
        self, active: ActiveDispatch, revision: str, checks: Mapping[str, Any]
    ) -> AttemptResult | None:
        """Merge the chain's patch into another tree, and `recheck` it there."""
        from ladder.jobs.repo_files import RepoFiles
        from ladder.jobs.secret_files import SecretFiles
        from ladder.workspace import merging, repository

        attempt, task, dispatch = _answer(active), active.task, active.dispatch
        if not (task.repo and (patch := attempt.patch)):
            raise UsageError(
                f"{dispatch.id} has no patch to move. For a bundle, use promote --onto."
            )
        root, base = repository.root_of(task.repo), repository.pin(task.repo, revision)
        moved = RepoFiles(SecretFiles().why_withheld, lambda text: None).moved(task, base)
        try:
            merge = merging.merge(root, task.base or "", patch, base)
        except merging.Conflict as conflict:
            dispatch.task = moved  # for the followup to take
            self._reject(active, attempt, f"the patch conflicts with {revision} ({conflict})")
            dispatch.task = task
            return None
        if not merge.patch:
            raise UsageError(f"{revision} already has the patch of {dispatch.id}.")
        dispatch.task, attempt.patch, unfinished, done = moved, merge.patch, None, False
        try:
            unfinished = self.recheck(active, checks)
            done = not unfinished
        finally:
            if done:
                active.note("moved", f"onto {revision}", self._who)
            else:
                dispatch.task, attempt.patch = task, patch
        return unfinished

    def stage(
        self, active: ActiveDispatch, failure: str, reason: str | None, to: str | None, force: bool
    ) -> Action:
        """Returns what the failure table says. Unless that is a climb, nothing was changed."""
        chain, dispatch = active.chain, active.dispatch
        action = next_action(chain.position(dispatch), failure, active.rules, retry=False)
        above = active.rules.above(dispatch.tier)
        if to is not None:
            _require_rung(active, to, force)
        if not (action.tier or force):
            return action
        if not (tier := to or above):
            raise UsageError(f"{dispatch.tier} has no higher tier. Pick a rung with --to.")
        kept = dispatch.reasons if dispatch.failure == failure else ()
        given = (self._registry.secrets.excerpt(reason),) if reason else ()
        reasons = given or kept or ("staged by the operator",)
        if followup := self._staging.stage(active, tier, failure, reasons, by_hand=True):
            followup.forced = tier != above
            overrides = [f"--to {to}"] if to else []
            overrides += [] if action.tier else [f"--force, past: {action.stop_reason or failure}"]
            chain.note(followup, "staged", "; ".join(["by hand", *overrides]), self._who)
        if (answer := chain.answer_of(dispatch)) and answer.failure is None:
            answer.verdict, answer.failure, answer.reasons = "failed", failure, reasons
        return Action("escalate", tier=tier)

    def _decide(self, active: ActiveDispatch, result: AttemptResult, by_hand: bool) -> None:
        action = active.next_action(result.failure, retry=False)
        self._conclusion.conclude(active, result, action, by_hand=by_hand)

    def _another_that_passes(self, active: ActiveDispatch, failed: Attempt) -> AttemptResult | None:
        """A broken check's output was fed to the retry, so the earlier answer may be the better."""
        for attempt in reversed(active.chain.attempts_of(active.dispatch)):
            if attempt.is_whole and (attempt.text, attempt.patch) != (failed.text, failed.patch):
                before = dataclasses.asdict(attempt)
                result = self._attempts.recheck(active, attempt)
                if not (result.failure or result.refusal):
                    return result
                vars(attempt).update(before)
        return None

    def _take_checks(
        self,
        active: ActiveDispatch,
        attempt: Attempt,
        checks: Mapping[str, Any],
        by_kind: bool = False,
    ) -> None:
        """New checks replace the ones that rejected the answer or broke. The rest stay."""
        task = active.task.rechecked(checks, attempt.unmet_checks, by_kind=by_kind)
        gate.validate(task, self._registry)
        active.dispatch.task = task


def _answer(active: ActiveDispatch) -> Attempt:
    if not (attempt := active.chain.answer_of(active.dispatch)):
        why = active.dispatch.failure or active.dispatch.status
        raise UsageError(f"{active.dispatch.id} has no answer to judge ({why}). Dispatch it again.")
    return attempt


def _require_rung(active: ActiveDispatch, to: str, force: bool) -> None:
    order, tier = active.rules.order, active.dispatch.tier
    if to not in order:
        raise UsageError(
            f"--to {to} is not a rung that this task can climb to. {suggestion(to, order)}"
        )
    if not force and tier in order and order.index(to) <= order.index(tier):
        raise UsageError(f"--to {to} is not above {tier}. Pick a higher rung, or add --force.")
