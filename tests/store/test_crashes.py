"""Whatever stops ladder, the next command repairs the state and forgets no request."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

from tests.support.operator import edit_bundle, eventually, finish
from tests.support.server import Held

KEYED = ("dispatch", "Capital of France?", "--key", "k")


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 130)]
)
@pytest.mark.slow
def test_a_call_that_was_cut_stays_charged_and_its_key_resumes(ladder, server, number, code):
    server.on("small", held := Held(), "Paris")
    # A background job inherits SIGINT as ignored.
    running = ladder.start(*KEYED, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    held.wait()
    running.send_signal(number)
    assert finish(running).code == code
    entry = ladder.json("log")
    assert (entry["status"], entry["failure_class"]) == ("halted", "interrupted")
    calls = [
        (x["outcome"], x["cost_usd"], x["cost_estimated"]) for x in ladder.json(*KEYED)["calls"]
    ]
    assert calls == [("interrupted", 0.00205, True), ("answered", 0.00012, False)]


@pytest.mark.slow
def test_a_killed_promotion_is_staged_again(ladder, server, staged):
    bundle = staged["staged"]["id"]
    server.on("middle", held := Held(), "Paris")
    running = ladder.start("promote", bundle)
    held.wait()
    running.kill()
    finish(running)
    assert [each["id"] for each in ladder.json("queue")["bundles"]] == [bundle] == ladder.bundles()
    assert ladder.json("promote", bundle)["status"] == "accepted"


@pytest.mark.slow
def test_an_answer_that_was_saved_is_checked_without_paying_again(ladder, server):
    words = (*KEYED, "--check", "test -e begun || { touch begun; sleep 600; }")
    running = ladder.start(*words)
    eventually((ladder.folder / "begun").exists)
    running.kill()
    finish(running)
    assert (ladder.json(*words)["status"], len(server.seen)) == ("accepted", 1)


@pytest.mark.parametrize(("edit", "calls"), [({"max_tokens": 50}, 3), ({"prompt": "Other?"}, 4)])
@pytest.mark.slow
def test_a_promotion_killed_during_its_check_is_paid_for_again_only_for_a_new_question(
    ladder, server, edit, calls
):
    server.on("small", "Lyon")
    check = "grep -q Paris && { test -e begun || { touch begun; sleep 600; }; }"
    words = (*KEYED, "--check", check)
    bundle = ladder.json(*words, code=3)["staged"]["id"]
    running = ladder.start("promote", bundle)
    eventually((ladder.folder / "begun").exists)
    running.kill()
    finish(running)
    for result in (ladder.json(*words, code=3), ladder.json("show", bundle)):
        assert (result["status"], result["staged"]["id"]) == ("staged", bundle)
    edit_bundle(result["staged"]["path"], task=edit)
    assert (ladder.json("promote", bundle)["status"], len(server.seen)) == ("accepted", calls)


def test_a_bundle_that_could_not_be_written_is_staged_later_with_the_same_id(ladder, server):
    ladder.ask()
    (ladder.state / "bundles").write_text("in the way")
    server.on("small", "Lyon")
    ladder(*KEYED, "--equals", "Paris", code=1)
    ((decided,),) = ladder.sql("SELECT id FROM dispatches WHERE bundle = 'staged'")
    (ladder.state / "bundles").unlink()
    ladder("log")
    assert ladder.bundles() == [decided]


def test_an_answer_outlasts_a_closed_stdout(ladder):
    reading, writing = os.pipe()
    os.close(reading)
    ran = ladder(*KEYED, stdout=writing, code=1)
    os.close(writing)
    assert ladder(*ran.err.split("The answer is kept: ladder ")[1].split()).out == "Paris\n"


@pytest.mark.sqlite
def test_a_full_disk_loses_no_request(ladder, server):
    ladder.ask()
    room = (ladder.state / "ledger.sqlite3").stat().st_size + 20_000
    server.on("small", "Paris " * 50_000, "Paris")

    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "free space" in ladder(*KEYED, preexec_fn=nearly_full, code=1).err
    assert [call["outcome"] for call in ladder.json(*KEYED)["calls"]] == ["interrupted", "answered"]
    assert len(ladder.sql("SELECT * FROM calls")) == len(server.seen)


@pytest.mark.slow
def test_a_closed_stderr_stops_no_work(ladder):
    command = "ladder dispatch Capital? 2>&- <&-"
    ran = subprocess.run(command, shell=True, env=ladder.env, stdout=subprocess.PIPE)
    assert (ran.returncode, ran.stdout) == (0, b"Paris\n")


@pytest.mark.sqlite
def test_a_newer_damaged_or_missing_ledger_is_refused_and_never_replaced(ladder, server, staged):
    path = ladder.state / "ledger.sqlite3"
    ladder.sql("PRAGMA user_version = 99")
    for content, message in [
        (path.read_bytes(), "written by a newer ladder"),
        (b"not a database, " * 100, "is damaged"),
        (b"", "is damaged"),
    ]:
        path.write_bytes(content)
        assert message in ladder(*KEYED, code=1).err
        assert path.read_bytes() == content
    path.unlink()
    assert "is missing, though there are bundles" in ladder(*KEYED, code=1).err
    assert (path.exists(), len(server.seen)) == (False, 2)


def test_the_state_is_private_and_can_be_moved(ladder, staged):
    assert not any(path.stat().st_mode & 0o077 for path in (ladder.state, *ladder.state.rglob("*")))
    moved = shutil.move(ladder.state, ladder.home / "moved")
    assert ladder.json("promote", staged["staged"]["id"], "--state-dir", moved)["answer"] == "Paris"
