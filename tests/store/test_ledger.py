"""Sharing one connection between workers, on either database."""

import contextlib
import threading
from concurrent.futures import wait

import pytest

from ladder.domain.records import Call
from ladder.errors import UsageError
from ladder.provider_registry.schema import Budget
from ladder.store import sqlite
from ladder.store.ledger import Ledger
from ladder.store.sqlite import SqliteDb
from ladder.store.store import connect


@pytest.fixture
def ledger(tmp_path, ledger_url):
    sqlite.create(path := tmp_path / "ledger.sqlite3")
    with contextlib.closing(
        Ledger(connect(ledger_url) if ledger_url else SqliteDb(path))
    ) as opened:
        yield opened


def in_one_commit(ledger, *changes):
    began, go = threading.Event(), threading.Event()
    ledger.submit(lambda db: began.set() or go.wait())
    began.wait()
    done = [ledger.submit(change, first=change.__name__ == "first") for change in changes]
    go.set()
    wait(done)
    return done


def add(day):
    def change(db):
        db.execute("INSERT INTO days VALUES (?, 0, 0, 0)", (day,))
        if day == "refused":
            raise UsageError("no")

    return change


def test_a_refusal_in_a_shared_commit_undoes_only_its_own_change(ledger):
    done = in_one_commit(ledger, add("first"), add("refused"), add("last"))
    assert [bool(each.exception()) for each in done] == [False, True, False]
    assert ledger.rows("SELECT day FROM days ORDER BY 1") == [("first",), ("last",)]


def test_a_refusal_after_a_look_at_the_budget_keeps_the_others_money(ledger):
    def refused(db):
        raise UsageError(db.totals.limits(db, Budget(daily_usd=1), db.now())[0].held)

    call = Call("id", 1, "answer", "fast", "acme", "small", False, reserved=7)
    _, refusal = in_one_commit(ledger, lambda db: db.totals.add(call), refused)
    assert (refusal.exception().args, ledger.rows("SELECT held FROM days")) == ((7,), [(7,)])


def test_a_change_that_touches_files_sees_nothing_uncommitted(ledger):
    def first(db):
        return db.execute("SELECT day FROM days").fetchall()

    _, seen = in_one_commit(ledger, add("x"), first)
    assert (seen.result(), ledger.rows("SELECT day FROM days")) == ([], [("x",)])


@pytest.mark.parametrize(
    "value",
    ["it's; -- \\' ? :name %s $$", "a\0b\ufdd00\ufdd01", "", "😀", b"\0\xff'", -5, 0.1 + 0.2, None],
)
def test_any_value_comes_back_as_it_was(ledger, value):
    assert ledger.rows("SELECT '?', ?", (value,)) == [("?", value)]


def test_an_older_ledger_is_migrated_in_place(tmp_path, monkeypatch):
    sqlite.create(path := tmp_path / "ledger.sqlite3")
    Ledger(SqliteDb(path)).write(lambda db: db.execute("INSERT INTO days VALUES ('day', 7, 0, 0)"))
    later = "ALTER TABLE days ADD COLUMN note TEXT;\nUPDATE days SET note = 'kept; whole';\n"
    monkeypatch.setattr(sqlite, "MIGRATIONS", (*sqlite.MIGRATIONS, later))
    for _ in range(2):
        assert Ledger(SqliteDb(path)).rows("SELECT * FROM days") == [
            ("day", 7, 0, 0, "kept; whole")
        ]
