"""An outcome table: for every task and model, whether it passed and what it cost."""

import contextlib
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ladder.documents import tables
from ladder.documents.text_files import TextFile
from ladder.domain.money import MAX_USD
from ladder.errors import UsageError
from ladder.support.files import MB

COLUMNS = ("task", "task_class", "model", "passed", "cost_usd")
FORM_COLUMN = {"checks": "form"}
FORM_ONLY = (
    "the checks test only the form of an answer, so a pass rate says nothing of how many are "
    "right. Run the batch, and `ladder calibrate` measures that against the top tier"
)
MAX_BYTES = 32 * MB
MAX_MODELS = 64
_PASSED = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y", "pass", "passed"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", "fail", "failed"), False),
}
# A comma is a decimal mark here, unless it could as well be grouping thousands.
_GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}")


class Score(NamedTuple):
    pass_rate: float
    cost: float  # US dollars per task


@dataclass(frozen=True)
class Outcomes:
    tasks: list[str]
    passed: dict[str, list[bool]]  # by model, in the order of `tasks`
    costs: dict[str, list[float]]
    incomplete: int = 0  # tasks that were left out, as some model has no result for them
    form_only: bool = False


def read(path: Path) -> Outcomes:
    with contextlib.closing(TextFile(str(path), MAX_BYTES)) as file:
        rows = list(tables.read(file, set(COLUMNS) - {"task_class"}).rows)
    by_task: defaultdict[str, dict[str, tuple[bool, float]]] = defaultdict(dict)
    for line, row in rows:
        task, model, place = row["task"].strip(), row["model"].strip(), f"{path}, line {line}"
        if not (task and model):
            raise UsageError(f"{place}: task and model must both be filled in.")
        if model in by_task[task]:
            raise UsageError(f"{place}: a second result for {task} on {model}. Keep one.")
        if (passed := _PASSED.get(row["passed"].strip().lower())) is None:
            raise UsageError(f"{place}: passed is {row['passed']!r}. Write 1 or 0.")
        by_task[task][model] = passed, _cost(row["cost_usd"], place)
    models = sorted({model for results in by_task.values() for model in results})
    if len(models) > MAX_MODELS:
        raise UsageError(
            f"{path} has {len(models)} models, over the limit of {MAX_MODELS}. Drop some."
        )
    # Sorted, so that the order of the rows cannot change the answer.
    tasks = sorted(task for task, results in by_task.items() if len(results) == len(models))
    if not tasks:
        raise UsageError(f"{path} has no task with a result for every model. Run `ladder trial`.")
    return Outcomes(
        tasks,
        {model: [by_task[task][model][0] for task in tasks] for model in models},
        {model: [by_task[task][model][1] for task in tasks] for model in models},
        len(by_task) - len(tasks),
        all(FORM_COLUMN.items() <= row.items() for _, row in rows),
    )


def _cost(written: str, place: str) -> float:
    text = written.strip().strip("$ \N{NO-BREAK SPACE}")
    if _GROUPED.fullmatch(text):
        raise UsageError(f"{place}: the comma in cost_usd {written!r} is ambiguous. Use a point.")
    try:
        if 0 <= (cost := float(text.replace(",", "."))) <= MAX_USD:
            return cost
    except ValueError:
        pass
    raise UsageError(f"{place}: cost_usd is {written!r}. Write a number of dollars, such as 0.012.")
