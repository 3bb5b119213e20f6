"""What a trial found: whether each task passed on each lane, and what that cost."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from itertools import product

from ladder.documents import tables
from ladder.domain.records import Status
from ladder.provider_registry.registry import Lane
from ladder.reports.data import Data
from ladder.reports.results import EXIT_CODES, Result
from ladder.routing.outcomes import COLUMNS, FORM_COLUMN, FORM_ONLY

HEADER = ",".join(COLUMNS)
# Any other status, such as an outage, says nothing of whether the model can do the task.
_JUDGED = (Status.ACCEPTED, Status.UNMET)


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
    _exit_code: int = 0

    def to_csv(self) -> str:
        """The table that `tune` reads."""
        rows = ([int(x) if isinstance(x, bool) else x for x in astuple(y)] for y in self.outcomes)
        more = FORM_COLUMN if self._form_only else {}
        lines = (tables.line([*row, *more.values()]) for row in rows)
        return ",".join([HEADER, *more]) + "\n" + "".join(lines)

    def _record(
        self, by_place: Mapping[int, Result], tasks: Sequence[str], lanes: Sequence[Lane]
    ) -> None:
        """The places run through every lane for each task in turn."""
        shared, results = Counter(lane.model_name for lane in lanes), by_place.values()
        cells = list(
            product(tasks, [x.model_name if shared[x.model_name] == 1 else x.name for x in lanes])
        )
        self.warnings += [FORM_ONLY] * self._form_only
        self.cost_usd = sum(result.chain_cost_usd for result in results)
        self.outcomes = [
            TrialOutcome(
                cells[at][0],
                x.task_class,
                cells[at][1],
                x.status == Status.ACCEPTED,
                x.chain_cost_usd,
            )
            for at, x in by_place.items()
            if x.status in _JUDGED
        ]
        left_out = [result for result in results if result.status not in _JUDGED]
        for status, count in Counter(result.status for result in left_out).items():
            reason = next((why for x in left_out if x.status == status for why in x.reasons), "")
            self.warnings.append(f"{count:,} left out as {status}: {reason}")
            self._exit_code = max(self._exit_code, EXIT_CODES[status])
