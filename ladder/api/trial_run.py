"""A trial: one attempt at each sampled task on each lane, with no fallback, retry or climb."""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from decimal import Decimal

from ladder.api.run import Run
from ladder.documents import tables
from ladder.domain.money import dollars, to_usd
from ladder.domain.progress import Progress
from ladder.domain.records import Outcome, Status, shown_key
from ladder.domain.submission import Submission
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.jobs.batch import Batch
from ladder.plans import quotes
from ladder.provider_registry.registry import Lane, Registry, Tier
from ladder.reports.data import Data
from ladder.reports.results import EXIT_CODES
from ladder.routing.outcomes import COLUMNS, FORM_COLUMN, FORM_ONLY
from ladder.runner.active import ActiveDispatch
from ladder.support.data_files import suggestion
from ladder.support.plural import counted

# Any other status, such as an outage, says nothing of whether the model can do the task.
JUDGED = (Status.ACCEPTED, Status.UNMET)


@dataclass
class TrialOutcome(Data):
    task: str
    task_class: str
    model: str
    passed: bool
    cost_usd: float


class Trial:
    def __init__(
        self,
        registry: Registry,
        batch: Batch,
        lanes: list[Lane],
        sample: int,
        seed: int,
    ) -> None:
        self._registry, self._lanes = registry, lanes
        self._names: dict[str | None, str] = {
            key: shown_key(key) or f"row-{n}" for n, key in enumerate(batch.fingerprints, start=1)
        }
        # Shuffled, and run task by task, so that a budget that runs out leaves a fair sample.
        places = random.Random(seed).sample(range(len(batch)), min(sample, len(batch)))
        self._sample, self._pins = [batch[place] for place in places], batch.pins
        self._data = {x.key: batch.data(at) for x, at in zip(self._sample, places, strict=True)}
        for submission in self._sample:
            self._require_fit(submission)
        worst = sum(self._worst_case(each, lane) for each in self._sample for lane in lanes)
        self.tasks, self.max_cost_usd = len(self._sample), to_usd(worst)
        size = f"{counted(self.tasks, 'task')} on {counted(len(lanes), 'lane')}"
        self.quote = f"{size}, at most {dollars(worst)}"
        self.outcomes: list[TrialOutcome] = []
        self._form_only = all(each.task.checks_form_only for each in self._sample)
        self.warnings = [FORM_ONLY] if self._form_only else []
        self.cost_usd, self._exit_code = 0.0, 0

    def to_csv(self) -> str:
        """The table that `tune` reads."""
        rows = ([int(x) if isinstance(x, bool) else x for x in astuple(y)] for y in self.outcomes)
        more = FORM_COLUMN if self._form_only else {}
        lines = (tables.line([*row, *more.values()]) for row in rows)
        return ",".join([*COLUMNS, *more]) + "\n" + "".join(lines)

    def attempts(self, progress: Progress) -> list[tuple[Submission, Lane]]:
        self._pins.take(progress)
        return [(self._pins.applied_to(x), lane) for x in self._sample for lane in self._lanes]

    def conduct(self, run: Run, attempts: list[tuple[Submission, Lane]]) -> None:
        for submission in self._sample:
            run.engine.calls.cache_prefixes.add("trial", submission.task)
        shared = Counter(lane.model_name for lane in self._lanes)
        rows: dict[str, TrialOutcome] = {}

        def attempt(pair: tuple[Submission, Lane]) -> Outcome:
            submission, lane = pair
            chain, dispatch = outcome = self._attempt(run, submission, lane)
            if dispatch.status in JUDGED:
                model = lane.model_name if shared[lane.model_name] == 1 else lane.name
                task, passed = self._names[submission.key], dispatch.status == Status.ACCEPTED
                rows[dispatch.id] = TrialOutcome(
                    task, chain.task_class, model, passed, to_usd(chain.cost)
                )
            return outcome

        self.outcomes = [rows[x.id] for x in run.results(attempts, attempt) if x.id in rows]
        summary = run.summary
        self.cost_usd = to_usd(summary.budget.spent)
        # A failed check is an outcome like any other. Only an attempt with no verdict is a fault.
        for status in (each for each in summary.statuses if each not in JUDGED):
            count, reason = summary.statuses[status], summary.reasons[status]
            self.warnings.append(f"{count:,} left out as {status}: {reason}")
            self._exit_code = max(self._exit_code, EXIT_CODES[status])

    def _attempt(self, run: Run, submission: Submission, lane: Lane) -> Outcome:
        alone = Submission(
            self._task_on(lane, submission), "trial", mode=submission.mode, kind="trial"
        )
        active = ActiveDispatch(self._registry, *alone.new_chain(self._registry.path))
        active.row = self._data[submission.key]
        run.try_once(active, _tier_of(lane))
        return Outcome(active.chain, active.dispatch)

    def _worst_case(self, submission: Submission, lane: Lane) -> int:
        policy = self._registry.policy(submission.mode)
        return quotes.of_attempt(
            self._registry, policy, self._task_on(lane, submission), _tier_of(lane), feedback=False
        )

    def _task_on(self, lane: Lane, submission: Submission) -> Task:
        top = self._registry.tiers[self._registry.order[-1]].primary
        return submission.task.without_certainty() if lane is top else submission.task

    def _require_fit(self, submission: Submission) -> None:
        name = self._names[submission.key]
        if not submission.task.is_checked:
            raise UsageError(f"{name} has no check, so a trial could not tell a pass. Add one.")
        for lane in self._lanes:
            if why := self._registry.forbids(lane, submission.task):
                raise UsageError(f"{name}: {why}. Choose the lanes with --lane.")
            task = self._task_on(lane, submission)
            if task.min_confidence is not None and not lane.gives_logprobs(task.effort):
                raise UsageError(f"{lane.name} gives no logprobs. Choose the lanes with --lane.")


def lanes_named(registry: Registry, names: Iterable[str]) -> list[Lane]:
    """Each name is that of a tier, a lane or a model."""
    lanes: dict[Lane, None] = {}
    for name in names:
        lane = registry.tiers[name].primary if name in registry.tiers else registry.lane_named(name)
        if not lane:
            raise UsageError(f"there is no lane {name!r}. {suggestion(name, registry.lanes)}")
        if not (lane.provider.enabled and lane.model.dispatch_allowed):
            raise UsageError(f"{lane.name} is disabled or not dispatch_allowed in {registry.path}.")
        lanes[lane] = None
    return list(lanes)


def _tier_of(lane: Lane) -> Tier:
    return Tier("trial", Decimal(0), lane)
