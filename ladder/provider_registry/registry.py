"""A registry that has passed every check, with its names resolved to lanes and tiers."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ladder.domain.attachments import Attachment, Kind
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.escalation import ClimbLimits
from ladder.provider_registry.credentials import Credential, Key, secret_variables, with_variables
from ladder.provider_registry.invariants import tier_costs
from ladder.provider_registry.schema import (
    HTTP_PROTOCOLS,
    LEVELS,
    Constraint,
    Level,
    Model,
    Policy,
    Provider,
    RegistryFile,
)
from ladder.support.data_files import Document, suggestion
from ladder.support.redact import Secrets

_CARRIED = {**dict.fromkeys(HTTP_PROTOCOLS, ("image", "pdf")), "local": ("image",)}


@dataclass(frozen=True, eq=False)
class Lane:
    provider_name: str
    model_name: str
    provider: Provider
    model: Model
    credential: Credential
    folder: Path  # the registry's own; its relative paths start here
    batched: bool = False  # its calls go through the provider's batch service
    discount: Decimal = Decimal(0)  # the share of the price that this takes off

    @cached_property
    def in_batches(self) -> "Lane":
        """The same lane, through the batch service that its provider must have."""
        assert self.provider.batch_api
        return replace(self, batched=True, discount=self.provider.batch_api.discount)

    @cached_property
    def name(self) -> str:
        return f"{self.provider_name}/{self.model_name}"

    @property
    def api_name(self) -> str:
        model = self.model
        from_litellm = (model.litellm_name or "").split("/", 1)[-1]
        return model.api_name or model.cli_model_arg or from_litellm or self.model_name

    @property
    def price(self) -> Decimal:
        return self.model.cost_output_per_mtok

    @property
    def is_agent(self) -> bool:
        """Whether it edits files itself. A program with plain output may only pass a prompt on."""
        return self.provider.protocol == "command" and self.provider.output != "text"

    @property
    def takes_temperature(self) -> bool:
        return self.model.supports_temperature and self.provider.protocol != "command"

    @property
    def accepts(self) -> tuple[Kind, ...]:
        """Only the HTTP protocols can carry a PDF, and a program is given nothing but text."""
        carried = _CARRIED.get(self.provider.protocol or "", ())
        return tuple(kind for kind in self.model.accepts if kind in carried)

    def cannot_read(self, files: Iterable[Attachment]) -> list[Attachment]:
        if "image" in self.accepts:  # a PDF's scanned pages can go as pictures
            return []
        needy = (x for x in files if x.needs_vision)
        return [x for x in needy if x.original and x.original.kind not in self.accepts]

    def effort_for(self, asked: Level | None) -> Level | None:
        """The nearest level that the model lists, and of two the cheaper."""
        level, known = asked or self.model.effort, self.model.efforts
        if not (level and known):
            return level
        wanted = LEVELS.index(level)
        return min(known, key=lambda x: (abs(LEVELS.index(x) - wanted), LEVELS.index(x)))

    def is_made_to_think(self, asked: Level | None) -> bool:
        """What the registry says of a model at no effort does not hold when more is asked."""
        at_rest = self.model.effort == "none" or self.model.thinks is False
        return at_rest and asked is not None and self.effort_for(asked) != "none"

    def gives_logprobs(self, asked: Level | None) -> bool:
        lost = self.model.effort == "none" and self.is_made_to_think(asked)
        return self.model.supports_logprobs and not lost

    def thinks(self, asked: Level | None) -> bool:
        """As far as the registry says."""
        at_this_effort = self.model.thinks and self.effort_for(asked) != "none"
        return bool(at_this_effort or self.is_made_to_think(asked))

    @property
    def key(self) -> Key:
        return self.credential.first

    @property
    def key_source(self) -> str:
        file = self.provider.api_key_file
        return self.provider.api_key_env or (f"the key in {file}" if file else "its key")

    @cached_property
    def account(self) -> str:
        """A digest of the key and the address. A cooldown ends when either is changed."""
        # The tokens that one command prints are all the same account.
        key = self.provider.api_key_command if self.credential.is_from_command else self.key.value
        identity = repr((self.provider.base_url, self.provider.command, key))
        return hashlib.sha256(identity.encode()).hexdigest()[:16]

    @cached_property
    def settings(self) -> str:
        """A digest of all that the registry says of the lane, so that any edit changes it."""
        provider = {name: value for name, value in vars(self.provider).items() if name != "models"}
        return hashlib.sha256(repr((self.account, provider, self.model)).encode()).hexdigest()[:16]


class Tier(NamedTuple):
    name: str
    cost: Decimal
    primary: Lane
    fallbacks: tuple[Lane, ...] = ()
    second_opinion: Lane | None = None

    def only(self, lane: Lane) -> "Tier":
        return self._replace(primary=lane, fallbacks=())

    @property
    def lanes(self) -> tuple[Lane, ...]:
        return self.primary, *self.fallbacks

    def prices_out(self, lane: Lane, policy: Policy) -> bool:
        ratio = policy.max_fallback_cost_ratio
        too_dear = ratio is not None and lane.price > self.primary.price * ratio
        return too_dear and lane is not self.primary


class Registry:
    def __init__(self, path: Path, file: RegistryFile, document: Document) -> None:
        self.path, self.file, self.document = path, file, document
        self.lanes = {lane.name: lane for lane in self._lanes()}
        self.costs = tier_costs(file)
        self.tiers = {
            name: Tier(
                name,
                self.costs[name],
                self.lanes[f"{entry.provider}/{entry.model}"],
                tuple(self.lanes[f"{each.provider}/{each.model}"] for each in entry.fallback),
                self.lanes[f"{x.provider}/{x.model}"] if (x := entry.second_opinion) else None,
            )
            for name, entry in file.routing.tier_map.items()
        }
        self.order = file.routing.escalation_order
        entries = file.routing.entry_tiers or self.order
        self.entry_tiers = tuple(name for name in self.order if name in entries)
        providers = file.providers.values()
        logins = [name for x in providers for name in secret_variables(x)]
        keys = [x.key.value for x in self.lanes.values()] + [os.environ.get(x, "") for x in logins]
        # Local servers take a dummy key, which is often their own name. A name is no secret.
        names = " ".join((*self.lanes, *self.tiers))
        self.secrets = Secrets(
            [key for key in keys if key not in names],
            [provider.api_key_env for provider in providers] + logins,
        )

    def _lanes(self) -> Iterator[Lane]:
        for provider_name, written in self.file.providers.items():
            provider, problem = with_variables(written)
            key = Credential(provider, self.path.parent, problem)
            for model_name, model in provider.models.items():
                yield Lane(provider_name, model_name, provider, model, key, self.path.parent)

    @property
    def own_files(self) -> list[Path]:
        """The registry itself, and the files that hold its keys."""
        keys = filter(None, (provider.api_key_file for provider in self.file.providers.values()))
        return [self.path, *(self.path.parent / os.path.expanduser(path) for path in keys)]

    @property
    def lanes_in_use(self) -> list[Lane]:
        named = (x for tier in self.tiers.values() for x in (*tier.lanes, tier.second_opinion))
        return list(dict.fromkeys(filter(None, named)))

    def lane_named(self, name: str) -> Lane | None:
        """By `provider/model`, or by a model's key or API name."""
        lanes = (*self.lanes_in_use, *self.lanes.values())
        return next((x for x in lanes if name in (x.name, x.model_name, x.api_name)), None)

    def policy(self, mode: str | None = None) -> Policy:
        if mode is None:
            return self.file.policy
        if mode not in self.file.modes:
            hint = suggestion(mode, self.file.modes)
            raise UsageError(f"{self.path} has no mode {mode!r}. {hint}")
        overlay = self.file.modes[mode].model_dump(exclude_unset=True)
        return self.file.policy.model_copy(update=overlay)

    def rules(self, policy: Policy, task: Task | None = None) -> ClimbLimits:
        """For a task, the climb leaves out the tiers that its constraints close."""
        order = self.order
        if task and self.file.constraints:
            order = tuple(name for name in order if self.is_open(self.tiers[name], task))
        return ClimbLimits(
            order,
            self.costs,
            policy.retries_per_tier,
            policy.max_total_attempts,
            policy.cost_ceiling_multiple,
            self._passed_over(order, task) if task else (),
        )

    def _passed_over(self, order: Sequence[str], task: Task) -> set[str]:
        if not (task.files or task.min_confidence is not None):
            return set()
        lanes = {name: self.first_lane(self.tiers[name], task) for name in order}
        able = [name for name in order if not lanes[name].cannot_read(task.files)]
        if task.min_confidence is not None:
            able = [x for x in able if x == able[-1] or lanes[x].gives_logprobs(task.effort)]
        return set(order) - set(able)

    def is_top(self, tier: str, task: Task) -> bool:
        """Whether the tier is on the climb, with nobody above it to ask."""
        return tier in self.order and not self.rules(self.file.policy, task).above(tier)

    def first_lane(self, tier: Tier, task: Task) -> Lane:
        """The one that answers unless it is down."""
        return next((lane for lane in tier.lanes if not self.forbids(lane, task)), tier.primary)

    def starts(self, policy: Policy) -> tuple[str, ...]:
        """The entry tiers at or above the floor."""
        floor = self.entry_tiers.index(policy.floor_tier) if policy.floor_tier else 0
        return self.entry_tiers[floor:]

    def is_open(self, tier: Tier, task: Task) -> bool:
        return not self.file.constraints or any(not self.forbids(x, task) for x in tier.lanes)

    def forbids(self, lane: Lane, task: Task) -> str | None:
        """Why this task may not be sent to this lane."""
        names = {lane.provider_name, lane.name}
        for rule in self.file.constraints:
            required = rule.require is None or names.intersection(rule.require)
            if _binds(rule, task) and (not required or names.intersection(rule.forbid)):
                work = f"work tagged {rule.tag}" if rule.tag else f"{rule.task_class or 'all'} work"
                return f"a constraint keeps {work} off {lane.name}"
        return None

    def dearer_than_next_rung(self, tier: Tier, lane: Lane) -> Tier | None:
        """The next rung up, if this fallback is priced above it."""
        if lane is tier.primary or tier.name not in self.order[:-1]:
            return None
        above = self.tiers[self.order[self.order.index(tier.name) + 1]]
        return above if lane.price > above.primary.price else None


def _binds(rule: Constraint, task: Task) -> bool:
    tagged = rule.tag is None or rule.tag in task.tags
    return tagged and rule.task_class in (None, task.task_class)
