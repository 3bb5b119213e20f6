"""Pins each repository as it is now, once for all the tasks that work on it."""

from ladder.domain.progress import Progress
from ladder.domain.submission import Submission
from ladder.domain.task import Task
from ladder.support.globs import matches


class Pins:
    def __init__(self) -> None:
        self._protected: dict[str, set[str]] = {}
        self._bases: dict[str, str] = {}

    def want(self, task: Task) -> None:
        if task.repo:
            self._protected.setdefault(task.repo, set()).update(task.protect)

    def take(self, progress: Progress) -> None:
        """This writes a ref into each repository, so a dry run leaves it out."""
        for repo, globs in self._protected.items():
            from ladder.workspace.repository import files, pin

            base = self._bases[repo] = pin(repo)
            for glob in globs:
                if not any(matches(path, glob) for path in files(repo, base)):
                    progress.note(
                        f"--protect {glob} matches no file, so it only keeps one from being added"
                    )

    def applied_to(self, submission: Submission) -> Submission:
        base = self._bases.get(submission.task.repo or "")
        return submission._replace(task=submission.task.changed(base=base)) if base else submission


def pinned(submission: Submission, progress: Progress) -> Submission:
    pins = Pins()
    pins.want(submission.task)
    pins.take(progress)
    return pins.applied_to(submission)
