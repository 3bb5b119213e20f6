"""Whether the run that holds a chain is alive. A kernel lock dies with its holder; a pid lies."""

import contextlib
import fcntl
import os
import pwd
from collections.abc import Iterator
from pathlib import Path


def user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # containers often run as a uid that has no name
        return f"uid {os.getuid()}"


class Owner:
    """This run. Its lock is held from before the ledger names it until the process ends."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self.label = f"{user()} (pid {os.getpid()})"
        while True:
            self.id = os.urandom(8).hex()
            self._path = folder / self.id
            self._lock = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            if self._path.exists():  # else a sweep took it in the instant before it was locked
                return
            os.close(self._lock)

    def release(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._lock)


def is_alive(folder: Path, owner: str) -> bool:
    """Removes the lock file of an owner that is gone."""
    try:
        with open(folder / owner, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            (folder / owner).unlink()
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
