from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import DEFAULT_JOBS, Budget, Jobs, Overwrite, option
from ladder.cli.running import Watch
from ladder.cli.task_options import Asking, Checks, Source
from ladder.domain.money import usd_text
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.reports.trial import Trial

EXAMPLE = "ladder trial --batch gold.csv --gold team --variant a.yaml --variant b.yaml --budget 2"
FIRST = ("batch", "gold", "gold_from", "variant", "lane", "key", "budget", "output", "html")
OTHERS = "More"


def command(
    context: Context,
    checks: Checks,
    work: Asking,
    source: Source,
    lane: Annotated[
        list[str] | None,
        option(value="NAME", help="A model or tier to try; repeatable. By default, every tier."),
    ] = None,
    variant: Annotated[
        list[Path] | None, option(value="FILE", help="A task file to compare; repeatable.")
    ] = None,
    gold: Annotated[
        list[str] | None,
        option(value="COLUMN", help="The column of right answers. For JSON, repeat FIELD=COLUMN."),
    ] = None,
    gold_from: Annotated[
        str | None,
        option(value="KEY", help="Use the rows of a job that people or the reference answered."),
    ] = None,
    key: Annotated[
        str | None,
        option(
            "--key", value="KEY", help="Names the trial, so that a rerun buys only what is new."
        ),
    ] = None,
    min_accuracy: Annotated[
        float | None, option(value="RATE", help="Exit 4 unless some choice is right this often.")
    ] = None,
    html: Annotated[
        Path | None, option(value="FILE", help="Write a page with the rows on which they differ.")
    ] = None,
    sample: Annotated[
        int | None, option(value="N", help="How many rows to try: 100, or all with known answers.")
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", help="Another number picks another sample.")
    ] = 0,
    output: Annotated[
        Path | None,
        option("--output", "-o", value="FILE", help="Save the outcome table for `tune`."),
    ] = None,
    overwrite: Overwrite = False,
    budget: Budget = None,
    dry_run: Annotated[
        bool, option("--dry-run", help="Show what it would cost, and send nothing.")
    ] = False,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Compare prompts and models on a sample of rows."""
    with Watch(context, print_results=False) as watch:
        trial = context.ladder.trial(
            source.batch,
            source.prompt,
            each=source.each,
            task=source.task,
            lanes=lane,
            variants=variant,
            gold=gold,
            gold_from=gold_from,
            key=key,
            min_accuracy=min_accuracy,
            html=html,
            sample=sample,
            seed=seed,
            output=output,
            overwrite=overwrite,
            budget=budget,
            dry_run=dry_run,
            jobs=jobs,
            approve=context.approve,
            **asdict(work) | asdict(checks) | source.reading,
        )
    if dry_run:
        plan = {"status": "planned", "tasks": trial.tasks, "max_cost_usd": trial.max_cost_usd}
        plan["likely_cost_usd"] = trial.likely_cost_usd
        context.print_json(plan) if context.json else terminal.write(trial.quote + "\n")
        return 0
    if trial.cells:
        context.print_json(trial.to_dict()) if context.json else _show(trial)
    elif context.json:
        for outcome in trial.outcomes:
            context.print_json(outcome.to_dict())
    elif not output:
        terminal.write(trial.to_csv())
    context.info(f"{counted(len(trial.outcomes), 'answer')}. Spent {usd_text(trial.cost_usd)}.")
    for warning in trial.warnings:
        context.warn(warning)
    if html and trial.outcomes:
        context.info(f"wrote {html}")
    if output and trial.outcomes:
        context.info(f"next: {context.command('tune', str(output))}")
    return watch.stop_code or trial._exit_code


def _show(trial: "Trial") -> None:
    from ladder.cli import layout
    from ladder.reports.accuracy import HEADERS

    headers = (*HEADERS[:2], *(f">{each}" for each in HEADERS[2:]))
    layout.show(layout.table(headers, (cell.figures for cell in trial.cells)))
    if mistakes := [
        f"  {x.name}: {', '.join(map(str, x.confusion[:3]))}" for x in trial.cells if x.confusion
    ]:
        layout.show("", "The commonest mistakes (right answer → given answer):", *mistakes)
    if trial.advice:
        layout.show("", trial.advice)
