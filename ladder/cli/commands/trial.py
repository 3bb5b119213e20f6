from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import DEFAULT_JOBS, Budget, Jobs, Overwrite, option
from ladder.cli.running import Watch
from ladder.cli.task_options import Asking, Checks, Source
from ladder.domain.money import usd_text
from ladder.support.plural import counted

EXAMPLE = "ladder trial --batch tasks.jsonl --sample 100 --budget 5 -o outcomes.csv"


def command(
    context: Context,
    checks: Checks,
    work: Asking,
    source: Source,
    lane: Annotated[
        list[str] | None,
        option(value="NAME", help="A lane, model or tier; repeatable. By default, the climb's."),
    ] = None,
    sample: Annotated[int, typer.Option(min=1, metavar="N", help="How many tasks to try.")] = 100,
    seed: Annotated[int, typer.Option(metavar="N", help="Picks the sample.")] = 0,
    output: Annotated[
        Path | None, option("--output", "-o", value="FILE", help="The table; else stdout.")
    ] = None,
    overwrite: Overwrite = False,
    budget: Budget = None,
    dry_run: Annotated[bool, option("--dry-run", help="Only quote it.")] = False,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Run a sample of a batch on several lanes, and write the outcome table for `tune`."""
    with Watch(context, print_results=False) as watch:
        trial = context.ladder.trial(
            source.batch,
            source.prompt,
            each=source.each,
            task=source.task,
            lanes=lane,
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
    if context.json:
        for outcome in trial.outcomes:
            context.print_json(outcome.to_dict())
    elif not output:
        terminal.write(trial.to_csv())
    context.info(f"{counted(len(trial.outcomes), 'outcome')} for {usd_text(trial.cost_usd)}")
    for warning in trial.warnings:
        context.warn(warning)
    if output and trial.outcomes:
        context.info(f"next: {context.command('tune', str(output))}")
    return watch.stop_code or trial._exit_code
