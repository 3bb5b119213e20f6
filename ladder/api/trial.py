"""Measuring which ladder to use: `trial` records outcomes, and `tune` chooses from them."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ladder.api.base import (
    DEFAULT_JOBS,
    Approve,
    FilePath,
    Operations,
    command_budget,
    operation,
    require_approval,
)
from ladder.domain.money import dollars
from ladder.errors import UsageError
from ladder.jobs.submissions import Intake, Rows
from ladder.provider_registry.load import RegistryError
from ladder.support.files import require_writable, write_atomically

if TYPE_CHECKING:
    from ladder.api.trial_run import Trial
    from ladder.reports.tuning import Recommendation


class TrialOperations(Operations):
    @operation
    def trial(
        self,
        rows: Rows | None = None,
        prompt: str | None = None,
        *,
        each: FilePath | None = None,
        task: FilePath | None = None,
        lanes: Iterable[str] | None = None,
        sample: int = 100,
        seed: int = 0,
        output: FilePath | None = None,
        budget: float | None = None,
        dry_run: bool = False,
        jobs: int = DEFAULT_JOBS,
        approve: Approve | None = None,
        **fields: Any,
    ) -> "Trial":
        """Give a `sample` of a batch one attempt on each of `lanes`; by default, the climb's."""
        from ladder.api.trial_run import Trial, lanes_named

        spending, progress = command_budget(budget, jobs=jobs), self._progress()
        if rows is None and each is None:
            raise UsageError(
                "a trial needs tasks. Give --batch FILE, or a PROMPT with --each PATH."
            )
        if output:
            require_writable(Path(output))
            if (
                isinstance(rows, str | os.PathLike)
                and Path(output).resolve() == Path(rows).resolve()
            ):
                raise UsageError(
                    f"--output would overwrite the batch, {output}. Name another file."
                )
        registry, given = self._registry, fields | {"prompt": prompt}
        tried = lanes_named(
            registry, [lanes] if isinstance(lanes, str) else lanes or registry.order
        )
        with Intake(registry, self._store(), progress, task, given, is_batch=True).batch(
            rows, each
        ) as batch:
            trial = Trial(registry, batch, tried, sample, seed)
        if dry_run:
            return trial
        if spending.cap is None:
            require_approval(trial.quote, approve, "nothing was run")
        limit = "" if spending.cap is None else f"; --budget {dollars(spending.cap)}"
        progress.note(f"trying {trial.quote}{limit}")
        attempts = trial.attempts(progress)
        with self._run(spending, tasks=len(attempts), jobs=jobs) as run:
            trial.conduct(run, attempts)
        if output and trial.outcomes:  # a table that was paid for is not replaced by an empty one
            write_atomically(Path(output), trial.to_csv())
        return trial

    @operation
    def tune(
        self, table: FilePath, *, min_pass_rate: float | None = None, plot: FilePath | None = None
    ) -> "Recommendation":
        """The cheapest ladder for an outcome table. `plot` also draws the trade-off, as SVG."""
        from ladder.reports.tuning import Recommendation
        from ladder.routing import outcomes, tuning
        from ladder.routing.search import Search

        if min_pass_rate is not None and not 0 < min_pass_rate <= 1:
            raise UsageError("--min-pass-rate is a share from 0 to 1. For 90%, write 0.9.")
        if plot:
            require_writable(plot := Path(plot))
            if plot.suffix.lower() not in (".svg", ".html"):
                raise UsageError(f"--plot draws SVG. Name it {plot.with_suffix('.svg')}.")
        results = outcomes.read(Path(table))
        search, lanes = Search(results), {}
        tuned = tuning.tune(search, min_pass_rate)
        # The registry only supplies providers' names, so a broken default one can be done without.
        with contextlib.suppress(*(() if self._registry_was_named else (RegistryError,))):
            lanes = {x: lane for x in tuned.ladder if (lane := self._registry.lane_named(x))}
        recommendation = Recommendation(results, search, tuned, lanes, min_pass_rate)
        if plot:
            write_atomically(Path(plot), recommendation.plot())
        return recommendation
