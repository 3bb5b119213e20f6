"""The rows that wait for a person, as a table to fill in."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ladder.documents.cells import as_text
from ladder.domain import answer_cells
from ladder.domain.answer_cells import ANSWER, ID, OK, STEP, VERSION, WHY
from ladder.domain.jobs import Row
from ladder.domain.records import Attempt, Chain, Status, shown_key
from ladder.escalation import Failure
from ladder.reports.table import Table, input_column
from ladder.support.redact import Secrets

_LONGEST_REASON = 300


class Waiting(NamedTuple):
    row: Row
    chain: Chain
    risk: float | None  # that its answer is wrong, if a standing claim has judged that


def review_sheet(waiting: Sequence[Waiting], secrets: Secrets, has_steps: bool) -> Table:
    table, own, answered = Table(), dict[str, None](), dict[str, None]()
    table.dropdowns = {OK: ["yes"]}
    for row, chain, _ in sorted(waiting, key=_most_doubtful_first):
        given = json.loads(secrets.redact(row.data)) if row.data else {"key": shown_key(row.key)}
        inputs = {input_column(name): value for name, value in given.items()}
        task, attempt = chain.last_run.task, answer_cells.guess(chain)
        text = answer_cells.text_of(chain, attempt)
        fields = dict.fromkeys(answer_cells.schema_fields(task))
        guessed = answer_cells.cells_of(text and secrets.redact(text))
        cells = fields if fields and () in guessed else fields | guessed
        for field in cells or [()]:
            column, labels = answer_cells.column_of(field), answer_cells.labels_of(task, field)
            answered[column], value = None, cells.get(field)
            inputs[column] = as_text(value) if labels and value is not None else value
            if labels:
                known = [*table.dropdowns.get(column, ()), *map(as_text, labels)]
                table.dropdowns[column] = list(filter(None, dict.fromkeys(known)))
        own |= dict.fromkeys(map(input_column, given))
        marks = {ID: chain.last_run.id, VERSION: answer_cells.version_of(chain, attempt)}
        about = {STEP: chain.batch.rpartition("/")[2], WHY: _why(chain, attempt, secrets)}
        table.add(inputs | about | marks)
    table.columns = [OK, *[STEP] * has_steps, *own, *(answered or [ANSWER]), WHY, ID, VERSION]
    table.inputs = set(own)
    return table


def _most_doubtful_first(waiting: Waiting) -> tuple[Any, ...]:
    """Rows that a claim has referred are in the order of their random ids, so that the reviewer
    cannot tell which of them were drawn.
    """
    row, chain, risk = waiting
    if chain.is_referred:
        return 3, 0, chain.last_run.id
    attempt = answer_cells.guess(chain)
    if not attempt or attempt.failure not in (None, Failure.UNCERTAIN):
        return int(bool(attempt)), 0, row.position
    doubt = (
        risk if risk is not None else 1 - (1 if attempt.confidence is None else attempt.confidence)
    )
    return 2, -doubt, row.position


def _why(chain: Chain, attempt: Attempt | None, secrets: Secrets) -> str | None:
    if chain.is_referred:
        return None
    last = chain.last_run
    reason = " ".join(secrets.excerpt("; ".join(last.reasons), _LONGEST_REASON).split())
    if not attempt:
        return f"The model gave no whole answer: {reason}"
    if last.status == Status.NEEDS_REVIEW:
        return f"It needs a review: {reason}"
    if attempt.failure in (None, Failure.UNCERTAIN):
        if attempt.confidence is not None and attempt.confidence < 0.9:
            return f"The model was only {attempt.confidence:.0%} sure."
        if attempt.failure:
            return f"The model was unsure: {reason}"
        return "Answers like this one may be wrong too often to pass unchecked."
    return f"The guess was rejected: {reason}"
