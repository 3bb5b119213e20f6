"""Calibration: keep the cheap answers that a sample of the reference's can vouch for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ladder.api.base import (
    DEFAULT_JOBS,
    Approve,
    command_budget,
    operation,
    require_approval,
    require_count,
)
from ladder.api.collect import CollectOperations
from ladder.domain.fields import as_list
from ladder.domain.money import dollars
from ladder.errors import UsageError
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.reports.calibration import Calibration


class CalibrateOperations(CollectOperations):
    @operation
    def calibrate(
        self,
        key: str,
        *,
        match: float,
        confidence: float = 0.95,
        reference: str | None = None,
        sample: int | None = None,
        compare: str | Sequence[str] | None = None,
        budget: float | None = None,
        dry_run: bool = False,
        auto_climb: bool = False,
        provider_batch: bool = False,
        jobs: int = DEFAULT_JOBS,
        approve: Approve | None = None,
    ) -> "Calibration":
        """Stage just enough of a batch that, with `confidence`, a share `match` of its answers
        match those of the `reference` tier. The sample needs a `budget`, or a yes from `approve`.
        """
        from ladder.api.calibration_plan import CalibrationPlan
        from ladder.api.calibration_run import CalibrationRun
        from ladder.calibration.one_sample import Target

        spending = command_budget(budget, auto_climb, jobs, provider_batch)
        require_count(sample, "--sample")
        for flag, share in (("--match", match), ("--confidence", confidence)):
            if not (isinstance(share, float) and 0 < share < 1):
                raise UsageError(f"{flag} is a share between 0 and 1. For 95%, write 0.95.")
        store, target = self._store(), Target(match, confidence)
        make_plan: Callable[[], CalibrationPlan] = partial(
            CalibrationPlan,
            *(self._registry, store, key, target, reference, sample, as_list(compare or ())),
            provider_batch=provider_batch,
        )
        for remark in () if dry_run else self._collect_first(key, jobs):
            self._progress().note(remark)
        plan = make_plan()
        runs = partial(self._run, spending, jobs=jobs, batch=key)
        if dry_run:
            return CalibrationRun(self._registry, store, plan, runs, spending).quoted()
        if spending.cap is None and (plan.to_ask or plan.worst):
            asked = f"{counted(plan.to_ask, 'row')} to {plan.draw.lane}"
            quote = f"the sample sends {asked}, at most {dollars(plan.worst)}"
            require_approval(quote, approve, "nothing was sampled")
        if plan.is_new and not store.calibrations.begin(plan.draw, plan.rows):
            plan = make_plan()
        return CalibrationRun(self._registry, store, plan, runs, spending).conduct(auto_climb)
