"""What an operation tells its caller while it runs."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ladder.reports.results import Explanation, Result
from ladder.reports.summary import Summary
from ladder.support.stop import Stop


@dataclass(slots=True)
class Event:
    """`result` comes once for each task, in input order, between `started` and `finished`.

    The other kinds have a `text`. Later releases may add kinds.
    """

    kind: Literal[
        "note",
        "warning",
        "error",
        "working",
        "streaming",
        "waiting",
        "started",
        "result",
        "finished",
    ]
    text: str = ""
    result: Result | None = None
    done: int = 0
    total: int = 0
    # For the command's own messages. Not public.
    summary: Summary | None = field(default=None, repr=False)
    explanation: Explanation | None = field(default=None, repr=False)


class Emitter:
    """Calls the progress callback, one event at a time whichever thread it comes from.

    If the callback raises, the exception is kept for the operation to raise once it has stopped
    in good order. Raised at once, it could separate a paid call from its record.
    """

    def __init__(self, callback: Callable[[Event], object] | None, lock: threading.RLock) -> None:
        self._callback, self._lock = callback, lock
        self._failure: BaseException | None = None
        self.on_failure: Callable[[], None] = self.raise_failure
        self.on_result: Callable[[Result], object] | None = None
        self.reword: Callable[[str], str] | None = None  # for a caller who has no flags

    def emit(self, event: Event) -> None:
        if event.result and self.on_result:
            self.on_result(event.result)
        if self.reword and event.kind in ("note", "warning", "error"):
            event.text = self.reword(event.text)
        if not self._callback:
            return
        try:
            with self._lock:
                self._callback(event)
        except BaseException as error:
            self._failure = self._failure or error
            self.on_failure()

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def note(self, text: str) -> None:
        self.emit(Event("note", text))

    def warn(self, text: str) -> None:
        self.emit(Event("warning", text))

    def working(self, text: str) -> None:
        self.emit(Event("working", text))

    def streaming(self, text: str) -> None:
        self.emit(Event("streaming", text))


class Handle:
    """One operation while it runs: its events, its results so far, and a way to cancel it."""

    def __init__(self, callback: Callable[[Event], object] | None, lock: threading.RLock) -> None:
        self.events, self.stop = Emitter(callback, lock), Stop()
        self.results: dict[int, Result] = {}  # by their places in the plan
        self.in_order = True  # or else each result is reported as soon as it is there

    def cancel(self) -> None:
        """Cuts its calls off at once. They are recorded as interrupted."""
        self.stop.abandon()
