"""Signs that a call cost something other than the registry's price for its lane."""

from collections.abc import Mapping
from typing import Any

from ladder.lanes.messages import Reply, dig, number, parse_json, text_of
from ladder.provider_registry.registry import Lane

_NO_DEARER = {
    "service_tier": ("", "default", "standard", "auto", "on_demand", "flex", "batch"),
    "inference_geo": ("", "global", "not_available"),
}


def dearer_rates(*places: Any) -> tuple[str, ...]:
    """Warnings, for the parts of a reply that may name the rate at which it was billed."""
    return tuple(
        f"a reply's {name} is {found[:40]!r}, which may cost more than the registry's prices, so "
        "the ledger may be low"
        for name, usual in _NO_DEARER.items()
        for found in {text_of(dig(place, name)) for place in places}
        if found not in usual
    )


def through_litellm(lane: Lane, reply: Reply, headers: Mapping[str, str]) -> Reply:
    """A LiteLLM gateway says in its headers what it charged, and if it used another model."""
    if not (reply.usage or reply.text):
        return reply
    # The headers of a stream are sent before its cost is known, and give it as 0.
    cost = number(parse_json(headers.get("x-litellm-response-cost", ""))) or reply.cost_usd
    reply = reply.but(cost_usd=cost)
    if not number(parse_json(headers.get("x-litellm-attempted-fallbacks", ""))):
        return reply
    model = headers.get("x-litellm-model-group") or "another model"
    warning = f"the gateway answered for {lane.name} with {model[:100]}"
    if cost is None:
        warning += ", and gave no cost. The reservation is booked as an estimate, and may be low"
        reply = reply.but(unreported="all")
    return reply.but(model=model, warnings=(*reply.warnings, warning))
