"""The registry's prices against the table that genai-prices carries. Nothing is fetched."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any, Literal

from genai_prices.data_snapshot import get_snapshot

from ladder.provider_registry.registry import Lane, Registry

_FIELDS = {
    "cost_input_per_mtok": "input_mtok",
    "cost_cached_input_per_mtok": "cache_read_mtok",
    "cost_cache_write_per_mtok": "cache_write_mtok",
    "cost_output_per_mtok": "output_mtok",
}


@dataclass(frozen=True)
class Drift:
    lane: Lane
    state: Literal["same", "drifted", "retired", "unlisted", "free"]
    changes: dict[str, Decimal]  # a field of the registry, and the table's value for it
    comment: str | None = None


def compare(lane: Lane, now: datetime) -> Drift:
    model = lane.model
    if not (listed := _listed(lane)):
        paid = model.cost_input_per_mtok or model.cost_output_per_mtok
        return Drift(lane, "unlisted" if paid else "free", {})
    # A registry holds peak prices, so every hour of the coming week is looked at.
    week = [listed.get_prices(now + timedelta(hours=hour)) for hour in range(7 * 24)]
    changes = {}
    for ours, theirs in _FIELDS.items():
        rates = [_base(getattr(prices, theirs, None)) for prices in week]
        peak = max((rate for rate in rates if rate is not None), default=None)
        if peak is not None and getattr(model, ours) not in (None, peak):
            changes[ours] = peak
    state: Any = "retired" if listed.deprecated else "drifted" if changes else "same"
    return Drift(lane, state, changes, listed.price_comments if listed.deprecated else None)


def broken_order(registry: Registry, drifts: list[Drift]) -> list[str]:
    """Neighbouring rungs whose output prices would no longer rise."""
    new = {each.lane: each.changes.get("cost_output_per_mtok", each.lane.price) for each in drifts}
    return [
        f"{upper.name} (${new[upper.primary]}) would be no dearer than "
        f"{lower.name} (${new[lower.primary]})"
        for lower, upper in pairwise(registry.tiers.values())
        if new[upper.primary] <= new[lower.primary] and upper.primary.price > lower.primary.price
    ]


def _listed(lane: Lane) -> Any:
    """By the address first. A model's name alone says nothing of what another host charges."""
    provider = lane.provider
    ways = (
        [{"provider_id": None, "provider_api_url": provider.base_url}] if provider.base_url else []
    )
    ways.append({"provider_id": lane.provider_name, "provider_api_url": None})
    if provider.protocol == "command":
        ways.append({"provider_id": None, "provider_api_url": None})
    for way in ways:
        try:
            return get_snapshot().find_provider_model(lane.api_name, None, **way)[1]
        except LookupError:
            continue
    return None


def _base(price: Any) -> Decimal | None:
    """A tiered price starts at its base, as the registry's does."""
    base: Decimal | None = getattr(price, "base", price)
    return base
