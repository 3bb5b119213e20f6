"""The run that holds a chain. Nobody else may change the chain until it is released."""

import os
import pwd
from pathlib import Path

from ladder.domain.records import Chain
from ladder.support.files import remove_tree
from ladder.support.locks import LifeLock


def user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # containers often run as a uid that has no name
        return f"uid {os.getuid()}"


class Owner:
    """Its lock tells other processes that it is alive. A pid could not, as pids are reused."""

    def __init__(self, locks: Path, work: Path) -> None:
        self._lock = LifeLock(locks)
        self.id, self.label = self._lock.path.name, f"{user()} (pid {os.getpid()})"
        self._scratch = work / self.id

    def hold(self, chain: Chain) -> None:
        chain.owner, chain.last_owner, chain.holder = self.id, self.id, self.label

    def scratch(self) -> Path:
        """A folder named after the owner, so that the next command can remove it after a crash."""
        self._scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._scratch

    def close(self) -> None:
        remove_tree(self._scratch)
        self._lock.release()
