"""`init` and `validate-ladder`: writing a registry to the config folder, and checking one."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any

from ladder.domain.progress import Progress
from ladder.errors import UsageError
from ladder.lanes.drivers import unavailable_reason
from ladder.provider_registry import warnings
from ladder.provider_registry.load import FILE_NAME, PRACTICE, load, ready_made, user_registry
from ladder.provider_registry.registry import Registry
from ladder.reports.data import Data
from ladder.routing.clouds import NEEDS
from ladder.support.data_files import suggestion
from ladder.support.files import file_id, write_atomically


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


def validated(registry: Registry, mode: str | None) -> Validation:
    policy = registry.policy(mode)
    paths = {name: path._asdict() for name, path in warnings.paths(registry, policy).items()}
    return Validation(
        True, [], warnings.warnings(registry, policy, datetime.now(UTC).date()), paths, registry
    )


def ready_made_text(name: str | None) -> str:
    choices, name = ready_made(), name or FILE_NAME
    if (source := choices.get(name.removesuffix(".yaml"))) is None:
        raise UsageError(
            f"there is no ready-made ladder {name!r}. {suggestion(name, [*choices, *NEEDS])}"
        )
    if source.stem == PRACTICE:
        raise UsageError(
            f"the practice ladder needs no file. Run: export LADDER_REGISTRY={PRACTICE}"
        )
    return source.read_text(encoding="utf-8")


def install(text: str, force: bool, progress: Progress) -> Installed:
    """The registry is the one file that `OutputFiles` never writes, so it has its own rule."""
    target = user_registry()
    if target.exists() and target.read_bytes() != text.encode():
        if not force:
            raise UsageError(f"{target} exists. Edit it, or replace it with --force.")
        copies = (target.with_suffix(f".{number}.bak") for number in count(1))
        copy = target.replace(next(each for each in copies if not each.exists()))
        progress.note(f"kept the old one as {copy}")
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, text.encode())
    lanes = load(target).lanes_in_use
    problems = list(dict.fromkeys(found.reason for x in lanes if (found := unavailable_reason(x))))
    progress.note(f"wrote {target}")
    for problem in problems:
        progress.warn(problem)
    if (other := os.environ.get("LADDER_REGISTRY")) and file_id(other) != file_id(target):
        progress.warn("LADDER_REGISTRY is set, and is used instead of this file")
    return Installed(
        str(target), sorted({x.provider.api_key_env for x in lanes if x.key.problem}), problems
    )
