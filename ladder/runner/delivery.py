"""Handing an answer over: writing `--output`, and applying a patch."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.domain.records import Attempt, Chain
from ladder.domain.task import Task
from ladder.errors import UsageError, WorkspaceError
from ladder.jobs.output_files import sha256
from ladder.jobs.reader import Services
from ladder.runner.active import ActiveDispatch

if TYPE_CHECKING:
    from ladder.runner.landing import Landing


class Delivery:
    """A failure here does not undo the verdict. It is kept in `faults`, and the run exits 1."""

    def __init__(self, services: Services, landing: Callable[[], "Landing"]) -> None:
        self._services, self._progress, self._landing = services, services.progress, landing
        self.faults: list[str] = []

    def note_what_may_be_replaced(self, chain: Chain, task: Task) -> None:
        """Before an answer is bought. To type a file's name after `-o` is to give up what it holds.

        Only that content is given up, so a later edit is safe from a later promotion.
        """
        if task.output and (not chain.batch or self._services.files.overwrite):
            with contextlib.suppress(OSError):
                path = Path(task.cwd, task.output)
                chain.replaces = sha256(path.read_bytes()) if path.is_file() else None

    def write_output(self, chain: Chain, task: Task, attempt: Attempt) -> None:
        task, rows = chain.redirected(task), self._services.store.rows
        if not (task.output and rows.is_current(chain)):
            return
        path = Path(task.cwd, task.output)
        if self._services.site.is_foreign(chain):
            self._progress.warn(f"{path} was not written, since it belongs to {chain.home}")
            return
        answer = self._services.registry.secrets.redact(task.answer_in(attempt.text))

        def may_replace(present: bytes) -> bool:
            """An earlier release kept no record of its files, so go by the stored answers."""
            replies = (*(each.text for each in chain.attempts), *rows.earlier_answers(chain))
            stored = (task.answer_in(reply).encode() for reply in replies if reply)
            return sha256(present) == chain.replaces or present in stored

        try:
            if path.is_relative_to(task.cwd) and not Path(task.cwd).is_dir():
                raise OSError(0, f"{task.cwd} is gone. If a job has moved, run it in its new place")
            self._services.files.write_answer(path, task.output_root, chain, answer, may_replace)
            chain.replaces = None
        except OSError as error:
            self._fail(
                f"cannot write {path}: {error.strerror}. The answer is kept: "
                f"`ladder show {attempt.dispatch_id} --answer` prints it."
            )

    def warn_of_withdrawal(self, active: ActiveDispatch) -> None:
        task = active.chain.redirected(active.task)
        if task.output and (path := Path(task.cwd, task.output)).is_file():
            self._progress.warn(
                f"{path} was written from the answer that is now rejected, and stays"
            )
        if repo := active.dispatch.applied_to:
            self._progress.warn(f"the patch that is now rejected was applied to {repo}, and stays")

    def apply_patch(self, active: ActiveDispatch, attempt: Attempt) -> None:
        repo = active.task.repo
        if not (repo and attempt.patch) or active.dispatch.applied_to:
            return
        if self._services.site.is_foreign(active.chain):
            self._progress.warn(
                f"the patch was not applied, since {repo} belongs to {active.chain.home}"
            )
            return
        try:
            self._landing().in_checkout(active, attempt)
        except (UsageError, WorkspaceError) as error:
            self._fail(f"{error}\n`ladder show {active.dispatch.id} --diff` prints the patch.")
        else:
            self._progress.note(f"applied the patch to {repo}")

    def _fail(self, message: str) -> None:
        self.faults.append(message)
        self._progress.warn(message)
