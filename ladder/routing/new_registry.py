"""A first registry for a provider that is not ready-made. A price is looked up or given."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import yaml
from pydantic import ValidationError

from ladder.domain.fields import explain
from ladder.errors import UsageError
from ladder.provider_registry.load import load, ready_made
from ladder.provider_registry.schema import HTTP_PROTOCOLS, Provider, RegistryFile
from ladder.routing import drift
from ladder.support.data_files import suggestion

_HEADER = "# Prices are US dollars per million tokens. `ladder lanes --probe` tries each model.\n"
# ladder adds these itself, and providers' pages often show them.
_PATHS = {
    "openai": "/chat/completions",
    "responses": "/responses",
    "anthropic": "(/v1)?(/messages)?",
}
_WANTS_COMPLETION_TOKENS = re.compile(r"(^|[./])(gpt-([5-9]|\d\d)|o\d)")
_ONLY_BY_RESPONSES = re.compile(r"(^|[./])gpt-.*-(pro|codex)")
# What a ready-made ladder knows of a model that holds wherever it is served.
_ABILITIES = (
    *("thinks", "effort", "efforts", "accepts", "max_tokens", "context_window"),
    *("supports_temperature", "supports_logprobs", "supports_json_schema"),
)
# Given a model's name, gives the name and the entry of the provider that serves it.
Host = Callable[[str], tuple[str, dict[str, Any]]]
_PRICE = re.compile(r"(.+)=\s*\$?(\d*\.?\d+)\s*,\s*\$?(\d*\.?\d+)\s*")


def registry_text(
    host: Host, models: str | Sequence[str], prices: Sequence[str], warn: Callable[[str], None]
) -> str:
    """Each of `models` is a name, or `DEPLOYMENT=MODEL` where the server has its own name."""
    listed = [x.partition("=") for x in (models.split(",") if isinstance(models, str) else models)]
    known_as = {name.strip(): model.strip() or name.strip() for name, _, model in listed}
    names = list(known_as)
    if not all(names) or len(names) < len(listed):
        raise UsageError("--models should name each model once, cheapest first, such as A,B,C.")
    given, entries = _given(prices, names), {}
    providers: dict[str, dict[str, Any]] = {}
    tiers: dict[str, dict[str, Any]] = {}
    for at, (name, model) in enumerate(known_as.items(), start=1):
        own, provider = _suited_to(model, *host(model))
        entries[name] = given.get(name) or _looked_up(name, model, provider["base_url"], warn)
        provider = providers[own] = provider | providers.get(own, {})
        provider["models"] = provider.pop("models", {}) | {name: entries[name] | _abilities(model)}
        tiers[f"tier-{at}"] = {"provider": own, "model": name}
    if unknown := [name for name in names if not entries[name]]:
        raise UsageError(
            f"genai-prices has no price for {', '.join(unknown)}, and a guess would make every "
            f"budget wrong. Add --price {unknown[0]}=IN,OUT in dollars per million tokens; 0,0 is "
            f"free. If {unknown[0]} is your own name for a well-known model, say which one: "
            f"--models {unknown[0]}=MODEL."
        )
    costs = [entries[name]["cost_output_per_mtok"] for name in names]
    if costs != sorted(costs):
        raise UsageError(f"--models should be cheapest first, but their output prices are {costs}.")
    if len(set(costs)) < len(costs):  # prices cannot order them, so the order given does
        tiers = {
            name: x | {"cost_ratio": at} for at, (name, x) in enumerate(tiers.items(), start=1)
        }
    data = {
        "providers": providers,
        "routing": {"tier_map": tiers, "escalation_order": list(tiers), "grader": list(tiers)[-1]},
        "policy": {
            "stop_after_rejections": 25,
            "max_total_attempts": 2 * len(names),
            "cost_ceiling_multiple": None,
        },
        "budget": {"daily_usd": 5},
    }
    try:
        RegistryFile.model_validate(data)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise UsageError(f"{first['loc'][-1]} {explain(first)}") from None
    return _HEADER + yaml.safe_dump(data, sort_keys=False, allow_unicode=True)


def at_address(url: str, key_env: str | None, protocol: str | None) -> Host:
    provider = _provider(url.strip(), key_env, protocol)
    return lambda model: (_provider_name(provider["base_url"]), provider)


def _suited_to(model: str, name: str, provider: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if provider["protocol"] == "openai" and _ONLY_BY_RESPONSES.search(model):
        return f"{name}-responses", provider | {"protocol": "responses"}
    if provider["protocol"] == "openai" and _WANTS_COMPLETION_TOKENS.search(model):
        return name, provider | {"max_tokens_field": "max_completion_tokens"}
    return name, provider


def _without_vendor(model: str) -> str:
    return re.sub(r"^(\w+/|([a-z]+\.)+)", "", model)


def _abilities(model: str) -> dict[str, Any]:
    for path in ready_made().values():
        for lane in load(path).lanes.values():
            if lane.provider.protocol in HTTP_PROTOCOLS and lane.api_name == _without_vendor(model):
                return lane.model.model_dump(
                    mode="json", include=set(_ABILITIES), exclude_unset=True
                )
    return {}


def _provider(url: str, key_env: str | None, protocol: str | None) -> dict[str, Any]:
    try:
        Provider.model_validate({"base_url": url, "api_key_env": key_env})
    except ValidationError as invalid:
        first = invalid.errors()[0]
        flag = "--base-url" if first["loc"] == ("base_url",) else "--key-env"
        raise UsageError(f"{flag} {explain(first)}") from None
    parts = urlsplit(url)
    protocol = protocol or ("anthropic" if parts.hostname == "api.anthropic.com" else "openai")
    if protocol not in _PATHS:
        raise UsageError(f"--protocol cannot be {protocol!r}. {suggestion(protocol, _PATHS)}")
    path = re.sub(f"{_PATHS[protocol]}$", "", parts.path.rstrip("/"))
    provider = {"protocol": protocol, "base_url": parts._replace(path=path).geturl()}
    if parts.hostname == "api.openai.com":
        provider["max_tokens_field"] = "max_completion_tokens"
    return provider | ({"api_key_env": key_env} if key_env else {})


def _provider_name(url: str) -> str:
    *others, last = (urlsplit(url).hostname or "").split(".")
    return others[-1] if others and last.isalpha() else "server"


def _given(prices: Sequence[str], names: Sequence[str]) -> dict[str, dict[str, Any]]:
    given = {}
    for text in prices:
        if not (found := _PRICE.fullmatch(text)):
            raise UsageError(f"--price {text!r} should be MODEL=IN,OUT, such as small=0.3,1.2.")
        if (name := found[1].strip()) not in names:
            raise UsageError(
                f"--price names {name!r}, which --models lacks. {suggestion(name, names)}"
            )
        costs = {"cost_input_per_mtok": float(found[2]), "cost_output_per_mtok": float(found[3])}
        given[name] = costs | _source("given to `ladder init`")
    return given


def _looked_up(name: str, known_as: str, url: str, warn: Callable[[str], None]) -> dict[str, Any]:
    at_this_host = drift.listed(known_as, url=url)
    if not (model := at_this_host or drift.listed(_without_vendor(known_as))):
        return {}
    rates = drift.peak_rates(model, datetime.now(UTC))
    if not {"cost_input_per_mtok", "cost_output_per_mtok"} <= rates.keys():
        return {}
    source = f"genai-prices {version('genai-prices')}"
    if not at_this_host:
        source += f", for {model.id} from its own vendor"
        warn(f"{name} has its vendor's price. If this host's differs, give --price {name}=IN,OUT")
    found: dict[str, Any] = {field: float(rate) for field, rate in rates.items()}
    if long := drift.long_prompt(model, datetime.now(UTC)):
        found["long_prompt"] = long
    return found | _source(source)


def _source(text: str) -> dict[str, Any]:
    return {"price_source": text, "price_checked_at": datetime.now(UTC).date()}
