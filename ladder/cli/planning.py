"""`dispatch --dry-run`: what would run, and what it might cost."""

from collections import Counter

from ladder import keys, quotes, transitions
from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.escalation import Position
from ladder.lanes.caller import obstacle
from ladder.money import dollars, to_usd
from ladder.orders import Order
from ladder.plural import counted


def show(context: Context, orders: list[Order], is_batch: bool, batch: str | None) -> int:
    registry = context.registry
    planned = [(order, _plan(context, order, is_batch, batch)) for order in orders]
    plans = [plan for _, plan in planned if plan]
    likely, now, worst = (
        sum(getattr(x, name) for x in plans) for name in ("likely", "dispatch", "chain")
    )
    first = orders[0]
    policy = registry.policy(first.mode)
    shown = plans[0] if plans else quotes.plan(registry, policy, first.task, Position(first.tier))
    classes = Counter(order.task.task_class for order in orders)
    data = {
        "status": "planned",
        "tier": shown.tier,
        "task_class": classes.most_common(1)[0][0],
        "attempts": shown.attempts,
        "stop_reason": shown.stop_reason,
        "likely_cost_usd": to_usd(likely),
        "max_cost_usd": to_usd(worst),
    }
    if first.route and not is_batch:
        context.say(first.route)
    for tier in dict.fromkeys(plan.tier for plan in plans):
        if found := obstacle(lane := registry.tiers[tier].primary):
            context.warn(f"{lane.name} could not run: {found.reason}")
    if context.json:
        context.print_json(
            data | ({"tasks": len(orders), "to_run": len(plans)} if is_batch else {})
        )
        return 0
    lines = [
        f"{len(plans):,} of {counted(len(orders), 'task')} would run; class {', '.join(classes)}",
        f"if every answer is rejected: {', '.join(shown.attempts)}; then {shown.stop_reason}",
        f"likely {dollars(likely)} (one attempt each, of {quotes.LIKELY_OUTPUT_TOKENS} tokens out)",
        f"at most {dollars(now)} now, and {dollars(worst)} if every climb is promoted",
    ]
    terminal.write("\n".join(lines) + "\n")
    return 0


def _plan(context: Context, order: Order, is_batch: bool, batch: str | None) -> quotes.Plan | None:
    """None for a task whose key has a result already."""
    state, registry, key, position = (
        context.state,
        context.registry,
        order.key,
        Position(order.tier),
    )
    known = None
    if key is not None and (batch or not is_batch):
        known = state.ledger.read(lambda db: state.by_key(db, batch or "", key))
    if known and not is_batch:
        keys.require_same_work(known, order)
    if known and known.fingerprint == order.task.fingerprint:
        if not transitions.can_resume(known):
            return None
        if known.latest.tier in registry.tiers:
            position = known.position(known.latest)
    return quotes.plan(registry, registry.policy(order.mode), order.task, position)
