"""Handing an answer over: writing `--output`, and applying a patch."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.domain.progress import Progress
from ladder.domain.records import Attempt
from ladder.domain.task import Task
from ladder.errors import UsageError, WorkspaceError
from ladder.jobs.outputs import is_inside
from ladder.runner.active import ActiveDispatch
from ladder.store.outputs import Outputs
from ladder.support.files import write_atomically

if TYPE_CHECKING:
    from ladder.runner.landing import Landing


class Delivery:
    """A failure here does not undo the verdict. It is kept in `faults`, and the run exits 1."""

    def __init__(
        self, outputs: Outputs, progress: Progress, landing: Callable[[], "Landing"]
    ) -> None:
        self._outputs, self._progress, self._landing = outputs, progress, landing
        self.faults: list[str] = []

    def write_output(self, task: Task, attempt: Attempt, *, new: bool, again: bool = False) -> None:
        """Only a `new` answer replaces a file that has been edited since ladder wrote it.

        `again` says that this answer has been delivered to this path before.
        """
        if not task.output:
            return
        path, answer = Path(task.cwd, task.output), task.answer_in(attempt.text)
        try:
            present = path.read_bytes() if path.is_file() else None
            if present == answer.encode():
                return  # it keeps its time, so that make and its like do not start over
            if present is not None and not new:
                edited = self._outputs.was_edited(path, present)
                if edited or (edited is None and again):
                    self._progress.warn(
                        f"{path} has changed since ladder wrote it, and there is no new answer, "
                        "so it was left as it is. Delete it to get the stored answer back"
                    )
                    return
            if task.output_root:
                if not is_inside(str(path), task.output_root):
                    raise OSError(0, f"a link leads out of {task.output_root}")
                path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, answer)
            self._outputs.record(path, answer.encode())
        except OSError as error:
            self._fail(
                f"cannot write {path}: {error.strerror}. The answer is kept: "
                f"`ladder show {attempt.dispatch_id} --answer` prints it."
            )

    def apply_patch(self, active: ActiveDispatch, attempt: Attempt) -> None:
        repo = active.task.repo
        if not (repo and attempt.patch) or active.chain.noted(active.dispatch, "applied"):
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
