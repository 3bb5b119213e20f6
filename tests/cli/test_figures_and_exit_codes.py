"""The figures that ladder prints are right, and so are its exit codes."""

import subprocess
import sys
import threading

import pytest

from tests.support.batch_service import use_batches
from tests.support.operator import LARGE, ROOT, SMALL, eventually, finish
from tests.support.server import Held, Raw

ROWS = ("--batch", "tasks.jsonl", "--id-column", "id", "--key", "k")
LABEL = ("dispatch", "Row {{id}}", *ROWS, "--choices", "Paris,Lyon")


@pytest.mark.slow
def test_a_sample_is_no_failure_and_no_climb(ladder):
    ladder.batch({"id": n} for n in range(100))
    ladder(*LABEL)
    ladder("calibrate", "k", "--match", 0.8, "--sample", 40, "--budget", 1)
    report = ladder.json("report")
    fast = next(row for row in report["groups"] if row["name"] == "fast")
    assert (fast["pass_rate"], report["climbs"]) == (1, [])
    assert report["spend_usd"]["sample"] == pytest.approx(40 * LARGE)


def test_the_saving_is_for_the_present_answers(ladder):
    ladder.batch({"id": n} for n in range(10))
    ladder(*LABEL)
    first = ladder.json("report")
    ladder(*LABEL, "--system", "Be brief.")
    second = ladder.json("report")
    assert (
        second["top_rung"]["estimated_cost_usd"]
        == first["top_rung"]["estimated_cost_usd"]
        == pytest.approx(10 * LARGE)
    )
    assert second["saving"]["share"] == first["saving"]["share"] == pytest.approx(1 - SMALL / LARGE)
    assert second["spend_usd"]["replaced"] == pytest.approx(10 * SMALL)


def test_report_and_calibrate_agree_on_the_top_tiers_cost(ladder, server):
    service = use_batches(ladder, server)
    ladder.batch({"id": n} for n in range(10))
    ladder(*LABEL, "--provider-batch", code=3)
    service.end()
    ladder("collect")
    ladder(
        "calibrate", "k", "--match", 0.5, "--sample", 4, "--budget", 1, "--provider-batch", code=3
    )
    service.end()
    planned = ladder.json("calibrate", "k", "--match", 0.5, "--provider-batch", code=None)
    assert (
        planned["reference_alone_usd"]
        == ladder.json("report")["top_rung"]["estimated_cost_usd"]
        > 0
    )


def test_late_answers_from_before_an_outage_leave_no_row_halted(ladder, server):
    ladder.configure(routing={"tier_map": {"fast": {"fallback": ...}}})
    ladder.batch({"id": n} for n in range(24))
    failed = threading.Semaphore(0)

    def in_flight(seen):
        """Answers only after a later call has failed."""
        failed.acquire(timeout=1)
        return "Paris"

    def broken(seen):
        failed.release()
        return Raw(200, '{"nothing": "known"}')

    server.on("small", *[in_flight] * 7, broken)
    assert "halted" not in {row["status"] for row in ladder.rows(*LABEL, code=5)}
    server.on("small", "Paris")
    ladder("lanes", "--clear")
    ladder(*LABEL)


@pytest.mark.slow
def test_a_second_run_waits_for_the_first_and_reports_every_row(ladder, server):
    ladder.batch({"id": n} for n in range(12))
    server.on("small", held := Held(), "Paris")
    first = ladder.start(*LABEL, "-j", "1", "-q")
    held.wait()
    second = ladder.start(*LABEL, "-q")
    eventually(lambda: len(server.seen) == 12)
    held.go.set()
    assert [(x.code, x.out) for x in map(finish, (first, second))] == [(0, "Paris\n" * 12)] * 2
    assert len(server.seen) == 12


def test_a_cooldown_from_a_fast_clock_does_not_last(ladder, server):
    server.on("small", 402, "Paris")
    ladder.ask()
    assert ladder.ask()["calls"][-1]["model"] == "mini"
    ladder.age(days=-30)
    assert ladder.ask()["calls"][-1]["model"] == "small"


def test_a_quiet_night_changes_nothing(ladder):
    words = ("dispatch", "{{id}}", "--batch", "in.csv", "--key", "k")
    ladder.write("in.csv", "id\n1\n2\n")
    ladder(*words)
    ladder.write("in.csv", "id\n")
    assert "no rows" in ladder(*words).err
    assert len(ladder.rows("results", "k")) == 2


def test_compare_with_no_check_that_uses_it_is_pointed_out(ladder):
    assert "--compare" in ladder("dispatch", "Go", "--compare", "team", "-q").err


def test_a_dry_run_refuses_a_climb_with_no_budget(ladder, staged):
    real = ladder("promote", "--all", "--auto-climb", code=2)
    assert ladder("promote", "--all", "--auto-climb", "--dry-run", code=2).err == real.err


@pytest.mark.slow
def test_a_schema_is_checked_when_ladder_is_found_through_sys_path(ladder, server):
    server.on("small", '"Paris"')
    program = (
        f"import sys; sys.path += {[str(ROOT), *sys.path]!r}; from ladder import Ladder; "
        "print(Ladder().dispatch('Go', schema={'type': 'string', 'pattern': '^P'}).status)"
    )
    bare = [sys._base_executable, "-c", program]
    assert subprocess.check_output(bare, env=ladder.env, cwd=ladder.folder) == b"accepted\n"
