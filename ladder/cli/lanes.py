import math
import time
from typing import Annotated, Any

import typer

from ladder.cli.context import Context
from ladder.cli.options import Common, option
from ladder.documents import suggestion
from ladder.errors import UsageError
from ladder.lanes.caller import obstacle
from ladder.plural import counted
from ladder.provider_registry.registry import Lane
from ladder.store import cooldowns

EXAMPLE = "ladder lanes --clear deepseek"


def command(
    common: Common,
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="Only this provider or lane.", show_default=False),
    ] = None,
    clear: Annotated[bool, option("--clear", help="Lift the cooldowns.")] = False,
) -> None:
    """Show whether each lane can run, and why not. Makes no call."""
    context = Context(common)
    registry = context.registry
    lanes = registry.lanes_in_use
    if name:
        every = registry.lanes.values()
        lanes = [x for x in every if name in (x.name, x.provider_name, x.model_name)]
        if not lanes:
            raise UsageError(f"there is no lane {name!r}. {suggestion(name, registry.lanes)}")
    if clear:
        lifted = context.state.ledger.write(lambda db: cooldowns.clear(db, lanes))
        context.say(f"lifted {counted(lifted, 'cooldown')}")
    states = [_state(context, lane) for lane in lanes]
    if context.json:
        context.print_json({"lanes": states})
        return
    from ladder.cli import layout

    rows = [(each["lane"], layout.status(each["state"]), _cause(each)) for each in states]
    layout.show(layout.table(("lane", "state", "cause*"), rows))


def _state(context: Context, lane: Lane) -> dict[str, Any]:
    blocked = obstacle(lane)
    cooling = None if blocked else context.state.ledger.read(lambda db: cooldowns.active(db, lane))
    down = blocked or cooling
    return {
        "lane": lane.name,
        "provider": lane.provider_name,
        "model": lane.model_name,
        "tiers": [name for name, tier in context.registry.tiers.items() if lane in tier.lanes],
        "state": "unavailable" if blocked else "cooling" if cooling else "ready",
        "failure_class": down and down.failure,
        "reason": down and down.reason,
        "seconds_left": cooling and math.ceil(cooling.until - time.time()),
    }


def _cause(state: dict[str, Any]) -> str:
    left = f" for {state['seconds_left']:,} s more" if state["seconds_left"] else ""
    return f"{state['failure_class']}{left}: {state['reason'][:200]}" if state["reason"] else ""
