"""What `validate-ladder` warns of: legal, but probably not meant."""

import difflib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any

from pydantic import BaseModel

from ladder.escalation import Forecast, Position, forecast
from ladder.provider_registry.registry import Lane, Registry
from ladder.provider_registry.schema import Policy
from ladder.support.documents import Place

STALE_AFTER_DAYS = 90


def paths(registry: Registry, policy: Policy) -> dict[str, Forecast]:
    """For each entry tier, the attempts that a run of rejections would take."""
    starts, rules = registry.starts(policy), registry.rules(policy)
    return {
        name: forecast(Position(name if name in starts else starts[0]), rules)
        for name in registry.entry_tiers
    }


def warnings(registry: Registry, policy: Policy, today: date) -> list[str]:
    return [
        *_unreachable(registry, policy),
        *_dear_fallbacks(registry),
        *(text for lane in registry.lanes_in_use for text in _about_lane(lane, today)),
        *_unknown_keys(registry),
    ]


def _unreachable(registry: Registry, policy: Policy) -> Iterator[str]:
    lowest = registry.starts(policy)[0]
    path = paths(registry, policy)[lowest]
    for name in registry.order[registry.order.index(lowest) :]:
        if name not in path.attempts:
            yield (
                f"{name} is unreachable from {lowest}: a run of rejections ends first "
                f"({path.stop_reason}). Raise that limit under policy to reach it."
            )
    fallbacks = {lane for tier in registry.tiers.values() for lane in tier.fallbacks}
    for name, tier in registry.tiers.items():
        used = name in (*registry.order, registry.file.routing.grader) or tier.primary in fallbacks
        if not used:
            yield f"{name} is unreachable: it is neither in escalation_order nor a fallback."


def _dear_fallbacks(registry: Registry) -> Iterator[str]:
    for tier in registry.tiers.values():
        for lane in tier.fallbacks:
            if above := registry.dearer_than_next_rung(tier, lane):
                yield (
                    f"{tier.name}'s fallback {lane.name} (${lane.price} per Mtok out) is dearer "
                    f"than the next rung up, {above.name} (${above.primary.price})."
                )


def _about_lane(lane: Lane, today: date) -> Iterator[str]:
    model, protocol = lane.model, lane.provider.protocol
    if protocol is None:
        yield f"{lane.name} cannot run (tool_missing): its provider has no protocol."
    if not (model.cost_input_per_mtok or model.cost_output_per_mtok):
        return
    if protocol == "command" and model.max_cost_per_call_usd is None:
        yield f"{lane.name} has no max_cost_per_call_usd, and tokens cannot bound an agent's spend."
    source, checked = model.price_source or "unverified", model.price_checked_at
    if checked is None or source.lower().startswith("unverified"):
        yield f"{lane.name}'s price is unverified. Set price_source and price_checked_at."
    if checked and (age := (today - checked).days) > STALE_AFTER_DAYS:
        yield f"{lane.name}'s price is {age} days old. `ladder prices` looks for drift."


def _unknown_keys(registry: Registry) -> Iterator[str]:
    places: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for place, holder in _extras(registry.file, ()):
        key = str(place[-1])
        close = difflib.get_close_matches(key, type(holder).model_fields, n=1, cutoff=0.8)
        places[key, f" Did you mean {close[0]!r}?" if close else ""].append(place)
    for (_, hint), (first, *others) in places.items():
        more = f" (here and in {len(others)} more places)" if others else ""
        yield f"{registry.document.locate(first)}: unknown key, ignored{more}.{hint}"


def _extras(value: Any, place: Place) -> Iterator[tuple[Place, BaseModel]]:
    if isinstance(value, BaseModel):
        yield from (((*place, key), value) for key in value.model_extra or ())
        value = vars(value)
    if isinstance(value, dict | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _extras(item, (*place, key))
