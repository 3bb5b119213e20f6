"""A command's work for each row must not grow with the ledger."""

import re

import pytest

from ladder.store.sqlite import SqliteDb
from tests.support.nights import TEAMS

_OF_A_LARGE_TABLE = re.compile(r"SCAN (chains|calls|dispatches|attempts|job_rows|[cdkr])\b")


@pytest.mark.sqlite
def test_promoting_more_rows_takes_no_more_scans(ladder, server, monkeypatch):
    execute, scans = SqliteDb.execute, []

    def counting(db, query, values=()):
        if query.lstrip().startswith("SELECT"):
            steps = execute(db, f"EXPLAIN QUERY PLAN {query}", values)
            scans.extend(query for *_, step in steps if _OF_A_LARGE_TABLE.match(step))
        return execute(db, query, values)

    def scans_for(count):
        rows = ladder.batch({"prompt": f"Ticket {n}"} for n in range(count))
        ladder("dispatch", "--batch", rows, "--choices", ",".join(TEAMS), code=3)
        scans.clear()
        assert len(ladder.rows("promote", "--all", "--budget", 9)) == count
        return len(scans)

    server.on("small", "none of those")
    server.on("middle", "bug")
    monkeypatch.setattr(SqliteDb, "execute", counting)
    assert 0 < scans_for(2) == scans_for(10)
