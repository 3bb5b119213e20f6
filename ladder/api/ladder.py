"""The one class behind the command, Python programs and the MCP server.

Each method makes a plan and runs it, or reads the store and returns a report. Planners are imported
inside the methods, so that a command loads only its own.
"""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack, cast

from ladder.api.keywords import AskingKeywords, CheckKeywords, TaskKeywords
from ladder.api.resources import PRACTICE_IS_NOT_SHARED, Callback, Resources
from ladder.domain.budgets import CommandBudget
from ladder.domain.fields import as_list
from ladder.domain.money import dollars, to_usd
from ladder.domain.records import Outcome, Status, shown_key
from ladder.errors import Declined, LadderError, Stopped, UsageError
from ladder.escalation import TABLE, Failure, rule_for
from ladder.jobs.output_files import Kind
from ladder.jobs.reader import FilePath, JobReader, Piped, Rows, Services
from ladder.plans.dispatch import BatchPlan, TaskPlan
from ladder.plans.plan import DEFAULT_JOBS, Plan, RunOptions, require_count
from ladder.reports.results import EXIT_CODES, Applied, OutsideVerdict, Result, StageResult
from ladder.store.store import Store
from ladder.support import periods
from ladder.support.data_files import suggestion
from ladder.support.periods import Moment
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.api.delegation import Delegation
    from ladder.api.installing import Installed, Validation
    from ladder.domain.records import Chain
    from ladder.domain.task import Task
    from ladder.plans.corrections import Corrections
    from ladder.reports.calibration import Calibration
    from ladder.reports.history import LogEntry, Pruned
    from ladder.reports.job import JobQuote, JobResult
    from ladder.reports.lanes import LaneState
    from ladder.reports.prices import PriceCheck
    from ladder.reports.queue import Queue
    from ladder.reports.quotes import DispatchQuote, PromotionQuote
    from ladder.reports.receipt import Receipt
    from ladder.reports.spend import Report
    from ladder.reports.table import Table
    from ladder.reports.trial import Trial
    from ladder.reports.tuning import Recommendation
    from ladder.store.copying import Migrated

Approve = Callable[[str], bool]
Id = str | Result  # a result stands for its dispatch
Names = FilePath | Result | Iterable[object]  # of bundles: ids, paths, results, or a `queue`
_Text = TypeVar("_Text")
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _operation(method: _Method) -> _Method:
    @functools.wraps(method)
    def guarded(self: "Ladder", /, *arguments: Any, **keywords: Any) -> Any:
        with self._resources.operating():
            reword: Callable[[str], str] = str
            arguments = (self, *arguments)
            if not self._is_the_command:
                from ladder.api import for_python

                reword = functools.partial(for_python.with_keywords, method=method)
                self._resources.handle.events.reword = reword
                bound = for_python.checked(method, *arguments, **keywords)
                arguments, keywords = bound.args, bound.kwargs
            try:
                return method(*arguments, **keywords)
            except LadderError as error:  # it may quote a file, and the file may hold a key
                error.args = (self._resources.secrets.redact(reword(str(error))),)
                raise

    return cast(_Method, guarded)


class Ladder:
    """A registry, a state folder and the connections to its providers.

        with Ladder(registry="anthropic", state_dir="state") as ladder:
            result = ladder.dispatch("Capital of France?", contains="Paris", budget=0.5)

    Both are optional, and are found as the command finds them. `progress` is called with an
    `Event` as work goes on, or is True for a progress bar. Without it, warnings go to the
    logger `ladder`.

    A rejected answer or an outage is a result; bad input, or a ledger that cannot be used,
    raises `LadderError`. One instance can be used from several threads at once.
    """

    _is_the_command = False

    def __init__(
        self,
        registry: FilePath | None = None,
        state_dir: FilePath | None = None,
        *,
        ledger: str | None = None,
        progress: Callback | bool | None = None,
    ) -> None:
        if not self._is_the_command:
            from ladder.api import for_python

            ledger = ledger if ledger is None else str(ledger)  # so that no message can quote it
            for_python.checked(Ladder.__init__, self, registry, state_dir, progress=progress)

        def callback() -> Callback | None:
            if self._is_the_command:
                return cast(Callback | None, progress)
            return for_python.callback_for(progress)

        self._resources = Resources(registry, state_dir, ledger, callback)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for operations in other threads, and release every connection and process."""
        self._resources.close()

    def stop(self) -> bool:
        """Start no more tasks, and give calls in flight ten seconds; called again, cut them off.

        It can be called from any thread. Returns whether anything was running.
        """
        return self._resources.stop()

    # Buying answers

    @_operation
    def dispatch(
        self,
        prompt: str | Result | None = None,
        *,
        task: FilePath | None = None,
        piped: Piped | Result | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        retry_halted: bool = False,
        ask_again: bool = False,
        baseline: bool = False,
        overwrite: bool = False,
        **fields: Unpack[TaskKeywords],
    ) -> Result:
        """Start one task on a cheap tier, and check the answer.

        `fields` are those of a task file, such as `contains`, `files` or `key`, and go over the
        ones in the file `task`. `piped` is text to put before the prompt.
        """
        options = RunOptions(CommandBudget(budget), 1, auto_climb, retry_halted=retry_halted)
        services = self._resources.services(overwrite)
        reader = JobReader(services, task, {**fields, "prompt": _text_of(prompt)}, is_batch=False)
        reader.require_key(retry_halted=retry_halted, ask_again=ask_again)
        plan = TaskPlan(
            services,
            options,
            reader.single(_text_of(piped)),
            ask_again=ask_again,
            baseline=baseline,
        )
        return next(iter(self._resources.run(services, plan)), Result(key=reader.key))

    @_operation
    def batch(
        self,
        rows: Rows | None = None,
        prompt: str | Result | None = None,
        *,
        each: FilePath | None = None,
        task: FilePath | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        jobs: int = DEFAULT_JOBS,
        limit: int | None = None,
        append: bool = False,
        ask_again: bool = False,
        retry_halted: bool = False,
        stop_after_rejections: int | None = None,
        provider_batch: bool = False,
        baseline: bool = False,
        overwrite: bool = False,
        keep: bool = True,
        **fields: Unpack[TaskKeywords],
    ) -> list[Result]:
        """Run a task for each row, or for `each` file of a folder. Results are in input order.

        `rows` is an iterable of mappings, or the path of a batch file. With a `prompt` they fill
        its `{{column}}`s; without one, each row has a task's fields. `key` names the batch, and
        `append` adds these rows to its earlier ones. With `keep=False` the results go only to
        `progress`, which saves memory.
        """
        spending = (CommandBudget(budget), jobs, auto_climb, provider_batch)
        options = RunOptions(*spending, retry_halted, stop_after_rejections)
        services = self._resources.services(overwrite)
        reader = JobReader(services, task, {**fields, "prompt": _text_of(prompt)}, is_batch=True)
        reader.require_key(retry_halted=retry_halted, ask_again=ask_again, append=append)
        with reader.batch(rows, each) as given:
            collected = self._collect_first(services, reader.key, jobs)
            plan = BatchPlan(
                services,
                options,
                reader,
                given,
                limit=limit,
                append=append,
                ask_again=ask_again,
                baseline=baseline,
            )
            plan.remarks += collected
            results = self._resources.run(services, plan, keep=keep)
        if reader.key and (uncovered := services.store.claims.uncovered(reader.key)):
            services.progress.warn(
                f"no claim covers {counted(uncovered, 'row')} of {reader.key} yet. `ladder "
                "calibrate` adds them"
            )
        return results

    @_operation
    def run(
        self,
        file: FilePath,
        *,
        budget: float | None = None,
        dry_run: bool = False,
        limit: int | None = None,
        step: str | None = None,
        auto_climb: bool = False,
        provider_batch: bool = False,
        retry_halted: bool = False,
        overwrite: bool = False,
        jobs: int = DEFAULT_JOBS,
        approve: Approve | None = None,
    ) -> "JobResult | JobQuote":
        """Run a job file's steps, up to `step` if that is given. `dry_run` only quotes them.

        A step with `match` calls its reference, so it needs a `budget` or a yes from `approve`.
        """
        from ladder.api import running, tables
        from ladder.jobs import job_input
        from ladder.jobs.job_file import JobFile
        from ladder.plans.run import JobPlan

        spending = (CommandBudget(budget), jobs, auto_climb, provider_batch)
        options = RunOptions(*spending, retry_halted, None)
        services = self._resources.services(overwrite)
        job = JobFile(services, file)
        options = replace(options, is_in_stages=bool(job.steps[1:] or job.steps[0].target))
        with job_input.read(services, job) as given:
            if job.output:
                tables.require_a_format(job.output, job.locate("output"))
                services.files.require_kind(job.output, tables.TABLE, job.steps[0].reader.inputs)
            plan = JobPlan(services, options, job, given, last_step=step, limit=limit)
            if dry_run:
                return running.quoted(plan)
            if budget is None and any(each.calls_a_reference for each in plan.steps):
                quote = running.quoted(plan)
                if quote.max_cost_usd or any(each.audits for each in quote.steps):
                    _require_approval(str(quote), approve, "nothing was run")
            locks = self._resources.store(create=True).locks
            with locks.running(job.key, plan.work, self._resources.handle.stop):
                return running.JobRun(self._resources, plan).run()

    @_operation
    def new(self, name: FilePath, *, kind: str = "label", rows: int | None = None) -> list[Path]:
        """Write a starter job file of a `kind`, with sample rows. Returns the files, it first."""
        from ladder.jobs.starters import write_starter

        return write_starter(Path(name), kind, rows)

    @_operation
    def plan(
        self,
        prompt: str | Result | None = None,
        *,
        rows: Rows | None = None,
        each: FilePath | None = None,
        task: FilePath | None = None,
        piped: Piped | Result | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        jobs: int = DEFAULT_JOBS,
        limit: int | None = None,
        append: bool = False,
        ask_again: bool = False,
        retry_halted: bool = False,
        stop_after_rejections: int | None = None,
        provider_batch: bool = False,
        baseline: bool = False,
        overwrite: bool = False,
        **fields: Unpack[TaskKeywords],
    ) -> "DispatchQuote":
        """Quote a `dispatch` or, given `rows` or `each`, a `batch`. Nothing is sent or stored."""
        from ladder.api import quotes

        is_batch = rows is not None or each is not None
        spending = (CommandBudget(budget), jobs, auto_climb, provider_batch and is_batch)
        options = RunOptions(*spending, retry_halted, stop_after_rejections)
        services = self._resources.services(overwrite)
        reader = JobReader(
            services, task, {**fields, "prompt": _text_of(prompt)}, is_batch=is_batch
        )
        reader.require_key(retry_halted=retry_halted, ask_again=ask_again, append=append)
        if not is_batch:
            single = TaskPlan(
                services,
                options,
                reader.single(_text_of(piped)),
                ask_again=ask_again,
                baseline=baseline,
            )
            return quotes.of_dispatch(services, single)
        with reader.batch(rows, each) as given:
            plan = BatchPlan(
                services,
                options,
                reader,
                given,
                limit=limit,
                append=append,
                ask_again=ask_again,
                baseline=baseline,
            )
            return quotes.of_dispatch(services, plan)

    @_operation
    def promote(
        self,
        ids: Names | None = None,
        *,
        all: bool = False,
        batch: str | None = None,
        class_: str | None = None,
        to: str | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        jobs: int = DEFAULT_JOBS,
        max_tokens: int | None = None,
        onto: str | None = None,
        stop_after_rejections: int | None = None,
        provider_batch: bool = False,
        overwrite: bool = False,
        here: bool = False,
        approve: Approve | None = None,
        keep: bool = True,
        _via: str | None = None,
    ) -> list[Result]:
        """Run the bundles with these `ids`, or `all` that pass `queue`'s filters.

        `all` needs a `budget`, or an `approve` callback that is given the quote and says yes.
        `here` runs another host's commands, and writes its files, in the present folder.
        """
        from ladder.api import quotes
        from ladder.plans.promote import BundleFilter, PromotionPlan

        options = RunOptions(
            CommandBudget(budget), jobs, auto_climb, provider_batch, False, stop_after_rejections
        )
        services, chosen = self._resources.services(overwrite), BundleFilter(batch, class_, to)
        services.site.takes_all = here
        out = {each.batch for each in services.store.provider_batches.open(batch)}
        for name in sorted(out) if all and provider_batch else ():  # to make room for the next wave
            for remark in self._collect_first(services, name or None, jobs):
                services.progress.note(remark)
        plan = PromotionPlan(
            services,
            options,
            chosen.named(ids, all),
            chosen,
            max_tokens=max_tokens,
            onto=onto,
            via=_via,
        )
        for warning in plan.warnings():
            services.progress.warn(warning)
        if not plan.size:
            is_out = bool(services.store.provider_batches.open(batch))
            services.progress.note(
                "nothing is staged" + "; `ladder collect` fetches what is out" * is_out
            )
            return []
        quote = f"{plan.description}, {quotes.of_plan(services, plan)}"
        if ids is None and budget is None:
            _require_approval(quote, approve, "nothing was promoted")
        else:
            services.progress.note(f"promoting {quote}{_limit(options)}")
        return self._resources.run(services, plan, keep=keep)

    @_operation
    def plan_promotion(
        self,
        ids: Names | None = None,
        *,
        all: bool = False,
        batch: str | None = None,
        class_: str | None = None,
        to: str | None = None,
        budget: float | None = None,
        auto_climb: bool = False,
        jobs: int = DEFAULT_JOBS,
        max_tokens: int | None = None,
        onto: str | None = None,
        stop_after_rejections: int | None = None,
        provider_batch: bool = False,
        overwrite: bool = False,
        here: bool = False,
    ) -> "PromotionQuote":
        """Quote a `promote`. Nothing is sent or changed."""
        from ladder.api import quotes
        from ladder.plans.promote import BundleFilter, PromotionPlan
        from ladder.reports.quotes import PromotionQuote

        options = RunOptions(
            CommandBudget(budget), jobs, auto_climb, provider_batch, False, stop_after_rejections
        )
        services, chosen = self._resources.services(overwrite), BundleFilter(batch, class_, to)
        services.site.takes_all = here
        plan = PromotionPlan(
            services,
            options,
            chosen.named(ids, all),
            chosen,
            max_tokens=max_tokens,
            onto=onto,
            dry_run=True,
        )
        quote = quotes.of_plan(services, plan)
        return PromotionQuote(
            "planned", plan.size, to_usd(quote.likely), to_usd(quote.worst), quote.basis
        )

    @_operation
    def calibrate(
        self,
        key: str,
        *,
        match: float,
        confidence: float = 0.95,
        reference: str | None = None,
        sample: int | None = None,
        compare: str | Sequence[str] | None = None,
        standing: bool = False,
        budget: float | None = None,
        dry_run: bool = False,
        auto_climb: bool = False,
        provider_batch: bool = False,
        overwrite: bool = False,
        jobs: int = DEFAULT_JOBS,
        approve: Approve | None = None,
    ) -> "Calibration":
        """Stage just enough rows that, with `confidence`, a share `match` of the key's answers
        match those of the `reference` tier. Its calls need a `budget`, or a yes from `approve`.
        """
        from ladder.api import calibration
        from ladder.calibration.one_sample import Target
        from ladder.plans.calibrate import CalibrationPlan, Wanted
        from ladder.plans.forecast import forecast

        options = RunOptions(CommandBudget(budget), jobs, auto_climb, provider_batch)
        wanted = Wanted(
            Target(match, confidence), reference, sample, as_list(compare or ()), standing
        )
        wanted.require_valid()
        services = self._resources.services(overwrite)
        key = services.store.jobs.one_batch(key)
        if dry_run:
            plan = CalibrationPlan(services, options, key, wanted)
            return calibration.quoted(services, plan, forecast(plan, services.store))
        with services.store.locks.held(key):
            for remark in self._collect_first(services, key, jobs):
                services.progress.note(remark)
            plan = CalibrationPlan(services, options, key, wanted)
            if budget is None:
                forecast(plan, services.store)
                if plan.quote.count or plan.quote.worst:
                    rows = "up to " * bool(plan.arrivals) + counted(plan.quote.count, "row")
                    quote = f"the sample sends {rows} to {plan.reference.lane}, {plan.quote}"
                    _require_approval(quote, approve, "nothing was sampled")
            with self._resources.runner(services, plan) as runner:
                return calibration.conducted(runner, plan)

    @_operation
    def collect(
        self,
        key: str | None = None,
        *,
        wait: bool = False,
        cancel: bool = False,
        abandon: bool = False,
        overwrite: bool = False,
        jobs: int = DEFAULT_JOBS,
        keep: bool = True,
    ) -> list[Result]:
        """Take in what providers have finished, of the batch `key` or of all. Nothing is bought.

        The results are those of every row of each batch that was out, in input order.
        """
        from ladder.runner.collection import Collection, collecting

        if abandon and (key is None or wait or cancel):
            raise UsageError(
                "--abandon needs the batch's KEY, and goes with no --wait or --cancel."
            )
        services = self._resources.services(overwrite)
        out = services.store.provider_batches.open(key)
        if key is not None and not out:
            services.store.jobs.require(key)
        batches = list(dict.fromkeys(x.batch for x in out if key or x.stage != "over"))
        batches = batches or (services.store.jobs.batches(key) if key else [])
        plan = collecting(batches, jobs)
        if not batches:
            services.progress.note("nothing is out")
            if not out:
                return []
        with self._resources.runner(services, plan) as runner:
            collection = Collection(runner, key)
            if not batches:  # only files are left to delete
                collection.import_results()
                return []
            if cancel:
                collection.cancel()
            if wait:
                collection.wait()
            return collection.report(batches, abandon=abandon, keep=keep)

    @_operation
    def trial(
        self,
        rows: Rows | None = None,
        prompt: str | Result | None = None,
        *,
        each: FilePath | None = None,
        task: FilePath | None = None,
        lanes: Iterable[str] | None = None,
        variants: FilePath | Sequence[FilePath] | None = None,
        gold: str | Sequence[str] | Mapping[str, str] | None = None,
        gold_from: str | None = None,
        key: str | None = None,
        sample: int | None = None,
        seed: int = 0,
        min_accuracy: float | None = None,
        output: FilePath | None = None,
        html: FilePath | None = None,
        overwrite: bool = False,
        budget: float | None = None,
        dry_run: bool = False,
        jobs: int = DEFAULT_JOBS,
        approve: Approve | None = None,
        **fields: Unpack[AskingKeywords],
    ) -> "Trial":
        """Give a `sample` of a batch one attempt on each of `lanes`; by default, the climb's.

        Each of `variants` is a task file. `gold` names the column of right answers, or `gold_from`
        a job whose rows people or the reference have answered. A `key` lets the trial resume.
        """
        from ladder.api import quotes, trials

        services = self._resources.services(overwrite)
        wanted = trials.Request(
            rows,
            each,
            task,
            as_list(variants or ()),
            gold,
            gold_from,
            {**fields, "prompt": _text_of(prompt)},
        )
        outputs = trials.Outputs(output, html, min_accuracy)
        options = RunOptions(CommandBudget(budget), jobs)
        with trials.planned(services, options, wanted, outputs, lanes, sample, seed, key) as plan:
            trial = trials.quoted(plan, quotes.of_plan(services, plan))
            if dry_run:
                return trial
            if budget is None and any(plan.asks()):
                _require_approval(trial.quote, approve, "nothing was run")
            services.progress.note(f"trying {trial.quote}{_limit(options)}")
            self._resources.run(services, plan)
        trials.finish(services, trial, plan, self._resources.handle.results, outputs)
        return trial

    @_operation
    def delegation(
        self,
        *,
        budget: float,
        root: FilePath | None = None,
        allow_check: Mapping[str, str] | None = None,
        allow_file: str | Sequence[str] | None = None,
        auto_climb: bool = False,
    ) -> "Delegation":
        """The tools of `ladder mcp`, for a model to call. `allow_check` has commands by name."""
        from ladder.api.delegation import Delegation

        if budget is None:
            raise UsageError("a model may only delegate within a limit. Give --budget USD.")
        options = RunOptions(CommandBudget(budget), auto_climb=auto_climb)
        return Delegation(
            self._resources, options, root, allow_check or {}, as_list(allow_file or ())
        )

    # Judging answers that exist already

    @_operation
    def verify(
        self,
        id: Id,
        *,
        accept: bool = False,
        reject: str | None = None,
        set: str | None = None,
        onto: str | None = None,
        batch: str | None = None,
        budget: float | None = None,
        overwrite: bool = False,
        **checks: Unpack[CheckKeywords],
    ) -> Result:
        """Judge a chain's latest answer: by its checks or new ones, or by `accept` or `reject`."""
        from ladder.plans import corrections, verify

        id = _id_of(id)
        options, new = RunOptions(CommandBudget(budget)), verify.checks_in(checks)
        services = self._resources.services(overwrite)
        id = services.store.find_row(id, batch).dispatch.id
        if set is not None:
            if accept or new or onto or reject is not None:
                raise UsageError("--set gives the answer, so it goes with no check or verdict.")
            return self._correct(services, corrections.of_one(services, id, set))[0]
        plan = verify.of_one(options, id, accept, reject, onto, new)
        results = self._resources.run(services, plan)
        return results[0] if results else self._resources.result(services.store.find(id))

    @_operation
    def verify_batch(
        self,
        key: str,
        *,
        budget: float | None = None,
        jobs: int = DEFAULT_JOBS,
        overwrite: bool = False,
        approve: Approve | None = None,
        keep: bool = True,
        **checks: Unpack[CheckKeywords],
    ) -> list[Result]:
        """Judge all of a batch's stored answers again, by their own checks or by new ones."""
        from ladder.api import quotes
        from ladder.plans.verify import RecheckPlan, checks_in

        services = self._resources.services(overwrite)
        key = services.store.jobs.one_batch(key)
        plan = RecheckPlan(
            services, RunOptions(CommandBudget(budget), jobs), key, checks_in(checks)
        )
        if plan.paid and budget is None:
            rows = counted(len(plan.paid), "row")
            quote = f"checking {rows} makes calls, {quotes.of_plan(services, plan)}"
            _require_approval(quote, approve, "nothing was checked")
        with self._resources.runner(services, plan) as runner:
            runner.summary.is_recheck = True
            return runner.run(keep=keep)

    @_operation
    def verify_answer(
        self, text: str | Result, *, budget: float | None = None, **checks: Unpack[CheckKeywords]
    ) -> OutsideVerdict:
        """Check work that was done elsewhere. It is recorded only if a grader has to be paid."""
        from ladder.plans import verify

        services = self._resources.services()
        plan = verify.of_outside_work(
            services, RunOptions(CommandBudget(budget)), _text_of(text), verify.checks_in(checks)
        )
        return OutsideVerdict.of(next(iter(self._resources.run(services, plan)), Result()))

    @_operation
    def verify_table(
        self,
        path: FilePath,
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        overwrite: bool = False,
    ) -> list[Result]:
        """Apply the answer cells that were edited in a saved `table`: all of them, or none."""
        from ladder.plans.edited_table import EditedTable

        services = self._resources.services(overwrite)
        table = EditedTable(services, os.fspath(path), sheet, encoding)
        if results := self._correct(services, table):
            services.files.note_corrections_of(Path(path))
        elif copy := services.files.unread_copy_of(Path(path)):
            services.progress.note(f"your edits may be in {copy}, where a run moved them aside")
        return results

    @_operation
    def stage(
        self,
        id: Id,
        *,
        class_: str = Failure.VERIFICATION_FAILED.value,
        reason: str | None = None,
        to: str | None = None,
        force: bool = False,
        batch: str | None = None,
    ) -> StageResult:
        """Stage a climb by hand, if the failure table allows one for `class_`, or with `force`."""
        id = _id_of(id)
        try:
            rule = rule_for(class_)
        except ValueError as error:
            raise UsageError(f"{error}. {suggestion(class_, map(str, TABLE))}") from None
        services = self._resources.services()
        id = services.store.find_row(id, batch).dispatch.id
        with (
            self._resources.runner(services, Plan(RunOptions())) as runner,
            runner.holding(id) as active,
        ):
            action = runner.verification().stage(active, class_, reason, to, force)
        result = self._resources.result(Outcome(active.chain, active.dispatch))
        staged = StageResult(*(getattr(result, name) for name in result.__dataclass_fields__))
        staged.stop_reason = action.stop_reason
        if not action.tier:
            stopped = Status.UNAVAILABLE if rule.sideways else Status.HALTED
            staged._exit_code = EXIT_CODES[Status.UNMET if action.kind == "give_up" else stopped]
        return staged

    @_operation
    def discard(
        self,
        ids: Names | None = None,
        *,
        all: bool = False,
        batch: str | None = None,
        class_: str | None = None,
        to: str | None = None,
    ) -> list[str]:
        """Drop staged bundles, chosen as for `promote`. Returns their ids."""
        from ladder.plans.promote import BundleFilter, is_a_path

        store, chosen = self._resources.store(), BundleFilter(batch, class_, to)
        if (named := chosen.named(ids, all)) is None:
            named = [row.id for row in chosen.staged(store, lambda: self._resources.registry)]
        else:
            # By the file's name and not its content, so that a damaged bundle can be dropped too.
            given = (
                Path(x).name.removesuffix(".json") if is_a_path(store, x) else x for x in named
            )
            named = [store.bundle_named(name, batch).dispatch.id for name in given]
        return store.discard(named, skip_taken=ids is None)

    @_operation
    def audit_sample(self, count: int, *, batch: str | None = None) -> list[str]:
        """Random ids of answers that checks accepted, and that no person has looked at."""
        return self._resources.store().evidence.sample(count, batch)

    @_operation
    def audit(self, id: Id, *, correct: bool) -> None:
        """Record whether an accepted answer is right. A wrong one is rejected, as by `verify`."""
        id = _id_of(id)
        with (
            self._resources.runner(self._resources.services(), Plan(RunOptions())) as runner,
            runner.holding(id) as active,
        ):
            runner.verification().audit(active, correct)

    @_operation
    def apply(self, id: Id, *, branch: str | None = None, batch: str | None = None) -> Applied:
        """Apply a chain's accepted patch to its repository's files, or commit it to a new `branch`.

        `id` may be a key, of a row in `batch` if that is given.
        """
        from ladder.runner.landing import why_no_patch

        id = _id_of(id)
        chain = self._resources.store().find_row(id, batch).chain
        if why := why_no_patch(chain):
            raise UsageError(why)
        return self._land([chain], branch)[0]

    @_operation
    def apply_batch(self, key: str, *, branch: str | None = None) -> list[Applied]:
        """`apply` for each accepted patch of a batch. `branch` may have `{{key}}` or `{{id}}`."""
        from ladder.api.tables import present_rows
        from ladder.runner.landing import why_no_patch

        store = self._resources.store()
        listed = present_rows(store, store.jobs.one_batch(key))
        rows = [chain for row, chain in listed if not row.skipped]
        chains = [chain for chain in rows if not why_no_patch(chain)]
        if left := len(rows) - len(chains):
            self._resources.handle.events.warn(
                f"left {counted(left, 'row')} with no accepted patch"
            )
        return self._land(chains, branch) if chains else []

    # Looking

    @_operation
    def queue(
        self, *, batch: str | None = None, class_: str | None = None, to: str | None = None
    ) -> "Queue":
        """The staged bundles, of one `batch`, failure or task class, or target tier if given."""
        from ladder.plans.estimator import CostEstimator
        from ladder.plans.promote import BundleFilter
        from ladder.reports.queue import queue_of

        store, registry = self._resources.store(), self._resources.registry_if_sound
        rows = BundleFilter(batch, class_, to).staged(store, lambda: self._resources.registry)
        likely = (
            CostEstimator(registry, store).of_staged(rows) if registry else (x.quote for x in rows)
        )
        return queue_of(store, batch, rows, likely, self._resources.secrets)

    @_operation
    def show(self, id: Id, *, batch: str | None = None) -> "Receipt":
        """The receipt of the chain that this dispatch, bundle or key belongs to."""
        from ladder.reports.receipt import receipt_of

        id = _id_of(id)
        return receipt_of(self._resources.store(), id, batch, self._resources.secrets)

    @_operation
    def results(self, key: str, *, all: bool = False) -> list[Result]:
        """A batch's present results, in input order. `all` adds the rows of its earlier inputs."""
        return list(self.iter_results(key, all=all))

    @_operation
    def iter_results(self, key: str, *, all: bool = False) -> Iterator[Result]:
        """`results`, read as they are needed. Use them up before the `Ladder` is closed."""
        from ladder.api.tables import present_rows

        store = self._resources.store()
        rows = present_rows(store, store.jobs.one_batch(key), all)
        events = self._resources.handle.events

        def results() -> Iterator[Result]:
            pruned = 0
            for _, chain in rows:
                pruned += chain.pruned
                yield self._resources.result(chain.outcome)
            if pruned:
                events.warn(f"the answers of {counted(pruned, 'row')} have been pruned")

        return results()

    @_operation
    def table(
        self,
        key: str,
        *,
        output: FilePath | None = None,
        all: bool = False,
        explode: str | None = None,
        review: bool = False,
        overwrite: bool = False,
    ) -> "Table":
        """A row for every row of a batch's input, or for every item of the list `explode`.

        `review` has only the rows that wait for a person, each with the model's best guess.
        `output` saves it as .csv, .xlsx or .jsonl.
        """
        from ladder.api import tables

        path = Path(output) if output else None
        if path:
            tables.require_a_format(path, "--output")
        if review and (all or explode):
            raise UsageError("--review has a row for each answer, so no --all or --explode.")
        if review:
            table = tables.review_sheet_of(self._resources, key)
        else:
            table = tables.table_of(self._resources, key, all, explode)
        tables.finish(self._resources, self._resources.files(overwrite), key, table, path)
        return table

    @_operation
    def log(
        self,
        text: str | None = None,
        *,
        status: str | None = None,
        batch: str | None = None,
        since: Moment = "all",
        limit: int = 20,
    ) -> list["LogEntry"]:
        """Dispatches, newest first. `text` is looked for in tasks, answers, reasons and keys."""
        from ladder.reports.history import LogEntry

        if status is not None and status not in list(Status):
            raise UsageError(f"there is no status {status!r}. {suggestion(status, Status)}")
        rows = self._resources.store().listings.recent(
            text, status, batch, periods.moment(since, "--since"), limit
        )
        return [LogEntry.of(row, self._resources.secrets) for row in rows]

    @_operation
    def report(
        self,
        *,
        since: Moment | None = None,
        by: str = "tier",
        batch: str | None = None,
        html: FilePath | None = None,
        samples: int = 0,
        overwrite: bool = False,
    ) -> "Report":
        """Where the money went, `by` day, tier, model, class, batch, user or host.

        `html` writes a page. It has no row's text, unless `samples` asks for some rows.
        """
        require_count(samples, "--samples", least=0)
        if samples and not html:
            raise UsageError("--samples puts rows on the page. Add --html FILE.")
        from ladder.reports import spend

        registry, store, _, files, *_ = self._resources.services(overwrite)
        report = spend.build(store, registry, since, batch, by)
        if html:
            from ladder.reports.charts.page import TITLE, page

            files.save(
                Path(html),
                page(report, store, registry, samples).encode(),
                Kind.marked("report", TITLE),
            )
        return report

    @_operation
    def lanes(
        self,
        name: str | None = None,
        *,
        clear: bool = False,
        probe: bool = False,
        budget: float | None = None,
    ) -> list["LaneState"]:
        """Whether each lane, or those of one provider or model, can run.

        `clear` ends cooldowns. `probe` makes tiny, recorded calls to each, cooling or not.
        """
        from ladder.reports.lanes import LaneState

        options, services = RunOptions(CommandBudget(budget)), self._resources.services()
        registry, store = services.registry, services.store
        named = [
            x for x in registry.lanes.values() if name in (x.name, x.provider_name, x.model_name)
        ]
        if name and not named:
            raise UsageError(f"there is no lane {name!r}. {suggestion(name, registry.lanes)}")
        lanes = named or registry.lanes_in_use
        probed = [x for x in lanes if probe and x.provider.enabled and x.model.dispatch_allowed]
        lifted = store.lane_health.clear(lanes if clear else probed) if clear or probed else 0
        if clear:
            services.progress.note(f"lifted {counted(lifted, 'cooldown')}")
        probes = {}
        if probed:
            from ladder.api import probing

            probes = probing.probed(self._resources, services, options, probed)
        return [LaneState.of(lane, registry, store, probes.get(lane)) for lane in lanes]

    # Keeping the ladder

    @_operation
    def prune(self, older_than: Moment, *, dry_run: bool = False) -> "Pruned":
        """Delete the prompts and answers of old, closed chains. What they cost stays on record."""
        from ladder.reports.history import Pruned
        from ladder.workspace.repository import unpin

        before = periods.moment(older_than, "--older-than")
        pruning = self._resources.store().pruning
        kept = pruning.count_unapplied(before)
        count, unused = (pruning.count(before), ()) if dry_run else pruning.prune(before)
        for repo, base in unused:
            unpin(repo, base)
        return Pruned(count, dry_run, kept)

    @_operation
    def migrate(self) -> "Migrated":
        """Copy the state folder's history to the shared ledger, once. The folder stays as it is."""
        resources = self._resources
        if resources.ignores_the_team:
            raise UsageError(f"{PRACTICE_IS_NOT_SHARED}.")
        if not resources.url:
            raise UsageError(
                "there is no shared ledger to copy to. Set LADDER_LEDGER, or give --ledger URL."
            )
        with contextlib.closing(
            Store(resources.state_dir, resources.secrets, resources.url)
        ) as store:
            return store.copy_in()

    @_operation
    def init(
        self,
        name: str | None = None,
        *,
        base_url: str | None = None,
        models: str | Sequence[str] | None = None,
        key_env: str | None = None,
        protocol: str | None = None,
        price: str | Sequence[str] | None = None,
        resource: str | None = None,
        region: str | None = None,
        project: str | None = None,
        workspace: str | None = None,
        ask: Callable[[str], str] | None = None,
        force: bool = False,
    ) -> "Installed":
        """Write a registry to the user's config folder.

        It is the ready-made ladder `name`, or one for the `models`, cheapest first, at `base_url`
        or on the cloud `name`. `ask` is given a question for each thing that a cloud still needs.
        Each `price` is a text such as "MODEL=0.3,1.2", in dollars per million tokens in and out.
        """
        from ladder.api.installing import install, ready_made_text
        from ladder.routing import clouds
        from ladder.routing.new_registry import at_address, registry_text

        progress, prices = self._resources.handle.events, as_list(price or ())
        place = {"resource": resource, "region": region, "project": project, "workspace": workspace}
        if name in clouds.NEEDS and not (base_url or protocol):
            host = clouds.Cloud(name or "", place, key_env, ask)
            text = registry_text(
                host.provider_of, models or host.ask_for_models(), prices, progress.warn
            )
        elif base_url and models and not (name or any(place.values())):
            text = registry_text(
                at_address(base_url, key_env, protocol), models, prices, progress.warn
            )
        elif base_url or models or key_env or protocol or price or any(place.values()):
            raise UsageError(
                "give a ready-made ladder's NAME, a cloud's NAME and its options, or --base-url "
                "and --models."
            )
        else:
            text = ready_made_text(name)
        return install(text, force, progress)

    @_operation
    def validate(self, *, mode: str | None = None) -> "Validation":
        """Raises `RegistryError`, which lists every fault, if the registry cannot be used."""
        from ladder.api.installing import validated

        return validated(self._resources.registry, mode)

    @_operation
    def prices(self) -> "PriceCheck":
        """Compare the registry's prices with the table in genai-prices. Nothing is fetched."""
        from ladder.reports.prices import PriceCheck

        return PriceCheck(self._resources.registry, datetime.now(UTC))

    @_operation
    def tune(
        self,
        table: FilePath,
        *,
        min_pass_rate: float | None = None,
        plot: FilePath | None = None,
        overwrite: bool = False,
    ) -> "Recommendation":
        """The cheapest ladder for an outcome table. `plot` also draws the trade-off, as SVG."""
        from ladder.reports.charts.tradeoff import TITLE
        from ladder.reports.tuning import Recommendation

        if plot and Path(plot).suffix.lower() not in (".svg", ".html"):
            raise UsageError(f"--plot draws SVG. Name it {Path(plot).with_suffix('.svg')}.")
        # The registry only supplies providers' names, so a broken default one can be done without.
        resources = self._resources
        registry = (
            resources.registry if resources.registry_was_named else resources.registry_if_sound
        )
        recommendation = Recommendation(Path(table), min_pass_rate, registry)
        if plot:
            resources.files(overwrite).save(
                Path(plot), recommendation.plot().encode(), Kind.marked("plot", TITLE)
            )
        return recommendation

    @_operation
    def _quote_bundle(self, id: str) -> tuple["Task", str]:
        """For `ladder review`: a bundle's task as `promote` would take it, and its quote."""
        from ladder.api import quotes
        from ladder.plans.plan import Promote
        from ladder.plans.promote import inspect

        services = self._resources.services()
        bundle = inspect(services, id)
        return bundle.task, str(
            quotes.of_plan(services, Plan(RunOptions(), [Promote(bundle, "review")]))
        )

    @_operation
    def _likely_cost(self, ids: Iterable[str]) -> float:
        """For the command's messages: what promoting these bundles will probably cost."""
        from ladder.plans.estimator import CostEstimator

        store, wanted = self._resources.store(), set(ids)
        rows = [row for row in store.listings.staged() if row.id in wanted]
        return to_usd(sum(CostEstimator(self._resources.registry, store).of_staged(rows)))

    @_operation
    def _is_a_step(self, batch: str) -> bool:
        """For the command's messages: whether the batch belongs to a job file."""
        return bool(self._resources.store().jobs.parent_of(batch))

    def _collect_first(self, services: Services, batch: str | None, jobs: int) -> list[str]:
        """For a command that goes on to report the rows itself. Returns remarks for its summary."""
        if batch is None or not services.store.provider_batches.open(batch):
            return []
        return self._resources.collect(services, batch, jobs).remarks

    def _correct(self, services: Services, corrections: "Corrections") -> list[Result]:
        if not (ids := list(corrections.by_chain)):
            return []
        results, batches = [], set()
        with self._resources.runner(services, Plan(RunOptions())) as runner:
            corrections.store(runner.owner.label)
            for chain in services.store.chains(ids):
                if answer := chain.answer_of(chain.last_run):
                    runner.delivery.write_output(chain, chain.last_run.task, answer)
                results.append(self._resources.result(chain.outcome))
                batches.add(chain.batch)
        for batch in sorted(batches - {""}):
            if services.store.claims.is_unfinished(batch):
                services.progress.note(
                    f"to finish the calibration of {batch}, run `calibrate` or its job again"
                )
        return results

    def _land(self, chains: list["Chain"], pattern: str | None) -> list[Applied]:
        from ladder.runner.landing import branch_names

        names, receipts = branch_names(chains, pattern), {chain.last_run.id for chain in chains}
        done: list[Applied] = []
        faults: list[str] = []
        with self._resources.runner(self._resources.services(), Plan(RunOptions())) as runner:
            for chain, name in zip(chains, names, strict=True):
                try:
                    with runner.holding(chain.last_run.id) as active:
                        runner.services.site.require(active.chain)
                        done.append(runner.landing().land(active, name, receipts))
                except Stopped:
                    faults.append("ladder was stopped. The same command applies the rest.")
                    break
                except UsageError as fault:
                    key = shown_key(chain.key) if len(chains) > 1 else None
                    faults.append(f"{key}: {fault}" if key else str(fault))
        if faults:
            error = UsageError("\n".join(faults))
            error.results = done
            raise error
        return done


def _id_of(given: Id) -> str:
    if isinstance(given, Result) and not given.id:
        raise UsageError("that row has not run, so it has no id.")
    return given.id or "" if isinstance(given, Result) else given


def _text_of(given: _Text | Result) -> _Text | str:
    if not isinstance(given, Result):
        return given
    if given.answer is None:
        raise UsageError(f"that result is {given.status}, so it has no answer to pass on.")
    return given.answer


def _limit(options: RunOptions) -> str:
    return "" if options.budget.cap is None else f"; --budget {dollars(options.budget.cap)}"


def _require_approval(quote: str, approve: Approve | None, declined: str) -> None:
    """Spending that `--budget` has not approved needs a yes from a person."""
    if not approve:
        raise UsageError(f"{quote}. With no terminal to ask at, approve it with --budget USD.")
    if not approve(quote):
        raise Declined(declined)
