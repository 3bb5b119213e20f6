"""Repository work within an attempt: a fresh worktree before it, and its patch afterwards."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.checks import command
from ladder.domain.fences import fenced, in_fence
from ladder.domain.findings import PASSED
from ladder.domain.records import Attempt
from ladder.domain.task import Task
from ladder.errors import WorkspaceError
from ladder.escalation import Failure
from ladder.provider_registry.registry import Lane
from ladder.runner.active import ActiveDispatch
from ladder.runner.notifications import Notifier
from ladder.support.redact import Secrets, shorten
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.workspace.worktree import Worktree


class Workspaces:
    def __init__(
        self, scratch: Callable[[], Path], secrets: Secrets, notifier: Notifier, stop: Stop
    ) -> None:
        self._scratch, self._secrets, self._notifier, self._stop = scratch, secrets, notifier, stop

    @contextlib.contextmanager
    def open(self, active: ActiveDispatch) -> Iterator["Worktree | None"]:
        """None for a task that has no repository."""
        task = active.task
        if not task.repo:
            yield None
            return
        from ladder.workspace.worktree import Worktree

        self._notifier.progress.working(f"{active.dispatch.tier}: preparing a workspace")
        with contextlib.closing(Worktree(self._scratch(), task.repo)) as tree:
            tree.open(task.base or "")
            if task.setup:
                self._set_up(task, tree, max(task.check_timeout, active.policy.timeout_s))
            tree.mark()
            yield tree

    def take_patch(
        self, active: ActiveDispatch, attempt: Attempt, lane: Lane, tree: "Worktree"
    ) -> None:
        """Before the checks run, so that the files they leave behind are no part of it."""
        task = active.task
        tree.keep(task.file_exists)
        patch = tree.patch()
        # A program that can edit files only gives an account of its work in its reply.
        if (task.write or task.edit) and not (attempt.failure or patch or lane.is_agent):
            if task.write:
                _write_from_reply(task.write, attempt, tree)
            else:
                self._edit_from_reply(task, attempt, tree)
            patch = tree.patch()
        if not attempt.failure and (ignored := tree.left_out()):
            warning = (
                f"the patch leaves out what git ignores: {shorten(', '.join(ignored), 300)}. The "
                "checks run without those files too; --setup can make what they need"
            )
            active.note("warning", warning)
            self._notifier.warn_once(warning, about="ignored files")
        attempt.patch = patch or None
        attempt.changed_files = tuple(tree.in_patch() if patch else ())
        if patch and attempt.failure == Failure.EMPTY_COMPLETION:
            attempt.failure, attempt.reasons = None, ()  # the files are the answer
        elif not (patch or attempt.failure or task.read_only):
            attempt.failure = Failure.COMPLETION_WITHOUT_EXECUTION
            attempt.reasons = ("the lane reported success, and changed no file",)

    def _edit_from_reply(self, task: Task, attempt: Attempt, tree: "Worktree") -> None:
        from ladder.domain import edits
        from ladder.domain.edit_replies import BadEdit, edits_in

        sent = [x.in_repo for x in task.files if x.in_repo]
        try:
            if not (found := edits_in(attempt.text or "")):
                attempt.failure = Failure.COMPLETION_WITHOUT_EXECUTION
                attempt.reasons = ("the reply has no SEARCH and REPLACE block, and no diff",)
            for path, text in edits.applied(found, task.edit, sent, tree.read).items():
                if tree.is_through_link(path):
                    raise BadEdit(f"{path} is reached through a link, so it may not be changed")
                if path not in sent and tree.read(path) is not None:
                    # It was withheld as a secret, and the patch would show its lines.
                    raise BadEdit(f"{path} was not sent, so it may not be changed")
                tree.write(path, text)
        except (BadEdit, WorkspaceError) as fault:
            tree.reset()
            attempt.verdict, attempt.failure = "failed", Failure.VERIFICATION_FAILED
            attempt.reasons = (self._secrets.excerpt(f"an edit does not apply: {fault}"),)

    def _set_up(self, task: Task, tree: "Worktree", timeout: float) -> None:
        setup = task.setup or ""
        env = self._secrets.environment() | {"LADDER_REPO": task.repo or ""}
        if (found := command.run("setup", setup, tree.folder, env, timeout, self._stop)) != PASSED:
            raise WorkspaceError(found.reason)


def _write_from_reply(path: str, attempt: Attempt, tree: "Worktree") -> None:
    from ladder.domain.file_replies import new_content

    reply = attempt.text or ""
    if (content := new_content(reply, path, tree.read(path) or "")) is None:
        attempt.failure = Failure.COMPLETION_WITHOUT_EXECUTION
        attempt.reasons = (f"the reply has no new content for {path} in a fenced block",)
        return
    tree.write(path, content if content.endswith("\n") else content + "\n")
    if content != (fenced(reply) or reply):
        attempt.text = in_fence(content)  # so that the text checks see the block that was written
