import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

from ladder.errors import UsageError
from ladder.store import ledger
from ladder.store.ledger import Ledger
from tests.support.operator import eventually


def test_a_refusal_in_a_shared_commit_undoes_only_its_own_change(tmp_path):
    ledger.create(path := tmp_path / "ledger.sqlite3")
    book, go = ledger.Ledger(path), threading.Event()

    def add(db, day):
        db.execute("INSERT INTO days VALUES (?, 0, 0, 0)", (day,))
        if day == "refused":
            raise UsageError("no")

    with ThreadPoolExecutor(4) as pool:
        pool.submit(book.write, lambda db: go.wait(60))
        eventually(lambda: book._committing and not book._queue)
        days = ("first", "refused", "last")
        writes = [pool.submit(book.write, lambda db, day=day: add(db, day)) for day in days]
        eventually(lambda: len(book._queue) == 3)
        go.set()
    assert [bool(each.exception()) for each in writes] == [False, True, False]
    saved = ledger.Ledger(path).read(lambda db: db.execute("SELECT day FROM days").fetchall())
    assert saved == [("first",), ("last",)]


def test_an_older_ledger_is_migrated_in_place(tmp_path, monkeypatch):
    ledger.create(path := tmp_path / "ledger.sqlite3")
    ledger.Ledger(path).write(lambda db: db.execute("INSERT INTO days VALUES ('day', 7, 0, 0)"))
    later = "ALTER TABLE days ADD COLUMN note TEXT;\nUPDATE days SET note = 'kept; whole';\n"
    monkeypatch.setattr(ledger, "MIGRATIONS", (*ledger.MIGRATIONS, later))
    for _ in range(2):
        rows = ledger.Ledger(path).read(lambda db: db.execute("SELECT * FROM days").fetchall())
        assert rows == [("day", 7, 0, 0, "kept; whole")]


def test_a_change_that_touches_files_sees_nothing_uncommitted():
    with contextlib.closing(Ledger(None)) as ledger:
        began, go = threading.Event(), threading.Event()
        ledger.submit(lambda db: began.set() or go.wait())
        began.wait()
        ledger.submit(lambda db: db.execute("INSERT INTO unfiled VALUES ('x', 1)"))
        seen = ledger.submit(lambda db: db.execute("SELECT * FROM unfiled").fetchall(), first=True)
        go.set()
        assert (seen.result(), ledger.rows("SELECT * FROM unfiled")) == ([], [("x", 1)])
