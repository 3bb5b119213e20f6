import json

import pytest

from tests.support.operator import KEY
from tests.support.server import error


@pytest.fixture
def events(ladder):
    ladder.configure(notify={"command": 'cat >> "$HOME/events"'})
    return lambda: [json.loads(line) for line in (ladder.home / "events").read_text().splitlines()]


@pytest.mark.parametrize(
    ("reply", "words", "cause", "said"),
    [
        (402, (), "credit_exhausted", "acme/small: credit_exhausted"),
        (error(401, f"bad key {KEY}"), (), "auth_rejected", "bad key [redacted]"),
        (error(418, "short and stout"), (), "unknown", "short and stout"),
        ("Paris", ("--budget", 0), "over_budget", "over budget"),
        ("Lyon", (), "staged", "promote --all"),
        ("Lyon", ("--mode", "once"), "unmet", "[router status: unmet]"),
    ],
)
def test_one_event_for_a_whole_batch_and_the_same_on_stderr(
    ladder, server, events, reply, words, cause, said
):
    ladder.configure(modes={"once": {"max_total_attempts": 1}})
    server.on("small", reply)
    tasks = ladder.batch({"prompt": f"Task {n}", "equals": "Paris"} for n in range(12))
    assert said in ladder("dispatch", "--batch", tasks, "--key", "b", "-q", *words, code=None).err
    (event,) = events()
    assert (event["cause"], event["batch"]) == (cause, "b")
    assert KEY not in event["message"]


def test_a_dear_fallback_is_an_event(ladder, server, events):
    ladder.configure_model("mini", cost_output_per_mtok=11)
    server.on("small", 503)
    assert "priced above the next rung up, medium" in ladder("dispatch", "Go", "-q").err
    assert [event["cause"] for event in events()] == ["dear_fallback"]


def test_work_that_was_staged_before_is_no_news(ladder, server, events):
    server.on("small", "Lyon")
    bundle = ladder.ask("--key", "k", code=3)["staged"]["id"]
    ladder.ask("--key", "k", code=3)
    assert [(event["cause"], event["ids"]) for event in events()] == [("staged", [bundle])]


def test_a_climb_that_auto_climb_could_not_run_is_newly_staged(ladder, server, events):
    server.on("small", "Lyon")
    server.on("middle", 503)
    bundle = ladder.ask("--auto-climb", "--budget", 1, code=5)["staged"]["id"]
    assert [(event["cause"], event["ids"]) for event in events()] == [("staged", [bundle])]


def test_a_failing_notifier_is_reported_and_changes_no_result(ladder, server):
    ladder.configure(notify={"command": "echo no mail today; exit 9"})
    server.on("small", 402)
    ran = ladder("dispatch", "Go", "-q")
    assert ran.out == "Paris\n"
    assert "notify.command failed for credit_exhausted (exit 9) no mail today" in ran.err
