"""Keeps an agent that ladder started from spending or accepting in its parent's state folder.

It is a guard rail and not a sandbox: the mark is only a variable, which an agent can unset.
"""

import os
from pathlib import Path

from ladder.errors import UsageError

MARK = "LADDER_PARENT"


def mark(state: Path) -> dict[str, str]:
    """A line for each ladder above the agent."""
    return {MARK: "\n".join([*os.environ.get(MARK, "").splitlines(), str(state.resolve())])}


def require_not_nested(state: Path) -> None:
    if (parents := os.environ.get(MARK)) and str(state.resolve()) in parents.splitlines():
        raise UsageError(
            f"this agent was started by ladder, so it may not spend or accept in {state}. "
            "Only the operator can allow that, in the lane's `env`."
        )
