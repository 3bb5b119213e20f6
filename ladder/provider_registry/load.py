"""Finding a registry, and refusing one that has faults."""

import copy
import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ladder.domain.fields import Strict, explain
from ladder.errors import UsageError
from ladder.provider_registry import schema
from ladder.provider_registry.invariants import Fault, Invariants
from ladder.provider_registry.registry import Registry
from ladder.support import data_files
from ladder.support.data_files import Document, Place, suggestion
from ladder.support.files import MB

FILE_NAME = "wave7_models.yaml"
PRACTICE = "practice"
MAX_BYTES = 1 * MB
_SECTIONS: dict[str | int, type[Strict]] = {
    "policy": schema.Policy,
    "modes": schema.Policy,
    "budget": schema.Budget,
    "notify": schema.Notify,
    "review": schema.Review,
    "constraints": schema.Constraint,
    "providers": schema.OffPeak,
}


class RegistryError(UsageError):
    """A registry that cannot be used. `faults` has one line for each, with its place."""

    def __init__(self, faults: list[str], path: Path | None = None) -> None:
        heading = [f"{path} is not a valid registry:"] if path else []
        super().__init__("\n  ".join(heading + faults))
        self.faults = faults


def ready_made() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    # The wheel carries these inside the package; a checkout has them beside it.
    root = package / "data" if (package / "data").is_dir() else package.parent
    paths = [root / FILE_NAME, *sorted((root / "registry").glob("*.yaml"))]
    return {path.stem: path for path in paths}


def is_practice(path: Path) -> bool:
    return path.stem == PRACTICE and path == ready_made()[PRACTICE]


def user_registry() -> Path:
    import platformdirs

    return platformdirs.user_config_path("ladder") / FILE_NAME


def find(choice: str | None) -> Path:
    """Never the working directory unasked: it differs under cron, and a registry runs commands."""
    choice = choice or os.environ.get("LADDER_REGISTRY")
    if not choice:
        own = user_registry()
        return own if os.path.lexists(own) else ready_made()[own.stem]
    named, path = ready_made(), Path(os.path.abspath(os.path.expanduser(choice)))
    if choice in named:
        return named[choice]
    if path.exists():
        return path
    if choice.removesuffix(".yaml") in named:
        return named[choice.removesuffix(".yaml")]
    raise RegistryError([f"there is no registry {choice}. Give a path, or: {', '.join(named)}."])


def load(path: Path) -> Registry:
    try:
        document = data_files.load(path, MAX_BYTES)
    except UsageError as error:
        raise RegistryError([str(error)]) from error
    if not isinstance(document.data, dict):
        raise RegistryError(["it should be a mapping with providers and routing."], path)
    faults: list[Fault] = [
        (place, "is a duplicate key. Keep one.") for place in document.duplicates
    ]
    file, dropped = _salvage(document, faults)
    faults += Invariants(file, dropped).faults()
    if faults:
        faults.sort(key=lambda fault: document.line(fault[0]))
        raise RegistryError([f"{document.locate(at)}: {text}" for at, text in faults], path)
    return Registry(path, file, document)


def _salvage(document: Document, faults: list[Fault]) -> tuple[schema.RegistryFile, set[Place]]:
    """Drop what fails the schema and go on, so that one run can list every fault."""
    data = document.data
    dropped: set[Place] = set()
    while True:
        try:
            return schema.RegistryFile.model_validate(data), dropped
        except ValidationError as invalid:
            errors = invalid.errors()
        if not dropped:
            faults += [(error["loc"], _explain(error)) for error in errors]
        for error in errors:
            place = error["loc"][:-1] if error["type"] == "missing" else error["loc"]
            # Lists go whole, so that the places of other faults keep their numbers.
            place = place[: next((i for i, part in enumerate(place) if _is_inner(part)), None)]
            data = _without(data, place)
            dropped.add(place)


def _is_inner(part: str | int) -> bool:
    return isinstance(part, int) or part == "[key]"


def _without(data: Any, place: Place) -> Any:
    """A copy, since YAML aliases share their values."""
    if not place or not isinstance(data, dict):
        return {}
    data = copy.copy(data)
    if len(place) == 1:
        data.pop(place[0], None)
    elif place[0] in data:
        data[place[0]] = _without(data[place[0]], place[1:])
    return data


def _explain(error: ErrorDetails) -> str:
    if error["type"] != "extra_forbidden":
        return explain(error)
    place = error["loc"]
    section = _SECTIONS[place[0]] if len(place) > 1 else schema.RegistryFile
    return f"is an unknown key. {suggestion(place[-1], section.model_fields)}"
