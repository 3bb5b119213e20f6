import random
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ladder import orders, tables, trials
from ladder.cli import inputs, terminal
from ladder.cli.context import Context
from ladder.cli.options import DEFAULT_JOBS, Budget, Common, Jobs, budget_of, option
from ladder.cli.running import Runner
from ladder.cli.task_options import Checks, Source, Work
from ladder.documents import suggestion
from ladder.errors import UsageError
from ladder.files import require_writable, write_atomically
from ladder.money import dollars, to_usd
from ladder.orders import Order
from ladder.plural import counted
from ladder.provider_registry.registry import Lane, Registry
from ladder.records import Chain, Dispatch, Status
from ladder.results import EXIT_CODES
from ladder.routing.outcomes import COLUMNS
from ladder.run import Terms
from ladder.store.batches import shown_key
from ladder.trials import Trial

EXAMPLE = "ladder trial --batch tasks.jsonl --sample 100 --budget 5 -o outcomes.csv"
_JUDGED = (Status.ACCEPTED, Status.UNMET)


def command(
    common: Common,
    checks: Checks,
    work: Work,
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
    budget: Budget = None,
    dry_run: Annotated[bool, option("--dry-run", help="Only quote it.")] = False,
    jobs: Jobs = DEFAULT_JOBS,
) -> int:
    """Run a sample of a batch on several lanes, and write the outcome table for `tune`."""
    context, cap = Context(common), budget_of(budget)
    if not source.is_batch:
        raise UsageError("a trial needs tasks. Give --batch FILE, or a PROMPT with --each PATH.")
    if output:
        require_writable(output)
        if source.batch and output.resolve() == Path(source.batch).resolve():
            raise UsageError(f"--output would overwrite the batch, {output}. Name another file.")
    registry = context.registry
    lanes = list(dict.fromkeys(_lane(registry, name) for name in lane or registry.order))
    listed, _ = inputs.read(context, source, asdict(work) | asdict(checks))
    names = {order.key: shown_key(order.key) or f"row-{at}" for at, order in enumerate(listed, 1)}
    # Shuffled, and a task at a time, so that a budget that runs out still leaves a fair sample.
    picked = random.Random(seed).sample(listed, min(sample, len(listed)))
    for order in picked:
        _require_fit(registry, order, lanes, names[order.key])
    worst = sum(Trial(order, each).quote(registry) for order in picked for each in lanes)
    size = f"{counted(len(picked), 'task')} on {counted(len(lanes), 'lane')}"
    quote = f"{size}, at most {dollars(worst)}"
    if dry_run:
        plan = {"status": "planned", "tasks": len(picked), "max_cost_usd": to_usd(worst)}
        context.print_json(plan) if context.json else terminal.write(quote + "\n")
        return 0
    if cap is None and not context.confirm(quote):
        context.tell("nothing was run")
        return 3
    context.say(f"trying {quote}" + ("" if cap is None else f"; --budget {dollars(cap)}"))
    planned = [Trial(order, each) for order in orders.pinned(picked, context.say) for each in lanes]
    ended: dict[int, tuple[Chain, Dispatch]] = {}
    with Runner(context, Terms(cap, tasks=len(planned))) as runner:

        def conduct(at: int) -> tuple[Chain, Dispatch]:
            ended[at] = trials.conduct(runner.run, planned[at])
            return ended[at]

        runner.each(range(len(planned)), conduct, jobs, lambda outcome: None)
    labels = _labels(lanes)
    rows: list[list[object]] = [
        [
            names[order.key],
            order.task.task_class,
            labels[each],
            int(dispatch.status == Status.ACCEPTED),
            to_usd(chain.cost),
        ]
        for at, (chain, dispatch) in sorted(ended.items())
        for order, each in [planned[at]]
        if dispatch.status in _JUDGED
    ]
    _write(context, rows, output)
    return _summarise(context, runner, len(rows), output)


def _lane(registry: Registry, name: str) -> Lane:
    lane = registry.tiers[name].primary if name in registry.tiers else registry.lane_named(name)
    if not lane:
        raise UsageError(f"there is no lane {name!r}. {suggestion(name, registry.lanes)}")
    if not (lane.provider.enabled and lane.model.dispatch_allowed):
        raise UsageError(f"{lane.name} is disabled or not dispatch_allowed in {registry.path}.")
    return lane


def _require_fit(registry: Registry, order: Order, lanes: list[Lane], name: str) -> None:
    if not order.task.checks:
        raise UsageError(f"{name} has no check, so a trial could not tell a pass. Add one.")
    for lane in lanes:
        if why := registry.forbids(lane, order.task):
            raise UsageError(f"{name}: {why}. Choose the lanes with --lane.")


def _labels(lanes: list[Lane]) -> dict[Lane, str]:
    shared = Counter(lane.model_name for lane in lanes)
    return {x: x.model_name if shared[x.model_name] == 1 else x.name for x in lanes}


def _write(context: Context, rows: list[list[object]], output: Path | None) -> None:
    table = ",".join(COLUMNS) + "\n" + "".join(map(tables.line, rows))
    if output and rows:  # a table that was paid for is not replaced by nothing
        write_atomically(output, table)
    if context.json:
        for row in rows:
            context.print_json(dict(zip(COLUMNS, row, strict=True)) | {"passed": bool(row[3])})
    elif not output:
        terminal.write(table)


def _summarise(context: Context, runner: Runner, written: int, output: Path | None) -> int:
    """A failed check is a result like any other. Only a trial with no verdict sets the exit."""
    tally = runner.tally
    context.say(f"{counted(written, 'outcome')} for {dollars(runner.run.purse.spent)}")
    holes = [status for status in tally.statuses if status not in _JUDGED]
    for status in holes:
        context.warn(f"{tally.statuses[status]:,} left out as {status}: {tally.reasons[status]}")
    if output and written:
        context.say(f"next: {context.command('tune', str(output))}")
    return runner.stop_code or max((EXIT_CODES[status] for status in holes), default=0)
