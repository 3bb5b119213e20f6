from typing import TYPE_CHECKING

from ladder.cli.context import Context

if TYPE_CHECKING:
    from ladder.reports.prices import PriceCheck
    from ladder.routing.drift import Drift

EXAMPLE = "ladder prices --registry openrouter"


def command(context: Context) -> None:
    """Compare the registry's prices with the table in genai-prices. Changes no file."""
    check = context.ladder.prices()
    if context.json:
        context.print_json(check.to_dict())
    else:
        _show(check)


def _show(check: "PriceCheck") -> None:
    from ladder.cli import layout

    rows = [
        (x.lane.name, layout.status(x.state), _prices(x, listed=False), _prices(x, listed=True))
        for x in check.drifts
    ]
    layout.show(layout.table(("lane*", "state", ">yours in/out", f">{check.table}"), rows), "")
    for each in check.drifts:
        if each.state == "retired":
            layout.show(
                f"{each.lane.api_name} is retired. {each.comment or 'Choose another model.'}"
            )
    edits = [
        f"  line {change['line']}: {change['field']}: {change['table']:g}"
        f"  # {each.lane.model_name}, now {change['registry']:g}"
        for each in check.drifts
        for change in check.changes(each)
    ]
    if edits:
        layout.show(f"Check the vendor's own page, then change {check.path}:", *edits)
    if faults := [f"  {fault}" for fault in check.order_faults]:
        remedy = "Reorder routing.tier_map and escalation_order, or look at each cost_ratio."
        layout.show("The ladder's order does not survive:", *faults, remedy)
    else:
        layout.show("The ladder's order survives these prices.")


def _prices(each: "Drift", listed: bool) -> str:
    if listed and each.state in ("unlisted", "free"):
        return "-"
    changes = each.changes if listed else {}
    names = ("cost_input_per_mtok", "cost_output_per_mtok")
    return "/".join(f"{float(changes.get(x, getattr(each.lane.model, x))):g}" for x in names)
