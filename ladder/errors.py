"""Exceptions mean that ladder could not do its job. Outcomes of the job itself are values."""


class LadderError(Exception):
    """An expected failure, with a message that names the place and the remedy."""

    exit_code = 1


class UsageError(LadderError):
    """Bad usage, input, bundle or registry. Nothing was spent."""

    exit_code = 2


class StorageError(LadderError):
    """The state folder cannot be trusted or written."""


class WorkspaceError(LadderError):
    """A copy of the repository could not be made, set up or read."""


class Stopped(Exception):
    """The run was told to stop, at a moment when no call of this task was in flight."""
