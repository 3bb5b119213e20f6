import os
import subprocess
import sys
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

import typer

from ladder import door, judging
from ladder.cli import cards, choosing, discard, promote
from ladder.cli.context import Context
from ladder.cli.options import DEFAULT_JOBS, Budget, Common, Filters, Jobs, budget_of
from ladder.cli.running import Runner
from ladder.cli.terminal import is_terminal
from ladder.errors import UsageError
from ladder.money import dollars
from ladder.records import Chain, Dispatch
from ladder.run import Terms
from ladder.store import evidence, listings
from ladder.store.owners import user

EXAMPLE = "ladder review --batch nightly"
_FOR_A_BUNDLE = ("promote", "skip", "discard", "accept", "edit", "view all", "quit")
_FOR_AN_ANSWER = ("accept", "reject", "skip", "view all", "quit")
_FOR_AN_AUDIT = ("yes, it is right", "no, it is wrong", "skip", "view all", "quit")


def command(
    common: Common,
    filters: Filters,
    sample: Annotated[
        int | None,
        typer.Option(
            min=1, max=10**6, metavar="N", help="Audit the checks: judge N accepted answers."
        ),
    ] = None,
    budget: Budget = None,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Step through what waits for you, with one key for each decision."""
    context, cap = Context(common), budget_of(budget)
    if not (is_terminal(sys.stdin) and is_terminal(sys.stderr)):
        raise UsageError("review needs a terminal. In a script, use queue, promote and discard.")
    if sample:
        return _audit(context, sample, filters)
    names = [each.id for each in choosing.waiting(context, filters)]
    if filters.class_ is None and filters.to is None:
        names += context.state.ledger.read(lambda db: listings.needing_review(db, filters.batch))
    review = _Review(context)
    for number, name in enumerate(names, start=1):
        if not review.decide(name, f"{number} of {len(names)}"):
            break
    if not (tickets := review.approved):
        context.say("nothing was promoted" if names else "nothing waits for you")
        return review.exit_code
    context.say(f"promoting {len(tickets)}, at most {dollars(sum(x.quote for x in tickets))}")
    code = promote.run_all(context, tickets, Terms(cap, tasks=len(tickets)), jobs, "review")
    return review.exit_code or code


@dataclass
class _Review:
    """Promotions are gathered, and run together at the end. The other decisions act at once."""

    context: Context
    approved: list[door.Ticket] = field(default_factory=list)
    exit_code: int = 0

    def decide(self, name: str, place: str) -> bool:
        """Returns whether to go on to the next."""
        context, whole = self.context, False
        while True:
            chain, dispatch = _find(context, name)
            ticket = self._ticket(name) if dispatch is chain.waiting else None
            cards.show(chain, context.secrets, place, whole, ticket)
            key = cards.choose(_FOR_A_BUNDLE if dispatch is chain.waiting else _FOR_AN_ANSWER)
            whole = key == "v"
            if key in "sq":
                return key == "s"
            try:
                if not whole and self._act(key, chain, name):
                    return True
            except UsageError as error:
                context.tell(f"error: {error}")

    def _ticket(self, name: str) -> door.Ticket | None:
        try:
            return door.inspect(self.context.registry, self.context.state, name)
        except UsageError as error:
            self.context.warn(str(error))
            return None

    def _act(self, key: str, chain: Chain, name: str) -> bool:
        """Returns whether the matter is settled."""
        context = self.context
        if key == "e":
            editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
            path = str(context.state.bundles.path(name))
            subprocess.run(["/bin/sh", "-c", f'{editor} "$1"', editor, path], check=False)
            return False
        if key == "p":
            self.approved.append(door.inspect(context.registry, context.state, name))
        elif key == "d":
            discard.drop(context, [name], strict=True)
        else:
            reason = cards.ask("Why? The next model is told: ") if key == "r" else None
            if reason == "":
                return False
            with (
                Runner(context, Terms()) as runner,
                judging.holding(runner.run, chain.latest.id) as job,
            ):
                judging.reject(job, reason, {}) if reason else judging.accept(job)
            self.exit_code |= runner.stop_code
        return True


def _find(context: Context, name: str) -> tuple[Chain, Dispatch]:
    return context.state.ledger.read(lambda db: context.state.find(db, name))


def _audit(context: Context, count: int, filters: Filters) -> int:
    if filters.class_ is not None or filters.to is not None:
        raise UsageError("--class and --to choose bundles. A sample is narrowed by --batch alone.")
    ledger, verdicts = context.state.ledger, []
    names = ledger.read(lambda db: evidence.sample(db, count, filters.batch))
    for number, name in enumerate(names, start=1):
        (chain, _), key = _find(context, name), ""
        while key in ("", "v"):
            cards.show(chain, context.secrets, f"{number} of {len(names)}", key == "v", None)
            key = cards.choose(_FOR_AN_AUDIT)
        if key == "q":
            break
        if key != "s":
            verdicts.append(key == "y")
            ledger.write(partial(evidence.audit, chain_id=chain.id, correct=key == "y", who=user()))
    if context.json:
        context.print_json({"audited": len(verdicts), "wrong": verdicts.count(False)})
    context.say(f"{verdicts.count(False)} wrong of {len(verdicts)} audited")
    context.say(f"next: {context.command('report')}")
    return 0
