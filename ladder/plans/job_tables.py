"""Corrections to a job file's steps: reading them from its table, and what they are about."""

import itertools
import json
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import replace

from ladder.domain import flow
from ladder.domain.answer_cells import ANSWER, ID, VERSION, Field, column_of, step_column
from ladder.domain.flow import Answered, Stage
from ladder.domain.jobs import Row
from ladder.domain.records import Status
from ladder.plans.exploded import Line
from ladder.store.store import Store
from ladder.support.data_files import column_name

Place = tuple[str, str]  # a step's batch, and a row's key there
_FROM = " step"  # no column's name has a space


def is_of_a_job(row: Mapping[str, str]) -> bool:
    return VERSION not in row and any(column.endswith(".status") for column in row)


def by_step(store: Store, lines: Iterable[Line], fault: Callable[[str], None]) -> Iterator[Line]:
    """Each of the table's rows, as a row of each step's own table."""
    lines, ahead = itertools.tee(lines)
    known = _step_names(store, ahead)
    del ahead  # or else every line would be held for it
    for place, row in lines:
        parts = [mark.split(":") for mark in row.get(ID, "").split()]
        if any(len(mark) != 3 for mark in parts):
            fault(f"{place}: its {ID} has been changed. Export the table again.")
            continue
        marks = {column_name(step): (name, version) for step, name, version in parts}
        for step in (x.removesuffix(".status") for x in row if x.endswith(".status")):
            if step not in marks and step not in known:  # the input's own, such as `order.status`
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


def _step_names(store: Store, lines: Iterable[Line]) -> set[str]:
    """Of the job that the table came from. Its input may have the columns of another job's."""
    marks = (mark.split(":") for _, row in lines for mark in row.get(ID, "").split())
    chains = (x for mark in marks if mark[1:] for x in store.find_all([mark[1]]).values())
    own = next(filter(None, (store.jobs.parent_of(chain.batch) for chain in chains)), None)
    jobs = [own] if own else store.jobs.of_files()
    return {column_name(link.name) for job in jobs for link in job.links}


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
    store: Store, texts: Mapping[Place, str], seen: Container[Place] | None
) -> Iterator[tuple[Place, Row]]:
    """The corrected rows of later steps, with the earlier answers that they are meant for.

    Someone who changes a ticket's team and its reply together means the reply for the new team, so
    the next run must not set it aside. A reply in a file that still has the old team is meant for
    the old one. `seen` has the answers that the file changes; with no file, all count as seen.
    """
    for batch in {batch for batch, _ in texts}:
        job, link = store.jobs.parent_of(batch), store.jobs.link_of(batch)
        if not (job and link and link.uses):
            continue
        links = flow.with_its_sources(link, job.links)
        steps = {flow.step_key(job.key, x.name): x.name for x in links}
        overlay = {
            (steps[step], key): Answered(key, Status.ACCEPTED, text)
            for (step, key), text in texts.items()
            if step in steps
        }
        own: defaultdict[str, list[Row]] = defaultdict(list)
        for stored in store.rows.with_keys(batch, [key for step, key in texts if step == batch]):
            own[flow.row_key(stored.key, bool(link.for_each))].append(stored)
        rows = store.rows.with_keys(job.key, list(own))
        for row, stages in store.flow.walk(job.key, links, rows, overlay):
            sources = [
                x
                for x in stages[:-1]
                if seen is None or (flow.step_key(job.key, x.link.name), row.key) in seen
            ]
            if given := _values_of(link.uses, sources):
                for stored in own[row.key]:
                    data = json.dumps(stored.columns | given)
                    yield (batch, stored.key), replace(stored, data=data)


def _values_of(names: Iterable[str], stages: Iterable[Stage]) -> dict[str, str]:
    """Those of the names that these stages have an answer for."""
    answered = {
        x.link.alias: x for x in stages if x.lets_through and not (x.has_no_answer or x.is_pruned)
    }
    parts = {name: name.partition(".") for name in names}
    return {
        x: answered[head].text(field) for x, (head, _, field) in parts.items() if head in answered
    }
