"""The registry's prices beside the table in genai-prices, with the lines that would change."""

from datetime import datetime
from importlib.metadata import version
from typing import Any

from ladder.provider_registry.registry import Registry
from ladder.routing import drift
from ladder.routing.drift import Drift


class PriceCheck:
    def __init__(self, registry: Registry, now: datetime) -> None:
        self._registry, self.path = registry, registry.path
        self.table = f"genai-prices {version('genai-prices')}"
        self.drifts = [drift.compare(lane, now) for lane in registry.lanes.values()]
        self.order_faults = drift.broken_order(registry, self.drifts)

    def to_dict(self) -> dict[str, Any]:
        return {
            "table": self.table,
            "lanes": [
                {"lane": each.lane.name, "state": each.state, "changes": self.changes(each)}
                for each in self.drifts
            ],
            "order_survives": not self.order_faults,
            "order_faults": self.order_faults,
        }

    def changes(self, each: Drift) -> list[dict[str, Any]]:
        place = ("providers", each.lane.provider_name, "models", each.lane.model_name)
        return [
            {
                "line": self._registry.document.line((*place, field)),
                "field": field,
                "registry": float(getattr(each.lane.model, field)),
                "table": float(price),
            }
            for field, price in each.changes.items()
        ]
