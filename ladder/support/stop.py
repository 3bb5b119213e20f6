"""How one thread tells the workers of an operation to stop."""

import math
import threading
import time

GRACE_S = 10


class Stop:
    def __init__(self) -> None:
        self._event = threading.Event()
        self._deadline = math.inf

    def request(self) -> None:
        """Work that is under way gets `GRACE_S` to finish. A second request cuts it off."""
        self._deadline = time.monotonic() + GRACE_S if self._deadline == math.inf else 0
        self._event.set()

    def abandon(self) -> None:
        """Work that is under way is cut off at once."""
        self._deadline = 0
        self._event.set()

    def drain(self) -> None:
        """Work that is under way may take as long as it needs."""
        self._event.set()

    @property
    def requested(self) -> bool:
        """Nothing new may start."""
        return self._event.is_set()

    @property
    def abandoned(self) -> bool:
        """Work that is under way must be cut off."""
        return time.monotonic() > self._deadline

    def sleep(self, seconds: float) -> None:
        """Returns early if a stop is requested."""
        self._event.wait(seconds)
