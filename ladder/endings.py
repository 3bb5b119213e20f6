"""Carries out the action that ends a dispatch: deliver, stop, give up, or stage."""

from pathlib import Path

from ladder import followups, transitions
from ladder.attempts import Tried
from ladder.errors import UsageError
from ladder.escalation import TABLE, Action, Failure
from ladder.files import write_atomically
from ladder.records import Attempt, Dispatch, Status
from ladder.run import Job, Run
from ladder.task import Task


def conclude(job: Job, tried: Tried, action: Action, *, by_hand: bool = False) -> Dispatch | None:
    """Returns the followup, if one was newly staged."""
    run, chain, dispatch = job.run, job.chain, job.dispatch
    failure, reasons = tried.failure, tried.reasons
    if failure is None:
        assert tried.attempt
        _pass(job, tried.attempt)
    elif action.tier:
        return followups.stage(
            run.registry, run.state, chain, dispatch, action.tier, failure, reasons, by_hand=by_hand
        )
    elif TABLE[failure].sideways:
        transitions.end(chain, dispatch, Status.UNAVAILABLE, failure, reasons, action.stop_reason)
    elif action.kind == "give_up":
        transitions.end(chain, dispatch, Status.UNMET, failure, reasons, action.stop_reason)
        run.alerts.count("unmet", dispatch.id, f"{action.stop_reason}: {'; '.join(reasons)}")
    else:
        transitions.end(chain, dispatch, Status.HALTED, failure, reasons)
    return None


def close(job: Job, tried: Tried) -> None:
    """End a chain that is on no ladder, such as a trial: nothing is retried, staged or written."""
    failure = tried.failure
    if tried.refusal:
        return refuse(job, tried)
    if failure is None:
        status = Status.ACCEPTED
    elif TABLE[failure].sideways:
        status = Status.UNAVAILABLE
    else:
        status = Status.UNMET if TABLE[failure].climbs else Status.HALTED
    return transitions.end(job.chain, job.dispatch, status, failure, tried.reasons)


def refuse(job: Job, tried: Tried) -> None:
    assert tried.refusal
    transitions.end(job.chain, job.dispatch, Status.OVER_BUDGET, None, tried.reasons)
    job.run.alerts.now("over_budget", tried.reasons[-1], job.dispatch.id, tried.refusal.name)


def interrupt(job: Job) -> None:
    reasons = ("ladder was stopped",)
    transitions.end(job.chain, job.dispatch, Status.HALTED, Failure.INTERRUPTED, reasons)


def deliver(job: Job, attempt: Attempt, status: Status) -> None:
    """Files first and the record second, so that a crash between them loses nothing."""
    write_output(job.run, job.task, attempt)
    if job.task.apply and status == Status.ACCEPTED:
        apply_patch(job, attempt)
    transitions.end(job.chain, job.dispatch, status)


def write_output(run: Run, task: Task, attempt: Attempt) -> None:
    if not task.output:
        return
    path, answer = Path(task.cwd, task.output), task.answer_in(attempt.text)
    try:
        # An unchanged file keeps its time, so that make and its like do not start over.
        if not (path.is_file() and path.read_bytes() == answer.encode()):
            write_atomically(path, answer)
    except OSError as error:
        run.fault(
            f"cannot write {path}: {error.strerror}. The answer is kept: "
            f"`ladder show {attempt.dispatch_id} --answer` prints it."
        )


def _pass(job: Job, attempt: Attempt) -> None:
    demand = getattr(job.run.registry.file.review, attempt.weight or "light")
    unchecked = attempt.verdict == "unchecked"
    if demand == "operator" or (demand == "check" and unchecked):
        wanted = "your review" if demand == "operator" else "a check or your review"
        reason = f"the registry demands {wanted} of {attempt.weight} work"
        transitions.end(job.chain, job.dispatch, Status.NEEDS_REVIEW, None, (reason,))
        job.run.alerts.count("needs_review", job.dispatch.id, reason)
    else:
        deliver(job, attempt, Status.UNVERIFIED if unchecked else Status.ACCEPTED)


def apply_patch(job: Job, attempt: Attempt) -> None:
    from ladder.workspace import repository

    repo, patch = job.task.repo, attempt.patch
    if not (repo and patch) or job.chain.noted(job.dispatch, "applied"):
        return
    try:
        repository.apply(repo, patch)
    except UsageError as error:
        job.run.fault(f"{error}. `ladder show {job.dispatch.id} --diff` prints it.")
    else:
        job.chain.note(job.dispatch, "applied", repo, job.run.owner.label)
        job.run.observer.say(f"applied the patch to {repo}")
