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
    if not (entry := _entry_for(lane)):
        paid = model.cost_input_per_mtok or model.cost_output_per_mtok
        return Drift(lane, "unlisted" if paid else "free", {})
    rates = peak_rates(entry, now).items()
    changes = {field: rate for field, rate in rates if getattr(model, field) not in (None, rate)}
    state: Any = "retired" if entry.deprecated else "drifted" if changes else "same"
    return Drift(lane, state, changes, entry.price_comments if entry.deprecated else None)


def peak_rates(entry: Any, now: datetime) -> dict[str, Decimal]:
    """By the registry's names. It holds peak prices, so every hour of the coming week counts."""
    week = [entry.get_prices(now + timedelta(hours=hour)) for hour in range(7 * 24)]
    found = {}
    for ours, theirs in _FIELDS.items():
        rates = [_base(getattr(prices, theirs, None)) for prices in week]
        if known := [rate for rate in rates if rate is not None]:
            found[ours] = max(known)
    return found


def long_prompt(entry: Any, now: datetime) -> dict[str, float]:
    """The registry's `long_prompt`, if the model charges more past some length."""
    prices = {x: getattr(entry.get_prices(now), theirs, None) for x, theirs in _FIELDS.items()}
    steps = {field: getattr(price, "tiers", []) for field, price in prices.items() if price}
    if not (starts := [tiers[0].start for tiers in steps.values() if tiers]):
        return {}
    rates = {x: float(tiers[-1].price if tiers else prices[x] or 0) for x, tiers in steps.items()}
    return {"above_tokens": min(starts), **rates}


def listed(model: str, *, provider: str | None = None, url: str | None = None) -> Any:
    """The table's entry, or None."""
    try:
        return get_snapshot().find_provider_model(model, None, provider, url)[1]
    except LookupError:
        return None


def broken_order(registry: Registry, drifts: list[Drift]) -> list[str]:
    """Neighbouring rungs whose output prices would no longer rise."""
    new = {each.lane: each.changes.get("cost_output_per_mtok", each.lane.price) for each in drifts}
    return [
        f"{upper.name} (${new[upper.primary]}) would be no dearer than "
        f"{lower.name} (${new[lower.primary]})"
        for lower, upper in pairwise(registry.tiers.values())
        if new[upper.primary] <= new[lower.primary] and upper.primary.price > lower.primary.price
    ]


def _entry_for(lane: Lane) -> Any:
    """By the address first. A model's name alone says nothing of what another host charges."""
    name, url = lane.api_name, lane.provider.base_url
    entry = (url and listed(name, url=url)) or listed(name, provider=lane.provider_name)
    return entry or (listed(name) if lane.provider.protocol == "command" else None)


def _base(price: Any) -> Decimal | None:
    """A tiered price starts at its base, as the registry's does."""
    base: Decimal | None = getattr(price, "base", price)
    return base
