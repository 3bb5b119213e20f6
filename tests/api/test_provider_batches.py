import json

import pytest

from tests.support.batch_service import use_batches
from tests.support.operator import MIDDLE, SMALL, eventually, finish
from tests.support.server import Answer, error
from tests.support.terminal import Terminal

SUBMIT = (
    *("dispatch", "Capital {{n}}?", "--batch", "tasks.jsonl", "--equals", "Paris"),
    *("--key", "night", "--provider-batch", "-j", 1),
)
CREATE = "POST /batches"


@pytest.fixture(params=["openai", "anthropic"])
def service(ladder, server, request):
    ladder.batch({"n": n} for n in range(3))
    return use_batches(ladder, server, request.param)


def statuses(ladder, *words, code):
    return [row["status"] for row in ladder.rows(*words, code=code)]


def money(ladder):
    return ladder.sql("SELECT sum(spent) / 1e9, sum(held) > 0 FROM days")[0]


def test_a_night_at_half_price(ladder, server, service):
    server.on("small", lambda seen: "Lyon" if "1" in seen.prompt else "Paris")
    assert (
        statuses(ladder, *SUBMIT, code=3) == statuses(ladder, "collect", code=3) == ["pending"] * 3
    )
    assert "night: 3 rows out at acme/small since" in ladder("queue").out
    assert "3 rows out" in ladder("lanes").out
    service.end()
    assert statuses(ladder, "collect", code=3) == ["accepted", "staged", "accepted"]
    assert (money(ladder), service.files) == ((pytest.approx(3 * SMALL / 2), 0), {})

    ladder("promote", "--all", "--provider-batch", "--budget", 1, code=3)
    service.end()
    assert statuses(ladder, *SUBMIT, code=0) == ["accepted"] * 3
    assert "was not accepted" in server.seen[-1].prompt
    assert money(ladder) == (pytest.approx((3 * SMALL + MIDDLE) / 2), 0)
    assert (len(server.seen), ladder("collect").err) == (4, "nothing is out\n")


def test_what_cannot_be_batched_is_refused_first(ladder, server, service):
    ladder.configure(routing={"grader": "heavy"})
    for words in (("--auto-climb", "--budget", 1), ("--agree", 2), ("--rubric", "Polite")):
        assert words[0] in ladder(*SUBMIT, *words, code=2).err
    ladder.configure(providers={"acme": {"batch_api": ...}})
    assert "needs `batch_api`" in ladder(*SUBMIT, code=2).err
    assert (server.seen, service.batches) == ([], {})


def test_money_stays_held_across_midnight_and_nobody_waits_for_it(ladder, service):
    ladder.configure(budget={"daily_usd": 0.0025})
    assert statuses(ladder, *SUBMIT, code=6) == ["pending", "pending", "over_budget"]
    ladder.sql("UPDATE days SET day = '2020-01-01'")
    (first, *_) = ladder.rows("dispatch", "Live {{n}}", "--batch", "tasks.jsonl", code=6)
    assert "by provider batches" in first["reasons"][0]


def test_a_dry_run_quotes_the_discount(ladder, service):
    live, batched = (ladder.json(*x, "--dry-run") for x in (SUBMIT[:-3], SUBMIT))
    assert batched["likely_cost_usd"] == pytest.approx(live["likely_cost_usd"] / 2)


@pytest.mark.parametrize("limit", [{"max_requests": 2}, {"max_bytes": 500}])
def test_it_splits_at_the_limits(ladder, server, limit):
    service = use_batches(ladder, server, **limit)
    ladder.batch({"n": n} for n in range(3))
    ladder(*SUBMIT, code=3)
    assert [len(batch.requests) for batch in service.batches.values()] == [2, 1]


def test_each_result_takes_the_class_that_it_would_have_had_live(ladder, server, service):
    ladder.batch({"n": n} for n in range(4))
    server.on("small", Answer("Par", truncated=True), 400, 429, "Paris")
    ladder(*SUBMIT, code=3)
    service.end("expired", run=3)
    rows = ladder.rows("collect", "night", code=7)
    assert [(row["status"], row["failure_class"], row["cost_usd"]) for row in rows] == [
        ("staged", "truncated", SMALL / 2),
        ("halted", "bad_request", 0),
        ("unavailable", "rate_limited", 0),
        ("unavailable", "lane_down", 0),
    ]
    assert statuses(ladder, *SUBMIT, code=7)[2:] == ["pending", "pending"]


def test_a_fault_in_every_request_is_the_lanes(ladder, server, service):
    ladder.batch({"n": n} for n in range(5))
    server.on("small", 400)
    service.ends_at_once = True
    for code, status in ((5, "unavailable"), (7, "halted")):
        ladder(*SUBMIT, code=3)
        assert statuses(ladder, "collect", code=code) == [status] * 5


def test_cancel_keeps_what_finished(ladder, service):
    ladder(*SUBMIT, code=3)
    assert statuses(ladder, "collect", "--cancel", code=5) == ["accepted", *["unavailable"] * 2]


@pytest.mark.slow
def test_wait_shows_a_bar(ladder, service):
    ladder(*SUBMIT, code=3)
    terminal = Terminal(ladder, "collect", "--wait")
    terminal.expect("0/3")
    service.end()
    assert terminal.finish() == 0


@pytest.mark.parametrize("reply", [None, error(502)])
def test_a_batch_whose_reply_was_lost_is_found_again(ladder, server, service, reply):
    service.page = 1
    service.fail(CREATE, reply, acts=True)
    assert "may or may not" in ladder(*SUBMIT, code=3).err
    ladder(*SUBMIT, "--key", "other", code=3)
    ladder.sql("DELETE FROM provider_batches WHERE batch = 'other'")  # so it is a stranger's
    ladder(*SUBMIT, code=3)
    service.end()
    assert statuses(ladder, *SUBMIT, code=0) == ["accepted"] * 3
    assert len(service.batches) == 2


def test_a_batch_that_never_arrived_is_sent_again_once_that_is_sure(ladder, service):
    service.fail(CREATE)
    ladder(*SUBMIT, code=3)
    ladder.sql("UPDATE provider_batches SET sent_at = sent_at - 200")
    ladder("collect", code=3, env=ladder.env | {"ACME_API_KEY": "acme-test-key-of-another-account"})
    assert statuses(ladder, "collect", code=5) == ["unavailable"] * 3
    assert (money(ladder), service.files) == ((0, 0), {})


def test_a_refused_batch_costs_nothing_and_is_reported_as_refused(ladder, service):
    service.fail(CREATE, error(400, "Unknown model"))
    assert statuses(ladder, *SUBMIT, code=5) == ["unavailable"] * 3
    assert (money(ladder), service.files) == ((0, 0), {})


def test_a_batch_that_failed_validation_says_why(ladder, server):
    service = use_batches(ladder, server)
    ladder.batch([{"n": 1}])
    ladder(*SUBMIT, code=3)
    service.end("failed")
    assert "Enqueued token limit" in ladder.json("collect", code=5)["reasons"][0]


def test_a_missing_result_stays_held_until_it_is_abandoned(ladder, service):
    stranger = json.dumps({"custom_id": "x-y"})
    service.mangle = lambda lines: [lines[0][:40], *lines[1:], lines[1], stranger, "[]"]
    ladder(*SUBMIT, code=3)
    service.end()
    assert "collect night --abandon" in ladder("collect", code=3).err
    assert money(ladder) == (pytest.approx(SMALL), 1)
    rows = ladder.rows("collect", "night", "--abandon", code=5)
    (lost,) = (row["calls"][0] for row in rows if row["status"] == "unavailable")
    assert lost["cost_estimated"] and money(ladder) == (pytest.approx(SMALL + lost["cost_usd"]), 0)


def test_a_failed_download_loses_nothing(ladder, service):
    ladder(*SUBMIT, code=3)
    service.end()
    service.fail("GET .*/(content|results)", error(500))
    assert statuses(ladder, "collect", code=3) == ["pending"] * 3
    assert statuses(ladder, "collect", code=0) == ["accepted"] * 3


def test_a_row_that_changed_is_paid_for_but_not_delivered(ladder, server, service):
    for n in (1, 2):
        ladder.batch([{"key": "a", "n": n}])
        ladder(*SUBMIT, "-o", "{{key}}.txt", code=3)
    service.end(only=min(service.batches))
    assert statuses(ladder, "collect", code=3) == ["pending"]
    assert (money(ladder)[0], (ladder.folder / "a.txt").exists()) == (SMALL / 2, False)


@pytest.mark.slow
def test_a_kill_during_the_checks_pays_once(ladder, server, service):
    ladder(*SUBMIT, "--check", "touch began; test -e go || sleep 60", code=3)
    service.end()
    collector = ladder.start("collect")
    eventually((ladder.folder / "began").exists)
    assert statuses(ladder, "collect", code=3) == ["pending"] * 3
    collector.kill()
    finish(collector)
    ladder.write("go", "")
    assert statuses(ladder, "collect", code=0) == ["accepted"] * 3
    assert money(ladder) == (pytest.approx(3 * SMALL / 2), 0)


@pytest.mark.slow
def test_a_calibrations_sample_goes_by_batch(ladder, server, service):
    ladder.batch({"n": n} for n in range(100))
    ladder(*SUBMIT[:-3])
    words = ("calibrate", "night", "--match", 0.9, "--budget", 9, "--provider-batch")
    assert ladder.json(*words, code=3)["status"] == "incomplete"
    service.end()
    found = ladder.json(*words)
    assert (found["status"], server.models.count("large")) == ("certified", found["sample"])


def test_abandon_spares_a_healthy_batch_beside_one_that_is_in_doubt(ladder, server):
    service = use_batches(ladder, server, max_requests=2)
    service.mangle = lambda lines: lines[1:]
    ladder.batch({"n": n} for n in range(3))
    ladder(*SUBMIT, code=3)
    service.end(only=min(service.batches))
    found = statuses(ladder, "collect", "night", "--abandon", code=5)
    assert (sorted(found[:2]), found[2]) == (["accepted", "unavailable"], "pending")


def test_results_wait_for_their_tier_and_keep_the_price_they_were_sent_at(ladder, service):
    ladder(*SUBMIT, code=3)
    service.end()
    ladder.configure_model("small", cost_input_per_mtok=4)
    ladder.registry.write_text(ladder.registry.read_text().replace("fast", "quick"))
    assert "--abandon" not in ladder("collect", code=3).err
    ladder.configure()
    ladder("collect")
    assert money(ladder) == (pytest.approx(3 * SMALL / 2), 0)


def test_a_rerun_says_why_it_sends_rows_again(ladder, server, service):
    server.on("small", 429)
    ladder(*SUBMIT, code=3)
    service.end()
    assert "3 rows came back with no answer" in ladder(*SUBMIT, "-q", code=3).err


def test_a_signal_during_the_upload_makes_no_batch(ladder, server):
    service = use_batches(ladder, server)
    ladder.batch([{"n": 1}])

    def interrupt():
        service.before_replying = lambda: None
        sender.terminate()
        sender.stderr.readline()

    service.before_replying = interrupt
    sender = ladder.start(*SUBMIT)
    assert (sender.wait(60), service.batches, service.files) == (143, {}, {})
    finish(sender)


def test_a_row_that_changed_while_it_is_out_is_said_to_be_billed(ladder, service):
    assert "still has" not in ladder(*SUBMIT, code=3).err
    ladder.batch({"n": n} for n in (0, 1, 7))
    assert "the provider still has 1 row" in ladder(*SUBMIT, code=3).err


def test_new_checks_are_said_not_to_reach_rows_that_are_out(ladder, service):
    ladder(*SUBMIT, code=3)
    said = ladder("verify", "--batch", "night", "--contains", "x", code=3).err
    assert "left 3 rows at the provider, with the old checks" in said


def test_prune_leaves_a_batch_whose_sample_is_out(ladder, service):
    rows = ladder.batch({"n": n} for n in range(40))
    ladder("dispatch", "Capital {{n}}?", "--batch", rows, "--equals", "Paris", "--key", "night")
    calibrate = ("calibrate", "night", "--match", 0.8, "--budget", 5, "--provider-batch")
    ladder(*calibrate, code=None)
    ladder("prune", "--older-than", "0d")
    service.end()
    assert ladder.json(*calibrate)["status"] == "certified"
    ladder("prune", "--older-than", "0d")
    assert ladder.sql("SELECT count(*) FROM chains WHERE pruned") == [(40,)]
