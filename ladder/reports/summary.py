"""How the tasks of one command have ended so far."""

import threading
from collections import Counter

from ladder.domain.budgets import CommandBudget
from ladder.domain.records import Outcome, Status
from ladder.reports.results import EXIT_CODES


class Summary:
    """Workers add to it while a progress bar reads it."""

    def __init__(self, total: int, batch: str, budget: CommandBudget) -> None:
        self.total, self.budget, self._batch = total, budget, batch
        self.many = total > 1 or bool(batch)
        self.done = self.reused = self.staged_quote = 0
        self.statuses: Counter[Status] = Counter()
        self.reasons: dict[Status, str] = {}  # the first, for each status
        self._batches: set[str] = set()
        self._lock = threading.Lock()

    def add(self, outcome: Outcome, reused: bool) -> None:
        (chain, dispatch), status = outcome, outcome.status
        with self._lock:
            self.done += 1
            self.reused += reused
            self.statuses[status] += 1
            self.reasons.setdefault(status, next(iter(dispatch.reasons), ""))
            self._batches.add(chain.batch)
            if status == Status.STAGED and chain.waiting:
                self.staged_quote += chain.waiting.quote

    @property
    def batch(self) -> str:
        """The batch that all the tasks belong to, if there is one."""
        return self._batch or (min(self._batches) if len(self._batches) == 1 else "")

    @property
    def counts(self) -> str:
        return ", ".join(f"{self.statuses[x]:,} {x}" for x in Status if self.statuses[x])

    @property
    def exit_code(self) -> int:
        return max((EXIT_CODES[status] for status in self.statuses), default=0)
