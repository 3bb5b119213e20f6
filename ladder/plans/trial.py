"""The plans of `trial` and `lanes --probe`: one attempt on a lane, with no fallback or climb."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ladder.domain.jobs import Submission
from ladder.errors import UsageError
from ladder.jobs.batch import Batch
from ladder.jobs.fields import Reader, task_of
from ladder.jobs.reader import Services
from ladder.plans.plan import Ask, Plan, Rules, RunOptions, Work
from ladder.provider_registry.registry import Lane, Registry
from ladder.provider_registry.schema import HTTP_PROTOCOLS
from ladder.support.data_files import suggestion

_PROBE = {"prompt": "Reply with the word OK.", "max_tokens": 16, "task_class": "general"}


class Trying(NamedTuple):
    """A probe of a lane, or of an ability that the registry says nothing of."""

    lane: Lane
    ability: str | None = None


# What a task must have for its request to use each.
_ABILITIES: dict[str, dict[str, Any]] = {
    "supports_logprobs": {"min_confidence": 0},
    "supports_json_schema": {
        "max_tokens": 64,
        "schema": {
            "type": "object",
            "properties": {"word": {"type": "string", "enum": ["OK"]}},
            "required": ["word"],
            "additionalProperties": False,
        },
    },
}


def abilities_to_try(lane: Lane) -> list[Trying]:
    protocol = lane.provider.protocol
    unknown = [x for x in _ABILITIES if x not in lane.model.model_fields_set]
    possible = (x for x in unknown if (protocol, x) != ("anthropic", "supports_logprobs"))
    return [Trying(lane, ability) for ability in possible] if protocol in HTTP_PROTOCOLS else []


def probe_plan(options: RunOptions, probes: Sequence[Trying]) -> Plan:
    """Probes skip checks and review rules."""
    return Plan(options, [_probe(*each) for each in probes])


def _probe(lane: Lane, ability: str | None) -> Ask:
    if ability:
        lane = replace(lane, model=lane.model.model_copy(update={ability: True}))
    task = task_of(Reader().flags(_PROBE | _ABILITIES.get(ability or "", {})))
    rules = Rules(lane, on_ladder=False, checks="none", waits=False)
    return Ask(Submission(task, "probe", kind="probe"), rules=rules)


class TrialPlan(Plan):
    def __init__(
        self,
        services: Services,
        options: RunOptions,
        batch: Batch,
        lanes: list[Lane],
        sample: int,
        seed: int,
    ) -> None:
        super().__init__(options)
        self._services, self._registry = services, services.registry
        self._pins, self.lanes = batch.pins, lanes
        usable = [place for place, row in enumerate(batch.given) if not row.is_skipped]
        # Shuffled, and run task by task, so that a budget that runs out leaves a fair sample.
        places = random.Random(seed).sample(usable, min(sample, len(usable)))
        self.names = [batch.given[at].key or f"row-{at + 1}" for at in places]
        self._sample = [(batch.submission(at), batch.row(at).data) for at in places]
        self.size = len(places) * len(lanes)
        self.form_only = all(each.task.checks_form_only for each, _ in self._sample)
        for name, (submission, _) in zip(self.names, self._sample, strict=True):
            self._require_fit(name, submission)

    def work(self) -> Iterator[tuple[int, Work]]:
        return enumerate(
            Ask(self._on(lane, self._pins.applied_to(x)), None, Rules(lane, on_ladder=False), data)
            for x, data in self._sample
            for lane in self.lanes
        )

    def pin(self) -> None:
        self._pins.take(self._services.progress)

    def _on(self, lane: Lane, submission: Submission) -> Submission:
        top = self._registry.tiers[self._registry.order[-1]].primary
        task = submission.task.without_certainty() if lane is top else submission.task
        return Submission(task, "trial", mode=submission.mode, kind="trial")

    def _require_fit(self, name: str, submission: Submission) -> None:
        if not submission.task.is_checked:
            raise UsageError(f"{name} has no check, so a trial could not tell a pass. Add one.")
        for lane in self.lanes:
            if why := self._registry.forbids(lane, submission.task):
                raise UsageError(f"{name}: {why}. Choose the lanes with --lane.")
            task = self._on(lane, submission).task
            if task.min_confidence is not None and not lane.gives_logprobs(task.effort):
                raise UsageError(
                    f"{lane.name} has no supports_logprobs. Choose the lanes with --lane."
                )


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
