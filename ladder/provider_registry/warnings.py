"""What `validate-ladder` warns of: legal, but probably not meant."""

import difflib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from ladder.escalation import Forecast, Position, forecast
from ladder.provider_registry.registry import Lane, Registry
from ladder.provider_registry.schema import Policy
from ladder.support.data_files import Place

STALE_AFTER_DAYS = 90
_LOWEST_PRICE, _HIGHEST_PRICE = Decimal("0.004"), 1000
# What each protocol adds to base_url, and the endings that would then be doubled.
_ADDED_PATHS: dict[str, tuple[str, tuple[str, ...]]] = {
    "openai": ("/chat/completions", ("/chat/completions", "/completions", "/responses")),
    "responses": ("/responses", ("/chat/completions", "/responses")),
    "anthropic": ("/v1/messages", ("/v1/messages", "/v1")),
}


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
        *_doubled_paths(registry),
        *_unknown_keys(registry),
    ]


def no_protocol(lane: Lane) -> str:
    return (
        f"its provider has no protocol. Set providers.{lane.provider_name}.protocol to openai, "
        "responses, anthropic, local or command"
    )


def doubtful_price(lane: Lane) -> str | None:
    """A price in the wrong unit makes every budget meaningless."""
    for key in ("cost_input_per_mtok", "cost_output_per_mtok"):
        if (price := getattr(lane.model, key)) and not _LOWEST_PRICE <= price <= _HIGHEST_PRICE:
            return (
                f"{lane.name}'s {key} is {price:f}, which is too "
                f"{'low' if price < _LOWEST_PRICE else 'high'} to be dollars per million tokens. "
                "Check the unit."
            )
    return None


def _doubled_paths(registry: Registry) -> Iterator[str]:
    for name, provider in registry.file.providers.items():
        added, endings = _ADDED_PATHS.get(provider.protocol or "", ("", ()))
        url = (provider.base_url or "").partition("?")[0].rstrip("/")
        if ending := next((each for each in endings if url.endswith(each)), None):
            yield f"{name}'s requests would go to {url}{added}. Remove {ending} from its base_url."


def _unreachable(registry: Registry, policy: Policy) -> Iterator[str]:
    lowest = registry.starts(policy)[0]
    path = paths(registry, policy)[lowest]
    for name in registry.order[registry.order.index(lowest) :]:
        if name not in path.attempts:
            yield (
                f"{name} is unreachable from {lowest}: a run of rejections ends first "
                f"({path.stop_reason}). Raise that limit under policy to reach it."
            )
    fallbacks = {
        x for tier in registry.tiers.values() for x in (*tier.fallbacks, tier.second_opinion)
    }
    for name, tier in registry.tiers.items():
        used = name in (*registry.order, registry.file.routing.grader) or tier.primary in fallbacks
        if not used:
            yield f"{name} is unreachable: it is neither in escalation_order nor a fallback."


def _dear_fallbacks(registry: Registry) -> Iterator[str]:
    for tier in registry.tiers.values():
        entries = registry.file.routing.tier_map[tier.name].fallback
        for lane, entry in zip(tier.fallbacks, entries, strict=True):
            if not entry.last_resort and (above := registry.dearer_than_next_rung(tier, lane)):
                yield (
                    f"{tier.name}'s fallback {lane.name} (${lane.price} per Mtok out) is dearer "
                    f"than the next rung up, {above.name} (${above.primary.price}). If that is "
                    "meant, give it `last_resort: true`."
                )


def _about_lane(lane: Lane, today: date) -> Iterator[str]:
    model, protocol = lane.model, lane.provider.protocol
    if protocol is None:
        yield f"{lane.name} cannot run (tool_missing): {no_protocol(lane)}."
    if doubt := doubtful_price(lane):
        yield doubt
    if protocol == "practice" or not (model.cost_input_per_mtok or model.cost_output_per_mtok):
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
