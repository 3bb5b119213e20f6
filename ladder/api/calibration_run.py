"""Carries a calibration out: ask the sample, find the cut, and keep or stage every other row."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial

from ladder.api.calibration_plan import CalibrationPlan
from ladder.api.run import Run
from ladder.calibration import one_sample
from ladder.calibration.one_sample import Target
from ladder.domain import transitions
from ladder.domain.budgets import CommandBudget
from ladder.domain.money import to_usd
from ladder.domain.records import Chain, Outcome, Status
from ladder.errors import AlreadyClaimed
from ladder.provider_registry.registry import Registry
from ladder.reports import calibration as reports
from ladder.reports.calibration import Calibration, Costs, Pair
from ladder.reports.results import EXIT_CODES
from ladder.runner import promotion, reference
from ladder.runner.loop import Steps
from ladder.store.calibrations import Claim, FrozenRow
from ladder.store.store import Store
from ladder.support.plural import counted

Runs = Callable[..., AbstractContextManager[Run]]
_UNFINISHED = (Status.UNAVAILABLE, Status.OVER_BUDGET, Status.PENDING)


class CalibrationRun:
    def __init__(
        self,
        registry: Registry,
        store: Store,
        plan: CalibrationPlan,
        runs: Runs,
        budget: CommandBudget,
    ) -> None:
        self._registry, self._store, self._plan = registry, store, plan
        self._runs, self._budget = runs, budget
        self._batch, self._cut = plan.draw.batch, 0
        self._stopped, self._exit_code = False, 0
        self._troubles: list[str] = []

    def quoted(self) -> Calibration:
        """It shows nothing of a stored draw's outcome, or other targets could be tried for free."""
        plan = self._plan
        provable = one_sample.tolerated(len(plan.ranked), len(plan.sample), plan.target) is not None
        costs = Costs(plan.spent, plan.likely_sample, plan.likely_alone, plan.worst)
        return reports.planned(
            self._blank(), plan.draw, costs, plan.to_ask, provable, plan.has_signal
        )

    def conduct(self, auto_climb: bool) -> Calibration:
        plan, calibrations = self._plan, self._store.calibrations
        draw = calibrations.add_target(self._batch, plan.target)
        self._each(self._unanswered(), self._ask_the_sample, asks=True)
        if (unanswered := self._unanswered()) or self._stopped:
            self._exit_code = self._exit_code or EXIT_CODES[Status.HALTED]
            result = self._result(calibrations.progress(draw).waiting)
            return reports.incomplete(result, len(unanswered), self._troubles)
        count, mismatches = len(plan.ranked), [x.rank for x in plan.sample if not x.matched]
        self._cut = one_sample.cut(count, len(plan.sample), mismatches, plan.target)
        free = (each for each in plan.with_chains(plan.ranked) if not _is_busy(each[1]))
        moving = [row for row, chain in free if self._must_move(row, chain)]
        self._each(moving, self._keep_or_stage)
        confidence = one_sample.claimed_confidence(map(Target._make, draw.tried))
        claim = Claim(plan.target.match, confidence, count, len(plan.rows) - count, self._cut)
        if self._stopped:
            return reports.incomplete(self._result(calibrations.progress(draw).waiting), 0, [])
        calibrations.certify(self._batch, claim)
        if auto_climb:
            self._each(
                self._staged(), partial(self._climb, approval="calibrate --auto-climb"), asks=True
            )
        draw = draw._replace(claim=claim)
        progress = calibrations.progress(draw)
        result = self._result(progress.waiting)
        return reports.certified(
            result, draw, progress, self._pairs(), self._costs(), self._troubles
        )

    def _each(
        self,
        rows: Sequence[FrozenRow],
        work: Callable[[Run, FrozenRow], Steps[Outcome] | Outcome],
        asks: bool = False,
    ) -> None:
        """`asks` says that the work sends the rows to the reference."""
        if not rows:
            return
        plan = self._plan
        with self._runs(tasks=len(rows), provider_batch=asks and plan.provider_batch) as run:
            for _, chain in plan.with_chains(rows if asks else ()):
                run.engine.calls.cache_prefixes.add(plan.tier.name, chain.last_run.task)
            run.results(rows, partial(work, run), keep=False)
        self._stopped = run.engine.stop.requested
        if out := run.summary.at_provider:
            self._troubles.append(f"A provider's batch has yet to answer {counted(out, 'row')}.")
        for status in filter(run.summary.statuses.get, _UNFINISHED):
            self._exit_code = max(self._exit_code, EXIT_CODES[status])
            reason = run.summary.reasons.get(status)
            if reason:
                self._troubles.append(f"{run.summary.statuses[status]:,} {status}: {reason}")

    def _unanswered(self) -> list[FrozenRow]:
        """Records each outcome once, so that no later verdict on the answer can change it."""
        plan = self._plan
        open_rows = [row for row in plan.sample if row.matched is None]
        for row, chain in plan.with_chains(open_rows):
            row.matched = reference.has_matched(chain, row, plan.draw.compare)
        known = {row.rank: row.matched for row in open_rows if row.matched is not None}
        self._store.calibrations.record_matches(self._batch, known)
        return [row for row in open_rows if row.matched is None]

    def _ask_the_sample(self, run: Run, row: FrozenRow) -> Steps[Outcome]:
        chain = self._store.find(row.dispatch_id).chain
        if not (reference.climb_of(chain, row) or _is_busy(chain)):
            with run.holding(chain.last_run.id) as active:
                run.engine.referee.stage(active, self._plan.tier.name, "drawn for the sample")
        return (yield from self._climb(run, row, "calibrate"))

    def _climb(self, run: Run, row: FrozenRow, approval: str) -> Steps[Outcome]:
        store, dispatcher = self._store, run.engine.dispatcher
        chain = store.find(row.dispatch_id).chain
        try:
            if chain.staged_dispatch:
                bundle = promotion.inspect(self._registry, store, chain.staged_dispatch.id)
                return (yield from dispatcher.promote(bundle, approval))
            held = store.claim_by_key(self._batch, chain.key or "", run.engine.owner, _resume)
            if held and held.owner == run.engine.owner.id:  # its check could not run last time
                return (yield from dispatcher.resume_held(held))
        except AlreadyClaimed:
            chain = store.find(row.dispatch_id).chain
        return Outcome(chain, chain.result_dispatch)

    def _is_kept(self, row: FrozenRow, chain: Chain) -> bool:
        still_stands = chain.last_run.id == row.dispatch_id and row.standing == "passing"
        above = still_stands and row.rank < self._cut
        return above and reference.is_keepable(chain.attempts[row.attempt or 0])

    def _must_move(self, row: FrozenRow, chain: Chain) -> bool:
        if row.sampled or row.standing == "reference" or chain.decided_by_operator:
            return False
        if self._is_kept(row, chain):
            return chain.last_run.status not in reference.PASSED
        return not reference.climb_of(chain, row)

    def _keep_or_stage(self, run: Run, row: FrozenRow) -> Outcome:
        referee = run.engine.referee
        with run.holding(self._store.find(row.dispatch_id).chain.last_run.id) as active:
            chain, kept = active.chain, self._is_kept(row, active.chain)
            if self._must_move(row, chain) and not (
                kept and referee.keep(active, chain.attempts[row.attempt or 0])
            ):
                below = row.standing == "passing" and not kept
                why = "it ranks below the cut" if below else "it has no passing answer"
                referee.stage(active, self._plan.tier.name, why)
        return Outcome(chain, active.dispatch)

    def _staged(self) -> list[FrozenRow]:
        rows = self._plan.with_chains(self._plan.ranked)
        return [
            row for row, chain in rows if chain.staged_dispatch and chain.staged_dispatch.reference
        ]

    def _pairs(self) -> list[Pair]:
        pairs = []
        for row, chain in self._plan.with_chains(self._plan.sample):
            if row.standing != "reference":
                climb = reference.climb_of(chain, row)
                theirs = reference.reference_answer(chain, climb) if climb else None
                pairs.append(Pair(reference.frozen_answer(chain, row), theirs, bool(row.matched)))
        return pairs

    def _costs(self) -> Costs:
        """The reference's own bills are the best guide to what more of its answers would cost."""
        plan, spent, waiting, worst, bills = self._plan, 0, 0, 0, []
        for row, chain in plan.with_chains(plan.ranked):
            spent += chain.cost
            if chain.staged_dispatch:
                waiting, worst = waiting + 1, worst + chain.staged_dispatch.quote
            elif row.sampled and (climb := reference.climb_of(chain, row)):
                bills.append(sum(call.cost for call in chain.calls_of(climb)))
        each = sum(bills) / len(bills) if bills else plan.likely_alone / len(plan.ranked)
        return Costs(spent, round(each * waiting), round(each * len(plan.ranked)), worst)

    def _blank(self) -> Calibration:
        plan = self._plan
        sizes = (len(plan.ranked), len(plan.sample))
        return Calibration(*sizes, plan.target.match, plan.confidence, plan.tier.name)

    def _result(self, staged: int) -> Calibration:
        result = self._blank()
        result.mismatches = sum(
            row.matched is not None and not row.matched for row in self._plan.sample
        )
        result.staged, result.cost_usd = staged, to_usd(self._budget.spent)
        result._exit_code = self._exit_code or (EXIT_CODES[Status.STAGED] if staged else 0)
        return result


def _is_busy(chain: Chain) -> bool:
    return bool(chain.owner or chain.last_run.provider_batch)


def _resume(chain: Chain) -> bool:
    if resumed := transitions.can_resume(chain):
        chain.last_run.status = Status.PENDING
    return resumed
