from itertools import groupby
from typing import Annotated, Any

import typer

from ladder.cli.context import Context
from ladder.cli.options import option
from ladder.provider_registry.load import RegistryError
from ladder.provider_registry.registry import Registry

EXAMPLE = "ladder validate-ladder anthropic --mode deep"


def command(
    context: Context,
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="FILE", help="A path or a name; else the registry in use.", show_default=False
        ),
    ] = None,
    mode: Annotated[
        str | None,
        option(value="NAME", help="Use the policy of this name, from the registry's `modes`."),
    ] = None,
) -> None:
    """Check a registry, and show which tiers a task would go through."""
    context.common.registry = file or context.common.registry
    try:
        validation = context.ladder.validate(mode=mode)
    except RegistryError as error:
        if context.json:
            context.print_json(
                {"valid": False, "errors": error.faults, "warnings": [], "paths": {}}
            )
        raise
    if context.json:
        context.print_json(validation.to_dict())
        return
    _show(validation._registry, validation.paths)
    for warning in validation.warnings:
        context.warn(warning)


def _show(registry: Registry, paths: dict[str, dict[str, Any]]) -> None:
    from ladder.cli import layout

    least = min((tier.cost for tier in registry.tiers.values() if tier.cost), default=1)
    rungs = [
        (
            tier.name,
            f"{round(tier.cost / least, 1).normalize():f}x",
            f"{tier.primary.model.cost_input_per_mtok}/{tier.primary.price}",
            _role(registry, name),
            ", then ".join([tier.primary.name, *(lane.model_name for lane in tier.fallbacks)]),
        )
        for name, tier in registry.tiers.items()
    ]
    runs = [(name, _attempts(x["attempts"]), x["stop_reason"]) for name, x in paths.items()]
    layout.show(
        f"{registry.path} is valid\n",
        layout.table(("tier", ">relative cost", ">$/Mtok in/out", "role", "lanes*"), rungs),
        f"\nclimb: {' → '.join(registry.order)}\n",
        layout.table(("from", "if every answer is rejected*", "stops because"), runs),
    )


def _role(registry: Registry, tier: str) -> str:
    if tier in registry.entry_tiers:
        return "tasks can start here"
    return "only by climbing" if tier in registry.order else "-"


def _attempts(tiers: list[str]) -> str:
    counted = ((name, len(list(run))) for name, run in groupby(tiers))
    return ", ".join(name if count == 1 else f"{name} ({count} tries)" for name, count in counted)
