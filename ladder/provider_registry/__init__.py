"""The registry: providers, the price ladder, the climb and the limits.

The names in `__all__` are ladder's public Python interface. The submodules are private.
"""

from decimal import Decimal
from os import PathLike, fspath
from typing import NamedTuple

from ladder.provider_registry.load import RegistryError, find, load

__all__ = ["RegistryError", "Rung", "load_tier_ladder"]


class Rung(NamedTuple):
    tier: str
    provider: str
    model: str
    cost: Decimal
    fallback: tuple[tuple[str, str], ...]


def load_tier_ladder(registry: str | PathLike[str] | None = None) -> list[Rung]:
    """The price ladder, cheapest first. Raises `RegistryError`, which lists every fault.

    `registry` is a path or the name of a ready-made ladder. Without it, the registry is found as
    the command finds it.
    """
    loaded = load(find(None if registry is None else fspath(registry)))
    return [
        Rung(
            tier.name,
            tier.primary.provider_name,
            tier.primary.model_name,
            tier.cost,
            tuple((lane.provider_name, lane.model_name) for lane in tier.fallbacks),
        )
        for tier in loaded.tiers.values()
    ]
