"""What `run` returns, and the table of a job file's answers."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ladder.documents.cells import as_text
from ladder.domain import answer_cells, answers, flow
from ladder.domain.answer_cells import ID
from ladder.domain.flow import Stage
from ladder.domain.jobs import Link, Row
from ladder.domain.money import to_usd, usd_text
from ladder.domain.records import shown_key
from ladder.reports.data import Data, repr_of
from ladder.reports.table import Table
from ladder.support.data_files import column_name
from ladder.support.plural import counted


@dataclass(eq=False)
class StepResult(Data):
    name: str
    key: str
    tasks: int
    statuses: dict[str, int]
    left_out: int  # rows that `where` does not keep
    waiting: int  # rows that an earlier step holds up
    uncovered: int  # answers that its claim has yet to cover
    cost_usd: float = 0.0  # of this run
    claim: str | None = None
    remarks: list[str] = field(default_factory=list)
    nights: list[dict[str, Any]] = field(default_factory=list)  # the last week, if the step learns


@dataclass(eq=False)
class JobResult(Data):
    key: str
    status: str  # that of the row with the highest exit code
    rows: int
    statuses: dict[str, int]
    steps: list[StepResult]
    cost_usd: float
    output: str | None
    errors: list[str]
    _exit_code: int = 0

    __repr__ = repr_of("key", "statuses", "cost_usd", "output", "errors")


@dataclass(eq=False)
class StepQuote(Data):
    name: str
    key: str
    tasks: int
    to_run: int
    audits: int
    likely_cost_usd: float
    max_cost_usd: float
    assumptions: list[str]


@dataclass(eq=False)
class JobQuote(Data):
    status: str
    key: str
    steps: list[StepQuote]
    likely_cost_usd: float
    max_cost_usd: float  # if nothing is promoted

    __repr__ = repr_of("key", "likely_cost_usd", "max_cost_usd")

    def __str__(self) -> str:
        tasks = counted(sum(step.to_run for step in self.steps), "task")
        audits = counted(sum(step.audits for step in self.steps), "answer")
        return (
            f"{self.key} would run {tasks}, and have about {audits} audited: likely "
            f"{usd_text(self.likely_cost_usd)}, at most {usd_text(self.max_cost_usd)}"
        )


def job_table(
    links: Sequence[Link],
    walked: Iterable[tuple[Row, list[Stage]]],
    redact: Callable[[str], str],
    key_column: str,
) -> Table:
    """A row for each row of the input. An answer that is no longer current is left blank."""
    table, own = Table(), dict[str, None]()
    answered = {x.name: dict.fromkeys(_blank_columns(x)) for x in links}
    taken = {link.alias for link in links}
    for row, stages in walked:
        given = json.loads(redact(row.data)) if row.data else {key_column: shown_key(row.key)}
        cells = {_input_column(name, taken): value for name, value in given.items()}
        own |= dict.fromkeys(cells)
        for stage in stages:
            found = dict(_answer_cells(stage, redact))
            answered[stage.link.name] |= dict.fromkeys(found)
            cells |= found | {f"{stage.link.name}.status": stage.status.value}
        table.pruned += any(stage.is_pruned for stage in stages)
        table.pruned_answers += sum(x.is_pruned for stage in stages for x in stage.answered)
        table.add(cells | _our_cells(stages, cells))
    steps = (x for link in links for x in (*answered[link.name], f"{link.name}.status"))
    table.columns = [*own, *steps, "ladder_status", "ladder_cost_usd", ID]
    table.inputs = set(own)
    return table


def _blank_columns(link: Link) -> list[str]:
    """They are there even if no row has an answer, so that a person can fill them in."""
    fields = [] if link.for_each else [tuple(each.split(".")) for each in link.fields]
    return [answer_cells.step_column(link.name, each) for each in fields or [()]]


def _answer_cells(stage: Stage, redact: Callable[[str], str]) -> Iterator[tuple[str, Any]]:
    link, texts = stage.link, [x.answered and x.answered.text for x in stage.pieces]
    if link.for_each:
        items = [_item(link, text and redact(text)) for text in texts]
        yield link.name, items if stage.reach == "reached" else None
    elif texts and texts[0] is not None and link.has_schema:
        for path, value in answer_cells.cells_of(redact(texts[0])).items():
            yield answer_cells.step_column(link.name, path), value
    elif texts and texts[0] is not None:
        yield link.name, redact(texts[0]).strip()


def _item(link: Link, text: str | None) -> Any:
    if text is None or not link.has_schema:
        return text and text.strip()
    data = answers.data_of(text)
    return text if data is answers.MISSING else data


def _our_cells(stages: Sequence[Stage], cells: dict[str, Any]) -> dict[str, Any]:
    marks = []
    for stage in stages:
        name = stage.link.name
        if stage.link.for_each:
            marks.append(f"{name}::{flow.seal_of_items(as_text(cells[name]))}")
        else:
            marks += (f"{name}:{x.id}:{x.version}" for x in stage.answered if x.id)
    return {
        "ladder_status": flow.status_of(stages).value,
        "ladder_cost_usd": to_usd(sum(x.cost for stage in stages for x in stage.answered)),
        ID: " ".join(marks),
    }


def _input_column(name: str, steps: set[str]) -> str:
    head = column_name(name).partition(".")[0]
    return f"input.{name}" if head in steps or head.startswith("ladder_") else name
