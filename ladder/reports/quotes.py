"""What a dry run returns."""

from dataclasses import dataclass
from typing import Any

from ladder.reports.data import Data, repr_of

_OF_A_BATCH = ("tasks", "to_run", "corrections_set_aside")


@dataclass
class DispatchQuote(Data):
    status: str
    tier: str | None
    task_class: str | None
    attempts: list[str]
    stop_reason: str | None
    likely_cost_usd: float
    max_cost_usd: float
    max_cost_now_usd: float  # if nothing is promoted
    task_classes: list[str]
    tasks: int
    to_run: int
    corrections_set_aside: int
    _is_batch: bool
    _likely_basis: str

    __repr__ = repr_of("to_run", "tier", "likely_cost_usd", "max_cost_usd")

    def to_dict(self) -> dict[str, Any]:
        return {
            x: value
            for x, value in super().to_dict().items()
            if self._is_batch or x not in _OF_A_BATCH
        }


@dataclass(eq=False)
class PromotionQuote(Data):
    status: str
    count: int
    likely_cost_usd: float
    max_cost_usd: float
    _likely_basis: str

    __repr__ = repr_of("count", "likely_cost_usd", "max_cost_usd")
