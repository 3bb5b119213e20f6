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
from ladder.provider_registry.schema import Provider, RegistryFile
from ladder.routing import drift
from ladder.support.data_files import suggestion

_HEADER = "# Prices are US dollars per million tokens. `ladder lanes --probe` tries each model.\n"
# ladder adds these itself, and providers' pages often show them.
_PATHS = {"openai": "/chat/completions", "anthropic": "(/v1)?(/messages)?"}
_PRICE = re.compile(r"(.+)=\s*\$?(\d*\.?\d+)\s*,\s*\$?(\d*\.?\d+)\s*")


def registry_text(
    base_url: str,
    models: str | Sequence[str],
    key_env: str | None,
    protocol: str | None,
    prices: Sequence[str],
    warn: Callable[[str], None],
) -> str:
    names = [x.strip() for x in (models.split(",") if isinstance(models, str) else models)]
    if not all(names) or len(set(names)) < len(names):
        raise UsageError("--models should name each model once, cheapest first, such as A,B,C.")
    provider = _provider(base_url.strip(), key_env, protocol)
    given, url = _given(prices, names), provider["base_url"]
    entries = {name: given.get(name) or _looked_up(name, url, warn) for name in names}
    if unknown := [name for name in names if not entries[name]]:
        raise UsageError(
            f"genai-prices has no price for {', '.join(unknown)}, and a guess would make every "
            f"budget wrong. Add --price {unknown[0]}=IN,OUT in dollars per million tokens; 0,0 is "
            "free."
        )
    own = _provider_name(url)
    tiers: dict[str, dict[str, Any]] = {
        f"tier-{at}": {"provider": own, "model": name} for at, name in enumerate(names, start=1)
    }
    costs = [entries[name]["cost_output_per_mtok"] for name in names]
    if costs != sorted(costs):
        raise UsageError(f"--models should be cheapest first, but their output prices are {costs}.")
    if len(set(costs)) < len(costs):  # prices cannot order them, so the order given does
        tiers = {
            name: x | {"cost_ratio": at} for at, (name, x) in enumerate(tiers.items(), start=1)
        }
    data = {
        "providers": {own: provider | {"models": entries}},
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


def _looked_up(name: str, url: str, warn: Callable[[str], None]) -> dict[str, Any]:
    at_this_host = drift.listed(name, url=url)
    if not (model := at_this_host or drift.listed(name)):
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
