from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Annotated

from ladder.cli import stdin, terminal
from ladder.cli.context import Context
from ladder.cli.options import (
    DEFAULT_JOBS,
    AutoClimb,
    Budget,
    Jobs,
    Overwrite,
    ProviderBatch,
    StopAfter,
    option,
)
from ladder.cli.running import Watch
from ladder.cli.task_options import Asking, Checks, Handling, Source
from ladder.domain.money import cost_of_rows, usd_text
from ladder.errors import UsageError
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.reports.quotes import DispatchQuote

EXAMPLE = 'ladder dispatch "The capital of France?" --contains Paris'


# `-h` shows only these. `--help` shows them first, and other options with no panel under OTHERS.
FIRST = (
    "batch",
    "each",
    "files",
    "choices",
    "contains",
    "schema",
    "check",
    "key",
    "budget",
    "dry_run",
)
OTHERS = "Pace and price"


def command(
    context: Context,
    handling: Handling,
    checks: Checks,
    work: Asking,
    source: Source,
    budget: Budget = None,
    auto_climb: AutoClimb = False,
    dry_run: Annotated[
        bool, option("--dry-run", help="Show what it would cost, and send nothing.")
    ] = False,
    jobs: Jobs = DEFAULT_JOBS,
    limit: Annotated[
        int | None, option(value="N", help="Run only a batch's first N unfinished rows.")
    ] = None,
    append: Annotated[
        bool, option("--append", help="Add these rows to the key's earlier ones.", panel="Input")
    ] = False,
    ask_again: Annotated[
        bool, option("--ask-again", help="Buy new answers, and keep your corrections.")
    ] = False,
    overwrite: Overwrite = False,
    retry_halted: Annotated[
        bool, option("--retry-halted", help="Try again the tasks that ended as `halted`.")
    ] = False,
    stop_after_rejections: StopAfter = None,
    provider_batch: ProviderBatch = False,
    baseline: Annotated[
        bool,
        option(
            "--baseline",
            help="Skip tasks whose checks pass before any change is made.",
            panel="Coding work",
        ),
    ] = False,
) -> int:
    """Send one task, or one for each row, to a cheap model, and check the answers."""
    ladder = context.ladder
    given = asdict(work) | asdict(checks) | asdict(handling) | source.reading
    given |= {"prompt": source.prompt, "task": source.task}
    given |= {"budget": budget, "auto_climb": auto_climb, "retry_halted": retry_halted}
    given |= {"ask_again": ask_again, "overwrite": overwrite, "baseline": baseline}
    of_a_batch = {"limit": limit, "provider_batch": provider_batch, "append": append}
    if source.is_batch:
        given |= of_a_batch | {"rows": source.batch, "each": source.each, "jobs": jobs}
        given["stop_after_rejections"] = stop_after_rejections
    elif flag := next(
        (x for x, value in of_a_batch.items() if value is not None and value is not False), None
    ):
        raise UsageError(
            f"--{flag.replace('_', '-')} is for the rows of a batch. Add --batch or --each."
        )
    elif not (source.no_stdin or source.task or work.files):
        given["piped"] = partial(stdin.piped, context, source.encoding)
    if dry_run:
        _show(context, ladder.plan(**given))
        return 0
    context.require_a_start()
    with Watch(context) as watch:
        ladder.batch(**given, keep=False) if source.is_batch else ladder.dispatch(**given)
    return watch.exit_code


def _show(context: Context, plan: "DispatchQuote") -> None:
    context.hide_progress()
    if context.json:
        context.print_json(plan.to_dict())
        return
    if not plan.tier:
        terminal.write("no task would run\n")
        return
    now, worst = usd_text(plan.max_cost_now_usd), usd_text(plan.max_cost_usd)
    classes = ", ".join(plan.task_classes)
    terminal.write(
        f"{plan.to_run:,} of {counted(plan.tasks, 'task')} would run; class {classes}\n"
        f"if every answer is rejected: {', '.join(plan.attempts)}; then {plan.stop_reason}\n"
        f"likely {cost_of_rows(plan.likely_cost_usd, plan.to_run)} ({plan._likely_basis})\n"
        f"at most {now} now, and {worst} if every climb is promoted\n"
    )
