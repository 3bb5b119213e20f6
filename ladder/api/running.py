"""`run` from its plan to its report. Each step is a batch, and then a calibration if it asks."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator

from ladder.api import calibration, tables
from ladder.api.resources import Resources
from ladder.domain import transitions
from ladder.domain.money import to_usd
from ladder.domain.records import Status
from ladder.errors import IncompleteRun, NoSample, UsageError
from ladder.jobs.job_file import JobStep
from ladder.plans import run_quote
from ladder.plans.calibrate import CalibrationPlan
from ladder.plans.plan import Plan
from ladder.plans.proposals import Proposer
from ladder.plans.run import Due, JobPlan, Survey, warnings_of
from ladder.reports.claims import stated
from ladder.reports.events import Event
from ladder.reports.job import JobQuote, JobResult, StepQuote, StepResult
from ladder.reports.results import EXIT_CODES
from ladder.reports.summary import first_reason
from ladder.support.plural import counted

_DAYS_SHOWN = 7
_UNFINISHED = (Status.PENDING, Status.UNAVAILABLE, Status.OVER_BUDGET, Status.HALTED)


def quoted(plan: JobPlan) -> JobQuote:
    steps, likely, worst = [], 0, 0
    for step, tasks, answers, audits, assumptions in run_quote.quote(plan):
        costs = (answers.likely + audits.likely, answers.worst + audits.worst)
        likely, worst = likely + costs[0], worst + costs[1]
        counts = (tasks, answers.count, audits.count)
        usd = (to_usd(costs[0]), to_usd(costs[1]))
        steps.append(StepQuote(step.link.name, step.batch, *counts, *usd, assumptions))
    return JobQuote("planned", plan.file.key, steps, to_usd(likely), to_usd(worst))


class JobRun:
    def __init__(self, resources: Resources, plan: JobPlan) -> None:
        self._resources, self._plan, self._services = resources, plan, plan.services
        self._results = {x: StepResult(x.link.name, x.batch, 0, {}, 0, 0, 0) for x in plan.steps}
        self._errors: list[str] = []
        self._exit_code, self._is_refused = 0, False

    def run(self) -> JobResult:
        plan, budget = self._plan, self._plan.options.budget
        if self._is_stopped:  # while it waited for another run
            return self._result(plan.survey(), 0)
        collected = self._collect()
        plan.load_students()
        plan.commit()
        surveys: list[Survey] = []
        for at, step in enumerate(plan.steps):
            if self._is_stopped:
                break
            spent = budget.spent
            # Another run may share the job, so rows are dropped only on a survey made just now.
            with self._services.store.locks.held(plan.file.key):
                if not surveys or plan.drops_rows(step, surveys[at]):
                    surveys.clear()  # so that two are never held at once
                    surveys = plan.survey()
                if plan.follow_items(step, surveys[at]):
                    surveys.clear()
                    surveys = plan.survey()
                plan.relist(step, surveys[at])
            if self._run_step(step, surveys[at]):
                surveys.clear()
            self._results[step].cost_usd = to_usd(budget.spent - spent + collected[step.batch])
        result = self._result(surveys or plan.survey(), budget.spent + collected.total())
        surveys.clear()
        if plan.file.output and not self._is_stopped:
            with self._services.store.locks.held(plan.file.key):
                table = tables.table_of(self._resources, plan.file.key, False, None)
                files = self._services.files
                tables.finish(self._resources, files, plan.file.key, table, plan.file.output)
            result.output = str(plan.file.output)
        return result

    def _collect(self) -> Counter[str]:
        """Fetches what providers' batches have ready. Returns what that cost, by step."""
        costs: Counter[str] = Counter()
        out = self._services.store.provider_batches.open(self._plan.file.key)
        for batch in dict.fromkeys(remote.batch for remote in out):
            found = self._resources.collect(self._services, batch, self._plan.options.jobs)
            costs[batch] = found.cost
            if found.results:
                self._services.progress.note(f"collected {counted(found.results, 'result')}")
        return costs

    @property
    def _is_stopped(self) -> bool:
        return self._resources.handle.stop.requested or self._is_refused

    def _run_step(self, step: JobStep, survey: Survey) -> bool:
        """Returns whether any row may stand otherwise than the survey found."""
        plan, store, claims = self._plan, self._services.store, self._services.store.claims
        for warning in warnings_of(step, survey):
            self._services.progress.warn(warning)
        if survey.due and not step.target and (ids := store.rows.proposed(step.batch)):
            store.change_all(ids, transitions.withdraw_proposal)
        before = [claim.updated_at for claim in claims.every(step.batch)]
        is_finished, slices = True, list(plan.slices(step, survey)) or [[]]
        for due in slices:
            if self._is_stopped:
                break
            with self._going_on(step):
                proposer = plan.proposer(step) if due else None
                # Another host that shares the rows must not calibrate while this one holds some.
                with store.locks.held(step.batch, shared=True):
                    is_finished &= self._ask(step, due, proposer)
                if proposer and not self._is_stopped:
                    self._overrule(step, proposer)
            # A student learns from the audits of each slice, and so answers more of the next.
            is_due = due is slices[-1] or step.link.learn
            if is_due and step.target and survey.wanted and not self._is_stopped:
                with self._going_on(step), store.locks.held(step.batch):
                    self._calibrate(step, is_finished)
        if step.link.learn:
            nights = store.nights.of(step.batch, time.time() - _DAYS_SHOWN * 86_400)
            self._results[step].nights = [night.to_dict() for night in nights]
        after = [claim.updated_at for claim in claims.every(step.batch)]
        may_have_climbed = step.target and survey.statuses[Status.STAGED]
        return bool(survey.due or survey.uncovered or may_have_climbed or before != after)

    def _overrule(self, step: JobStep, proposer: "Proposer") -> None:
        from ladder.runner.overruling import overrule_all

        with self._services.store.locks.held(step.batch):  # so that no row is frozen meanwhile
            if proposals := list(proposer.over_cheap_answers()):
                plan = Plan(self._plan.options, batch=step.batch)
                with self._resources.runner(self._services, plan) as runner:
                    overrule_all(runner, proposals)

    def _ask(self, step: JobStep, due: list[Due], proposer: "Proposer | None") -> bool:
        """Returns whether all of them have finished."""
        with self._plan.batch_plan(step, due) as batch:
            if not batch:
                return True
            if proposer:
                batch.take_proposals(proposer.alone)
            with self._resources.runner(self._services, batch) as runner:
                runner.run(keep=False)
                remarks = self._results[step].remarks
                remarks += [x for x in runner.summary.news if x not in remarks]
                return not any(runner.summary.statuses[status] for status in _UNFINISHED)

    def _calibrate(self, step: JobStep, is_finished: bool) -> None:
        services, options, result = self._services, self._plan.options, self._results[step]
        wanted = self._plan.wanted_of(step)
        try:
            plan = CalibrationPlan(services, options, step.batch, wanted)
        except NoSample:
            if not is_finished:
                result.remarks.append("its sample is drawn once every row has an answer")
                return
            plan = CalibrationPlan(services, options, step.batch, wanted._replace(standing=True))
        with self._resources.runner(services, plan) as runner:
            found = calibration.conducted(runner, plan)
        earlier = [x.text for x in stated(services.store, step.batch) if x.text != found.claim]
        result.claim = found.claim
        said = (*result.remarks, *(earlier if found.claim else ()), *found._troubles)
        result.remarks = list(dict.fromkeys(said))
        if found.status == "incomplete":
            self._exit_code = max(self._exit_code, found._exit_code)

    @contextlib.contextmanager
    def _going_on(self, step: JobStep) -> Iterator[None]:
        """Earlier steps have been paid for, so a fault in this one must not cost the report."""
        try:
            yield
        except (IncompleteRun, UsageError) as error:
            self._errors.append(text := f"{step.place}: {error}")
            if isinstance(error, UsageError):  # the other kind has been told as it happened
                self._resources.handle.events.emit(Event("error", text))
                self._is_refused = True
            self._exit_code = _worse(self._exit_code, error.exit_code)

    def _result(self, surveys: list[Survey], cost: int) -> JobResult:
        for result, survey in zip(self._results.values(), surveys, strict=True):
            result.tasks, result.statuses = len(survey.wanted), _counts(survey.statuses)
            result.left_out, result.waiting = survey.left_out, len(survey.waiting)
            result.uncovered = survey.uncovered
            over = tuple(first_reason(x) for x in Status if not survey.statuses[x])
            result.remarks = [x for x in result.remarks if not x.startswith(over)]
        rows, spent = self._plan.rows, to_usd(cost)
        status = max(rows, key=lambda x: (EXIT_CODES[x], x != Status.SKIPPED), default="skipped")
        return JobResult(
            self._plan.file.key,
            str(status),
            rows.total(),
            _counts(rows),
            list(self._results.values()),
            spent,
            None,
            self._errors,
            _worse(self._exit_code, EXIT_CODES[status]),
        )


def _counts(statuses: dict[Status, int]) -> dict[str, int]:
    return {status.value: statuses[status] for status in Status if statuses.get(status)}


def _worse(code: int, other: int) -> int:
    """An error must not pass for a row that only waits."""
    return min({code, other} & {1, UsageError.exit_code}, default=max(code, other))
