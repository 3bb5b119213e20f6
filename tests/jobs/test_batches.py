import csv
import io
import json
import threading

import pytest

from tests.support.operator import SMALL, eventually, finish
from tests.support.server import Answer, Held, error


def numbered(count, **fields):
    return [{"key": f"t{n}", "prompt": f"Task {n}"} | fields for n in range(count)]


def echo(seen):
    return seen.prompt.split("\n")[0]


def statuses(rows):
    return [row["status"] for row in rows]


def test_results_come_in_input_order_with_promotions_included(ladder, server):
    server.on("small", lambda seen: "wrong" if echo(seen)[-1] in "37" else echo(seen))
    server.on("middle", echo)
    tasks = ladder.batch(numbered(20))
    ran = ladder("dispatch", "--batch", tasks, "--key", "b", "--contains", "Task", "--json", code=3)
    assert [row["key"] for row in ran.rows] == [f"t{n}" for n in range(20)]
    assert "20 tasks: 16 accepted, 4 staged. Spent $0.00288." in ran.err
    (group,) = ladder.json("queue", "--batch", "b")["groups"]
    assert (group["count"], group["tier_to"]) == (4, "medium")
    assert statuses(ladder.rows("promote", "--all", "--budget", 1)) == ["accepted"] * 4
    assert [row["answer"] for row in ladder("results", "b").rows] == [
        f"Task {n}" for n in range(20)
    ]


def test_a_second_run_pays_only_for_new_and_changed_rows(ladder, server):
    server.on("small", echo)
    rows = [*numbered(2), {"prompt": "Keyless"}, {"key": "hard", "prompt": "A", "equals": "B"}]
    ladder("dispatch", "--batch", ladder.batch(rows), "--key", "b", code=3)
    server.seen.clear()
    rows[3]["prompt"] = "B"
    words = ("dispatch", "--batch", ladder.batch([{"prompt": "New"}, *rows]), "--key", "b")
    plan = ladder.json(*words, "--dry-run")
    assert (plan["tasks"], plan["to_run"]) == (5, 2)
    assert 0 < plan["likely_cost_usd"] < plan["max_cost_usd"]
    assert ladder(*words).out == "New\nTask 0\nTask 1\nKeyless\nB\n"
    assert sorted(seen.prompt for seen in server.seen) == ["B", "New"]
    assert (len(ladder.bundles()), len(ladder.bundles("discarded"))) == (0, 1)


def test_a_row_that_changes_while_it_runs_leaves_no_bundle(ladder, server):
    server.on("small", held := Held("Lyon"), "Paris", "Lyon")
    words = ("dispatch", "--key", "b", "--equals", "Paris", "--batch")
    old = ladder.start(*words, ladder.batch([{"key": "row", "prompt": "Old"}]))
    held.wait()
    ladder(*words, ladder.batch([{"key": "row", "prompt": "New"}]))
    held.go.set()
    assert (finish(old).code, ladder.bundles(), len(ladder.bundles("discarded"))) == (4, [], 1)


@pytest.mark.slow
def test_a_file_is_the_same_row_however_its_path_is_spelt(ladder, server):
    ladder.write("docs/a.txt", "one")
    words = ("dispatch", "Sum up", "--key", "b", "--each")
    ladder(*words, "docs", "--budget", 0, code=6)
    new = ladder.write("docs/b.txt", "two")
    rows = ladder.rows(*words, ladder.folder / "docs", cwd=ladder.home)
    assert [row["key"] for row in rows] == ["docs/a.txt", str(new)]
    assert ladder.rows(*words, "./docs/") == ladder.rows(*words, new.parent) == rows
    assert len(server.seen) == 2


@pytest.mark.slow
def test_a_batch_killed_halfway_pays_for_no_finished_task_twice(ladder, server):
    server.on("small", *[echo] * 20, held := Held())
    words = ("dispatch", "--batch", ladder.batch(numbered(40)), "--key", "b", "-j", 4)
    running = ladder.start(*words)
    held.wait(4)
    running.kill()
    finish(running)
    before = ladder("results", "b").rows
    assert sorted(statuses(before)) == ["halted"] * 4 + ["pending"] * 16 + ["unverified"] * 20
    server.on("small", echo)
    assert len(ladder.rows(*words)) == 40
    again = {seen.prompt for seen in server.seen[24:]}
    assert len(server.seen) == 44 and not again & {row["answer"] for row in before}


def test_tasks_wait_for_held_money_and_stop_at_spent_money(ladder, server):
    words = ("dispatch", "--batch", ladder.batch(numbered(30)), "--budget", 0.005, "-j", 16)
    rows = ladder.rows(*words, code=6)
    # Two reservations of $0.00204 fit at a time, and none once $0.003 has been spent.
    assert statuses(rows).count("unverified") == len(server.seen) == 25
    assert 25 * SMALL <= 0.005


def test_promoting_all_runs_as_many_as_fit(ladder, server):
    server.on("small", "Lyon")
    server.on("middle", Answer("Paris", tokens=(100, 900)))
    ladder("dispatch", "--batch", ladder.batch(numbered(6, equals="Paris")), code=3)
    ended = statuses(ladder.rows("promote", "--all", "--budget", 0.04, code=6))
    assert (ended.count("accepted"), len(ladder.bundles())) == (4, 2)


def test_filters_choose_bundles_and_a_new_bundle_is_not_promoted(ladder, server):
    ladder.configure(policy={"cost_ceiling_multiple": None, "retries_per_tier": 0})
    server.on("small", lambda seen: Answer("Lyon", truncated="1" in seen.prompt))
    server.on("middle", "Nice")
    for name in ("a", "b"):
        ladder(
            "dispatch", "--batch", ladder.batch(numbered(3, equals="Paris")), "--key", name, code=3
        )
    assert len(ladder.json("discard", "--all", "--class", "truncated")["discarded"]) == 2
    ran = ladder("promote", "--all", "--batch", "a", "--budget", 1, code=3)
    assert "2 tasks: 2 staged" in ran.err and "next: ladder promote --all --batch a\n" in ran.err
    assert ladder.json("queue", "--to", "heavy")["count"] == 2
    assert "large" not in server.models


def test_an_outage_does_not_multiply_the_bill_without_a_budget(ladder, server):
    ladder.configure_model("mini", cost_output_per_mtok=64)
    server.on("small", 401)
    words = ("dispatch", "--batch", ladder.batch(numbered(20)), "--key", "b", "-q")
    assert "a batch needs --budget for that" in ladder(*words, code=5).err
    assert set(server.models) == {"small"} and len(server.seen) <= 8
    assert "fallbacks served 20 calls" in ladder(*words, "--budget", 5).err


def test_a_providers_cap_bounds_the_calls_in_flight(ladder, server):
    ladder.configure(providers={"acme": {"max_concurrency": 2}})
    two, met = threading.BoundedSemaphore(2), threading.Barrier(2)

    def in_pairs(seen):
        if not two.acquire(blocking=False):
            return 400
        met.wait(30)
        two.release()
        return "Paris"

    server.on("small", in_pairs)
    assert len(ladder.rows("dispatch", "--batch", ladder.batch(numbered(20)))) == 20


def test_a_retry_that_queues_for_its_provider_holds_no_money(ladder, server):
    ladder.configure(providers={"acme": {"max_concurrency": 1}}, budget={"daily_usd": 0.003})
    server.on("small", "wrong " * 5000)
    tasks = ladder.batch(numbered(10, equals="Paris"))
    assert set(statuses(ladder.rows("dispatch", "--batch", tasks, code=6))) <= {
        "staged",
        "over_budget",
    }
    assert ladder.sql("SELECT held FROM days") == [(0,)]


@pytest.mark.slow
def test_spare_workers_add_no_call_in_flight_and_a_stop_charges_them_nothing(ladder, server):
    server.on("small", held := Held())
    running = ladder.start("dispatch", "--batch", ladder.batch(numbered(50)), "-j", 16)
    held.wait(16)
    eventually(lambda: ladder.sql("SELECT count(*) FROM calls") == [(20,)])
    running.terminate()
    assert (finish(running).code, len(server.seen)) == (143, 16)
    assert ladder.sql("SELECT count(*) FROM calls WHERE cost > 0") == [(16,)]


def test_a_throttled_lane_slows_the_batch_and_does_not_fail_it(ladder, server):
    ladder.configure(policy={"max_wait_s": 30})
    server.on("small", *[error(429, retry_after_ms=20), "Paris", "Paris"] * 15)
    ladder("dispatch", "--batch", ladder.batch(numbered(40)))
    assert server.models == ["small"] * 55


def test_each_makes_a_task_of_every_file(ladder, server):
    for name in ("docs/b.txt", "docs/sub/a.txt", "docs/.hidden"):
        ladder.write(name, f"in {name}")
    rows = ladder.rows("dispatch", "Sum up {{name}}", "--each", "docs", "-j", 1)
    assert [row["key"] for row in rows] == ["docs/b.txt", "docs/sub/a.txt"]
    assert server.seen[0].prompt == "docs/b.txt:\n```\nin docs/b.txt\n```\n\nSum up b.txt"


def test_model_text_stays_text_in_a_spreadsheet(ladder, server):
    answers = ['=HYPERLINK("x")', "@cmd", " -2+3", 'a;=1\n"b"']
    server.on("small", *answers)
    ladder("dispatch", "--batch", ladder.batch(numbered(4)), "--key", "b", "-j", 1)
    rows = csv.DictReader(io.StringIO(ladder("results", "b", "--csv").out))
    assert [row["answer"] for row in rows] == [*(f"'{each}" for each in answers[:3]), answers[3]]


def test_the_whole_input_is_checked_before_the_first_call(ladder, server):
    good = json.dumps({"key": "a", "prompt": "Go"})
    for bad, message in [
        ('{"prompt": "Go", "regex": "("}', "line 3: --regex '('"),
        ('{"prompt": "Go", "budget": 9}', "line 3: budget: is an approval to spend"),
        ('{"prompt": "Go"', "line 3, column 16: not valid JSON"),
        (good, "line 3: the key 'a' is also at tasks.jsonl, line 1"),
    ]:
        ladder.write("tasks.jsonl", f"{good}\n\n{bad}\n")
        assert message in ladder("dispatch", "--batch", "tasks.jsonl", code=2).err
    assert "one --output" in ladder("dispatch", "--batch", "tasks.jsonl", "-o", "x", code=2).err
    assert (server.seen, ladder.state.exists()) == ([], False)
