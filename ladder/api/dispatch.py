"""Starting work: one task, a batch of them, or a quote for either."""

import os
import time
from typing import TYPE_CHECKING, Any

from ladder.api.base import (
    DEFAULT_JOBS,
    Approve,
    FilePath,
    command_budget,
    operation,
    require_count,
)
from ladder.api.collect import CollectOperations
from ladder.domain import transitions
from ladder.domain.budgets import CommandBudget
from ladder.domain.submission import Submission
from ladder.errors import Declined, UsageError
from ladder.jobs.pins import pinned
from ladder.jobs.submissions import Intake, Piped, Rows
from ladder.reports.results import Result

if TYPE_CHECKING:
    from ladder.api.planning import Plan


class DispatchOperations(CollectOperations):
    @operation
    def dispatch(
        self,
        prompt: str | None = None,
        *,
        task: FilePath | None = None,
        piped: Piped | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        retry_halted: bool = False,
        baseline: bool = False,
        **fields: Any,
    ) -> Result:
        """Start one task on a cheap tier, and check the answer.

        `fields` are those of a task file, such as `contains`, `files` or `key`, and go over the
        ones in the file `task`. `piped` is text to put before the prompt.
        """
        spending = command_budget(budget, auto_climb)
        submission = self._intake(task, prompt, fields, retry_halted, is_batch=False).single(piped)
        return self._dispatch(submission, spending, auto_climb, retry_halted, baseline)

    def _dispatch(
        self,
        submission: Submission,
        spending: CommandBudget,
        auto_climb: bool,
        retry_halted: bool = False,
        baseline: bool = False,
    ) -> Result:
        progress = self._progress()
        submission = pinned(submission, progress)
        if submission.route:
            progress.note(submission.route)
        with self._run(spending, auto_climb=auto_climb, retry_halted=retry_halted) as run:
            known = baseline and submission.key and run.store.by_key("", submission.key)
            if baseline and (not known or transitions.can_resume(known, retry_halted)):
                run.require_failing_baseline([(submission, None)])
            results = run.results([submission], run.engine.dispatcher.submit)
        return results[0] if results else Result(key=submission.key)

    @operation
    def batch(
        self,
        rows: Rows | None = None,
        prompt: str | None = None,
        *,
        each: FilePath | None = None,
        task: FilePath | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        jobs: int = DEFAULT_JOBS,
        limit: int | None = None,
        retry_halted: bool = False,
        stop_after_rejections: int | None = None,
        provider_batch: bool = False,
        baseline: bool = False,
        approve: Approve | None = None,
        keep: bool = True,
        **fields: Any,
    ) -> list[Result]:
        """Run a task for each row, or for `each` file of a folder. Results are in input order.

        `rows` is an iterable of mappings, or the path of a batch file. With a `prompt` they fill
        its `{{column}}`s; without one, each row has a task's fields. `key` names the batch.
        With `keep=False` the results go only to `progress`, which saves memory.
        """
        from ladder.api.reruns import Rerun

        spending = command_budget(budget, auto_climb, jobs, provider_batch)
        progress, began = self._progress(), time.time()
        require_count(limit, "--limit")
        intake = self._intake(task, prompt, fields, retry_halted, is_batch=True)
        brake = self._rejection_limit(stop_after_rejections, intake.mode)
        with intake.batch(rows, each) as batch:
            if not batch:
                return []
            remarks = self._collect_first(intake.key, jobs)
            rerun = Rerun(self._store(), intake.key, batch)
            if provider_batch:
                rerun.require_batchable(self._registry, limit, retry_halted)
            if rerun.warning and not approve:
                progress.warn(rerun.warning)
            elif rerun.warning and approve and not approve(rerun.warning):
                raise Declined("nothing was run")
            batch.pins.take(progress)
            name = intake.key or _new_batch_name()
            with self._run(
                spending,
                tasks=len(batch),
                batch=name,
                jobs=jobs,
                auto_climb=auto_climb,
                retry_halted=retry_halted,
                stop_after_rejections=brake,
                provider_batch=provider_batch,
            ) as run:
                if baseline:
                    run.require_failing_baseline(rerun.to_run_with_data(limit, retry_halted))
                run.began = began
                run.summary.remarks, run.summary.was_batched = remarks, provider_batch
                rerun.add_cache_prefixes(run.engine.calls.cache_prefixes, limit, retry_halted)
                new = run.store.batches.register(name, rerun.fingerprints, batch.data)
                for warning in rerun.strays():
                    progress.warn(warning)
                return run.results_by_place(
                    rerun.rows(limit, retry_halted),
                    lambda row: run.engine.dispatcher.submit(
                        row.submission, is_new=row.submission.key in new, start=row.may_start
                    ),
                    keep=keep,
                )

    @operation
    def plan(
        self,
        prompt: str | None = None,
        *,
        rows: Rows | None = None,
        each: FilePath | None = None,
        task: FilePath | None = None,
        piped: Piped | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        limit: int | None = None,
        retry_halted: bool = False,
        provider_batch: bool = False,
        **fields: Any,
    ) -> "Plan":
        """Quote a `dispatch` or, given `rows` or `each`, a `batch`. Nothing is sent or stored."""
        from ladder.api.planning import Planner

        # So that a dry run refuses what the real one would.
        command_budget(budget, auto_climb, provider_batch=provider_batch)
        require_count(limit, "--limit")
        is_batch = rows is not None or each is not None
        intake = self._intake(task, prompt, fields, retry_halted, is_batch)
        planner = Planner(
            self._registry,
            self._store(),
            self._progress(),
            retry_halted,
            provider_batch and is_batch,
        )
        if not is_batch:
            return planner.single(intake.single(piped))
        with intake.batch(rows, each) as batch:
            return planner.batch(batch, intake.key, limit)

    def _intake(
        self,
        task: FilePath | None,
        prompt: str | None,
        fields: dict[str, Any],
        retry_halted: bool,
        is_batch: bool,
    ) -> Intake:
        given = fields | {"prompt": prompt}
        intake = Intake(self._registry, self._store(), self._progress(), task, given, is_batch)
        if retry_halted and intake.key is None:
            raise UsageError("--retry-halted runs a key's halted tasks again. Give their --key.")
        return intake


def _new_batch_name() -> str:
    return time.strftime("batch-%Y%m%d-%H%M%S-", time.gmtime()) + os.urandom(2).hex()
