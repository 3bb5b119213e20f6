"""How the tasks of one command have ended so far."""

import threading
from collections import Counter
from dataclasses import dataclass, field

from ladder.records import Status
from ladder.results import EXIT_CODES


@dataclass
class Tally:
    total: int
    reused: int = 0
    statuses: Counter[Status] = field(default_factory=Counter)
    reasons: dict[Status, str] = field(default_factory=dict)  # the first, for each status
    staged_quote: int = 0
    batches: set[str] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, status: Status, reason: str, quote: int, reused: bool) -> bool:
        """Returns whether this is the first of its status."""
        with self._lock:
            self.statuses[status] += 1
            self.reasons.setdefault(status, reason)
            self.staged_quote += quote
            self.reused += reused
            return self.statuses[status] == 1

    @property
    def done(self) -> int:
        with self._lock:
            return self.statuses.total()

    @property
    def counts(self) -> str:
        return ", ".join(f"{self.statuses[x]:,} {x}" for x in Status if self.statuses[x])

    @property
    def exit_code(self) -> int:
        return max((EXIT_CODES[status] for status in self.statuses), default=0)
