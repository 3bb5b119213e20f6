"""Stops a command whose first tasks are all rejected, since the check is then the likely fault."""

import threading
from collections import Counter

from ladder.domain.records import Dispatch
from ladder.escalation import REJECTIONS
from ladder.runner.notifications import Notifier
from ladder.support.redact import shorten


class RejectionBrake:
    def __init__(self, after: int, notifier: Notifier) -> None:
        """With `after` at 0 it never applies."""
        self._after, self._notifier = after, notifier
        self._lock = threading.Lock()
        self._reasons: Counter[str] = Counter()
        self._first = ""

    def count(self, dispatch: Dispatch) -> None:
        """For each task whose answer this command has judged."""
        with self._lock:
            if self._reasons.total() >= self._after:
                return
            if dispatch.failure in REJECTIONS:
                self._reasons["; ".join(dispatch.reasons)] += 1
                self._first = self._first or dispatch.id
            else:
                self._after = 0

    def holds_back(self) -> bool:
        """Whether a task that is about to start must not."""
        with self._lock:
            if not 0 < self._after <= self._reasons.total():
                return False
            reason, count = self._reasons.most_common(1)[0]
        message = (
            f"the first {self._after:,} tasks were all rejected, so no more were started "
            f"(--stop-after-rejections 0 goes on regardless). {count:,} of them say: "
            f"{shorten(reason, 600)}"
        )
        self._notifier.alert("stop_after_rejections", message, self._first)
        return True
