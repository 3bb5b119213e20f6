"""Exceptions mean that ladder could not do its job. Outcomes of the job itself are values."""

from collections.abc import Sequence
from typing import Any


class LadderError(Exception):
    """An expected failure, with a message that names the place and the remedy."""

    exit_code = 1
    results: Sequence[Any] = ()
    """The results of the tasks that did run, if the failure came after some had."""


class UsageError(LadderError):
    """Bad usage, input, bundle or registry. Nothing was spent."""

    exit_code = 2


class Unreadable(UsageError):
    """Files that are damaged, encrypted or past a limit, or that no tier can read."""

    def __init__(self, faults: Sequence[str]) -> None:
        self.faults = list(dict.fromkeys(faults))
        remedy = (
            f"To go on without {'them' if self.faults[1:] else 'it'}, add --skip-unreadable. For a "
            "job file, write `skip_unreadable: true` in the file instead."
        )
        super().__init__("\n  ".join([*self.faults, remedy]))


class MissingColumn(UsageError):
    def __init__(self, message: str, column: str) -> None:
        super().__init__(message)
        self.column = column


class NoSample(UsageError):
    """One sample cannot be drawn from a batch as it is, though a standing claim could start."""


class AlreadyClaimed(UsageError):
    """Another command has promoted or discarded the bundle, or is working on its chain."""


class KeyTaken(UsageError):
    """Another run saved a chain under this key first, or has given its row another task."""


class NotSetUp(LadderError):
    """There is no registry and no key, so no lane could run."""

    exit_code = 5


class Declined(LadderError):
    """The operator said no to a quote."""

    exit_code = 3


class IncompleteRun(LadderError):
    """The run went on to its end, but a task was refused or an answer could not be delivered."""


class StorageError(LadderError):
    """The state folder cannot be trusted or written."""


class LedgerLost(StorageError):
    """The connection to a shared ledger has broken, and the locks that it held are gone."""


class Elsewhere(UsageError):
    """The work needs the host where it began."""


class WorkspaceError(LadderError):
    """A copy of the repository could not be made, set up or read."""


class Deferred(Exception):
    """The task's call has joined a provider's batch, so its answer comes in a later run."""


class Stopped(Exception):
    """The run was told to stop, at a moment when no call of this task was in flight."""
