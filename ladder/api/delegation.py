"""Taking subtasks from a model. It gets no shell, no free choice of paths and no promotion."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ladder.api.base import FilePath, command_budget, operation
from ladder.api.dispatch import DispatchOperations
from ladder.api.history import HistoryOperations
from ladder.domain.budgets import CommandBudget
from ladder.domain.fields import as_list
from ladder.domain.records import DELIVERED
from ladder.errors import UsageError
from ladder.jobs.secret_files import SecretFiles
from ladder.reports.events import Event
from ladder.support.data_files import suggestion
from ladder.support.globs import permits
from ladder.support.stop import Stop

Texts = str | Sequence[str] | None


class Delegation:
    """Made by `Ladder.delegation`. One budget covers all of its tasks, from any thread."""

    def __init__(
        self,
        ladder: "DelegationOperations",
        budget: CommandBudget,
        root: Path,
        checks: Mapping[str, str],
        allowed_files: Sequence[str],
        auto_climb: bool,
    ) -> None:
        self._allowed_files = allowed_files
        self._secret_files = SecretFiles([ladder._state_dir, *ladder._registry.own_files])
        self._ladder, self._budget, self._auto_climb = ladder, budget, auto_climb
        self._root, self._checks = root, checks

    def delegate(
        self,
        prompt: str,
        *,
        files: Texts = None,
        repo: str | None = None,
        edit: Texts = None,
        equals: Texts = None,
        contains: Texts = None,
        not_contains: Texts = None,
        regex: Texts = None,
        schema: Mapping[str, Any] | None = None,
        choices: Texts = None,
        rubric: Texts = None,
        check: Texts = None,
        key: str | None = None,
        progress: Callable[[Event], object] | None = None,
        _stop: Stop | None = None,
    ) -> dict[str, Any]:
        """The JSON result, with the `patch` of repository work."""
        if not isinstance(schema, Mapping | None):  # a text would be read as a path
            raise UsageError("schema should be the JSON Schema itself, as an object.")
        fields = {
            "files": [self._under_root(path) for path in as_list(files or ())],
            "repo": self._under_root(repo) if repo else None,
            "check": [self._command(name) for name in as_list(check or ())],
            "edit": edit,
            "equals": equals,
            "contains": contains,
            "not_contains": not_contains,
            "regex": regex,
            "schema": schema if schema is None else dict(schema),
            "choices": choices,
            "rubric": rubric,
            "key": key,
        }
        # Models often send an empty text for an argument that they mean to leave out.
        fields = {name: value for name, value in fields.items() if value != ""}
        ladder = self._ladder
        with ladder._operating(), ladder._as_request(progress, _stop or Stop()):
            intake = ladder._intake(None, prompt, fields, False, is_batch=False)
            intake.screen = self._require_sendable
            submission = intake.single()
            for file in submission.task.files:
                if not file.implied:
                    self._require_sendable(Path(file.path), file.content)
            submission = submission._replace(task=submission.task.changed(cwd=str(self._root)))
            result = ladder._dispatch(submission, self._budget, self._auto_climb)
            return result.to_dict() | {"patch": self._patch_of(result.id)}

    def receipt(self, id: str) -> dict[str, Any]:
        """The chain as it now stands. Only a whole id will do, or the ledger could be browsed."""
        if not re.fullmatch(r"[a-z0-9]{12}", id):
            raise UsageError("give the whole id, as delegate returned it.")
        receipt = self._ladder.show(id)
        if all(each.id != id for each in receipt.chain.dispatches):
            raise UsageError(f"there is no dispatch {id!r}.")
        return receipt.to_dict() | {"patch": self._patch_of(receipt.result.id)}

    def _patch_of(self, id: str | None) -> str | None:
        if not id:
            return None
        chain, dispatch = self._ladder._store().find(id)
        answer = chain.answer_of(dispatch) if dispatch.status in DELIVERED else None
        patch = answer.patch if answer else None
        return self._ladder._secrets.redact(patch.decode(errors="replace")) if patch else None

    def _require_sendable(self, path: Path, text: str = "") -> None:
        from ladder.workspace.repository import is_ignored

        name = os.path.relpath(path.resolve(), self._root)
        why = self._secret_files.why_withheld(path, text)
        why = why or ("git ignores it" if is_ignored(path.resolve()) else None)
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


class DelegationOperations(DispatchOperations, HistoryOperations):
    @operation
    def delegation(
        self,
        *,
        budget: float,
        root: FilePath | None = None,
        allow_check: Mapping[str, str] | None = None,
        allow_file: Texts = None,
        auto_climb: bool = False,
    ) -> Delegation:
        """The tools of `ladder mcp`, for a model to call. `allow_check` has commands by name."""
        if budget is None:
            raise UsageError("a model may only delegate within a limit. Give --budget USD.")
        spending = command_budget(budget, auto_climb)
        folder = Path(root or ".").expanduser().resolve()
        if not root and Path.home().resolve().is_relative_to(folder):
            raise UsageError(
                f"a server started in {folder} would let its caller send any of your files. Give "
                "--root PATH, with the folder of one project."
            )
        if not folder.is_dir():
            raise UsageError(f"--root {root} is not a folder.")
        from ladder.checks.command import require_valid_syntax

        for command in (allow_check or {}).values():
            require_valid_syntax(command)
        checks, globs = dict(allow_check or {}), as_list(allow_file or ())
        return Delegation(self, spending, folder, checks, globs, auto_climb)
