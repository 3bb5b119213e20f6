"""The operator's word on a stored answer: verify it, accept it, reject it, or stage by hand."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ladder import attempts, door, endings, followups
from ladder.attempts import Tried
from ladder.checks.preflight import require_sound_checks
from ladder.documents import suggestion
from ladder.errors import Stopped, UsageError
from ladder.escalation import Action, Failure, next_action
from ladder.files import require_writable
from ladder.records import Attempt, Chain, Dispatch, Status
from ladder.run import Job, Run
from ladder.store.ledger import Db
from ladder.task import CHECK_FIELDS, CHECKS, check_id

_WHOLE_ANSWERS = (None, Failure.VERIFICATION_FAILED, Failure.UNVERIFIABLE)


@contextlib.contextmanager
def holding(run: Run, name: str) -> Iterator[Job]:
    """A chain's latest dispatch, which nobody else can change until the block ends."""

    def take(db: Db) -> Job:
        chain, dispatch = run.state.find(db, name)
        _require_latest(chain, dispatch)
        job = Job(run, chain, dispatch)
        run.hold(chain)
        run.state.put(db, chain)
        return job

    job = run.state.ledger.write(take)
    # A refusal comes before any change. After any other error, the next command repairs.
    try:
        yield job
    except (UsageError, Stopped):
        run.release(job.chain)
        raise
    run.release(job.chain)


def accept(job: Job) -> None:
    attempt = _answer(job)
    if job.task.output:
        require_writable(Path(job.task.cwd, job.task.output))
    over = f"over: {'; '.join(attempt.reasons)}" if attempt.failure else ""
    job.chain.note(job.dispatch, "accepted", over, job.run.owner.label)
    attempt.verdict, attempt.failure, attempt.reasons = "passed", None, ()
    endings.deliver(job, attempt, Status.ACCEPTED)


def reject(job: Job, reason: str, checks: Mapping[str, Any]) -> None:
    attempt, reason = _answer(job), job.run.secrets.excerpt(reason)
    _take_checks(job, attempt, checks)
    job.chain.note(job.dispatch, "rejected", reason, job.run.owner.label)
    attempt.verdict, attempt.failure = "failed", Failure.VERIFICATION_FAILED
    attempt.reasons = (reason,)
    _decide(job, Tried(attempt.failure, attempt.reasons, attempt), by_hand=True)


def recheck(job: Job, checks: Mapping[str, Any]) -> Tried | None:
    """A check that cannot run undoes no earlier verdict or bundle. It is returned instead."""
    attempt, task = _answer(job), job.task
    before = dataclasses.asdict(attempt)
    if attempt.failure not in _WHOLE_ANSWERS:
        raise UsageError(
            f"{job.dispatch.id} has no whole answer to check ({attempt.failure}). "
            "Promote its followup, or take it as it is with --accept."
        )
    _take_checks(job, attempt, checks)
    if not job.task.checks:
        raise UsageError(f"{job.dispatch.id} has no checks. Give one, or --accept, or --reject.")
    what = "with new checks" if checks else ""
    job.chain.note(job.dispatch, "verified", what, job.run.owner.label)
    tried = attempts.recheck(job, attempt)
    undecided = job.dispatch.status in (Status.HALTED, Status.OVER_BUDGET, Status.UNAVAILABLE)
    if (tried.refusal or tried.failure == Failure.UNVERIFIABLE) and not undecided:
        vars(attempt).update(before)
        job.dispatch.task = task
        return tried
    if tried.refusal:
        endings.refuse(job, tried)
    else:
        _decide(job, tried, by_hand=False)
    return None


def stage(job: Job, failure: str, reason: str | None, to: str | None, force: bool) -> Action:
    """Returns what the table says. Unless that is a climb, nothing was changed."""
    run, chain, dispatch = job.run, job.chain, job.dispatch
    action = next_action(chain.position(dispatch), failure, job.rules, retry=False)
    above = job.rules.above(dispatch.tier)
    if to is not None:
        _require_rung(job, to, force)
    if not (action.tier or force):
        return action
    if not (tier := to or above):
        raise UsageError(f"{dispatch.tier} has no higher tier. Pick a rung with --to.")
    kept = dispatch.reasons if dispatch.failure == failure else ()
    reasons = (run.secrets.excerpt(reason),) if reason else kept or ("staged by the operator",)
    followup = followups.stage(
        run.registry, run.state, chain, dispatch, tier, failure, reasons, by_hand=True
    )
    if followup:
        followup.forced = tier != above
        overrides = [f"--to {to}"] if to else []
        overrides += [] if action.tier else [f"--force, past: {action.stop_reason or failure}"]
        chain.note(followup, "staged", "; ".join(["by hand", *overrides]), run.owner.label)
        run.alerts.count("staged", followup.id, reasons[0])
    if (answer := chain.answer_of(dispatch)) and answer.failure is None:
        answer.verdict, answer.failure, answer.reasons = "failed", failure, reasons
    return Action("escalate", tier=tier)


def _decide(job: Job, tried: Tried, by_hand: bool) -> None:
    action = next_action(job.chain.position(job.dispatch), tried.failure, job.rules, retry=False)
    if followup := endings.conclude(job, tried, action, by_hand=by_hand):
        job.run.alerts.count("staged", followup.id, "; ".join(tried.reasons))


def _take_checks(job: Job, attempt: Attempt, checks: Mapping[str, Any]) -> None:
    """New checks replace the ones that rejected the answer or broke. The rest stay."""
    task, new = job.task, dict(checks)
    if new.keys() & set(CHECK_FIELDS):
        for name, field in zip(CHECKS, CHECK_FIELDS, strict=True):
            kept = [
                rule
                for rule in getattr(task, field)
                if name == "protect" or check_id(name, rule) not in attempt.unmet_checks
            ]
            new[field] = (*kept, *(rule for rule in new.get(field, ()) if rule not in kept))
    task = task.changed(**new)
    require_sound_checks(task, job.run.registry)
    job.dispatch.task = task


def _answer(job: Job) -> Attempt:
    if not (attempt := job.chain.answer_of(job.dispatch)):
        why = job.dispatch.failure or job.dispatch.status
        raise UsageError(f"{job.dispatch.id} has no answer to judge ({why}). Dispatch it again.")
    return attempt


def _require_latest(chain: Chain, dispatch: Dispatch) -> None:
    door.require_free(chain, dispatch)
    if chain.pruned or chain.kind != "task":
        what = "has been pruned" if chain.pruned else f"is part of no ladder ({chain.kind})"
        raise UsageError(f"{dispatch.id} {what}, so it cannot be judged. Dispatch it again.")
    if dispatch is not chain.latest:
        what = "is a bundle that has not run" if dispatch is chain.waiting else "has been overtaken"
        raise UsageError(f"{dispatch.id} {what}. Its chain's latest dispatch is {chain.latest.id}.")


def _require_rung(job: Job, to: str, force: bool) -> None:
    order, tier = job.rules.order, job.dispatch.tier
    if to not in order:
        raise UsageError(
            f"--to {to} is not a rung that this task can climb to. {suggestion(to, order)}"
        )
    if not force and tier in order and order.index(to) <= order.index(tier):
        raise UsageError(f"--to {to} is not above {tier}. Pick a higher rung, or add --force.")
