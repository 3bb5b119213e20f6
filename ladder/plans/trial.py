"""The plan of `trial`: each row, in each variant, gets one attempt on each lane."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ladder.domain.jobs import Submission
from ladder.domain.records import Chain, says_something
from ladder.domain.task import Task, digest
from ladder.errors import UsageError
from ladder.jobs.batch import Batch
from ladder.jobs.known_answers import KnownAnswer
from ladder.jobs.reader import Services
from ladder.plans.plan import Ask, Plan, Reuse, Rules, RunOptions, Work, require_count
from ladder.provider_registry.registry import Lane, Registry
from ladder.support.data_files import suggestion

USUAL_SAMPLE = 100


class Variant(NamedTuple):
    """One way to ask. Its batch has the same rows, in the same order, as every other's."""

    name: str
    batch: Batch


class Try(NamedTuple):
    """One row, in one variant, on one lane."""

    row: int  # its place in the sample
    variant: str
    lane: Lane
    task: Task
    place: int  # of its result. Under a key, equal tasks share one.


class TrialPlan(Plan):
    def __init__(
        self,
        services: Services,
        options: RunOptions,
        variants: Sequence[Variant],
        lanes: list[Lane],
        known: Sequence[KnownAnswer] | None,
        *,
        sample: int | None,
        seed: int,
        key: str | None,
    ) -> None:
        require_count(sample, "--sample")
        super().__init__(options, batch=batch_of(key) if key else "")
        self._services, self._registry, self._variants = services, services.registry, variants
        self._has_gold, self.lanes = known is not None, lanes
        rows = variants[0].batch.given
        if any(len(each.batch) != len(rows) for each in variants):
            raise UsageError(
                "the variants cannot all read the same files, so they cannot be compared."
            )
        usable = [
            at for at in range(len(rows)) if not any(x.batch.given[at].is_skipped for x in variants)
        ]
        size = sample or (len(usable) if self._has_gold else USUAL_SAMPLE)
        # Shuffled, and run row by row, so that a budget that runs out leaves a fair sample.
        places = random.Random(seed).sample(usable, min(size, len(usable)))
        self.names = [rows[x].key or (known and known[x].key) or f"row-{x + 1}" for x in places]
        self.known = [known[at] for at in places] if known else []
        self.tries: list[Try] = []
        self._asks: list[tuple[Batch, Ask]] = []
        self._places: dict[str | None, int] = {}
        for row, at in enumerate(places):
            for variant, lane in product(variants, lanes):
                self._add(row, at, variant, lane)
        self.size = len(self._asks)
        self.form_only = not self._has_gold and all(x.task.checks_form_only for x in self.tries)
        self._stored = {x: services.store.by_key(self.batch, x) for x in self._places if x}

    def work(self) -> Iterator[tuple[int, Work]]:
        for place, (batch, ask) in enumerate(self._asks):
            if (chain := self._stored.get(ask.submission.key or "")) and _is_judged(chain):
                yield place, Reuse(chain)
            else:
                yield place, ask._replace(submission=batch.pins.applied_to(ask.submission))

    def pin(self) -> None:
        for variant in self._variants:
            variant.batch.pins.take(self._services.progress)

    def commit(self) -> None:
        """A try that an outage, a budget or a signal cut short starts afresh."""
        unfinished = [x.id or 0 for x in self._stored.values() if x and not _is_judged(x)]
        if unfinished:
            self._services.store.change_all(unfinished, lambda x: setattr(x, "superseded", True))

    def _add(self, row: int, at: int, variant: Variant, lane: Lane) -> None:
        given, data = variant.batch.submission(at), variant.batch.row(at).data
        task = given.task
        if self.known and (earlier := self.known[row].task):
            task = task.bound_by(earlier)
        # With known answers, an unsure one is still an answer. The top rung has nobody to ask.
        if self._has_gold or lane is self._registry.tiers[self._registry.order[-1]].primary:
            task = task.without_certainty()
        self._require_fit(self.names[row], task, lane)
        limits = (task.temperature, task.effort, task.max_tokens, task.extract, task.base)
        work = [
            lane.name,
            lane.api_name,
            task.fingerprint,
            limits,
            task.checks_read_the_row and data,
        ]
        key = digest(work)[:32] if self.batch else None
        if key is None or key not in self._places:
            self._places[key] = len(self._asks)
            submission = Submission(task, "trial", key, given.mode, kind="trial")
            self._asks.append(
                (variant.batch, Ask(submission, None, Rules(lane, on_ladder=False), data))
            )
        self.tries.append(Try(row, variant.name, lane, task, self._places[key]))

    def _require_fit(self, name: str, task: Task, lane: Lane) -> None:
        if not (task.is_checked or self._has_gold):
            raise UsageError(
                f"{name} has no check, so a trial could not tell a pass. Add one, or name the "
                "column of right answers with --gold."
            )
        if why := self._registry.forbids(lane, task):
            raise UsageError(f"{name}: {why}. Choose the lanes with --lane.")
        if task.min_confidence is not None and not lane.gives_logprobs(task.effort):
            raise UsageError(f"{lane.name} has no supports_logprobs. Choose the lanes with --lane.")


def batch_of(key: str) -> str:
    """Trials have names of their own, so one may share its key with the job that it is about."""
    return f"trial:{key}"


def _is_judged(chain: Chain) -> bool:
    last = chain.last_run
    return says_something(last.status, last.failure) and not (chain.pruned or chain.owner)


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
