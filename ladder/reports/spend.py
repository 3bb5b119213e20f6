"""The report: the ledger's figures, set beside the registry's budgets and top rung."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from ladder.calibration import costs
from ladder.calibration.intervals import wilson
from ladder.domain.budgets import Limit
from ladder.domain.money import PER_USD, dollars, to_usd
from ladder.errors import UsageError
from ladder.provider_registry.registry import Registry
from ladder.reports.claims import stated
from ladder.reports.overview import Overview, overview_of
from ladder.store.spend import GROUPINGS, Figures, Group, Scope
from ladder.store.store import Store
from ladder.support import periods
from ladder.support.data_files import suggestion
from ladder.support.periods import Moment
from ladder.support.plural import counted

HEADERS = ("tasks", "accepted", "pass rate", "per accepted", "calls", "spend")


class Waiting(NamedTuple):
    staged: int
    worst_case: int
    needs_review: int
    at_provider: int


@dataclass(frozen=True)
class Report:
    scope: Scope
    by: str
    figures: Figures
    limits: list[Limit]
    top_tier: str
    comparison: costs.Comparison  # of the present answers with the top tier alone
    never_asked: int  # rows that only a student answered
    claims: list[dict[str, Any]]
    waiting: Waiting
    checks_form_only: bool  # of some of the tasks
    overview: Overview | None  # of one batch or job

    def __repr__(self) -> str:
        return f"<Report: {'; '.join(f'{name} {figure}' for name, figure, _ in self.headlines)}>"

    @property
    def title(self) -> str:
        since, batch = self.scope
        start = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(since))
        return (f"Spend since {start}" if since else "All spend") + (
            f" on {batch}" if batch else ""
        )

    @property
    def headlines(self) -> list[tuple[str, str, str]]:
        """The figures that open a report, each with its name and a detail."""
        spend, waiting = self.figures.spend, self.waiting
        tasks, present, alone = self.comparison
        each = present / tasks if tasks else 0
        rate = f", or {dollars(each * 1000)} per 1,000" if 0 < each < PER_USD / 100 else ""
        waits = {
            f"staged, at most {dollars(waiting.worst_case)}": waiting.staged,
            "for your review": waiting.needs_review,
            "out at a provider": waiting.at_provider,
        }
        apart = {
            "answers since replaced": spend.replaced,
            "trials and the like": spend.trials_and_advice,
        }
        others = "".join(f"; {dollars(x)} on {name}" for name, x in apart.items() if x)
        on_tasks = f"{dollars(present)} " * bool(others) + f"on {counted(tasks, 'task')}{rate}"
        share = self.saving
        found = []
        if self.overview:
            found.append(("Rows done", f"{self.overview.done:,}", f"of {self.overview.rows:,}"))
        found += [
            ("Spent", dollars(spend.total), on_tasks + others),
            (
                f"{self.top_tier} alone",
                dollars(alone),
                "an estimate, for one attempt at each task",
            ),
        ]
        if share is not None:
            name, than = ("Saved", "less") if share >= 0 else ("Extra cost", "more")
            detail = f"{abs(share):.0%} {than} than {self.top_tier} alone"
            detail += ", so far" * bool(waiting.staged)
            detail += f"; the present answers cost {dollars(present)}" * bool(others)
            found.append((name, dollars(abs(alone - present)), detail))
        return [
            *found,
            (
                "Waiting",
                f"{sum(waits.values()):,}",
                "; ".join(f"{n:,} {what}" for what, n in waits.items() if n) or "nothing waits",
            ),
        ]

    @property
    def saving(self) -> float | None:
        """None until some answer has been delivered."""
        total, (_, spent, alone) = self.figures.total, self.comparison
        has_answers = total.accepted or total.unverified or self.never_asked
        is_done = has_answers or (self.overview and self.overview.done)
        return 1 - spent / alone if alone and is_done else None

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
            "rows that calibrate drew at random": spend.sample,
            "fallbacks": spend.fallbacks,
            "the grader": spend.grader,
        }
        listed = "; ".join(f"{dollars(cost)} on {name}" for name, cost in parts.items() if cost)
        lines = [f"The spend includes {listed}."] if listed else []
        if trials := spend.trials_and_advice:
            lines.append(f"The table leaves out {dollars(trials)} for trials and the like.")
        if self.never_asked:
            rows = counted(self.never_asked, "row")
            lines.append(f"The table leaves out {rows} that the student answered with no call.")
        if self.checks_form_only:
            lines.append(
                "Some checks test only the form of an answer, so the pass rate is not accuracy. It "
                "counts the answers that had the right form, unless you corrected them or "
                "`calibrate` staged them as doubtful."
            )
        if spend.estimated:
            lines.append(
                f"{dollars(spend.total - spend.estimated)} was measured. "
                f"{dollars(spend.estimated)} is estimated, for calls that were cut off or "
                "reported no usage, and your bill for those may be far lower."
            )
        if unverified := figures.total.unverified:
            lines.append(
                f"The pass rate and the cost per accepted task leave out "
                f"{counted(unverified, 'task')} with no check."
            )
        if saved := figures.tokens.cache_saved:
            verb = "saved" if saved > 0 else "has so far cost"
            hits = counted(figures.tokens.cache_hits, "call")
            lines.append(f"Prompt caching {verb} {dollars(abs(saved))}, with hits on {hits}.")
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
                "To see how often a check accepts a wrong answer, run `ladder review --sample 20`."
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
            "top_rung": {
                "tier": self.top_tier,
                "estimated_cost_usd": to_usd(self.comparison.alone),
            },
            "saving": {
                "usd": to_usd(self.comparison.alone - self.comparison.spent),
                "share": self.saving,
            },
            "batch": self.scope.batch,
            "rows": self.overview and {"total": self.overview.rows, "done": self.overview.done},
            "shares": [x.to_dict() for x in self.overview.shares] if self.overview else [],
            "nights": [x.to_dict() for x in self.overview.nights] if self.overview else [],
            "checks_form_only": self.checks_form_only,
            "waiting": {
                "staged": self.waiting.staged,
                "max_cost_usd": to_usd(self.waiting.worst_case),
                "needs_review": self.waiting.needs_review,
                "at_provider": self.waiting.at_provider,
            },
            "tokens": {
                name: getattr(figures.tokens, name) for name in ("input", "cached", "output")
            },
            "cache": {
                "hits": figures.tokens.cache_hits,
                "saved_usd": to_usd(figures.tokens.cache_saved),
            },
            "calibrations": self.claims,
            "false_accepts": {
                "audited": audited,
                "wrong": wrong,
                "rate": wrong / audited if audited else None,
                "interval": list(wilson(wrong, audited)) if audited else None,
            },
        }


def build(
    store: Store, registry: Registry, since: Moment | None, batch: str | None, by: str
) -> Report:
    if by not in GROUPINGS:
        raise UsageError(f"a report cannot be by {by!r}. {suggestion(by, GROUPINGS)}")
    if batch is not None:
        store.jobs.require(batch)
    queries = store.spend
    scope = Scope(periods.moment(since or ("all" if batch else "7d"), "--since"), batch)
    claims = [each.to_dict() for each in stated(store, scope.batch, scope.since)]
    figures, top = queries.figures(scope, by), registry.tiers[registry.order[-1]]
    if by == "tier":
        rank = {name: at for at, name in enumerate(registry.tiers)}
        figures.groups.sort(key=lambda group: rank.get(group.name, len(rank)))
    estimate = costs.against(top.primary, queries, scope)
    limits = queries.limits(registry.file.budget)
    waiting = Waiting(*store.listings.waiting(scope.batch))
    form_only = any(x.last_run.task.checks_form_only for x in store.chains(queries.examples(scope)))
    overview = None if batch is None else overview_of(store, batch, scope.since)
    free = sum(count for _, count in queries.never_asked(scope))
    return Report(
        scope, by, figures, limits, top.name, estimate, free, claims, waiting, form_only, overview
    )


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
