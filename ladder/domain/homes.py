"""Work that runs a command or touches a file belongs to the user and the host that gave it.

On a shared ledger, nobody else runs it unasked. It could be any command, or write to any path.
"""

import functools
import os
import pwd
from pathlib import Path

from ladder.domain.records import Chain
from ladder.domain.task import Task
from ladder.errors import Elsewhere

_Commands = tuple[object, ...]
PATHS = ("cwd", "repo", "output", "output_root")
_OF_A_HOME = (*PATHS, "check", "python_check", "setup", "file_exists", "protect")


@functools.cache
def user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # containers often run as a uid that has no name
        return f"uid {os.getuid()}"


def host() -> str:
    return os.environ.get("LADDER_HOST") or os.uname().nodename


def home() -> str:
    return f"{user()}@{host()}"


def needs_its_home(task: Task) -> bool:
    return any(_commands(task))


def moved(task: Task, folder: str) -> Task:
    """As if it had been given in this folder. Its paths keep their places below that."""

    def below(path: str | None, otherwise: str) -> str | None:
        if path and Path(task.cwd, path).is_relative_to(task.cwd):
            return str(folder / Path(task.cwd, path).relative_to(task.cwd))
        return path and otherwise

    if task.cwd in ("", folder):
        return task
    output = below(task.output, os.path.join(folder, os.path.basename(task.output or "")))
    return task.changed(
        cwd=folder,
        repo=below(task.repo, folder),
        output=output,
        output_root=below(task.output_root, folder),
    )


def follow_folder(chain: Chain, old: Path, new: str) -> None:
    """The folder in which the chain's tasks were given has moved. Paths outside it stay."""

    def below(path: str | None) -> str | None:
        is_inside = path and Path(path).is_relative_to(old)
        return str(new / Path(path).relative_to(old)) if path and is_inside else path

    chain.output, chain.output_root = below(chain.output), below(chain.output_root)
    for dispatch in chain.dispatches:
        paths = {name: below(getattr(dispatch.task, name)) for name in PATHS}
        dispatch.task = dispatch.task.changed(**paths)


def in_its_place(filed: Task, stored: Task) -> Task:
    """A bundle's file may be from before the task moved. The ledger says where it runs now."""
    if filed.cwd == stored.cwd:
        return filed
    return filed.changed(**{name: getattr(stored, name) for name in _OF_A_HOME})


class Site:
    """What one command may take over from other homes."""

    def __init__(self, is_shared: bool) -> None:
        self.is_shared, self.home = is_shared, home()
        self.takes_all = False  # `--here`
        self._given: dict[_Commands, Task] = {}  # one of each kind of task that it was given

    def was_given(self, task: Task) -> None:
        """To run the same commands for a colleague's row is then no surprise."""
        self._given[_commands(task)] = task

    def adopted(self, task: Task) -> Task | None:
        """A row that some host listed and never ran, as this command would run it, if it may."""
        if not (self.is_shared and needs_its_home(task)):
            return task
        if not (given := self._given.get(_commands(task))):
            return None
        task = moved(task, given.cwd)
        return task if task.output_root == given.output_root else None

    def give_checks(self, chain: Chain, given: Task) -> None:
        """With its commands replaced by ours, a colleague's chain becomes ours."""
        setup = given.setup if self.is_foreign(chain) else chain.last_run.task.setup
        self.take_over(chain, given.cwd)
        chain.last_run.task = chain.last_run.task.with_checks_of(given).changed(setup=setup)

    def is_foreign(self, chain: Chain) -> bool:
        return self.is_shared and chain.home != self.home

    def allows(self, chain: Chain) -> bool:
        return not self.is_foreign(chain) or self._folder_for(chain) is not None

    def require(self, chain: Chain) -> None:
        if not self.allows(chain):
            raise Elsewhere(
                f"{(chain.staged_dispatch or chain.last_run).id} has a check command, a repository "
                f"or an output file, and began as {chain.home} in {chain.last_run.task.cwd}. Run "
                "this command there. Or read its bundle, and use `ladder promote --here` to run it "
                "in the present folder."
            )

    def task_for(self, chain: Chain, task: Task) -> Task:
        """One of the chain's tasks, as this command would run it."""
        self.require(chain)
        folder = self._folder_for(chain) if self.is_foreign(chain) else None
        return moved(chain.redirected(task), folder) if folder else task

    def take_over(self, chain: Chain, folder: str | None = None) -> None:
        """Makes it ours if that is allowed, or if its commands are about to become ours."""
        if self.is_foreign(chain) and (folder := folder or self._folder_for(chain)):
            for dispatch in chain.dispatches:
                is_moved = dispatch.task.cwd == folder and not chain.output
                dispatch.task = (
                    dispatch.task if is_moved else moved(chain.redirected(dispatch.task), folder)
                )
            chain.home, chain.output, chain.output_root = self.home, None, None
            chain.replaces = None

    def _folder_for(self, chain: Chain) -> str | None:
        tasks = [chain.redirected(x.task) for x in (chain.last_run, chain.staged_dispatch) if x]
        if all(_commands(task) in self._given for task in tasks):
            return self._given[_commands(tasks[0])].cwd
        return os.getcwd() if self.takes_all or not any(map(needs_its_home, tasks)) else None


def _commands(task: Task) -> _Commands:
    files = (task.file_exists, task.protect, bool(task.repo), bool(task.output))
    return task.check, task.python_check, task.setup, *files
