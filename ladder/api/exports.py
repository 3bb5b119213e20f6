"""Saving a table of results, without destroying what is at its path."""

import contextlib
import itertools
from pathlib import Path

from ladder.documents.records import RecordFile
from ladder.documents.tables import column_name
from ladder.domain.answer_cells import ID
from ladder.domain.progress import Progress
from ladder.errors import UsageError
from ladder.jobs.corrections import EditedTable
from ladder.reports.table import Table
from ladder.store.store import Store
from ladder.support.files import write_atomically


def save(table: Table, path: Path, store: Store, progress: Progress) -> None:
    content = table._saved_as(path.suffix.lower())
    if why := _why_worth_keeping(path, table, store):
        copies = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
        kept = path.replace(next(each for each in copies if not each.exists()))
        progress.warn(f"{path} {why}, so it is kept as {kept}")
    write_atomically(path, content)
    store.outputs.record(path, content)


def _why_worth_keeping(path: Path, table: Table, store: Store) -> str | None:
    """Any change counts, since a note, a colour or a formula is a person's work too."""
    if not (path.is_file() and (present := path.read_bytes())):
        return None
    edited = store.outputs.was_edited(path, present)
    if edited is None and not _is_an_export(path):
        raise UsageError(
            f"{path} is no table that ladder wrote, and may be your input. Name another file."
        )
    if edited is not False:
        return "has been edited" if edited else "may have been edited"
    if table._pruned:
        (earlier := EditedTable(store)).corrections(str(path), None, None)
        return "has answers that have been pruned since" if earlier.pruned else None
    return None


def _is_an_export(path: Path) -> bool:
    with contextlib.suppress(UsageError), contextlib.closing(RecordFile(str(path))) as file:
        _, first = next(file.records({ID}), ("", {}))
        return ID in map(column_name, first)
    return False
