"""Starting work: one task, a batch of them, or a quote for either."""

import os
import time
from typing import TYPE_CHECKING, Any

from ladder.intake.submissions import Intake, Piped, Rows, pinned
from ladder.operations.base import DEFAULT_JOBS, FilePath, Operations, command_budget, operation
from ladder.reports.results import Result

if TYPE_CHECKING:
    from ladder.operations.planning import Plan


class DispatchOperations(Operations):
    @operation
    def dispatch(
        self,
        prompt: str | None = None,
        *,
        task: FilePath | None = None,
        piped: Piped | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        **fields: Any,
    ) -> Result:
        """Start one task on a cheap tier, and check the answer.

        `fields` are those of a task file, such as `contains`, `files` or `key`, and go over the
        ones in the file `task`. `piped` is text to put before the prompt.
        """
        spending, progress = command_budget(budget, auto_climb), self._progress()
        submission = self._intake(task, prompt, fields).single(piped)
        submissions = pinned([submission], progress)
        if submission.route:
            progress.note(submission.route)
        with self._run(spending, auto_climb=auto_climb) as run:
            results = run.results(submissions, run.dispatcher.submit)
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
        keep: bool = True,
        **fields: Any,
    ) -> list[Result]:
        """Run a task for each row, or for `each` file of a folder. Results are in input order.

        `rows` is an iterable of mappings, or the path of a batch file. With a `prompt` they fill
        its `{{column}}`s; without one, each row has a task's fields. `key` names the batch.
        With `keep=False` the results go only to `progress`, which saves memory.
        """
        spending = command_budget(budget, auto_climb, jobs)
        intake = self._intake(task, prompt, fields)
        if not (submissions := pinned(intake.batch(rows, each), self._progress())):
            return []
        name, count = intake.key or _new_batch_name(), len(submissions)
        with self._run(spending, tasks=count, batch=name, jobs=jobs, auto_climb=auto_climb) as run:
            new = run.store.batches.register(
                name, {each.key or "": each.task.fingerprint for each in submissions}
            )
            return run.results(
                submissions, lambda x: run.dispatcher.submit(x, is_new=x.key in new), keep=keep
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
        **fields: Any,
    ) -> "Plan":
        """Quote a `dispatch` or, given `rows` or `each`, a `batch`. Nothing is sent or stored."""
        from ladder.operations.planning import Planner

        command_budget(budget, auto_climb)  # so that a dry run refuses what the real one would
        intake = self._intake(task, prompt, fields)
        planner = Planner(self._registry, self._store(), self._progress())
        if rows is None and each is None:
            return planner.single(intake.single(piped))
        return planner.batch(intake.batch(rows, each), intake.key)

    def _intake(self, task: FilePath | None, prompt: str | None, fields: dict[str, Any]) -> Intake:
        given = fields | {"prompt": prompt}
        return Intake(self._registry, self._store(), self._progress(), task, given)


def _new_batch_name() -> str:
    return time.strftime("batch-%Y%m%d-%H%M%S-", time.gmtime()) + os.urandom(2).hex()
