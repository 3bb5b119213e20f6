"""Corrections to a job file's steps: reading them from its table, and what they are about."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from ladder.domain import flow
from ladder.domain.answer_cells import ANSWER, ID, VERSION, Field, column_of, step_column
from ladder.domain.flow import Answered
from ladder.domain.jobs import Job, Row
from ladder.domain.records import Status
from ladder.plans.exploded import Line
from ladder.store.store import Store
from ladder.support.data_files import column_name

_FROM = " step"  # no column's name has a space


def is_of_a_job(row: Mapping[str, str]) -> bool:
    return VERSION not in row and any(column.endswith(".status") for column in row)


def by_step(lines: Iterable[Line], fault: Callable[[str], None]) -> Iterator[Line]:
    """Each of the table's rows, as a row of each step's own table."""
    for place, row in lines:
        parts = [mark.split(":") for mark in row.get(ID, "").split()]
        if any(len(mark) != 3 for mark in parts):
            fault(f"{place}: its {ID} has been changed. Export the table again.")
            continue
        marks = {column_name(step): (name, version) for step, name, version in parts}
        for step in (x.removesuffix(".status") for x in row if x.endswith(".status")):
            if "." in step or step == "input":
                continue
            cells = dict(_cells_of(step, row))
            name, version = marks.get(step, ("", ""))
            if version.startswith(flow.OF_ITEMS):
                if version != flow.seal_of_items(cells.get(ANSWER, "")):
                    fault(
                        f"{place}: {step} has an answer for each item, and cannot be edited here. "
                        f"Edit the table of `ladder results JOB/{step} --table`."
                    )
            elif cells:
                yield place, cells | {ID: name, VERSION: version, _FROM: step}


def written_column(row: Mapping[str, str], field: Field) -> str:
    """The table's own name for the column that this field of the row was read from."""
    return step_column(row[_FROM], field) if _FROM in row else column_of(field)


def _cells_of(step: str, row: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Undoes `answer_cells.step_column`."""
    for column, cell in row.items():
        head, dot, field = column.partition(".")
        if head == step and field != "status":
            yield ANSWER + dot + field.removeprefix(f"{ANSWER}."), cell


def rows_as_corrected(
    store: Store, texts: Mapping[tuple[str, str], str]
) -> Iterator[tuple[tuple[str, str], Row]]:
    """The corrected rows of later steps, with the earlier answers as they will then be.

    Someone who changes a ticket's team and its reply together means the reply for the new team, so
    the next run must not set it aside. `texts` has the corrections, by batch and key.
    """
    by_job: defaultdict[str, dict[tuple[str, str], Answered]] = defaultdict(dict)
    jobs: dict[str, Job | None] = {batch: store.jobs.parent_of(batch) for batch, _ in texts}
    for (batch, key), text in texts.items():
        if job := jobs[batch]:
            step = batch.removeprefix(flow.step_key(job.key, ""))
            by_job[job.key][step, key] = Answered(key, Status.ACCEPTED, text)
    for name, overlay in by_job.items():
        links = [x._replace(needs_a_claim=False) for x in store.jobs.require(name).links]
        has_items = {link.name for link in links if link.for_each}
        keys = list({flow.row_key(key, step in has_items) for step, key in overlay})
        for row, stages in store.flow.walk(name, links, store.jobs.rows(name, keys), overlay):
            for stage in stages:
                for piece in stage.pieces:
                    if piece.given and (stage.link.name, piece.key) in overlay:
                        data = json.dumps(row.columns | piece.given)
                        batch = flow.step_key(name, stage.link.name)
                        yield (batch, piece.key), replace(row, data=data)
