import json
from typing import TYPE_CHECKING, Annotated

import typer

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import Budget, option
from ladder.cli.running import Watch
from ladder.domain.money import usd_text
from ladder.domain.records import Status
from ladder.reports.results import EXIT_CODES

if TYPE_CHECKING:
    from ladder.reports.lanes import LaneState

EXAMPLE = "ladder lanes --clear deepseek"


def command(
    context: Context,
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="Only this provider or lane.", show_default=False),
    ] = None,
    clear: Annotated[
        bool, option("--clear", help="Stop skipping the models that failed recently.")
    ] = False,
    probe: Annotated[
        bool, option("--probe", help="Make tiny calls, to see what each can do.")
    ] = False,
    budget: Budget = None,
) -> int:
    """Show whether each of your models can be reached, and if not, why."""
    with Watch(context, print_results=False) as watch:
        states = context.ladder.lanes(name, clear=clear, probe=probe, budget=budget)
    if context.json:
        context.print_json({"lanes": [each.to_dict() for each in states]})
    else:
        from ladder.cli import layout

        rows = [(each.lane, layout.status(each.state), _cause(each)) for each in states]
        out = (str(batch) for each in states for batch in each.at_provider)
        layout.show(layout.table(("lane", "state", "cause*"), rows), *out)
        if lines := [line for each in states for line in _lines_to_add(each)]:
            terminal.write(terminal.escaped("\n".join(["", *lines, ""])))
        elif any(each.probe and each.probe.ok for each in states):
            context.info("the probes found no logprobs or schema support that the registry lacks")
    failures = {each.probe.failure_class for each in states if each.probe and not each.probe.ok}
    status = Status.OVER_BUDGET if Status.OVER_BUDGET in failures else Status.UNAVAILABLE
    return watch.stop_code or (EXIT_CODES[status] if failures else 0)


def _lines_to_add(state: "LaneState") -> list[str]:
    if not (state.probe and state.probe.to_add):
        return []
    heading = f"# Add to the registry, under providers.{state.provider}.models.{state.model}:"
    return [heading, *(f"{key}: {json.dumps(x)}" for key, x in state.probe.to_add.items())]


def _cause(state: "LaneState") -> str:
    probe = state.probe
    if probe and probe.ok and not state.reason:
        return f"answered in {probe.seconds:.1f} s, for {usd_text(probe.cost_usd)}"
    left = f" for {state.seconds_left:,} s more" if state.seconds_left else ""
    remedy = f"\n{probe.remedy}" if probe and probe.remedy else ""
    return f"{state.failure_class}{left}: {state.reason[:300]}{remedy}" if state.reason else ""
