"""Checking work that was done elsewhere. It is never retried or staged."""

from ladder import attempts, drafts, endings
from ladder.checks.preflight import require_sound_checks
from ladder.errors import Stopped, UsageError
from ladder.orders import Order
from ladder.provider_registry.registry import Registry
from ladder.records import Attempt, Chain, Dispatch
from ladder.run import Job, Run

_PROMPT = "This work was done elsewhere, and its task is not known."


def order_for(checks: drafts.Fields, registry: Registry) -> Order:
    task = drafts.task_of({**checks, "prompt": _PROMPT, "task_class": "general"})
    if not task.checks or task.protect:
        raise UsageError("--answer needs checks of its text, such as --schema or --check.")
    require_sound_checks(task, registry)
    return Order(task, registry.order[0], kind="advice")


def give(run: Run, order: Order, text: str) -> tuple[Chain, Dispatch]:
    """The ledger hears of it only if a grader has to be paid."""
    chain, dispatch = order.new_chain(run.registry, "")
    chain.attempts.append(attempt := Attempt(dispatch.id, 1, None, text=text))
    run.hold(chain)
    job = Job(run, chain, dispatch)
    try:
        endings.close(job, attempts.recheck(job, attempt))
    except Stopped:
        endings.interrupt(job)
    chain.owner = None
    if chain.id is not None:
        run.release(chain)
    return chain, dispatch
