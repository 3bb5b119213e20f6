"""What a trial found: whether each task passed on each lane, and what that cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

from ladder.documents import tables
from ladder.domain.records import Status
from ladder.reports.accuracy import Comparison, TrialCell
from ladder.reports.data import Data, repr_of
from ladder.reports.results import EXIT_CODES, Result
from ladder.routing.outcomes import COLUMNS, FORM_COLUMN, FORM_ONLY

HEADER = ",".join(COLUMNS)
TITLE = "<title>ladder trial</title>"


@dataclass
class TrialOutcome(Data):
    task: str
    task_class: str | None
    model: str
    passed: bool
    cost_usd: float


@dataclass(eq=False)
class Trial:
    tasks: int
    likely_cost_usd: float
    max_cost_usd: float
    quote: str
    _form_only: bool
    outcomes: list[TrialOutcome] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    cost_usd: float = 0
    cells: list[TrialCell] = field(default_factory=list)  # only with known answers
    choice: TrialCell | None = None
    advice: str = ""
    _exit_code: int = 0

    __repr__ = repr_of("quote", "advice", "cost_usd")

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`, where the answers are known."""
        return {
            "tasks": self.tasks,
            "cells": [cell.to_dict() for cell in self.cells],
            "choice": self.choice and {"variant": self.choice.variant, "lane": self.choice.lane},
            "advice": self.advice,
            "cost_usd": self.cost_usd,
            "warnings": self.warnings,
        }

    def to_csv(self) -> str:
        """The table that `tune` reads."""
        rows = ([int(x) if isinstance(x, bool) else x for x in astuple(y)] for y in self.outcomes)
        more = FORM_COLUMN if self._form_only else {}
        lines = (tables.line([*row, *more.values()]) for row in rows)
        return ",".join([HEADER, *more]) + "\n" + "".join(lines)

    def _compare(self, comparison: Comparison, min_accuracy: float | None) -> None:
        self.cells = list(comparison.scores)
        self.choice, self.advice = comparison.choice(min_accuracy)
        found = [cell.accuracy for cell in self.cells if cell.accuracy is not None]
        if min_accuracy is not None and found and max(found) < min_accuracy:
            self.warnings.append(
                f"the best accuracy is {max(found):.1%}, below --min-accuracy {min_accuracy}"
            )
            self._exit_code = max(self._exit_code, EXIT_CODES[Status.UNMET])

    def _leave_out(self, left_out: Sequence[Result]) -> None:
        """These say nothing of whether the model can do the task."""
        self.warnings += [FORM_ONLY] * self._form_only
        for status, count in Counter(result.status for result in left_out).items():
            reason = next((why for x in left_out if x.status == status for why in x.reasons), "")
            self.warnings.append(f"{count:,} left out as {status}: {reason}")
            # A timeout ends as `unmet`, but here that code is kept for low accuracy.
            code = EXIT_CODES[Status.UNAVAILABLE if status == Status.UNMET else status]
            self._exit_code = max(self._exit_code, code)
