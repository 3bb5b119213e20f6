"""The registry: installing one, validating it, and the state and prices of its lanes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import TYPE_CHECKING, Any

from ladder.api.base import Operations, operation
from ladder.domain.fields import as_list
from ladder.errors import UsageError
from ladder.lanes.drivers import unavailable_reason
from ladder.provider_registry.load import FILE_NAME, load, ready_made, user_registry
from ladder.provider_registry.registry import Registry
from ladder.reports.data import Data
from ladder.support.data_files import suggestion
from ladder.support.files import write_atomically

if TYPE_CHECKING:
    from ladder.reports.prices import PriceCheck


@dataclass(eq=False)
class Installed(Data):
    path: str
    missing_keys: list[str]
    problems: list[str]


@dataclass(eq=False)
class Validation(Data):
    valid: bool
    errors: list[str]
    warnings: list[str]
    paths: dict[str, dict[str, Any]]
    _registry: Registry


class RegistryOperations(Operations):
    @operation
    def init(
        self,
        name: str | None = None,
        *,
        base_url: str | None = None,
        models: str | Sequence[str] | None = None,
        key_env: str | None = None,
        protocol: str | None = None,
        price: str | Sequence[str] | None = None,
        force: bool = False,
    ) -> Installed:
        """Write a registry to the user's config folder.

        It is the ready-made ladder `name`, or one for the `models` at `base_url`, cheapest first.
        Each `price` is a text such as "MODEL=0.3,1.2", in dollars per million tokens in and out.
        """
        if base_url and models and not name:
            from ladder.routing.new_registry import registry_text

            prices, warn = as_list(price or ()), self._progress().warn
            return self._install(
                registry_text(base_url, models, key_env, protocol, prices, warn), force
            )
        if base_url or models or key_env or protocol or price:
            raise UsageError("give either a ready-made ladder's NAME, or --base-url and --models.")
        choices, name = ready_made(), name or FILE_NAME
        if (source := choices.get(name.removesuffix(".yaml"))) is None:
            raise UsageError(f"there is no ready-made ladder {name!r}. {suggestion(name, choices)}")
        return self._install(source.read_text(encoding="utf-8"), force)

    @operation
    def validate(self, *, mode: str | None = None) -> Validation:
        """Raises `RegistryError`, which lists every fault, if the registry cannot be used."""
        from ladder.provider_registry import warnings

        registry = self._registry
        policy = registry.policy(mode)
        paths = {name: path._asdict() for name, path in warnings.paths(registry, policy).items()}
        found = warnings.warnings(registry, policy, datetime.now(UTC).date())
        return Validation(True, [], found, paths, registry)

    @operation
    def prices(self) -> "PriceCheck":
        """Compare the registry's prices with the table in genai-prices. Nothing is fetched."""
        from ladder.reports.prices import PriceCheck

        return PriceCheck(self._registry, datetime.now(UTC))

    def _install(self, text: str, force: bool) -> Installed:
        target, progress = user_registry(), self._progress()
        if target.exists() and target.read_bytes() != text.encode():
            if not force:
                raise UsageError(f"{target} exists. Edit it, or replace it with --force.")
            copies = (target.with_suffix(f".{number}.bak") for number in count(1))
            copy = target.replace(next(each for each in copies if not each.exists()))
            progress.note(f"kept the old one as {copy}")
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, text)
        lanes = load(target).lanes_in_use
        problems = list(
            dict.fromkeys(found.reason for x in lanes if (found := unavailable_reason(x)))
        )
        progress.note(f"wrote {target}")
        for problem in problems:
            progress.warn(problem)
        if os.environ.get("LADDER_REGISTRY"):
            progress.warn("LADDER_REGISTRY is set, and is used instead of this file")
        keys = sorted({lane.provider.api_key_env for lane in lanes if lane.key.problem})
        return Installed(str(target), keys, problems)
