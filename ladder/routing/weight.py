"""How much review a piece of work deserves. Pure, and never a reason to choose a lane."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import get_args

from ladder.domain.task import Task
from ladder.provider_registry.schema import Review, Weight
from ladder.support.globs import matches

_BY_CLASS: dict[str, Weight] = {
    "documentation": "minimal",
    "translation": "light",
    "general": "light",
}
_DOCS = {".md", ".rst", ".txt", ".adoc", "readme", "license", "changelog", "notice", "authors"}
_CONFIG = {".yaml", ".yml", ".toml", ".json", ".ini", ".cfg", ".conf", ".lock", ".properties"}


def weight_of(task: Task, changed: Sequence[str], review: Review) -> Weight:
    """Where files changed they decide, since they show what the work was and not what was asked."""
    if task.irreversible:
        return "strict"
    weights = (_of_path(path, review) for path in changed)
    by_class = _BY_CLASS.get(task.task_class, "standard")
    return max(weights, key=get_args(Weight).index, default=by_class)


def _of_path(path: str, review: Review) -> Weight:
    if any(matches(path, glob) for glob in review.strict_paths):
        return "strict"
    file = PurePosixPath(path.lower())
    kind = file.suffix or file.name
    if file.name == "cmakelists.txt":
        return "standard"
    dotfile = file.name.startswith(".") and not file.suffix
    if kind in _CONFIG or dotfile or file.match("requirements*.txt"):
        return "light"
    return "minimal" if kind in _DOCS else "standard"
