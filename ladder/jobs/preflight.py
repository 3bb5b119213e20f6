"""Refuses a task that could never work, before anything is paid for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ladder.checks import gate
from ladder.checks.command import require_valid_syntax
from ladder.checks.files import require_inside_repository
from ladder.checks.rubric import require_grader
from ladder.documents import marks
from ladder.documents.attachments import WEB_PAGES
from ladder.domain.attachments import Attachment
from ladder.domain.task import MAX_TASK_BYTES, Task
from ladder.errors import Unreadable, UsageError
from ladder.provider_registry.registry import Registry
from ladder.routing.weight import weight_of
from ladder.support.files import MB
from ladder.support.globs import matches

_NEED_A_REPO = ("write", "edit", "setup", "apply", "read_only")


def require_runnable(task: Task, registry: Registry) -> None:
    _require_text(task)
    gate.validate(task, registry)
    if task.repo:
        _require_repository_options(task)
    else:
        if needy := next((name for name in _NEED_A_REPO if getattr(task, name)), None):
            flag = "--" + needy.replace("_", "-")
            raise UsageError(f"{flag} works on a repository. Add --repo PATH.")
        _require_demanded_review(task, registry)


def beyond_every_tier(task: Task, registry: Registry) -> list[str]:
    """Why each file that no rung of the climb can read is a fault."""
    if not any(file.needs_vision for file in task.files):
        return []
    order = registry.rules(registry.file.policy, task).order
    lanes = [registry.first_lane(registry.tiers[name], task) for name in order]
    return [
        f"{file.path} is {'a scan' if file.original.kind == 'pdf' else 'an image'}, and none "
        "of the models that it can go to is marked as reading images. If one can, give it "
        "`accepts: [image]` in the registry."
        for file in task.files
        if file.original and all(lane.cannot_read([file]) for lane in lanes)
    ]


def keeps_markup(fields: Mapping[str, Any]) -> bool:
    """Whether HTML is the work itself, so that it is sent raw and not as its text."""
    makes_a_page = (fields.get("output") or "").lower().endswith(WEB_PAGES)
    return makes_a_page or any(fields.get(name) for name in ("edit", "write", "repo"))


def as_far_as_readable(file: Attachment, task: Task, registry: Registry) -> Attachment:
    """If no tier can see a PDF's scanned pages, its other pages are sent as text."""
    if not (file.original and file.needs_vision and marks.has_a_page_of_text(file.content)):
        return file
    if not beyond_every_tier(task.changed(files=(file,)), registry):
        return file
    return file.model_copy(update={"original": file.original.model_copy(update={"scan": False})})


def require_able(task: Task, registry: Registry, tier: str) -> None:
    """What depends on the tier where the task starts."""
    if task.repo and not (task.write or task.edit or task.read_only):
        _require_a_lane_that_edits(task, registry, tier)
    if unread := registry.first_lane(registry.tiers[tier], task).cannot_read(task.files):
        if registry.is_top(tier, task):
            raise Unreadable([f"no tier from {tier} up can read {x.path}." for x in unread])
        return
    if task.min_confidence is None or registry.is_top(tier, task):
        return
    lane = registry.first_lane(registry.tiers[tier], task)
    if not lane.gives_logprobs(task.effort):
        why = "has no `supports_logprobs: true`. `ladder lanes --probe` finds out if it gives them"
        if lane.model.supports_logprobs:
            why = f"gives none at --effort {task.effort}. Lower that"
        raise UsageError(
            f"--min-confidence needs logprobs, and {lane.name} on {tier} {why}, or you can use "
            "--agree 2."
        )


def require_one_root(task: Task) -> None:
    """Refuses a path that was typed from the working directory, where it must be from `--repo`."""
    repo = Path(task.repo or "").resolve()
    flags = {"write": [task.write], "edit": task.edit, "protect": task.protect}
    for flag, path in ((flag, x) for flag, paths in flags.items() for x in paths if x):
        first, typed = Path(path).parts[0], Path(task.cwd).resolve() / path
        if (
            Path(task.cwd).resolve() in repo.parents
            and repo in typed.parents
            and not (repo / first).exists()
        ):
            raise UsageError(f"paths start at --repo, so write --{flag} {typed.relative_to(repo)}.")


def _require_a_lane_that_edits(task: Task, registry: Registry, tier: str) -> None:
    climb = registry.order[registry.order.index(tier) :]
    lanes = (lane for name in climb for lane in registry.tiers[name].lanes)
    if not any(x.provider.protocol == "command" and not registry.forbids(x, task) for x in lanes):
        from ladder.workspace.repository import root_of

        root_of(task.repo or "")  # a folder that is no checkout is the likelier slip
        raise UsageError(
            "say which files the model may change, with --edit GLOB or --write PATH, or add "
            f"--read-only. Only an agent can choose them itself, and no lane from {tier} up is one."
        )


def require_no_secret(key: str | None, registry: Registry, place: str = "") -> None:
    """Keys are stored and shown as they are, and `prune` leaves them."""
    if key and registry.secrets.has_a_real_key(key):
        problem = "a key, an id or a file's name holds one of your API keys. Remove that."
        raise UsageError(f"{place}: {problem}" if place else problem)


def _require_text(task: Task) -> None:
    if not task.prompt.strip():
        raise UsageError("the prompt is empty. Give one as an argument, on stdin or in the task.")
    texts = [task.prompt, task.system or "", *(file.content for file in task.files)]
    texts += (each.input + each.output for each in task.examples)
    if sum(len(text.encode()) for text in texts) > MAX_TASK_BYTES:
        raise UsageError(f"the task is over the limit of {MAX_TASK_BYTES // MB} MB. Split it.")


def _require_demanded_review(task: Task, registry: Registry) -> None:
    weight = weight_of(task, (), registry.file.review)
    demand = getattr(registry.file.review, weight)
    if demand == "grader":
        require_grader(task, registry, f"review.{weight}")
    if demand == "check" and not task.is_checked:
        raise UsageError(
            f"the registry demands a check of {weight} work (review.{weight}). Add one."
        )


def _require_repository_options(task: Task) -> None:
    if task.setup:
        require_valid_syntax(task.setup)
    if task.write:
        require_inside_repository(task.write)
    if task.write and (glob := next((x for x in task.protect if matches(task.write, x)), None)):
        raise UsageError(f"--write {task.write} could never pass --protect {glob}. Drop one.")
    for glob in task.edit:
        require_inside_repository(glob)
    if task.edit and (task.write or task.choices or task.schemas):
        raise UsageError("--edit cannot go with --write, --choices or --schema. Drop one.")
    if task.read_only and (task.write or task.edit or task.apply):
        raise UsageError("--read-only cannot go with --write, --edit or --apply. Drop one.")
    if task.apply and not task.is_checked:
        raise UsageError("--apply takes only an accepted patch. Add a check, such as --check.")
