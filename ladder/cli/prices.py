from datetime import UTC, datetime
from importlib.metadata import version

from ladder.cli.context import Context
from ladder.cli.options import Common
from ladder.provider_registry.registry import Registry
from ladder.results import Result
from ladder.routing import drift
from ladder.routing.drift import Drift

EXAMPLE = "ladder prices --registry openrouter"


def command(common: Common) -> None:
    """Compare the registry's prices with the table in genai-prices. Changes no file."""
    context, now = Context(common), datetime.now(UTC)
    registry, table = context.registry, f"genai-prices {version('genai-prices')}"
    drifts = [drift.compare(lane, now) for lane in registry.lanes.values()]
    broken = drift.broken_order(registry, drifts)
    if context.json:
        lanes = [
            {"lane": x.lane.name, "state": x.state, "changes": _changes(registry, x)}
            for x in drifts
        ]
        verdict = {"order_survives": not broken, "order_faults": broken}
        context.print_json({"table": table, "lanes": lanes, **verdict})
        return
    from ladder.cli import layout

    rows = [
        (x.lane.name, layout.status(x.state), _prices(x, False), _prices(x, True)) for x in drifts
    ]
    layout.show(layout.table(("lane*", "state", ">yours in/out", f">{table}"), rows), "")
    for each in drifts:
        if each.state == "retired":
            layout.show(
                f"{each.lane.api_name} is retired. {each.comment or 'Choose another model.'}"
            )
    edits = [
        f"  line {change['line']}: {change['field']}: {change['table']:g}"
        f"  # {each.lane.model_name}, now {change['registry']:g}"
        for each in drifts
        for change in _changes(registry, each)
    ]
    if edits:
        layout.show(f"Check the vendor's own page, then change {registry.path}:", *edits)
    if not broken:
        layout.show("The ladder's order survives these prices.")
    else:
        remedy = "Reorder routing.tier_map and escalation_order, or look at each cost_ratio."
        layout.show("The ladder's order does not survive:", *(f"  {x}" for x in broken), remedy)


def _prices(each: Drift, listed: bool) -> str:
    if listed and each.state in ("unlisted", "free"):
        return "-"
    changes = each.changes if listed else {}
    names = ("cost_input_per_mtok", "cost_output_per_mtok")
    return "/".join(f"{float(changes.get(x, getattr(each.lane.model, x))):g}" for x in names)


def _changes(registry: Registry, each: Drift) -> list[Result]:
    lane = each.lane
    place = ("providers", lane.provider_name, "models", lane.model_name)
    return [
        {
            "line": registry.document.line((*place, field)),
            "field": field,
            "registry": float(getattr(lane.model, field)),
            "table": float(price),
        }
        for field, price in each.changes.items()
    ]
