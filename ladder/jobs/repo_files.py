"""The repository's files that go with a task, each under its path from `--repo`."""

import difflib
import os
from collections.abc import Callable
from functools import cache
from itertools import filterfalse
from pathlib import Path

from ladder.domain.attachments import Attachment
from ladder.domain.jobs import Submission
from ladder.domain.progress import Progress
from ladder.domain.task import MAX_TASK_BYTES, Task
from ladder.errors import UsageError
from ladder.jobs.secret_files import Screen
from ladder.support.files import MB, read_bytes
from ladder.support.globs import has_wildcard, is_inside_repository, matches, permits

MAX_FILES = 500
_ALIKE = 0.85  # a slip of a letter or two, and not a new file beside its like


class RepoFiles:
    """Reads them once for all the rows of a batch."""

    def __init__(
        self, screen: Screen, warn: Callable[[str], None], share: Callable[..., None] | None = None
    ) -> None:
        self._screen, self._warn, self._share = screen, warn, share
        self._implied = cache(self._read)

    def added_to(self, task: Task) -> Task:
        """From the checkout, which is about to be pinned."""
        if not task.repo:
            return task
        named = [_located(file, task, task.repo) for file in task.files]
        return _with_files(task, named, self._implied(task.repo, task.write, task.edit, None))

    def moved(self, task: Task, base: str) -> Task:
        """The task on another pinned tree, with its files as they are there."""
        from ladder.workspace import repository

        repo, named = task.repo or "", []
        for file in (each for each in task.files if not each.implied):
            text = (
                file.in_repo
                and not file.original
                and _text(repository.content(repo, base, file.in_repo))
            )
            named.append(file.model_copy(update={"content": text}) if text else file)
        implied = self._implied(repo, task.write, task.edit, base)
        return _with_files(task.changed(base=base), named, implied)

    def _read(
        self, repo: str, write: str | None, globs: tuple[str, ...], base: str | None
    ) -> list[Attachment]:
        from ladder.workspace import repository

        paths = [os.path.normpath(write)] if write and is_inside_repository(write) else []
        if globs:
            listed = repository.files(repo, base) if base else repository.present_files(repo)
            paths += (path for path in listed if permits(globs, path))
            for glob in () if base else filter(has_wildcard, globs):
                if not any(permits([glob], path) for path in paths):
                    raise UsageError(
                        f"--edit {glob} matches no file in {repo}. Correct it or, for files that "
                        "are to be created, name them or their folder with no wildcard."
                    )
            for name in () if base else filterfalse(has_wildcard, globs):
                is_new = not os.path.lexists(Path(repo, name))
                if is_new and (like := difflib.get_close_matches(name, listed, 1, _ALIKE)):
                    self._warn(f"--edit {name} does not exist yet. Did you mean {like[0]}?")
        if len(paths) > MAX_FILES:
            raise UsageError(f"--edit matches over the limit of {MAX_FILES} files. Narrow it.")
        files, size = [], 0
        for path in paths:
            data = repository.content(repo, base, path) if base else _plain_file(repo, path)
            if (text := _text(data)) is None:
                continue
            if globs and (why := self._screen(Path(repo, path), text)):
                self._warn(f"--edit leaves out {path}, since {why}")
            else:
                files.append(Attachment(path=path, content=text, in_repo=path, implied=True))
                if (size := size + len(text)) > MAX_TASK_BYTES:
                    limit = MAX_TASK_BYTES // MB
                    raise UsageError(f"the files to change are over the limit of {limit} MB.")
        if self._share:
            self._share(*files)
        return files


class Pins:
    """Pins each repository as it is now, once for all the tasks that work on it."""

    def __init__(self) -> None:
        self._protected: dict[str, set[str]] = {}
        self._bases: dict[str, str] = {}

    def want(self, task: Task) -> None:
        if task.repo:
            self._protected.setdefault(task.repo, set()).update(task.protect)

    def take(self, progress: Progress) -> None:
        """This writes a ref into each repository, so a dry run leaves it out."""
        for repo in self._protected.keys() - self._bases.keys():
            from ladder.workspace.repository import files, pin

            base = self._bases[repo] = pin(repo)
            for glob in self._protected[repo]:
                if not any(matches(path, glob) for path in files(repo, base)):
                    progress.note(
                        f"--protect {glob} matches no file, so it only keeps one from being added"
                    )

    def applied_to(self, submission: Submission) -> Submission:
        base = self._bases.get(submission.task.repo or "")
        return submission._replace(task=submission.task.changed(base=base)) if base else submission


def _with_files(task: Task, named: list[Attachment], implied: list[Attachment]) -> Task:
    have = {file.in_repo for file in named}
    return task.changed(files=(*(x for x in implied if x.in_repo not in have), *named))


def _located(file: Attachment, task: Task, repo: str) -> Attachment:
    place = Path(task.cwd, os.path.expanduser(file.path))
    place = (place if place.exists() else Path(repo, file.path)).resolve()
    folder = Path(repo).resolve()
    if not (place.is_file() and place.is_relative_to(folder)):
        return file
    return file.model_copy(update={"in_repo": str(place.relative_to(folder))})


def _plain_file(repo: str, path: str) -> bytes | None:
    """Never through a link, which could lead out of the repository."""
    file = Path(repo).resolve() / path
    return read_bytes(file, MAX_TASK_BYTES) if file.is_file() and file.resolve() == file else None


def _text(data: bytes | None) -> str | None:
    try:
        return None if data is None or b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None
