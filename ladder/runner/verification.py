"""Judging a stored answer: by checks, by the operator's word, or by staging a climb by hand."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ladder.checks import gate
from ladder.domain import transitions
from ladder.domain.homes import home
from ladder.domain.records import DELIVERED, Attempt, Chain, Status
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.escalation import TABLE, Action, Failure, next_action
from ladder.jobs.reader import Services
from ladder.jobs.repo_files import RepoFiles
from ladder.plans.plan import Recheck
from ladder.runner.active import ActiveDispatch, AttemptResult
from ladder.runner.checking import Checker
from ladder.runner.conclusion import Conclusion
from ladder.runner.staging import Staging
from ladder.support.data_files import suggestion


@dataclass(eq=False, repr=False)
class Verification:
    """Each method takes a dispatch whose chain the caller holds, and saves afterwards."""

    services: Services
    checker: Checker
    conclusion: Conclusion
    staging: Staging
    who: str

    def accept(self, active: ActiveDispatch) -> None:
        attempt, task = _answer(active), active.chain.redirected(active.task)
        if task.output and self.services.site.allows(active.chain):
            output = Path(task.cwd, task.output)
            self.services.files.require_allowed(output, makes_folders=bool(task.output_root))
        over = f"over: {'; '.join(attempt.reasons)}" if attempt.failure else ""
        active.note("accepted", over, self.who)
        active.dispatch.overruled |= bool(attempt.failure)
        attempt.verdict, attempt.failure, attempt.reasons = "passed", None, ()
        active.chain.stale = None
        transitions.add_verdict(active.chain, attempt, trusted=True)
        self.conclusion.deliver(active, attempt, Status.ACCEPTED)

    def audit(self, active: ActiveDispatch, correct: bool) -> None:
        chain, dispatch = active.chain, active.dispatch
        if dispatch.status != Status.ACCEPTED:
            raise UsageError(
                f"{dispatch.id} is {dispatch.status}; only an accepted one is audited."
            )
        self.services.store.evidence.audit(chain.id, correct, home())
        active.note("audited", "right" if correct else "wrong", self.who)
        if correct:
            transitions.add_verdict(chain, _answer(active), trusted=True)
        else:
            self.reject(active, "a person read the answer and found it wrong", {})

    def refresh(self, active: ActiveDispatch, given: Task) -> None:
        """Check a stale answer again, for its row and its checks as they now are."""
        chain, dispatch = active.chain, active.dispatch
        if chain.stale == "checks":
            dispatch.task = dispatch.task.with_checks_of(given)
        answer, is_decided = chain.answer_of(dispatch), chain.decided_by_operator
        if answer and answer.is_whole and not (is_decided or _waits_for_the_reference(chain)):
            active.note("verified", f"since its {chain.stale} changed", self.who)
            result = self.checker.recheck(active, answer)
            if result.refusal:
                self.conclusion.over_budget(active, result)
            else:
                self._decide(active, result, by_hand=False)
        else:
            self._restage(active)
        chain.stale = None

    def _restage(self, active: ActiveDispatch) -> None:
        """So that its open bundle has the checks that the dispatch has now."""
        old = active.chain.staged_dispatch
        if old and old is not active.dispatch:
            cause = (old.cause or Failure.UNCERTAIN, old.cause_reasons)
            new = self.staging.stage(
                active, old.tier, *cause, reference=old.reference, blameless=True
            )
            (new or old).forced = old.forced

    def reject(self, active: ActiveDispatch, reason: str, checks: Mapping[str, Any]) -> None:
        attempt, reason = _answer(active), self.services.registry.secrets.excerpt(reason)
        self._take_checks(active, attempt, checks)
        active.note("rejected", reason, self.who)
        transitions.add_verdict(active.chain, attempt, trusted=False)
        attempt.verdict, attempt.failure = "failed", Failure.VERIFICATION_FAILED
        attempt.reasons = (reason,)
        self._decide(active, AttemptResult(attempt.failure, attempt.reasons, attempt), by_hand=True)

    def recheck(self, active: ActiveDispatch, work: Recheck) -> AttemptResult | None:
        """If a check cannot run, the earlier verdict stands, and the failure is returned."""
        attempt, task, checks = _answer(active), active.task, work.new
        if not checks:
            self.services.site.require(active.chain)
            gate.validate(task, self.services.registry)
        before = vars(attempt).copy()
        if _waits_for_the_reference(active.chain):
            if not work.of_batch:
                raise UsageError(
                    f"calibrate has set {active.dispatch.id} aside for its reference, which no "
                    "check can undo. Promote it, or give your own verdict with --accept or --set."
                )
            self._take_checks(active, attempt, checks, by_kind=True)
            self._restage(active)  # the checks will run on the reference's answer
            return None
        if not attempt.is_whole:
            raise UsageError(
                f"{active.dispatch.id} has no whole answer to check ({attempt.failure}). "
                "Promote its followup, or take it as it is with --accept."
            )
        self._take_checks(active, attempt, checks, work.of_batch)
        if not active.task.is_checked:
            active.dispatch.task = task
            raise UsageError(
                f"{active.dispatch.id} has no checks that could pass it. Give one, or --accept, or "
                "--reject."
            )
        active.note("verified", "with new checks" if checks else "", self.who)
        result = self.checker.recheck(active, attempt)
        is_free = work.of_batch and work.worst_case is None and not active.chain.covered
        if is_free and result.failure == Failure.VERIFICATION_FAILED:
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
            self.conclusion.over_budget(active, result)
        else:
            self._decide(active, result, by_hand=False)
        return None

    def move(self, active: ActiveDispatch, revision: str, work: Recheck) -> AttemptResult | None:
        """Merge the chain's patch into another tree, and `recheck` it there."""
        from ladder.workspace import merging, repository

        self.services.site.require(active.chain)

        attempt, task, dispatch = _answer(active), active.task, active.dispatch
        if not (task.repo and (patch := attempt.patch)):
            raise UsageError(
                f"{dispatch.id} has no patch to move. For a bundle, use promote --onto."
            )
        root, base = repository.root_of(task.repo), repository.pin(task.repo, revision)
        moved = RepoFiles(
            self.services.secret_files.why_withheld, self.services.progress.warn
        ).moved(task, base)
        try:
            merge = merging.merge(root, task.base or "", patch, base)
        except merging.Conflict as conflict:
            dispatch.task = moved  # for the followup to take
            self._ask_afresh(active, attempt, f"the patch conflicts with {revision} ({conflict})")
            dispatch.task = task
            return None
        if not merge.patch:
            raise UsageError(f"{revision} already has the patch of {dispatch.id}.")
        dispatch.task, attempt.patch, unfinished, done = moved, merge.patch, None, False
        try:
            unfinished = self.recheck(active, work)
            done = not unfinished
        finally:
            if done:
                active.note("moved", f"onto {revision}", self.who)
            else:
                dispatch.task, attempt.patch = task, patch
        return unfinished

    def _ask_afresh(self, active: ActiveDispatch, attempt: Attempt, reason: str) -> None:
        """The tree moved under the patch. That is no model's fault, so the same tier runs again."""
        chain, dispatch = active.chain, active.dispatch
        if attempt.failure and chain.staged_dispatch:  # it had earned its climb already
            return self._restage(active)
        transitions.refund_attempts(
            chain, dispatch, {x.failure for x in chain.attempts_of(dispatch)}
        )
        self.staging.stage(active, dispatch.tier, Failure.INTERRUPTED, (reason,), blameless=True)
        assert chain.staged_dispatch
        chain.staged_dispatch.forced = True
        return None

    def stage(
        self, active: ActiveDispatch, failure: str, reason: str | None, to: str | None, force: bool
    ) -> Action:
        """Returns what the failure table says. Unless that is a climb, nothing was changed."""
        chain, dispatch = active.chain, active.dispatch
        action = next_action(chain.position(dispatch), failure, active.limits, retry=False)
        above = active.limits.above(dispatch.tier)
        if to is not None:
            _require_rung(active, to, force)
        if not (action.tier or force):
            return action
        if not (tier := to or above):
            raise UsageError(f"{dispatch.tier} has no higher tier. Pick a rung with --to.")
        kept = dispatch.reasons if dispatch.failure == failure else ()
        given = (self.services.registry.secrets.excerpt(reason),) if reason else ()
        reasons = given or kept or ("staged by the operator",)
        if dispatch.status in DELIVERED:
            self.conclusion.delivery.warn_of_withdrawal(active)
        if followup := self.staging.stage(active, tier, failure, reasons, by_hand=True):
            followup.forced = tier != above
            overrides = [f"--to {to}"] if to else []
            overrides += [] if action.tier else [f"--force, past: {action.stop_reason or failure}"]
            chain.note(followup, "staged", "; ".join(["by hand", *overrides]), self.who)
        if (answer := chain.answer_of(dispatch)) and answer.failure is None:
            answer.verdict, answer.failure, answer.reasons = "failed", failure, reasons
        return Action("escalate", tier=tier)

    def _decide(self, active: ActiveDispatch, result: AttemptResult, by_hand: bool) -> None:
        action = active.next_action(result.failure, retry=False)
        is_rejected = result.failure and TABLE[result.failure].climbs and not by_hand
        claim = (
            is_rejected
            and not active.dispatch.reference
            and self.services.store.claims.of(active.chain)
        )
        if (
            claim and claim.tier in self.services.registry.order
        ):  # only the reference can bear it out
            assert result.failure
            self.conclusion.delivery.warn_of_withdrawal(active)
            self.staging.stage(active, claim.tier, result.failure, result.reasons, reference=True)
        else:
            self.conclusion.conclude(active, result, action, by_hand=by_hand)

    def _another_that_passes(self, active: ActiveDispatch, failed: Attempt) -> AttemptResult | None:
        """A broken check's output was fed to the retry, so the earlier answer may be the better."""
        for attempt in reversed(active.chain.attempts_of(active.dispatch)):
            if attempt.is_whole and (attempt.text, attempt.patch) != (failed.text, failed.patch):
                before = vars(attempt).copy()
                result = self.checker.recheck(active, attempt)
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
        if checks:
            self.services.site.require(active.chain)
            gate.validate(task, self.services.registry)
        active.dispatch.task = task
        active.chain.rechecked |= bool(checks)


def _waits_for_the_reference(chain: Chain) -> bool:
    return chain.is_referred or bool(chain.staged_dispatch and chain.staged_dispatch.reference)


def _answer(active: ActiveDispatch) -> Attempt:
    if not (attempt := active.chain.answer_of(active.dispatch)):
        why = active.dispatch.failure or active.dispatch.status
        raise UsageError(f"{active.dispatch.id} has no answer to judge ({why}). Dispatch it again.")
    return attempt


def _require_rung(active: ActiveDispatch, to: str, force: bool) -> None:
    order, tier = active.limits.order, active.dispatch.tier
    if to not in order:
        raise UsageError(
            f"--to {to} is not a rung that this task can climb to. {suggestion(to, order)}"
        )
    if not force and tier in order and order.index(to) <= order.index(tier):
        raise UsageError(f"--to {to} is not above {tier}. Pick a higher rung, or add --force.")
