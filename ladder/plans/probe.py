"""The plan of `lanes --probe`: one tiny call to a lane, with no fallback or climb."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ladder.domain.jobs import Submission
from ladder.jobs.fields import Reader, task_of
from ladder.plans.plan import Ask, Plan, Rules, RunOptions
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import HTTP_PROTOCOLS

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
