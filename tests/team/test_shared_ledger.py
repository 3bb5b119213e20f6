"""Several hosts, each with its own folders, on one PostgreSQL ledger."""

import contextlib
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from ladder.domain.homes import host, user
from ladder.store.sqlite import SqliteDb
from tests.stress import trials
from tests.support import support_job
from tests.support.nights import Nights
from tests.support.operator import (
    DATA,
    POSTGRES_COLUMNS,
    SQLITE_COLUMNS,
    edit_bundle,
    eventually,
    finish,
)
from tests.support.postgres import AS_NOBODY, PASSWORD, free_port, program
from tests.support.server import Answer
from tests.support.support_job import SupportJob

pytestmark = pytest.mark.team


@pytest.fixture
def laptop(ladder):
    return ladder.on_host("laptop")


def test_both_databases_have_the_same_columns(ladder):
    assert ladder.sql(POSTGRES_COLUMNS) == SqliteDb(None).execute(SQLITE_COLUMNS).fetchall()


def test_a_key_a_budget_and_a_cooldown_are_shared(ladder, laptop, server):
    ladder.configure(budget={"daily_usd": 0.0023})
    assert ladder.ask("--key", "k")["id"] == laptop.ask("--key", "k")["id"]
    server.on("small", Answer("Paris", tokens=(100, 1000)))
    laptop.ask()
    assert ladder.ask(code=6)["status"] == "over_budget" and len(server.seen) == 2
    by_host = {x["name"]: x["calls"] for x in ladder.json("report", "--by", "host")["groups"]}
    assert by_host == {"laptop": 1, host(): 1}
    assert [x["name"] for x in ladder.json("report", "--by", "user")["groups"]] == [user()]
    ladder.configure(budget={"daily_usd": 9})
    server.on("small", 503)
    ladder.ask()
    server.seen.clear()
    laptop.ask()
    assert server.models == ["mini"]


def test_days_are_counted_by_the_servers_clock(ladder, server, monkeypatch):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 3 * 86_400)
    ladder.ask()
    assert ladder.sql("SELECT day = utc_day(extract(epoch FROM now())) FROM days") == [(True,)]


def test_a_bundle_is_listed_edited_and_promoted_on_another_host(ladder, laptop, server):
    server.on("small", "Lyon")
    ladder.ask("-f", ladder.write("atlas.txt", "France: Paris. " * 300), code=3)
    (bundle,) = laptop.json("queue")["bundles"]
    assert Path(bundle["path"]).is_relative_to(laptop.state)
    edit_bundle(bundle["path"], task={"prompt": "Think. Capital of France?"})
    assert laptop.json("promote", bundle["id"])["answer"] == "Paris"
    assert "Think." in server.seen[-1].prompt and "France: Paris." in server.seen[-1].prompt
    assert f"already promoted by {user()}@laptop" in ladder("promote", bundle["id"], code=2).err
    ladder("queue")
    assert (ladder.bundles(), ladder.bundles("promoted")) == ([], [bundle["id"]])
    assert f"by {user()}@laptop" in ladder("show", bundle["id"]).out
    ladder.age(9)
    for each in (laptop, ladder):
        each("prune", "--older-than", "1d")
    assert b"Capital" not in ladder.stored() + laptop.stored()


@pytest.fixture
def with_a_command(ladder, server):
    """Two rows are staged, and their check leaves a mark wherever it runs."""
    server.on("small", "Lyon")
    rows = (
        "{{n}}",
        "--batch",
        ladder.batch([{"n": 1}, {"n": 2}]),
        "--id-column",
        "n",
        "--key",
        "k",
    )
    words = ("dispatch", *rows, "--check", "touch ran; grep -q Paris", "-o", "out/{{n}}.txt")
    results = ladder.rows(*words, code=3)
    (ladder.folder / "ran").unlink()
    server.seen.clear()
    return words, results


def test_a_colleagues_command_never_runs_unasked(ladder, laptop, server, with_a_command):
    _, (first, second) = with_a_command
    for words in (
        ("promote", first["staged"]["id"]),
        ("promote", "--all", "--budget", 1),
        ("verify", first["id"]),
        ("verify", first["id"], "--contains", "Lyon"),
        ("calibrate", "k", "--match", 0.5, "--budget", 1),
    ):
        said = laptop(*words, code=2).err
        assert host() in said and str(ladder.folder) in said
    assert "another host" in laptop("verify", "--batch", "k", code=3).err
    assert "was not written" in laptop("verify", second["id"], "--set", "Paris").err
    assert not server.seen and not [*ladder.home.rglob("ran"), *ladder.home.rglob("out/*")]
    laptop("promote", first["staged"]["id"], "--here")
    assert [*ladder.home.rglob("ran"), *ladder.home.rglob("out/*")] == [
        laptop.folder / "ran",
        laptop.folder / "out/1.txt",
    ]


def test_the_same_command_may_carry_a_colleagues_rows_on(ladder, laptop, server):
    server.on("small", 503)
    server.on("mini", 503)
    words = ("dispatch", "Go", "--key", "k", "--check", "touch ran")
    ladder(*words, code=5)
    server.on("small", "Paris")
    laptop("lanes", "--clear")
    laptop(*words)
    assert list(ladder.home.rglob("ran")) == [laptop.folder / "ran"]


def test_a_check_that_i_add_never_runs_on_the_first_host(ladder, laptop, staged):
    laptop("verify", staged["id"], "--check", "touch ran; false", code=3)
    (laptop.folder / "ran").unlink()
    assert "laptop" in ladder("promote", "--all", "--budget", 1, code=2).err
    assert not list(ladder.home.rglob("ran"))


def test_appending_does_not_run_the_command_of_a_colleagues_unfinished_rows(ladder, laptop):
    words = ("dispatch", "{{n}}", "--key", "k", "--append", "--batch")
    ladder(*words, ladder.batch([{"n": 1}, {"n": 2}]), "--check", "touch ran", "--limit", 1, code=3)
    (ladder.folder / "ran").unlink()
    laptop(*words, laptop.batch([{"n": 3}]))
    assert not list(ladder.home.rglob("ran"))


@pytest.mark.parametrize("output", ["out/{{n}}.txt", "mine/{{n}}.txt"])
def test_appending_never_writes_to_a_colleagues_paths(ladder, laptop, output):
    words = ("dispatch", "{{n}}", "--key", "k", "--append", "--batch")
    ladder(*words, ladder.batch([{"n": 1}, {"n": 2}]), "-o", "out/{{n}}.txt", "--limit", 1, code=3)
    laptop(*words, laptop.batch([{"n": 3}]), "-o", output, code=None)
    ours = [laptop.folder / "out/2.txt"] * output.startswith("out")
    assert list(ladder.home.rglob("2.txt")) == ours


def test_a_bundle_that_was_listed_before_its_task_moved_here_runs_here(ladder, laptop, server):
    server.on("small", "Lyon")
    given = ("--key", "k", "--check", "touch ran; grep Paris", "-o", "out.txt")
    ladder("dispatch", "Go", *given, code=3)
    (ladder.folder / "ran").unlink()
    laptop("queue")
    laptop("dispatch", "Go", *given, code=3)
    laptop("promote", "--all", "--budget", 1)
    found = [*ladder.home.rglob("ran"), *ladder.home.rglob("out.txt")]
    assert found == [laptop.folder / "ran", laptop.folder / "out.txt"]


def test_new_checks_bring_a_colleagues_output_here_too(ladder, laptop, server):
    server.on("small", "Lyon")

    def words(who):
        return "dispatch", "{{n}}", "--batch", who.batch([{"n": 1}]), "--key", "k", "--contains"

    ladder(*words(ladder), "Paris", "-o", "out/{{n}}.txt", code=3)
    laptop("queue")
    laptop(*words(laptop), "Par", code=3)
    laptop("promote", "--all", "--budget", 1)
    assert list(ladder.home.rglob("1.txt")) == [laptop.folder / "out/1.txt"]


def test_reading_a_colleagues_result_does_not_import_their_module(ladder, laptop, server):
    server.on("small", '{"x": 1}')
    model = "from pydantic import BaseModel\nclass M(BaseModel):\n    x: int"
    ladder.write("theirs.py", f"print('imported')\n{model}")

    def printed(who, source):
        command = [sys.executable, "-c", f"from ladder import Ladder\n{source}"]
        return subprocess.check_output(command, cwd=who.folder, env=who.env, text=True)

    printed(ladder, "from theirs import M\nLadder().batch([{'n': 1}], '{{n}}', key='k', schema=M)")
    reading = "print(Ladder().results('k')[0].parsed)"
    assert [printed(x, reading) for x in (ladder, laptop)] == ["imported\nx=1\n", "{'x': 1}\n"]


def test_a_file_with_the_ledgers_password_is_not_sent_or_stored(ladder, server):
    ladder.write("in/env.sh", f"export LADDER_LEDGER={ladder.ledger}")
    ladder("dispatch", "Read", "--each", "in", "--key", "k", code=None)
    assert not server.seen and b"s3cret" not in ladder.stored()


def test_hosts_that_run_one_job_share_its_rows_and_draw_each_coin_once(ladder, server):
    hosts, both = [ladder.on_host(name) for name in "ab"], threading.Event()
    for each in hosts:
        SupportJob(each, server, rows=60).edit(
            triage={"match": 0.8, "standing": True, "check": "true"}
        )
    server.on("small", lambda seen: both.wait(100) and support_job.answer(seen))
    running = [
        x.start("run", "job/support.yaml", "--budget", 9, "--auto-climb", "-j", 2) for x in hosts
    ]
    eventually(lambda: ladder.sql("SELECT count(DISTINCT host) FROM calls") == [(2,)])
    both.set()
    ended = list(map(finish, running))
    assert [each.code for each in ended] == [0, 0], "".join(each.err for each in ended)
    assert set(Counter((seen.model, seen.prompt) for seen in server.seen).values()) == {1}
    assert ladder.sql("SELECT count(*), count(DISTINCT claim_id) FROM claim_rows") == [(60, 1)]
    assert sum(bool(row["reply"]) for row in ladder.rows("results", "support", "--table")) == 40


def test_a_slow_host_keeps_its_rows_and_a_dead_one_does_not(ladder, laptop, server):
    released = threading.Event()
    server.on("small", lambda seen: released.wait(100) and "Paris")
    running = ladder.start("dispatch", "Go", "--key", "k")
    eventually(lambda: server.seen)
    running.send_signal(signal.SIGSTOP)
    assert laptop.json("show", "k")["status"] == "pending"
    running.kill()
    eventually(lambda: laptop.json("show", "k")["status"] == "halted")
    released.set()
    assert laptop("dispatch", "Go", "--key", "k").out == "Paris\n"


def test_a_host_that_is_cut_off_changes_no_chain_but_records_its_bill(ladder, server):
    assert "true cost" in trials.cut_off(ladder, server)


def test_the_server_restarts_in_mid_batch(ladder, server, postgres):
    assert "0 missing" in trials.restarts(ladder, server, postgres, 2)


def test_an_open_ladder_outlasts_a_restart(api, postgres):
    api.dispatch("One")
    postgres.restart()
    assert api.dispatch("Two").answer == "Paris"


@pytest.mark.parametrize("flaw", ["port", "password", "url"])
def test_with_no_database_nothing_is_sent_and_no_password_is_shown(ladder, server, postgres, flaw):
    url = {
        "port": postgres.url(port=free_port()),
        "password": postgres.url().replace("pg-", "wrong-"),
        "url": postgres.url().replace("%2F", "/"),
    }[flaw]
    said = ladder("dispatch", "Go", "--ledger", url, code=2 if flaw == "url" else 1).err
    assert not (server.seen or ladder.state.exists() or "s3cret" in said or "pass@" in said)


def test_the_password_reaches_no_check_message_or_record(ladder, server):
    url = ladder.env.pop("LADDER_LEDGER")
    ladder.env |= {"PGPASSWORD": PASSWORD, "DATABASE_URL": url, "LADDER_LEDGER": url}
    ladder.configure(notify={"command": "(env; cat) > notified"})
    ran = ladder("dispatch", "Go", "--ledger", url, "--check", "env | tee seen; false", code=3)
    files = b"".join(x.read_bytes() for x in ladder.folder.iterdir())
    assert b"s3cret" not in ladder.stored() + files + ran.err.encode()
    assert "--ledger postgresql://ladder@" in ran.err and f'"host": "{host()}"'.encode() in files


@pytest.mark.skipif(not program("pgbouncer"), reason="PgBouncer is not installed")
@pytest.mark.parametrize(("mode", "code"), [("transaction", 1), ("session", 0)])
def test_a_pooler_in_transaction_mode_is_refused(ladder, server, postgres, mode, code):
    port, folder = free_port(), postgres.folder
    (folder / "users").write_text(f'"ladder" "{PASSWORD}"')
    (folder / "pooler.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\npool_mode = {mode}\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = md5\nauth_file = {folder}/users\n"
    )
    command = [program("pgbouncer"), folder / "pooler.ini"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, **AS_NOBODY) as pooler:
        next(line for line in pooler.stderr if b"process up" in line)
        ran = ladder(
            "dispatch",
            "Go",
            "--ledger",
            ladder.ledger.replace(str(postgres.port), str(port)),
            code=None,
        )
        pooler.kill()
    assert (ran.code, "transaction mode" in ran.err, len(server.seen)) == (
        code,
        bool(code),
        1 - code,
    )


def test_migrate_copies_a_history_once_and_leaves_the_folder_alone(ladder, laptop, server):
    url = ladder.env.pop("LADDER_LEDGER")
    nights = Nights(ladder, server)
    nights.arrive(60, more="\0")
    nights.calibrate()
    ladder("verify", nights.results()[0]["id"], "--set", "bug")
    views = (
        ("report", "--batch", "tickets"),
        ("report", "--by", "day"),
        ("results", "tickets", "--table"),
    )
    before, file = [ladder.rows(*x) for x in views], (ladder.state / "ledger.sqlite3").read_bytes()
    assert [ladder.json("migrate", "--ledger", url)["copied"] for _ in "12"] == [True, False]
    assert [laptop.rows(*x) for x in views] == before
    ladder.env["LADDER_LEDGER"] = url
    server.seen.clear()
    ladder(*nights.words(range(60), more="\0"), code=None)
    assert not server.seen
    nights.arrive(30, code=None)
    assert nights.calibrate("--auto-climb")["standing"]["rows"] == 90
    assert (ladder.json("migrate")["copied"], (ladder.state / "ledger.sqlite3").read_bytes()) == (
        False,
        file,
    )


def test_migrate_refuses_a_ledger_that_has_other_work(ladder, laptop):
    laptop.ask()
    url = ladder.env.pop("LADDER_LEDGER")
    assert "no ledger" in ladder("migrate", "--ledger", url, code=2).err
    ladder.ask()
    assert "other work" in ladder("migrate", "--ledger", url, code=2).err
    assert ladder.sql("SELECT host FROM calls") == [("laptop",)]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_migrate_takes_every_stored_format(ladder, number):
    ladder.state.mkdir()
    with contextlib.closing(sqlite3.connect(file := ladder.state / "ledger.sqlite3")) as db:
        db.executescript((DATA / f"format-{number}/ledger.sql").read_text())
        ids = [name for (name,) in db.execute("SELECT id FROM dispatches")]
    before = file.read_bytes()
    ladder("migrate")
    assert {x["id"] for x in ladder.rows("log", "--limit", 999)} == set(ids)
    assert (
        all(ladder.json("show", name)["dispatches"] for name in ids) and file.read_bytes() == before
    )


@pytest.mark.parametrize(
    ("trial", "size"),
    [
        ("first_use", (6, 6)),
        ("crowded_budget", (8,)),
        ("racing_promotions", (2, 4)),
        ("batch_kills", (4,)),
    ],
)
def test_the_stress_trials_at_a_small_size(ladder, server, trial, size):
    ladder.in_process = trial != "first_use"
    assert getattr(trials, trial)(ladder, server, *size)
