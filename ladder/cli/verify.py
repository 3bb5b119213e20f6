from dataclasses import asdict
from typing import Annotated

import typer

from ladder import advice, drafts, judging
from ladder.cli.context import Context
from ladder.cli.options import Budget, Common, budget_of, option
from ladder.cli.running import Outcome, Runner
from ladder.cli.task_options import Checks
from ladder.errors import UsageError
from ladder.files import read_source
from ladder.money import to_usd
from ladder.records import Status
from ladder.run import Terms
from ladder.task import MAX_TASK_BYTES

EXAMPLE = 'ladder verify k3x9 --reject "the total is missing"'


def command(
    common: Common,
    checks: Checks,
    name: Annotated[
        str | None,
        typer.Argument(metavar="ID", help="A chain's latest dispatch.", show_default=False),
    ] = None,
    accept: Annotated[bool, option("--accept", help="Take the answer as it is.")] = False,
    reject: Annotated[
        str | None, option(value="REASON", help="Reject it, and stage the climb.")
    ] = None,
    answer: Annotated[
        str | None, option(value="FILE", help="Check work done elsewhere; - is stdin.")
    ] = None,
    budget: Budget = None,
) -> int:
    """Judge a stored answer, or check one from elsewhere. No answer is produced."""
    context, terms = Context(common), Terms(budget_of(budget))
    new = drafts.Reader().flags(asdict(checks))
    if answer is not None and not (name or accept or reject is not None):
        return _advise(context, terms, answer, new)
    if not name or answer is not None:
        raise UsageError("give either an ID, or --answer FILE with checks.")
    if accept and (new or reject is not None):
        raise UsageError(
            "--accept takes the answer as it is, so it goes with no check or --reject."
        )
    if reject is not None and not reject.strip():
        raise UsageError("--reject needs a reason: the next model is told it.")
    context.state.ledger.read(lambda db: context.state.find(db, name))

    def judge(name: str) -> Outcome:
        broken = None
        with judging.holding(runner.run, name) as job:
            if accept:
                judging.accept(job)
            elif reject:
                judging.reject(job, reject, new)
            else:
                broken = judging.recheck(job, new)
        if broken:  # this command's result; the chain was saved as it had been
            dispatch = job.dispatch
            dispatch.reasons = (*broken.reasons, f"nothing changed: it is still {dispatch.status}")
            dispatch.status = Status.OVER_BUDGET if broken.refusal else Status.HALTED
            dispatch.failure, dispatch.stop_reason = broken.failure, None
        return job.chain, job.dispatch

    with Runner(context, terms) as runner:
        return runner.deliver([name], judge, 1)


def _advise(context: Context, terms: Terms, source: str, checks: drafts.Fields) -> int:
    text = read_source(source, MAX_TASK_BYTES)
    order = advice.order_for(checks, context.registry)
    outcomes: list[Outcome] = []
    with Runner(context, terms) as runner:
        runner.each([order], lambda order: advice.give(runner.run, order, text), 1, outcomes.append)
    for chain, dispatch in outcomes:
        verdict = chain.attempts[0].verdict or "unverifiable"
        if context.json:
            data = {"status": dispatch.status, "verdict": verdict, "reasons": dispatch.reasons}
            context.print_json(data | {"cost_usd": to_usd(chain.cost)})
        if dispatch.status == Status.ACCEPTED:
            context.say(f"{source} passed every check")
        else:
            reasons = "".join(f"\n  - {reason}" for reason in dispatch.reasons)
            context.tell(f"this work is not accepted ({verdict}):{reasons}")
    return runner.exit_code
