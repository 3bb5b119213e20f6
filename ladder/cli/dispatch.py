import os
import time
from dataclasses import asdict
from typing import Annotated

from ladder import dispatch, orders
from ladder.cli import inputs
from ladder.cli.context import Context
from ladder.cli.options import DEFAULT_JOBS, AutoClimb, Budget, Common, Jobs, budget_of, option
from ladder.cli.running import Runner
from ladder.cli.task_options import Checks, Handling, Source, Work
from ladder.orders import Order
from ladder.run import Terms
from ladder.store import batches

EXAMPLE = 'ladder dispatch "The capital of France?" --contains Paris'


def command(
    common: Common,
    handling: Handling,
    checks: Checks,
    work: Work,
    source: Source,
    budget: Budget = None,
    auto_climb: AutoClimb = False,
    dry_run: Annotated[bool, option("--dry-run", help="Quote it; send and store nothing.")] = False,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Start a task, or a batch, on a cheap tier and check the answer."""
    context, cap = Context(common), budget_of(budget, auto_climb)
    given = asdict(work) | asdict(checks) | asdict(handling)
    listed, name = inputs.read(context, source, given)
    if dry_run:
        from ladder.cli import planning

        return planning.show(context, listed, source.is_batch, name)
    listed = orders.pinned(listed, context.say)
    batch = (name or _new_name()) if source.is_batch else ""
    if not batch and listed[0].route:
        context.say(listed[0].route)
    with Runner(context, Terms(cap, auto_climb, len(listed), batch)) as runner:
        run = runner.run
        new = _register(context, batch, listed) if batch else set()
        return runner.deliver(
            listed,
            lambda order: dispatch.submit(run, order, maybe_known=order.key not in new),
            jobs,
        )


def _register(context: Context, batch: str, listed: list[Order]) -> set[str]:
    state = context.state
    fingerprints = {order.key or "": order.task.fingerprint for order in listed}
    new = state.ledger.write(lambda db: batches.register(db, state, batch, fingerprints))
    state.file_bundles()
    return new


def _new_name() -> str:
    return time.strftime("batch-%Y%m%d-%H%M%S-", time.gmtime()) + os.urandom(2).hex()
