"""How one thread tells the workers of an operation to stop."""

import threading


class Stop:
    def __init__(self) -> None:
        self._event = threading.Event()

    def request(self) -> None:
        self._event.set()

    @property
    def requested(self) -> bool:
        """Nothing new may start."""
        return self._event.is_set()

    @property
    def abandoned(self) -> bool:
        """Work that is under way must be cut off."""
        return self._event.is_set()

    def sleep(self, seconds: float) -> None:
        """Returns early if a stop is requested."""
        self._event.wait(seconds)
