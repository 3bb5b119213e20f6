from typing import Annotated

import typer

from ladder.cli import messages, terminal
from ladder.cli.context import Context
from ladder.cli.options import (
    DEFAULT_JOBS,
    AutoClimb,
    BatchKey,
    Budget,
    Jobs,
    Overwrite,
    ProviderBatch,
    option,
)
from ladder.cli.running import Watch

EXAMPLE = "ladder calibrate tickets --match 0.95 --budget 2"
FIRST = ("match", "budget", "reference", "compare", "auto_climb", "dry_run")


def command(
    context: Context,
    key: BatchKey,
    match: Annotated[
        float, option(value="RATE", help="The share of rows that must match, such as 0.95.")
    ],
    confidence: Annotated[
        float, typer.Option(metavar="P", help="How sure the result must be; 0.95 by default.")
    ] = 0.95,
    reference: Annotated[
        str | None, option(value="TIER", help="The tier to match, or `person`; the top by default.")
    ] = None,
    sample: Annotated[
        int | None,
        option(value="N", help="How many rows to draw at random. By default ladder chooses."),
    ] = None,
    compare: Annotated[
        list[str] | None, option(value="FIELD", help="Match in these fields only; repeatable.")
    ] = None,
    standing: Annotated[
        bool, option("--standing", help="Start a claim that later rows can join.")
    ] = False,
    budget: Budget = None,
    overwrite: Overwrite = False,
    dry_run: Annotated[
        bool, option("--dry-run", help="Show what it would cost, and send nothing.")
    ] = False,
    auto_climb: AutoClimb = False,
    provider_batch: ProviderBatch = False,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Measure how well the cheap answers match a better model's, and stage the doubtful ones."""
    with Watch(context, print_results=False) as watch:
        found = context.ladder.calibrate(
            key,
            match=match,
            confidence=confidence,
            reference=reference,
            sample=sample,
            compare=compare,
            standing=standing,
            budget=budget,
            overwrite=overwrite,
            dry_run=dry_run,
            auto_climb=auto_climb,
            provider_batch=provider_batch,
            jobs=jobs,
            approve=context.approve,
        )
    if context.json:
        context.print_json(found.to_dict())
        context.info("\n".join(found.lines))
    else:
        terminal.write(terminal.escaped("\n".join(found.lines)) + "\n")
    if found._is_by_a_person and found._exit_code:
        context.notice(messages.next_review(context, key))
    elif found._waiting and found.status == "certified":
        context.notice(f"next: {context.command('promote', '--all', '--batch', key)}")
    return watch.stop_code or found._exit_code
