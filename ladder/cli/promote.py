from collections.abc import Sequence
from typing import Annotated

from ladder import dispatch, door
from ladder.cli import choosing
from ladder.cli.context import Context
from ladder.cli.options import (
    DEFAULT_JOBS,
    AutoClimb,
    Budget,
    Common,
    Filters,
    Ids,
    Jobs,
    budget_of,
    option,
)
from ladder.cli.running import Outcome, Runner
from ladder.door import Taken, Ticket
from ladder.money import dollars
from ladder.plural import counted
from ladder.run import Terms

EXAMPLE = "ladder promote --all --batch nightly --budget 2"


def command(
    common: Common,
    filters: Filters,
    ids: Ids = None,
    every: Annotated[bool, option("--all", help="Every staged bundle, after a quote.")] = False,
    budget: Budget = None,
    auto_climb: AutoClimb = False,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Run staged bundles: the only way up the ladder."""
    context, cap = Context(common), budget_of(budget, auto_climb)
    tickets: dict[str, Ticket] = {}
    for name in choosing.names(context, ids, every, filters):
        try:
            ticket = door.inspect(context.registry, context.state, name)
        except Taken:
            if ids:
                raise
        else:
            tickets[ticket.id] = ticket
    if not tickets:
        context.say("nothing is staged")
        return 0
    worst = sum(ticket.quote for ticket in tickets.values())
    quote = f"{counted(len(tickets), 'bundle')}, at most {dollars(worst)}"
    if ids or cap is not None:
        context.say(f"promoting {quote}" + ("" if cap is None else f"; --budget {dollars(cap)}"))
    elif not context.confirm(quote):
        context.tell("nothing was promoted")
        return 3
    terms = Terms(cap, auto_climb, len(tickets))
    return run_all(
        context, list(tickets.values()), terms, jobs, "promote" if ids else "promote --all"
    )


def run_all(context: Context, tickets: Sequence[Ticket], terms: Terms, jobs: int, how: str) -> int:
    def promote(ticket: Ticket) -> Outcome:
        try:
            return dispatch.promote(runner.run, ticket, how)
        except Taken:
            if how == "promote":
                raise
        # Whoever asked for all of them wants them run, and does not mind by whom.
        chain, _ = context.state.ledger.read(lambda db: context.state.find(db, ticket.id))
        return chain, chain.present

    with Runner(context, terms) as runner:
        return runner.deliver(tickets, promote, jobs)
