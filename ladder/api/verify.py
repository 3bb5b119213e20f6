"""Judging answers that exist already. No operation here buys a new one."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ladder.api.base import (
    DEFAULT_JOBS,
    Approve,
    command_budget,
    operation,
    require_approval,
)
from ladder.api.table import TableOperations
from ladder.domain.money import to_usd
from ladder.domain.records import Attempt, Outcome, Status
from ladder.domain.submission import Submission
from ladder.domain.task import CHECKS
from ladder.errors import Stopped, UsageError
from ladder.escalation import TABLE, Failure, rule_for
from ladder.jobs.fields import Fields, Reader, field_name, task_of
from ladder.reports.data import Data
from ladder.reports.results import EXIT_CODES, Result
from ladder.store.owners import user
from ladder.support.data_files import suggestion

if TYPE_CHECKING:
    from ladder.api.run import Run

_OUTSIDE_WORK = "This work was done elsewhere, and its task is not known."


@dataclass(eq=False)
class Verdict(Data):
    """On work that was done elsewhere."""

    status: str
    verdict: str
    reasons: list[str]
    cost_usd: float


@dataclass(slots=True)
class StageResult(Result):
    """If nothing was staged, `stop_reason` names the limit that was met, where there is one."""

    _exit_code: int = 0


class VerifyOperations(TableOperations):
    @operation
    def verify(
        self,
        id: str,
        *,
        accept: bool = False,
        reject: str | None = None,
        set: str | None = None,
        onto: str | None = None,
        budget: float | None = None,
        **checks: Any,
    ) -> Result:
        """Judge a chain's latest answer: by its checks or new ones, or by `accept` or `reject`."""
        spending, new = command_budget(budget), _checks(checks)
        if onto and (accept or set is not None or reject is not None):
            raise UsageError("--onto lets the checks judge. Use it first, then give your verdict.")
        if set is not None:
            if accept or new or reject is not None:
                raise UsageError("--set gives the answer, so it goes with no check or verdict.")
            return self._set_answer(id, set)
        if accept and (new or reject is not None):
            raise UsageError(
                "--accept takes the answer as it is, so it goes with no check or --reject."
            )
        if reject is not None and not reject.strip():
            raise UsageError("--reject needs a reason: the next model is told it.")
        store = self._store()
        store.find(id)  # before a run creates the state folder

        def judge(name: str) -> Outcome:
            if not (accept or reject):
                return recheck(run, name, new, onto=onto)
            with run.holding(name) as active:
                verification = run.engine.verification
                verification.reject(active, reject, new) if reject else verification.accept(active)
            return Outcome(active.chain, active.dispatch)

        with self._run(spending) as run:
            results = run.results([id], judge)
        return results[0] if results else self._result(store, store.find(id))

    @operation
    def verify_batch(
        self,
        key: str,
        *,
        budget: float | None = None,
        jobs: int = DEFAULT_JOBS,
        approve: Approve | None = None,
        keep: bool = True,
        **checks: Any,
    ) -> list[Result]:
        """Judge all of a batch's stored answers again, by their own checks or by new ones."""
        from ladder.api.batch_recheck import BatchRecheck

        spending = command_budget(budget, jobs=jobs)
        plan = BatchRecheck(self._registry, self._store(), key, _checks(checks))
        if plan.quote and spending.cap is None:
            require_approval(plan.quote, approve, "nothing was checked")
        with self._run(spending, tasks=len(plan.keys), batch=key, jobs=jobs) as run:
            run.summary.remarks, run.summary.is_recheck = plan.remarks, True
            return run.results(plan.keys, lambda row: plan.judge(run, row), keep=keep)

    @operation
    def verify_answer(self, text: str, *, budget: float | None = None, **checks: Any) -> Verdict:
        """Check work that was done elsewhere. It is recorded only if a grader has to be paid."""
        from ladder.checks import gate
        from ladder.runner.active import ActiveDispatch

        spending, registry = command_budget(budget), self._registry
        task = task_of({**_checks(checks), "prompt": _OUTSIDE_WORK, "task_class": "general"})
        if not task.is_checked or task.protect or task.asks_certainty or task.in_source:
            raise UsageError("--answer needs checks of its text, such as --schema or --check.")
        gate.validate(task, registry)
        chain, dispatch = Submission(task, registry.order[0], kind="advice").new_chain(
            registry.path
        )
        chain.attempts.append(attempt := Attempt(dispatch.id, 1, None, text=text))

        def judge(active: ActiveDispatch) -> Outcome:
            run.engine.owner.hold(chain)
            try:
                run.engine.conclusion.record_only(
                    active, run.engine.attempts.recheck(active, attempt)
                )
            except Stopped:
                run.engine.conclusion.interrupted(active)
            if chain.id is None:
                chain.owner = None  # it has never been saved, and releasing it would save it
            return Outcome(chain, dispatch)

        with self._run(spending) as run:
            run.results([ActiveDispatch(registry, chain, dispatch)], judge)
        verdict = attempt.verdict or "unverifiable"
        return Verdict(dispatch.status.value, verdict, list(dispatch.reasons), to_usd(chain.cost))

    @operation
    def stage(
        self,
        id: str,
        *,
        class_: str = Failure.VERIFICATION_FAILED.value,
        reason: str | None = None,
        to: str | None = None,
        force: bool = False,
    ) -> StageResult:
        """Stage a climb by hand, if the failure table allows one for `class_`, or with `force`."""
        try:
            row = rule_for(class_)
        except ValueError as error:
            raise UsageError(f"{error}. {suggestion(class_, map(str, TABLE))}") from None
        self._store().find(id)  # before a run creates the state folder
        with self._run(command_budget(None)) as run, run.holding(id) as active:
            action = run.engine.verification.stage(active, class_, reason, to, force)
        result = self._result(run.store, Outcome(active.chain, active.dispatch))
        staged = StageResult(*(getattr(result, name) for name in result.__dataclass_fields__))
        staged.stop_reason = action.stop_reason
        if not action.tier:
            stopped = Status.UNAVAILABLE if row.sideways else Status.HALTED
            staged._exit_code = EXIT_CODES[Status.UNMET if action.kind == "give_up" else stopped]
        return staged

    @operation
    def audit_sample(self, count: int, *, batch: str | None = None) -> list[str]:
        """Random ids of answers that checks accepted, and that no person has looked at."""
        return self._store().evidence.sample(count, batch)

    @operation
    def audit(self, id: str, *, correct: bool) -> None:
        """Record whether an accepted answer is right. A wrong one is rejected, as by `verify`."""
        with self._run(command_budget(None)) as run, run.holding(id) as active:
            if active.dispatch.status != Status.ACCEPTED:
                raise UsageError(
                    f"{id} is {active.dispatch.status}; only an accepted one is audited."
                )
            run.store.evidence.audit(active.chain.id, correct, user())
            active.note("audited", "right" if correct else "wrong", run.engine.owner.label)
            if not correct:
                run.engine.verification.reject(
                    active, "a person read the answer and found it wrong", {}
                )


def recheck(
    run: "Run", name: str, checks: Fields, *, onto: str | None = None, **how: bool
) -> Outcome:
    verification = run.engine.verification
    with run.holding(name) as active:
        if onto:
            unfinished = verification.move(active, onto, checks)
        else:
            unfinished = verification.recheck(active, checks, **how)
    if not unfinished:
        return Outcome(active.chain, active.dispatch)
    # Only this command's result says so. The chain has been saved as it was.
    shown = copy.copy(active.dispatch)
    shown.reasons = (*unfinished.reasons, f"nothing changed: it is still {shown.status}")
    shown.status = Status.OVER_BUDGET if unfinished.refusal else Status.HALTED
    shown.failure, shown.stop_reason = unfinished.failure, None
    return Outcome(active.chain, shown)


def _checks(given: Mapping[str, Any]) -> Fields:
    allowed = (*CHECKS, "compare", "check_timeout")
    if other := next((name for name in given if field_name(name) not in allowed), None):
        raise UsageError(f"{other} is not a check. {suggestion(other, allowed)}")
    return Reader().flags(given)
