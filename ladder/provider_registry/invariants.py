"""Rules that span several places in a registry. Pure, and each yields every fault it finds."""

from collections.abc import Iterator, Set
from decimal import Decimal
from itertools import pairwise

from ladder.provider_registry.schema import HTTP_PROTOCOLS, LEVELS, LaneName, RegistryFile
from ladder.support.data_files import Place, suggestion

Fault = tuple[Place, str]
_TIERS: Place = ("routing", "tier_map")


def tier_costs(file: RegistryFile) -> dict[str, Decimal]:
    """`cost_ratio` where every rung declares one, else the primary's output price."""
    tiers = file.routing.tier_map
    ratios = {name: tier.cost_ratio for name, tier in tiers.items() if tier.cost_ratio is not None}
    if ratios:
        return ratios
    return {
        name: file.providers[tier.provider].models[tier.model].cost_output_per_mtok
        for name, tier in tiers.items()
        if tier.provider in file.providers and tier.model in file.providers[tier.provider].models
    }


class Invariants:
    """`dropped` has the places that failed the schema, whose absence is no second fault."""

    def __init__(self, file: RegistryFile, dropped: Set[Place]) -> None:
        self._file, self._dropped = file, dropped
        self._tiers = file.routing.tier_map
        self._order = file.routing.escalation_order
        self._costs = tier_costs(file)

    def faults(self) -> Iterator[Fault]:
        yield from self._providers()
        yield from self._price_ladder()
        yield from self._climb()
        yield from self._entries()
        yield from self._review()
        yield from self._constraints()

    def _gone(self, *place: str | int) -> bool:
        return any(place[:size] in self._dropped for size in range(len(place) + 1))

    def _providers(self) -> Iterator[Fault]:
        needs = dict.fromkeys(HTTP_PROTOCOLS, "base_url") | {"command": "command"}
        for name, provider in self._file.providers.items():
            key = needs.get(provider.protocol or "")
            if key and not getattr(provider, key) and not self._gone("providers", name, key):
                yield ("providers", name, key), f"is required with protocol {provider.protocol}."
            if provider.batch_api and provider.protocol not in HTTP_PROTOCOLS:
                fault = "needs protocol openai, responses or anthropic."
                yield ("providers", name, "batch_api"), fault
            if provider.api_key_command and provider.api_key_file:
                yield ("providers", name, "api_key_command"), "cannot go with api_key_file."

    def _lane(self, place: Place, lane: LaneName) -> Iterator[Fault]:
        providers = self._file.providers
        if self._gone("providers", lane.provider, "models", lane.model):
            return
        if (provider := providers.get(lane.provider)) is None:
            hint = suggestion(lane.provider, providers)
            yield (*place, "provider"), f"{lane.provider!r} is not under providers. {hint}"
        elif (model := provider.models.get(lane.model)) is None:
            hint = suggestion(lane.model, provider.models)
            yield (*place, "model"), f"{lane.provider} has no model {lane.model!r}. {hint}"
        elif not provider.enabled:
            yield place, f"provider {lane.provider} is disabled. Enable it or use another lane."
        elif not model.dispatch_allowed:
            yield place, f"{lane.model} has dispatch_allowed: false. Allow it or use another lane."

    def _price_ladder(self) -> Iterator[Fault]:
        if not self._tiers and not self._gone(*_TIERS):
            yield _TIERS, "is missing or empty. List the tiers, cheapest first."
        if "auto" in self._tiers:
            yield (*_TIERS, "auto"), "is taken by `--tier auto`. Rename the tier."
        primaries: dict[tuple[str, str], str] = {}
        by_ratio = any(tier.cost_ratio is not None for tier in self._tiers.values())
        for name, tier in self._tiers.items():
            place = (*_TIERS, name)
            yield from self._lane(place, tier)
            for index, fallback in enumerate(tier.fallback):
                yield from self._lane((*place, "fallback", index), fallback)
            if tier.second_opinion:
                yield from self._lane((*place, "second_opinion"), tier.second_opinion)
            if (twin := primaries.setdefault((tier.provider, tier.model), name)) != name:
                yield place, f"has the same primary as {twin}, so a climb gains nothing. Drop one."
            if by_ratio and tier.cost_ratio is None and not self._gone(*place, "cost_ratio"):
                yield place, "has no cost_ratio, but other rungs do. Give it to all or to none."
        for (lower, low), (upper, high) in pairwise(self._costs.items()):
            if high < low or (high == low and not self._tries_harder(lower, upper)):
                yield (
                    (*_TIERS, upper),
                    f"costs {high}, and {lower} before it costs {low}. Cost must strictly "
                    "increase: reorder the rungs, or give each one a cost_ratio.",
                )

    def _tries_harder(self, lower: str, upper: str) -> bool:
        """At one price, a model still costs more at a higher effort."""
        tiers, providers = (self._tiers[lower], self._tiers[upper]), self._file.providers
        models = [
            providers[x.provider].models.get(x.model) for x in tiers if x.provider in providers
        ]
        levels = [LEVELS.index(model.effort) for model in models if model and model.effort]
        return len(levels) == 2 and levels[0] < levels[1]

    def _climb(self) -> Iterator[Fault]:
        place = ("routing", "escalation_order")
        if not self._order and not self._gone(*place):
            yield place, "is missing or empty. List the climb; it is never derived from prices."
        for index, name in enumerate(self._order):
            if name in self._order[:index]:
                yield (*place, index), f"repeats {name}. List each tier once."
            else:
                yield from self._tier_name((*place, index), name)
        priced = [name for name in dict.fromkeys(self._order) if name in self._costs]
        for lower, upper in pairwise(priced):
            if self._costs[upper] < self._costs[lower]:
                yield place, f"goes down in cost from {lower} to {upper}. List it cheapest first."

    def _tier_name(self, place: Place, name: str) -> Iterator[Fault]:
        if name not in self._tiers and not self._gone(*_TIERS, name):
            yield place, f"{name!r} is not in tier_map. {suggestion(name, self._tiers)}"

    def _entries(self) -> Iterator[Fault]:
        if not self._order:
            return
        place, entries = ("routing", "entry_tiers"), self._file.routing.entry_tiers
        if entries == ():
            yield place, "is empty, so no chain could start. List a tier or remove the key."
        for index, name in enumerate(entries or ()):
            if name not in self._order:
                hint = suggestion(name, self._order)
                yield (*place, index), f"{name!r} is not in escalation_order. {hint}"
        entries = entries or self._order
        floors: dict[Place, str | None] = {("policy",): self._file.policy.floor_tier}
        floors |= {("modes", name): mode.floor_tier for name, mode in self._file.modes.items()}
        for holder, floor in floors.items():
            if floor is not None and floor not in entries:
                hint = suggestion(floor, entries)
                yield (*holder, "floor_tier"), f"{floor!r} is not an entry tier. {hint}"

    def _review(self) -> Iterator[Fault]:
        if grader := self._file.routing.grader:
            yield from self._tier_name(("routing", "grader"), grader)
        elif "grader" in self._file.review.demands:
            yield ("review",), "demands a grader, but routing.grader names no tier. Name one."

    def _constraints(self) -> Iterator[Fault]:
        providers = self._file.providers
        known = [*providers, *(f"{p}/{m}" for p in providers for m in providers[p].models)]
        for index, rule in enumerate(self._file.constraints):
            place = ("constraints", index)
            if rule.require is None and not rule.forbid:
                yield place, "binds nothing. Add `require` or `forbid`."
            for name in (*(rule.require or ()), *rule.forbid):
                provider, _, model = name.partition("/")
                if name not in known and not self._gone("providers", provider, "models", model):
                    yield place, f"{name!r} is no provider or lane. {suggestion(name, known)}"
