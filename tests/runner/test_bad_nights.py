"""Each night ends with a command that finishes the batch, and buys no good row twice."""

import json
import re
import signal
import subprocess
from collections import Counter

import pytest

from tests.support.operator import SMALL, eventually, finish
from tests.support.server import Held, Raw, drip, error

MAINTENANCE = Raw(200, "<html>Back soon</html>", {"content-type": "text/html"})


@pytest.fixture(autouse=True)
def no_fallback(ladder):
    ladder.configure(
        routing={"tier_map": {"fast": {"fallback": ...}}},
        notify={"command": f"cat >> {ladder.home}/told"},
    )


def night(ladder, count, *more, **fields):
    rows = ({"key": f"r{n}", "prompt": f"Task {n}"} | fields for n in range(count))
    return ("dispatch", "--batch", ladder.batch(rows), "--key", "night", *more)


def number(seen):
    return int(re.search(r"Task (\d+)", seen.prompt)[1])


def statuses(rows):
    return Counter(row["status"] for row in rows)


def told(ladder):
    path = ladder.home / "told"
    return [json.loads(x)["cause"] for x in path.read_text().splitlines()] if path.exists() else []


@pytest.mark.slow
def test_a_provider_that_starts_to_hang(ladder, server):
    words = night(ladder, 60, "--timeout", 1, "-j", 4, equals="Paris")
    server.on("small", lambda seen: "Paris" if number(seen) < 10 else drip(seen))
    assert statuses(ladder.rows(*words, code=5)) == {"accepted": 10, "unavailable": 50}
    assert len(server.seen) - 10 <= 5 + 2 * 4
    assert (ladder.bundles(), told(ladder)) == ([], ["lane_down"])
    server.on("small", "Paris")
    ladder("lanes", "--clear")
    before = len(server.seen)
    assert {row["tier"] for row in ladder.rows(*words)} == {"fast"}
    assert sorted(map(number, server.seen[before:])) == list(range(10, 60))


@pytest.mark.parametrize("fault", [MAINTENANCE, error(400, "Unsupported parameter: max_tokens")])
def test_a_lane_that_turns_every_row_away_until_the_registry_is_mended(ladder, server, fault):
    words = night(ladder, 40, "-j", 2)
    server.on("small", lambda seen: fault if "max_tokens" in seen.body else "Paris")
    assert statuses(ladder.rows(*words, code=5)) == {"unavailable": 40}
    assert len(server.seen) <= 5 + 2 * 2 and len(told(ladder)) == 1
    ladder.configure(providers={"acme": {"max_tokens_field": "max_completion_tokens"}})
    assert statuses(ladder.rows(*words)) == {"unverified": 40}


def test_a_struck_lane_is_replaced_sideways(ladder, server):
    fallback = [{"provider": "other", "model": "mini"}]
    ladder.configure(routing={"tier_map": {"fast": {"fallback": fallback}}})
    server.on("small", MAINTENANCE)
    rows = ladder.rows(*night(ladder, 20, "-j", 1, "--budget", 1))
    assert {(row["tier"], row["calls"][-1]["model"]) for row in rows} == {("fast", "mini")}


@pytest.mark.slow
def test_five_bad_rows_cannot_block_a_batch_for_ever(ladder, server):
    words = night(ladder, 12, "-j", 1)
    server.on("small", lambda seen: 400 if number(seen) < 5 else "Paris")
    ladder(*words, code=5)
    ladder("lanes", "--clear")
    before = len(server.seen)
    assert statuses(ladder.rows(*words, code=7)) == {"unverified": 7, "halted": 5}
    assert list(map(number, server.seen[before:])) == [*range(5, 12), *range(5)]
    server.on("small", "Paris")
    ladder(*words, code=7)
    assert statuses(ladder.rows(*words, "--retry-halted")) == {"unverified": 12}
    assert len(server.seen) == before + 12 + 5


@pytest.mark.slow
def test_one_slow_row_among_answers_still_climbs(ladder, server):
    server.on("small", lambda seen: drip(seen) if number(seen) == 1 else "Paris")
    words = night(ladder, 4, "--timeout", 1, "--auto-climb", "--budget", 1)
    assert [row["tier"] for row in ladder.rows(*words)] == ["fast", "medium", "fast", "fast"]


def test_a_hang_buys_no_auto_climb(ladder, server):
    server.on("small", drip)
    ladder(*night(ladder, 20, "--timeout", 0.5, "--auto-climb", "--budget", 1), code=5)
    assert set(server.models) == {"small"}


@pytest.mark.slow
def test_a_check_that_dies_on_an_import(ladder, server):
    ladder.configure(policy={"stop_after_rejections": 5})
    ladder.write("judge.py", "import missing_module")
    words = night(ladder, 30, "-j", 1, "--check", "python3 judge.py")
    ran = ladder(*words, code=3)
    assert "missing_module" in ran.err and "the check is the suspect" in ran.err
    assert "ladder promote" not in ran.err + ladder("queue").err.replace("promote --all", "")
    assert len(server.seen) == 10 and "stop_after_rejections" in told(ladder)
    ladder.write("judge.py", "")
    checked = ladder.rows("verify", "--batch", "night", code=3)
    assert statuses(checked) == {"accepted": 5, "pending": 25}
    assert (len(server.seen), ladder.bundles()) == (10, [])
    assert statuses(ladder.rows(*words)) == {"accepted": 30}
    assert len(server.seen) == 35


def test_one_pass_among_the_first_keeps_the_batch_going(ladder, server):
    server.on("small", lambda seen: "Paris" if number(seen) == 1 else "Lyon")
    words = night(ladder, 8, "-j", 1, "--stop-after-rejections", 3, equals="Paris")
    assert statuses(ladder.rows(*words, code=3)) == {"accepted": 1, "staged": 7}


def test_verify_batch_with_new_checks_leaves_what_the_operator_decided(ladder, server):
    server.on("small", lambda seen: ["Paris", "Lyon", "Lyon", "Nice"][number(seen)])
    rows = ladder.rows(*night(ladder, 4, "--contains", "P"), code=3)
    ladder("verify", rows[3]["id"], "--accept")
    before = len(server.seen)
    ran = ladder("verify", "--batch", "night", "--contains", "L", "--json", code=3)
    assert [row["status"] for row in ran.rows] == ["staged", *["accepted"] * 3]
    assert "left 1 row that you have decided" in ran.err and len(server.seen) == before


def test_a_paid_recheck_needs_a_budget_and_a_rerun_quotes_only_the_new_checks(ladder, server):
    ladder.configure(routing={"grader": "medium"})
    ladder(*night(ladder, 2, "--contains", "P"))
    assert "--budget" in ladder("verify", "--batch", "night", "--rubric", "kind", code=2).err
    free = ladder.json(*night(ladder, 2, "--contains", "a", "--dry-run"))
    graded = ladder.json(*night(ladder, 2, "--rubric", "kind", "--dry-run"))
    assert (free["to_run"], free["max_cost_now_usd"]) == (0, 0)
    assert graded["to_run"] == 0 < graded["max_cost_now_usd"]


@pytest.mark.slow
def test_ctrl_c_on_promote_all_saves_the_calls_in_flight(ladder, server):
    server.on("small", "Lyon")
    ladder(*night(ladder, 8, equals="Paris"), code=3)
    for _ in range(3):
        server.on("middle", held := Held())
        process = ladder.start("promote", "--all", "--budget", 5, "-j", 2)
        held.wait(2)
        process.send_signal(signal.SIGINT)
        eventually(lambda process=process: b"stopping" in process.stderr.readline())
        held.go.set()
        assert finish(process).code == 130
    assert ladder.json("report")["spend_usd"]["estimated"] == 0
    ladder("promote", "--all", "--budget", 5)
    assert server.models.count("middle") == 8


@pytest.mark.slow
def test_interruptions_use_up_no_attempts(ladder, server):
    words = ("dispatch", "Capital?", "--equals", "Paris", "--key", "k")
    for _ in range(3):
        server.on("small", held := Held())
        process = ladder.start(*words)
        held.wait()
        process.terminate()
        assert b"stopping" in process.stderr.readline()
        process.terminate()
        assert finish(process).code == 143
    server.on("small", "Lyon", "Paris")
    assert ladder.json(*words)["status"] == "accepted"
    spend = ladder.json("report")["spend_usd"]
    assert spend["measured"] == pytest.approx(2 * SMALL) and spend["estimated"] > 0
    ladder.configure(budget={"daily_usd": 0.007})
    assert "of it estimated" in ladder("dispatch", "More", code=6).err


@pytest.mark.slow
def test_overlapping_runs_both_report_what_the_ledger_says(ladder, server):
    words = night(ladder, 300, equals="Paris")
    assert [finish(x).code for x in [ladder.start(*words) for _ in range(2)]] in (
        [0, 0],
        [0, 3],  # one may end while the other's last call is still out
        [3, 0],
    )
    assert len(server.seen) == 300


@pytest.mark.slow
def test_a_row_that_another_run_finishes_meanwhile_counts_as_finished(ladder, server):
    first, second = Held(), Held()
    server.on("small", lambda seen: (first, second)[number(seen)](seen))
    words = night(ladder, 2, equals="Paris")
    one = ladder.start(*words, "--limit", 1)
    first.wait()
    other = ladder.start(*words)
    second.wait()
    first.go.set()
    finish(one)
    second.go.set()
    assert finish(other).code == 0


@pytest.mark.parametrize("status", [429, 503])
def test_an_outage_notifies_once(ladder, server, status):
    server.on("small", status)
    ladder(*night(ladder, 10), code=5)
    assert told(ladder) == ["unavailable"]


@pytest.mark.slow
def test_a_bundle_of_a_killed_run_is_notified_by_the_next(ladder, server):
    held = Held()
    server.on("small", lambda seen: held(seen) if number(seen) else "Lyon")
    process = ladder.start(*(words := night(ladder, 2, "-j", 1, equals="Paris")))
    held.wait()
    eventually(ladder.bundles)
    process.kill()
    finish(process)
    held.go.set()
    ladder(*words, code=3)
    ladder(*words, code=3)
    assert told(ladder) == ["staged"]


def test_a_quiet_rerun_is_silent_unless_something_waits(ladder, server):
    server.on("small", lambda seen: 400 if number(seen) else "Paris")
    words = night(ladder, 2, "-q")
    assert ladder(*words, code=7).err
    assert not ladder(*words, code=7).err


@pytest.mark.slow
def test_a_closed_stdout_says_how_many_rows_did_not_run(ladder):
    process = ladder.start(*night(ladder, 500, "-j", 1), stdout=subprocess.PIPE)
    process.stdout.close()
    said = process.stderr.read().decode()
    ((ran,),) = ladder.sql("SELECT count(*) FROM chains")
    assert process.wait() == 1 and f"{500 - ran} of 500 rows did not run" in said


def test_limit_runs_the_first_unfinished_rows(ladder, server):
    words = night(ladder, 5)
    assert statuses(ladder.rows(*words, "--limit", 2, code=3)) == {"unverified": 2, "pending": 3}
    ladder(*words, "--limit", 2, code=3)
    assert sorted(map(number, server.seen)) == [0, 1, 2, 3]
    ladder(*words)
    assert len(server.seen) == 5
