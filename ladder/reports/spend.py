"""The report: the ledger's figures, set beside the registry's budgets and top rung."""

import math
import time
from dataclasses import dataclass
from typing import Any

from ladder.domain.budgets import Limit
from ladder.domain.money import dollars, to_usd
from ladder.lanes import pricing
from ladder.lanes.messages import Usage
from ladder.provider_registry.registry import Registry
from ladder.store.spend import Figures, Group, SpendQueries
from ladder.support.plural import counted

_Z_95 = 1.96
HEADERS = ("tasks", "accepted", "pass rate", "per accepted", "calls", "spend")


@dataclass(frozen=True)
class Report:
    since: float
    by: str
    figures: Figures
    limits: list[Limit]
    top_tier: str
    top_estimate: int

    @property
    def title(self) -> str:
        start = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(self.since))
        return f"Spend since {start}" if self.since else "All spend"

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return [_row(group) for group in (*self.figures.groups, self.figures.total)]

    @property
    def climbs(self) -> list[tuple[str, ...]]:
        return [
            (
                f"{each.tier_from} → {each.tier_to}",
                each.failure_class,
                *(f"{n:,}" for n in each[3:]),
            )
            for each in self.figures.climbs
        ]

    @property
    def remarks(self) -> list[str]:
        figures, spend = self.figures, self.figures.spend
        parts = {
            "answers that were not accepted": spend.not_accepted,
            "fallbacks": spend.fallbacks,
            "the grader": spend.grader,
            "trials and advice, which the table leaves out": spend.trials_and_advice,
        }
        listed = "; ".join(f"{dollars(cost)} on {name}" for name, cost in parts.items() if cost)
        lines = [f"Spent {dollars(spend.total)}" + (f", with {listed}." if listed else ".")]
        if spend.estimated:
            lines.append(
                f"Of that, {dollars(spend.total - spend.estimated)} was measured. "
                f"{dollars(spend.estimated)} is estimated, for calls that were cut off or "
                "reported no usage, and your bill for those may be far lower."
            )
        if unverified := figures.total.unverified:
            lines.append(
                f"The pass rate and the cost per accepted task leave out "
                f"{counted(unverified, 'task')} with no check."
            )
        if self.top_estimate:
            lines.append(
                f"Estimate: {self.top_tier} alone would have cost {dollars(self.top_estimate)}, "
                "with one attempt per task and the same tokens. Its pass rate is not known."
            )
        lines += [
            f"{each.name}: {dollars(each.left)} left of {dollars(each.amount)}"
            + (f", with {dollars(each.held)} held." if each.held else ".")
            for each in self.limits
        ]
        if figures.audited:
            low, high = wilson(figures.false_accepts, figures.audited)
            lines.append(
                f"False accepts: {figures.false_accepts} of {figures.audited} audited, "
                f"{figures.false_accepts / figures.audited:.0%} "
                f"(95% interval {low:.0%} to {high:.0%})."
            )
        elif figures.total.accepted:
            lines.append(
                "False accepts: not measured. `ladder review --sample 20` audits the checks."
            )
        return lines

    def to_dict(self) -> dict[str, Any]:
        figures, wrong, audited = self.figures, self.figures.false_accepts, self.figures.audited
        spend = figures.spend._asdict() | {
            "measured": figures.spend.total - figures.spend.estimated
        }
        return {
            "by": self.by,
            "groups": [_group_data(group) for group in figures.groups],
            "total": _group_data(figures.total),
            "spend_usd": {name: to_usd(cost) for name, cost in spend.items()},
            "climbs": [climb._asdict() for climb in figures.climbs],
            "budget_left_usd": {
                x.name.removeprefix("budget."): to_usd(x.left) for x in self.limits
            },
            "top_rung": {"tier": self.top_tier, "estimated_cost_usd": to_usd(self.top_estimate)},
            "false_accepts": {
                "audited": audited,
                "wrong": wrong,
                "rate": wrong / audited if audited else None,
                "interval": list(wilson(wrong, audited)) if audited else None,
            },
        }


def build(queries: SpendQueries, registry: Registry, since: float, by: str) -> Report:
    figures, top = queries.figures(since, by), registry.tiers[registry.order[-1]]
    if by == "tier":
        rank = {name: at for at, name in enumerate(registry.tiers)}
        figures.groups.sort(key=lambda group: rank.get(group.name, len(rank)))
    estimate = pricing.rates(top.primary.model, 0).cost(Usage(*figures.first_tokens))
    limits = queries.limits(registry.file.budget)
    return Report(since, by, figures, limits, top.name, estimate)


def wilson(hits: int, tries: int) -> tuple[float, float]:
    """Wilson's 95% interval, which unlike the usual one holds for small samples and no hits."""
    share, pull = hits / tries, _Z_95**2 / tries
    centre = (share + pull / 2) / (1 + pull)
    half = _Z_95 * math.sqrt((share * (1 - share) + pull / 4) / tries) / (1 + pull)
    return max(0, centre - half), min(1, centre + half)


def _row(group: Group) -> tuple[str, ...]:
    return (
        group.name,
        f"{group.tasks:,}",
        f"{group.accepted:,}",
        "-" if group.pass_rate is None else f"{group.pass_rate:.1%}",
        "-" if group.cost_per_accepted is None else dollars(group.cost_per_accepted),
        f"{group.calls:,}",
        dollars(group.cost),
    )


def _group_data(group: Group) -> dict[str, Any]:
    each = group.cost_per_accepted
    return {
        "name": group.name,
        "tasks": group.tasks,
        "accepted": group.accepted,
        "unverified": group.unverified,
        "pass_rate": group.pass_rate,
        "cost_per_accepted_usd": None if each is None else to_usd(each),
        "calls": group.calls,
        "cost_usd": to_usd(group.cost),
    }
