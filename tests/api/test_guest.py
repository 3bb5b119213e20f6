"""Inside someone else's program, ladder changes nothing that is not its own."""

import asyncio
import csv
import fcntl
import gc
import importlib
import json
import logging
import os
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ladder import Ladder
from ladder.plans.plan import Plan
from tests.support.server import Held

MANY_LADDERS = """
import os, threading
from ladder import Ladder

def use(n):
    with Ladder() as ladder:
        checks = {"regex": "P"} if n % 50 == 0 else {"contains": "P"}
        assert ladder.dispatch("Go", **checks).status == "accepted"
        ladder.batch([{"prompt": "a"}, {"prompt": "b"}])
    return ladder  # kept, so that nothing is left to the garbage collector

before = threading.active_count(), len(os.listdir("/dev/fd"))
kept = [use(n) for n in range(200)]
assert (threading.active_count(), len(os.listdir("/dev/fd"))) == before
"""
INTERRUPTED = """
from ladder import Ladder

with Ladder() as ladder:
    try:
        ladder.batch([{"prompt": f"Task {n}"} for n in range(20)], key="b", jobs=2)
    except KeyboardInterrupt:
        print(sum(result.status == "pending" for result in ladder.results("b")))
"""


def python(ladder, script):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", script], env=ladder.env, **pipes)


@pytest.mark.slow
def test_200_ladders_leave_no_thread_or_descriptor_and_print_nothing(ladder):
    assert python(ladder, MANY_LADDERS).communicate() == ("", "")


def test_process_wide_state_is_left_alone(api, ladder, server):
    def state():
        handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
        return csv.field_size_limit(), random.getstate(), handlers, dict(os.environ), os.getcwd()

    # Where click is installed, httpx imports rich, which draws one random number as it loads.
    importlib.import_module("httpx")
    ladder.configure(policy={"max_wait_s": 5})
    server.on("small", 429, "Paris")
    before = state()
    (result,) = api.batch(ladder.write("big.csv", f"prompt\n{'x' * 200_000}\n"))
    assert (result.answer, state()) == ("Paris", before)


def test_with_no_progress_a_warning_is_logged_and_not_printed(api, ladder, caplog, capsys):
    api.batch([{"prompt": "Go"}], key="b")
    ladder.age(40)
    api.prune("30d")
    api.results("b")
    logged = [x for x in caplog.record_tuples if x[0] == "ladder"]
    assert logged == [("ladder", logging.WARNING, "the answers of 1 row have been pruned")]
    assert capsys.readouterr() == ("", "")


def test_a_seeded_program_gets_distinct_ids(api):
    def seeded():
        random.seed(0)
        return api.dispatch("Go").id

    assert seeded() != seeded()


def test_many_threads_share_one_ladder_and_pay_once_for_a_key(api, server):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda n: api.dispatch(f"Task {n % 20}", key=n % 20), range(60)))
    assert len({result.id for result in results}) == len(server.seen) == 20


def test_it_works_inside_a_running_event_loop(api):
    async def main():
        return api.dispatch("Go"), await asyncio.to_thread(api.dispatch, "Go")

    assert [result.answer for result in asyncio.run(main())] == ["Paris", "Paris"]


@pytest.mark.slow
def test_keyboard_interrupt_leaves_the_ledger_right(ladder, server):
    server.on("small", held := Held())
    program = python(ladder, INTERRUPTED)
    held.wait(2)
    program.send_signal(signal.SIGINT)
    assert program.communicate() == ("18\n", "")
    assert ladder.sql("SELECT outcome, estimated FROM calls") == [("interrupted", 1)] * 2
    assert ladder.sql("SELECT sum(held), (SELECT count(owner) FROM chains) FROM days") == [(0, 0)]


def test_a_callback_that_raises_stops_the_run_in_good_order(api, ladder, server):
    def broken(event):
        if event.kind == "working":
            raise ZeroDivisionError

    with Ladder(ladder.registry, ladder.state, progress=broken) as watched:
        with pytest.raises(ZeroDivisionError):
            watched.batch([{"prompt": f"Task {n}"} for n in range(50)], key="b", jobs=1)
        assert ladder.sql("SELECT count(owner), (SELECT sum(held) FROM days) FROM chains") == [
            (0, 0)
        ]
    assert len(api.batch([{"prompt": f"Task {n}"} for n in range(50)], key="b")) == 50
    assert len(server.seen) == 50


@pytest.mark.slow
def test_stop_works_from_another_thread(api, server):
    server.on("small", held := Held())
    threading.Thread(target=lambda: held.wait() or api.stop()).start()
    assert api.dispatch("Go").failure_class == "interrupted"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the lock as Linux lays it out")
@pytest.mark.slow
def test_no_subprocess_runs_under_the_write_lock(api, ladder, server, monkeypatch):
    """SQLite holds a lock on this byte of the file from BEGIN IMMEDIATE to COMMIT."""
    from ladder.checks.command import require_valid_syntax

    probe = (
        "import fcntl, sys; "
        f"fcntl.lockf(open(sys.argv[1], 'r+'), {fcntl.LOCK_EX | fcntl.LOCK_NB}, 1, 0x40000001)"
    )
    real, under_lock = subprocess.run, []

    def probing(argv, **options):
        if (ledger := ladder.state / "ledger.sqlite3").exists():
            under_lock.append(real([sys.executable, "-Sc", probe, ledger]).returncode)
        return real(argv, **options)

    real(["git", "init", "-q"], check=True)
    server.on("small", "Lyon")
    staged = api.dispatch("Go", repo=".", write="a.txt", check="grep -q Paris a.txt").staged
    require_valid_syntax.cache_clear()
    monkeypatch.setattr(subprocess, "run", probing)
    api.apply(api.promote(staged.id)[0].id)
    assert (len(under_lock) > 10, any(under_lock)) == (True, False)


def test_a_finished_plan_is_freed_at_once(api, ladder, server):
    """A large job makes a plan for each slice of its rows, and they must not pile up."""
    server.on("small", "bug")
    ladder.batch({"text": f"Row {n}"} for n in range(60))
    step = {"name": "team", "prompt": "{{text}}", "choices": ["bug", "billing"], "match": 0.5}
    job = ladder.write("job.json", json.dumps({"batch": "tasks.jsonl", "steps": [step]}))
    gc.collect()
    gc.disable()
    try:
        assert api.run(job, budget=9).rows == 60
        assert not [x for x in gc.get_objects() if issubclass(type(x), Plan)]
    finally:
        gc.enable()
