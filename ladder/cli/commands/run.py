from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ladder.cli import messages, terminal
from ladder.cli.context import Context
from ladder.cli.options import (
    DEFAULT_JOBS,
    AutoClimb,
    Budget,
    Jobs,
    Overwrite,
    ProviderBatch,
    option,
)
from ladder.cli.running import Watch
from ladder.domain.money import usd_text
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.reports.job import JobQuote, JobResult, StepResult

EXAMPLE = "ladder run support.yaml --budget 2"
FIRST = ("budget", "dry_run", "limit", "step", "auto_climb")


def command(
    context: Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A job file, as `new` writes.")],
    budget: Budget = None,
    dry_run: Annotated[
        bool, option("--dry-run", help="Show what each step would cost, and send nothing.")
    ] = False,
    limit: Annotated[
        int | None, option(value="N", help="Ask at most N new tasks in each step.")
    ] = None,
    step: Annotated[str | None, option(value="NAME", help="Stop after this step.")] = None,
    auto_climb: AutoClimb = False,
    provider_batch: ProviderBatch = False,
    retry_halted: Annotated[
        bool, option("--retry-halted", help="Try again the rows that ended as `halted`.")
    ] = False,
    overwrite: Overwrite = False,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Run every step of a job file. Running it again pays only for what has changed."""
    from ladder.reports.job import JobQuote

    if not dry_run:
        context.require_a_start()
    with Watch(context, print_results=False) as watch:
        found = context.ladder.run(
            file,
            budget=budget,
            dry_run=dry_run,
            limit=limit,
            step=step,
            auto_climb=auto_climb,
            provider_batch=provider_batch,
            retry_halted=retry_halted,
            overwrite=overwrite,
            jobs=jobs,
            approve=context.approve,
        )
    if context.json:
        context.print_json(found.to_dict())
    if isinstance(found, JobQuote):
        if not context.json:
            terminal.write(terminal.escaped("\n".join(_quote(found))) + "\n")
        return 0
    is_news = found._exit_code or (watch.summary and watch.summary.budget.fallback_calls)
    lines = _summary(context, found, file, provider_batch)
    (context.notice if is_news else context.info)("\n".join(lines))
    return watch.stop_code or found._exit_code


def _quote(quote: "JobQuote") -> Iterator[str]:
    for step in quote.steps:
        audits = f", with about {counted(step.audits, 'audit')}" * bool(step.audits)
        yield (
            f"{step.name}: {step.to_run:,} of {counted(step.tasks, 'task')} would run{audits}; "
            f"likely {usd_text(step.likely_cost_usd)}, at most {usd_text(step.max_cost_usd)}"
        )
        yield from (f"  it assumes {each}" for each in step.assumptions)
    yield (
        f"in all: likely {usd_text(quote.likely_cost_usd)}, at most "
        f"{usd_text(quote.max_cost_usd)}, before any promotion"
    )


def _summary(context: Context, job: "JobResult", file: Path, was_batched: bool) -> Iterator[str]:
    for step in job.steps:
        yield f"{step.name}: {_counts(step)}. Spent {usd_text(step.cost_usd)}."
        if step.uncovered:
            answers = counted(step.uncovered, "answer")
            yield f"  {answers} will count as `pending` below, until a claim covers them."
        yield from (f"  {line}" for line in (step.claim, *step.remarks) if line)
        yield from map(_night, step.nights)
    counts = ", ".join(f"{count:,} {status}" for status, count in job.statuses.items())
    rows = ": ".join(filter(None, (counted(job.rows, "row"), counts)))
    yield f"{rows}. Spent {usd_text(job.cost_usd)}."
    if job.output:
        yield f"wrote {job.output}"
    else:
        yield f"results: {context.command('results', job.key, '--table')}"
    waiting = context.ladder.queue(batch=job.key)
    if waiting.bundles:
        quote = usd_text(waiting.likely_cost_usd), usd_text(waiting.max_cost_usd)
        yield from messages.next_promotion(context, job.key, waiting.count, *quote, was_batched)
    if waiting.needs_review:
        yield messages.next_review(context, job.key)
    if waiting.at_provider:
        yield "some rows are out at the provider, for up to a day"
    if "over_budget" in job.statuses:
        dry_run = context.command("run", str(file), "--dry-run")
        yield f"for the cost of all that is left, with audits and later steps: {dry_run}"
    if job.errors:
        yield f"once the error above is mended, run {file} again"
    elif job.statuses.keys() & {"staged", "needs_review", "pending", "unavailable", "over_budget"}:
        yield f"to carry on, run {file} again"
    if "halted" in job.statuses:
        yield messages.RETRY_HALTED


def _night(night: dict[str, Any]) -> str:
    by, rows = night["answered_by"], night["rows"]
    shares = (f"{who} {by[who] / rows:.0%}" for who in by if by[who] or who != "person")
    cost = usd_text(1000 * night["cost_per_row_usd"])
    return f"  {night['day']}: {counted(rows, 'row')} at {cost} per 1,000; {', '.join(shares)}"


def _counts(step: "StepResult") -> str:
    parts = {
        **step.statuses,
        "left out": step.left_out,
        "held up by an earlier step": step.waiting,
    }
    return ", ".join(f"{count:,} {what}" for what, count in parts.items() if count) or "no rows"
