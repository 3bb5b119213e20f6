"""Judging answers that exist already. No operation here buys a new one."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ladder.domain.guards import require_judgeable
from ladder.domain.money import to_usd
from ladder.domain.records import Attempt, Outcome, Status
from ladder.domain.submission import Submission
from ladder.domain.task import CHECKS
from ladder.errors import Stopped, UsageError
from ladder.escalation import TABLE, Failure, row_for
from ladder.intake.fields import Fields, Reader, field_name, task_of
from ladder.operations.base import Operations, command_budget, operation
from ladder.reports.data import Data
from ladder.reports.results import EXIT_CODES, Result
from ladder.store.owners import user
from ladder.support.documents import suggestion

if TYPE_CHECKING:
    from ladder.engine.job import Job
    from ladder.operations.run import Run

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


class VerifyOperations(Operations):
    @operation
    def verify(
        self,
        id: str,
        *,
        accept: bool = False,
        reject: str | None = None,
        budget: float | None = None,
        **checks: Any,
    ) -> Result:
        """Judge a chain's latest answer: by its checks or new ones, or by `accept` or `reject`."""
        spending, new = command_budget(budget), _checks(checks)
        if accept and (new or reject is not None):
            raise UsageError(
                "--accept takes the answer as it is, so it goes with no check or --reject."
            )
        if reject is not None and not reject.strip():
            raise UsageError("--reject needs a reason: the next model is told it.")
        store = self._store()
        store.find(id)  # before a run creates the state folder

        def judge(name: str) -> Outcome:
            unfinished = None
            with self._holding(run, name) as job:
                if accept:
                    run.verification.accept(job)
                elif reject:
                    run.verification.reject(job, reject, new)
                else:
                    unfinished = run.verification.recheck(job, new)
            if unfinished:  # only for this command's result: the chain has been saved as it was
                dispatch, still = job.dispatch, f"it is still {job.dispatch.status}"
                dispatch.reasons = (*unfinished.reasons, f"nothing changed: {still}")
                dispatch.status = Status.OVER_BUDGET if unfinished.refusal else Status.HALTED
                dispatch.failure, dispatch.stop_reason = unfinished.failure, None
            return Outcome(job.chain, job.dispatch)

        with self._run(spending) as run:
            results = run.results([id], judge)
        return results[0] if results else self._result(store, store.find(id))

    @operation
    def verify_answer(self, text: str, *, budget: float | None = None, **checks: Any) -> Verdict:
        """Check work that was done elsewhere. It is recorded only if a grader has to be paid."""
        from ladder.checks import gate
        from ladder.engine.job import Job

        spending, registry = command_budget(budget), self._registry
        task = task_of({**_checks(checks), "prompt": _OUTSIDE_WORK, "task_class": "general"})
        if not task.is_checked or task.protect:
            raise UsageError("--answer needs checks of its text, such as --schema or --check.")
        gate.validate(task, registry)
        chain, dispatch = Submission(task, registry.order[0], kind="advice").new_chain(
            registry.path
        )
        chain.attempts.append(attempt := Attempt(dispatch.id, 1, None, text=text))

        def judge(job: Job) -> Outcome:
            run.owner.hold(chain)
            try:
                run.conclusion.record_only(job, run.attempts.recheck(job, attempt))
            except Stopped:
                run.conclusion.interrupted(job)
            if chain.id is None:
                chain.owner = None  # it has never been saved, and releasing it would save it
            return Outcome(chain, dispatch)

        with self._run(spending) as run:
            run.execute([Job(registry, chain, dispatch)], judge, lambda outcome: None)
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
            row = row_for(class_)
        except ValueError as error:
            raise UsageError(f"{error}. {suggestion(class_, map(str, TABLE))}") from None
        self._store().find(id)  # before a run creates the state folder
        with self._run(command_budget(None)) as run, self._holding(run, id) as job:
            action = run.verification.stage(job, class_, reason, to, force)
        result = self._result(run.store, Outcome(job.chain, job.dispatch))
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
        with self._run(command_budget(None)) as run, self._holding(run, id) as job:
            if job.dispatch.status != Status.ACCEPTED:
                raise UsageError(f"{id} is {job.dispatch.status}; only an accepted one is audited.")
            run.store.evidence.audit(job.chain.id, correct, user())
            job.note("audited", "right" if correct else "wrong", run.owner.label)
            if not correct:
                run.verification.reject(job, "a person read the answer and found it wrong", {})

    @contextlib.contextmanager
    def _holding(self, run: "Run", name: str) -> Iterator["Job"]:
        """A chain's latest dispatch, which nobody else can change until the block ends."""
        from ladder.engine.job import Job

        chain, dispatch = run.store.claim(name, run.owner, require_judgeable)
        try:
            yield Job(self._registry, chain, dispatch)
        except (UsageError, Stopped):
            # These come before any change. After another error, the next operation repairs.
            run.release(chain)
            raise
        run.release(chain)


def _checks(given: Mapping[str, Any]) -> Fields:
    allowed = (*CHECKS, "check_timeout")
    if other := next((name for name in given if field_name(name) not in allowed), None):
        raise UsageError(f"{other} is not a check. {suggestion(other, allowed)}")
    return Reader().flags(given)
