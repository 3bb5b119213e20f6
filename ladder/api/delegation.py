"""Taking subtasks from a model. It gets no shell, no free choice of paths and no promotion."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ladder.api.resources import Callback, Resources
from ladder.checks.command import require_valid_syntax
from ladder.domain.fields import as_list
from ladder.domain.records import DELIVERED
from ladder.errors import UsageError
from ladder.jobs.reader import FilePath, JobReader
from ladder.plans.dispatch import TaskPlan
from ladder.plans.plan import RunOptions
from ladder.reports.events import Handle
from ladder.reports.receipt import receipt_of
from ladder.reports.results import Result
from ladder.support.data_files import suggestion
from ladder.support.globs import permits

# The fields of a task that a caller may set.
OFFERED = (
    *("files", "repo", "edit", "equals", "contains", "not_contains", "regex", "schema"),
    *("choices", "rubric", "check", "key"),
)
_LIST_AS_TEXT = re.compile(r"""(?s)\s*\[\s*(["']).*\w.*["']\s*,?\s*\]\s*""")


def require_real_lists(given: Mapping[str, Any]) -> None:
    """A list that came as one text would be a check that nothing could fail."""
    for name in given.keys() & {"contains", "not_contains", "regex", "rubric", "choices"}:
        if isinstance(given[name], str) and _LIST_AS_TEXT.fullmatch(given[name]):
            raise UsageError(
                f"{name} is a text that looks like a list. Send a real list: of the items, or "
                "with this one text in it."
            )


class Delegation:
    """Made by `Ladder.delegation`. One budget covers all of its tasks, from any thread."""

    def __init__(
        self,
        resources: Resources,
        options: RunOptions,
        root: FilePath | None,
        checks: Mapping[str, str],
        allowed_files: Sequence[str],
    ) -> None:
        self._resources, self._options = resources, options
        self._root = Path(root or ".").expanduser().resolve()
        self._checks, self._allowed_files = dict(checks), allowed_files
        if not root and Path.home().resolve().is_relative_to(self._root):
            raise UsageError(
                f"a server started in {self._root} would let its caller send any of your files. "
                "Give --root PATH, with the folder of one project."
            )
        if not self._root.is_dir():
            raise UsageError(f"--root {root} is not a folder.")
        for command in checks.values():
            require_valid_syntax(command)
        self._secret_files = resources.services().secret_files

    def new_handle(self, progress: Callback) -> Handle:
        """For one request, so that it has its own events and can be cancelled alone."""
        return self._resources.new_handle(progress)

    def delegate(
        self,
        prompt: str,
        *,
        progress: Callback | None = None,
        handle: Handle | None = None,
        **given: Any,
    ) -> dict[str, Any]:
        """The JSON result, with the `patch` of repository work. `given` has fields of `OFFERED`."""
        if unknown := sorted(given.keys() - OFFERED):
            raise UsageError(
                f"there is no argument {unknown[0]}. {suggestion(unknown[0], OFFERED)}"
            )
        require_real_lists(given)
        # Models often send an empty text for an argument that they mean to leave out.
        fields = {name: value for name, value in given.items() if value not in ("", None)}
        if not isinstance(schema := fields.get("schema", {}), Mapping):  # a text would be a path
            raise UsageError("schema should be the JSON Schema itself, as an object.")
        fields |= {
            "prompt": prompt,
            "files": [self._under_root(path) for path in as_list(fields.get("files", ()))],
            "repo": self._under_root(fields["repo"]) if "repo" in fields else None,
            "check": [self._command(name) for name in as_list(fields.get("check", ()))],
            "schema": dict(schema) if "schema" in fields else None,
        }
        with self._resources.operating(handle or self._resources.new_handle(progress)):
            services = self._resources.services()
            reader = JobReader(
                services, None, fields, is_batch=False, screen=self._require_sendable
            )
            submission = reader.single()
            for file in submission.task.files:
                if not file.implied:
                    self._require_sendable(Path(file.path), file.content)
            submission = submission._replace(task=submission.task.changed(cwd=str(self._root)))
            results = self._resources.run(services, TaskPlan(services, self._options, submission))
            result = next(iter(results), Result(key=submission.key))
            return result.to_dict() | {"patch": self._patch_of(result.id)}

    def receipt(self, id: str) -> dict[str, Any]:
        """The chain as it now stands. Only a whole id will do, or the ledger could be browsed."""
        if not re.fullmatch(r"[a-z0-9]{12}", id):
            raise UsageError("give the whole id, as delegate returned it.")
        with self._resources.operating():
            receipt = receipt_of(self._resources.store(), id, None, self._resources.secrets)
        if all(each.id != id for each in receipt.chain.dispatches):
            raise UsageError(f"there is no dispatch {id!r}.")
        return receipt.to_dict() | {"patch": self._patch_of(receipt.result.id)}

    def _patch_of(self, id: str | None) -> str | None:
        if not id:
            return None
        chain, dispatch = self._resources.store().find(id)
        answer = chain.answer_of(dispatch) if dispatch.status in DELIVERED else None
        patch = answer.patch if answer else None
        return self._resources.secrets.redact(patch.decode(errors="replace")) if patch else None

    def _require_sendable(self, path: Path, text: str = "") -> None:
        from ladder.workspace.repository import is_ignored

        name = os.path.relpath(path.resolve(), self._root)
        why = self._secret_files.why_withheld(path, text)
        why = why or ("git ignores it" if is_ignored(path.resolve(), self._root) else None)
        if why and not (name[:3] != "../" and permits(self._allowed_files, name)):
            raise UsageError(
                f"{name} may not be sent, since {why}. Only the operator can allow it, by starting "
                f"the server with --allow-file {shlex.quote(name)}."
            )

    def _under_root(self, path: str) -> str:
        real = Path(os.path.realpath(self._root / path.replace("\0", "?")))
        if not real.is_relative_to(self._root):
            raise UsageError(f"{path} is outside {self._root}, the only folder that may be used.")
        if self._secret_files.is_ladders_own(real):
            raise UsageError(f"{path} is one of ladder's own files, and may not be used.")
        if not (os.path.isfile(real) or os.path.isdir(real)):
            raise UsageError(f"there is no file or folder {path[:200]} in {self._root}.")
        if real.is_file():
            self._require_sendable(self._root / path)
        elif real != self._root and (why := self._secret_files.why_withheld(real)):
            raise UsageError(f"{path} may not be used, since {why}.")
        shown = os.path.relpath(real)
        return f"./{shown}" if shown.startswith("~") else shown

    def _command(self, name: str) -> str:
        if name not in self._checks:
            hint = suggestion(name, self._checks)
            raise UsageError(f"check takes only a name that the operator has allowed. {hint}")
        return self._checks[name]
