from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import DEFAULT_JOBS, Budget, Encoding, Jobs, Onto, Overwrite, Sheet, option
from ladder.cli.running import Watch
from ladder.cli.task_options import Checks
from ladder.domain.records import Status
from ladder.domain.task import MAX_TASK_BYTES
from ladder.errors import UsageError
from ladder.support.files import read_source
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.reports.results import Result

EXAMPLE = 'ladder verify k3x9 --reject "the total is missing"'
FIRST = ("accept", "reject", "text", "table", "batch")


def command(
    context: Context,
    checks: Checks,
    name: Annotated[
        str | None,
        typer.Argument(metavar="ID", help="An answer's id, or its row's key.", show_default=False),
    ] = None,
    accept: Annotated[bool, option("--accept", help="Take the answer as it is.")] = False,
    reject: Annotated[
        str | None, option(value="REASON", help="Reject it, and stage it for the next tier.")
    ] = None,
    text: Annotated[
        str | None, option("--set", value="TEXT", help="Make your own text the answer.")
    ] = None,
    table: Annotated[
        str | None, option(value="FILE", help="Apply the edits in a saved `results --table`.")
    ] = None,
    onto: Onto = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    answer: Annotated[
        str | None, option(value="FILE", help="Check work done elsewhere; - is stdin.")
    ] = None,
    batch: Annotated[
        str | None,
        option(value="KEY", help="The batch that ID is in. With no ID, recheck all of it."),
    ] = None,
    overwrite: Overwrite = False,
    budget: Budget = None,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Accept, reject, correct or recheck answers that you already have."""
    by_hand = accept or onto or reject is not None or text is not None
    if sum(each is not None for each in (name or batch, answer, table)) != 1 or (
        by_hand and not name
    ):
        raise UsageError(
            "give either an ID, --batch KEY, --table FILE, or --answer FILE with checks."
        )
    if table is not None:
        if any(value is not None for value in asdict(checks).values()):
            raise UsageError("--table takes no checks. `verify --batch` judges by new ones.")
        return _corrected(
            context,
            context.ladder.verify_table(table, sheet=sheet, encoding=encoding, overwrite=overwrite),
        )
    if name and text is not None:
        result = context.ladder.verify(
            name,
            batch=batch,
            set=text,
            onto=onto,
            accept=accept,
            reject=reject,
            overwrite=overwrite,
            **asdict(checks),
        )
        if not context.json:
            terminal.write(f"{(result.answer or '').rstrip()}\n")
        return _corrected(context, [result])
    if answer is not None:
        return _verify_file(context, answer, checks, budget)
    if name and name.lower().endswith((".xlsx", ".csv")) and not (by_hand or batch):
        context.info(
            f"to take in a table's corrections: {context.command('verify', '--table', name)}"
        )
    ladder = context.ladder
    given: dict[str, Any] = asdict(checks) | {"budget": budget, "overwrite": overwrite}
    with Watch(context) as watch:
        if name:
            ladder.verify(name, accept=accept, reject=reject, onto=onto, batch=batch, **given)
        else:
            ladder.verify_batch(
                batch or "", jobs=jobs, approve=context.approve, keep=False, **given
            )
    return watch.exit_code


def _corrected(context: Context, results: list["Result"]) -> int:
    for result in results if context.json else ():
        context.print_json(result.to_dict())
    if results:
        context.info(f"recorded your decision on {counted(len(results), 'answer')}")
    else:
        context.info("the table has no new correction, so nothing was changed")
    return 0


def _verify_file(context: Context, source: str, checks: Checks, budget: float | None) -> int:
    text = read_source(source, MAX_TASK_BYTES)
    with Watch(context, print_results=False) as watch:
        verdict = context.ladder.verify_answer(text, budget=budget, **asdict(checks))
    if context.json:
        context.print_json(verdict.to_dict())
    if verdict.status == Status.ACCEPTED:
        context.info(f"{source} passed every check")
    else:
        reasons = "".join(f"\n  - {reason}" for reason in verdict.reasons)
        context.notice(f"this work is not accepted ({verdict.verdict}):{reasons}")
    return watch.exit_code
