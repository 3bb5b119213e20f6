import os
import subprocess
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Annotated

import typer

from ladder.cli import review_screen, terminal
from ladder.cli.context import Context
from ladder.cli.options import DEFAULT_JOBS, Budget, Filters, Jobs
from ladder.cli.running import Watch
from ladder.domain.budgets import CommandBudget
from ladder.errors import UsageError
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.domain.task import Task
    from ladder.reports.receipt import Receipt

EXAMPLE = "ladder review --batch nightly"
_MOST_LABELS_SHOWN = 30
_FOR_A_BUNDLE = ("promote", "skip", "discard", "accept", "correct", "edit", "view all", "quit")
_FOR_AN_ANSWER = ("accept", "correct", "reject", "skip", "view all", "quit")
_FOR_AN_AUDIT = ("yes, it is right", "no, it is wrong", "skip", "view all", "quit")


def command(
    context: Context,
    filters: Filters,
    sample: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10**6,
            metavar="N",
            help="Judge N accepted answers, to see how often the checks are wrong.",
        ),
    ] = None,
    budget: Budget = None,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Step through what waits for you, with one key press for each decision."""
    CommandBudget(budget)  # refuse a bad one now, and not after the last decision
    if not terminal.is_interactive():
        raise UsageError("review needs a terminal. In a script, use queue, promote and discard.")
    if sample:
        return _audit(context, sample, filters)
    queue = context.ladder.queue(**asdict(filters))
    names = [each.id for each in queue]
    if filters.class_ is None and filters.to is None:
        names += queue.needs_review
    review = _Review(context)
    for number, name in enumerate(names, start=1):
        if not review.decide(name, f"{number} of {len(names)}"):
            break
    if review.decided:
        context.info(f"recorded your decision on {counted(review.decided, 'task')}")
    if review.has_judged_a_sample:
        context.info("to bring the claim up to date, run `ladder calibrate` or the job again")
    if not review.approved:
        context.info("nothing was promoted" if names else "nothing waits for you")
        return review.exit_code
    with Watch(context) as watch:
        context.ladder.promote(review.approved, budget=budget, jobs=jobs, _via="review")
    return review.exit_code or watch.exit_code


@dataclass
class _Review:
    """Promotions are gathered, and run together at the end. The other decisions act at once."""

    context: Context
    approved: list[str] = field(default_factory=list)
    exit_code: int = 0
    decided: int = 0
    has_judged_a_sample: bool = False  # of a claim whose reference is a person

    def decide(self, name: str, place: str) -> bool:
        """Returns whether to go on to the next."""
        whole = False
        while True:
            receipt = self.context.ladder.show(name)
            is_bundle = receipt.dispatch is receipt.chain.staged_dispatch
            review_screen.show(receipt, place, whole, self._quote(name) if is_bundle else None)
            key = review_screen.choose(_FOR_A_BUNDLE if is_bundle else _FOR_AN_ANSWER)
            whole = key == "v"
            if key in "sq":
                return key == "s"
            try:
                if not whole and self._act(key, receipt, name):
                    self.decided += 1
                    self.has_judged_a_sample |= receipt.chain.is_referred
                    return True
            except UsageError as error:
                self.context.notice(f"error: {error}")

    def _quote(self, name: str) -> "tuple[Task, str] | None":
        try:
            return self.context.ladder._quote_bundle(name)
        except UsageError as error:
            self.context.warn(str(error))
            return None

    def _correct(self, receipt: "Receipt") -> bool:
        """Asks until the answer is allowed. An empty line goes back to the menu."""
        last = receipt.chain.last_run
        if 0 < len(last.task.choices) <= _MOST_LABELS_SHOWN:
            self.context.notice(f"the labels are: {', '.join(last.task.choices)}")
        while text := review_screen.ask("The right answer: "):
            try:
                self.context.ladder.verify(last.id, set=text)
            except UsageError as error:
                self.context.notice(f"error: {error}\nTry again, or press Enter to go back.")
            else:
                return True
        return False

    def _act(self, key: str, receipt: "Receipt", name: str) -> bool:
        """Returns whether the matter is settled."""
        ladder = self.context.ladder
        if key == "e" and (staged := receipt.result.staged):
            editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
            subprocess.run(["/bin/sh", "-c", f'{editor} "$1"', editor, staged.path], check=False)
            return False
        if key == "p":
            ladder._quote_bundle(name)
            self.approved.append(name)
            self.context.info("it will be promoted when the review ends")
        elif key == "c":
            return self._correct(receipt)
        elif key == "d":
            ladder.discard(name)
        else:
            reason = review_screen.ask("Why? The next model is told: ") if key == "r" else None
            if reason == "":
                return False
            with Watch(self.context, print_results=False) as watch:
                ladder.verify(receipt.chain.last_run.id, accept=key == "a", reject=reason)
            self.exit_code |= watch.stop_code
        return True


def _audit(context: Context, count: int, filters: Filters) -> int:
    if filters.class_ is not None or filters.to is not None:
        raise UsageError("--class and --to choose bundles. A sample is narrowed by --batch alone.")
    ladder, verdicts = context.ladder, []
    names = ladder.audit_sample(count, batch=filters.batch)
    for number, name in enumerate(names, start=1):
        receipt, key = ladder.show(name), ""
        while key in ("", "v"):
            review_screen.show(receipt, f"{number} of {len(names)}", key == "v", None)
            key = review_screen.choose(_FOR_AN_AUDIT)
        if key == "q":
            break
        if key != "s":
            verdicts.append(key == "y")
            ladder.audit(name, correct=key == "y")
    if context.json:
        context.print_json({"audited": len(verdicts), "wrong": verdicts.count(False)})
    context.info(f"{verdicts.count(False)} wrong of {len(verdicts)} audited")
    if False in verdicts:
        context.info(f"the wrong ones are rejected: {context.command('queue')}")
    context.info(f"next: {context.command('report')}")
    return 0
