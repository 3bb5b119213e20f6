"""A dry run: what would run, and what it might cost."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ladder.api.reruns import Rerun
from ladder.domain import transitions
from ladder.domain.money import to_usd
from ladder.domain.progress import Progress
from ladder.domain.records import Chain
from ladder.domain.submission import Submission
from ladder.errors import UsageError
from ladder.escalation import Position
from ladder.jobs import prompts
from ladder.jobs.batch import Batch
from ladder.lanes.drivers import unavailable_reason
from ladder.plans import quotes
from ladder.plans.estimator import CostEstimator
from ladder.provider_registry.registry import Registry
from ladder.reports.data import Data
from ladder.runner.resume import require_same_work
from ladder.store.store import Store


@dataclass
class Plan(Data):
    status: str
    tier: str
    task_class: str
    attempts: list[str]
    stop_reason: str | None
    likely_cost_usd: float
    max_cost_usd: float
    tasks: int
    to_run: int
    max_cost_now_usd: float  # if nothing is promoted
    task_classes: list[str]
    _is_batch: bool
    _likely_basis: str

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() if self._is_batch else _without_counts(super().to_dict())


def _without_counts(data: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name not in ("tasks", "to_run")}


class Planner:
    def __init__(
        self,
        registry: Registry,
        store: Store,
        progress: Progress,
        retry_halted: bool,
        provider_batch: bool,
    ) -> None:
        self._provider_batch = provider_batch
        self._registry, self._store, self._progress = registry, store, progress
        self._retry_halted = retry_halted

    def single(self, submission: Submission) -> Plan:
        if known := submission.key is not None and self._store.by_key("", submission.key):
            require_same_work(known, submission)
        if submission.route:
            self._progress.note(submission.route)
        return self._plan([(submission, known or None, True)], submission, None)

    def batch(self, batch: Batch, name: str | None, limit: int | None) -> Plan:
        if not batch:
            raise UsageError("there are no rows to quote.")
        rerun = Rerun(self._store, name, batch)
        if rerun.warning:
            self._progress.warn(rerun.warning)
        if self._provider_batch:
            rerun.require_batchable(self._registry, limit, self._retry_halted)
        turns = (turn for _, turn in rerun.rows(limit, self._retry_halted))
        rows = ((each, rerun.chain_of(each), may_start) for each, may_start in turns)
        return self._plan(rows, batch[0], name or "")

    def _plan(
        self,
        rows: Iterable[tuple[Submission, Chain | None, bool]],
        first: Submission,
        batch: str | None,
    ) -> Plan:
        classes: Counter[str] = Counter()
        shown: dict[str, quotes.Quote] = {}  # the first for each tier
        likely = now = worst = to_run = 0
        estimates = CostEstimator(self._registry, self._store, self._provider_batch)
        for submission, known, may_start in rows:
            classes[submission.task.task_class] += 1
            if may_start and (not known or transitions.can_resume(known, self._retry_halted)):
                quote = self._quote(submission, known)
                if self._provider_batch:
                    quote = self._batched(quote, submission, known)
                shown.setdefault(quote.tier, quote)
                tier = self._registry.tiers[quote.tier]
                likely += estimates.cost(submission.task, tier, batch or "")
                now += quote.dispatch
                worst, to_run = worst + quote.chain, to_run + 1
        for name in shown:
            if blocked := unavailable_reason(lane := self._registry.tiers[name].primary):
                self._progress.warn(f"{lane.name} could not run: {blocked.reason}")
        example = next(iter(shown.values()), None) or self._quote(first, None)
        return Plan(
            "planned",
            example.tier,
            classes.most_common(1)[0][0],
            example.attempts,
            example.stop_reason,
            likely_cost_usd=to_usd(likely),
            max_cost_usd=to_usd(worst),
            tasks=classes.total(),
            to_run=to_run,
            max_cost_now_usd=to_usd(now),
            task_classes=list(classes),
            _is_batch=batch is not None,
            _likely_basis=estimates.basis,
        )

    def _batched(
        self, quote: quotes.Quote, submission: Submission, known: Chain | None
    ) -> quotes.Quote:
        """With one discounted attempt in place of those on its first tier."""
        policy, tier = self._registry.policy(submission.mode), self._registry.tiers[quote.tier]
        reasons = prompts.latest_reasons(known, known.last_run) if known else ()
        once = quotes.of_batched(policy, submission.task, tier, reasons)
        attempts = [quote.tier, *(name for name in quote.attempts if name != quote.tier)]
        return quote._replace(
            attempts=attempts, dispatch=once, chain=quote.chain - quote.dispatch + once
        )

    def _quote(self, submission: Submission, known: Chain | None) -> quotes.Quote:
        registry, position = self._registry, Position(submission.tier)
        if known and known.last_run.tier in registry.tiers:
            position = known.position(known.last_run)
        return quotes.of_chain(
            registry, registry.policy(submission.mode), submission.task, position
        )
