from typing import Annotated

from ladder import judging, results
from ladder.cli import telling
from ladder.cli.context import Context
from ladder.cli.options import Common, Id, option
from ladder.cli.running import Runner
from ladder.documents import suggestion
from ladder.errors import UsageError
from ladder.escalation import TABLE, Failure, row_for
from ladder.records import Status
from ladder.run import Terms

EXAMPLE = 'ladder stage k3x9 --reason "too shallow" --to tier-high'


def command(
    common: Common,
    name: Id,
    failure: Annotated[
        str,
        option(
            "--class", value="CLASS", help="The failure class; `verification_failed` by default."
        ),
    ] = Failure.VERIFICATION_FAILED.value,
    reason: Annotated[str | None, option(value="TEXT", help="The next model is told it.")] = None,
    to: Annotated[str | None, option(value="TIER", help="A rung of `escalation_order`.")] = None,
    force: Annotated[bool, option("--force", help="Override a stop, on the record.")] = False,
) -> int:
    """Stage a followup by hand. The failure table still has its say."""
    context = Context(common)
    try:
        row = row_for(failure)
    except ValueError as error:
        raise UsageError(f"{error}. {suggestion(failure, map(str, TABLE))}") from None
    context.state.ledger.read(lambda db: context.state.find(db, name))
    with Runner(context, Terms()) as runner, judging.holding(runner.run, name) as job:
        action = judging.stage(job, failure, reason, to, force)
    if context.json:
        result = results.result(context.state, job.chain, job.dispatch)
        context.print_json(result | {"stop_reason": action.stop_reason})
    if action.tier and job.chain.waiting:
        context.say("\n".join(telling.staged(context, job.chain.waiting)))
        return 0
    why = action.stop_reason or f"{failure} does not climb"
    context.tell(f"nothing was staged: {why}. --force overrides that, on the record.")
    stopped = Status.UNAVAILABLE if row.sideways else Status.HALTED
    return results.EXIT_CODES[Status.UNMET if action.kind == "give_up" else stopped]
