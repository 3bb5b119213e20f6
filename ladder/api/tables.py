"""A key's present rows, and the table that is made of them."""

from collections.abc import Iterator
from pathlib import Path

from ladder.api.resources import Resources
from ladder.domain.jobs import Row, placeholder
from ladder.domain.records import Chain
from ladder.errors import UsageError
from ladder.jobs.output_files import Kind, OutputFiles
from ladder.reports.table import FORMATS, Table, batch_table, is_an_export
from ladder.store.outputs import TableFacts
from ladder.store.store import Store

TABLE = Kind("table", is_an_export, is_table=True, takes_corrections=True)


def present_rows(store: Store, batch: str, earlier: bool = False) -> Iterator[tuple[Row, Chain]]:
    """A step's row is pending from when an earlier answer changes until the job is run again."""
    rows, outdated = store.rows.listed(batch, earlier=earlier), store.flow.outdated(batch)
    return ((x, placeholder(batch, x.key) if x.key in outdated else chain) for x, chain in rows)


def table_of(resources: Resources, key: str, earlier: bool, explode: str | None) -> Table:
    store, redact = resources.store(), resources.secrets.redact
    job, source = store.jobs.require(key), store.steps.latest(key)
    key_column = (source and source.id_column) or "key"  # for a row whose columns were pruned
    if job.links and not (explode or earlier):
        from ladder.reports.job import job_table

        table = job_table(job.links, store.flow.stored(job), redact, key_column)
    else:
        rows = (
            (x.data and redact(x.data), chain, resources.result(chain.outcome))
            for x, chain in present_rows(store, store.jobs.one_batch(key), earlier)
        )
        table = batch_table(rows, explode and explode.removeprefix("answer."), key_column)
    table.source = source
    return table


def review_sheet_of(resources: Resources, key: str) -> Table:
    from ladder.reports.review_sheet import Waiting, review_sheet

    store, waiting = resources.store(), []
    for batch in store.jobs.batches(key):
        keys = store.listings.keys_that_wait(batch)
        outdated = store.flow.outdated(batch) if keys else set()
        for row, chain in store.rows.with_chains(batch, [x for x in keys if x not in outdated]):
            frozen = store.claims.rows_of([chain.id or 0]).get(chain.id or 0)
            waiting.append(Waiting(row, chain, frozen.risk if frozen else None))
    has_steps = len(store.jobs.batches(key)) > 1
    table = review_sheet(waiting, resources.secrets, has_steps)
    table.source = store.steps.latest(key)
    return table


def require_a_format(path: Path, name: str) -> None:
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f"{name} should end in {', '.join(FORMATS)}, which sets its format.")


def finish(
    resources: Resources, files: OutputFiles, key: str, table: Table, path: Path | None
) -> None:
    """Warns of what the table lacks, and saves it if there is a path."""
    suffix = path.suffix.lower() if path else ""
    for warning in table.warnings(suffix):
        resources.handle.events.warn(warning)
    # A large workbook is slow to make, and a file that keeps its time starts no sync or build.
    if path and not files.has_table(
        path, facts := TableFacts(key, table.digest, table.pruned_answers)
    ):
        files.save(path, table.to_bytes(suffix), TABLE, facts)
