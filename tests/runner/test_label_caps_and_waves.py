"""A label holds little money, and a provider's batch goes in waves that fit its queue."""

import json
import re

import pytest

from tests.support.batch_service import use_batches
from tests.support.server import Answer

EIGHT_ROWS = 8 * 28  # tokens
LABELS = ("--choices", "Paris,Lyon")
FLAGS = json.dumps({"type": "object", "properties": {"a": {"type": "boolean"}}})
PROSE = json.dumps({"type": "object", "properties": {"a": {"type": "string"}}})
ROWS = ("dispatch", "Row {{n}}", "--batch", "tasks.jsonl", "--key", "k", *LABELS)


@pytest.fixture(autouse=True)
def thinking(ladder):
    ladder.configure(policy={"max_output_tokens": 8192})
    for model in ("small", "large"):
        ladder.configure_model(model, thinks=True)
    ladder.batch({"n": n} for n in range(10, 30))


def caps(server):
    return [seen.body["max_tokens"] for seen in server.seen]


def thinks_long(seen):
    return Answer("", truncated=True) if seen.body["max_tokens"] <= 1024 else "Paris"


@pytest.mark.parametrize(
    ("flags", "cap"),
    [
        (LABELS, 1024),
        (("--schema", FLAGS), 1024),
        (("--schema", PROSE), 8192),
        ((*LABELS, "--max-tokens", 5000), 5000),
        ((*LABELS, "--effort", "high"), 8192),
    ],
)
def test_the_first_cap(ladder, server, flags, cap):
    ladder("dispatch", "Go", *flags, code=None)
    assert caps(server)[0] == cap


def test_a_label_that_is_cut_off_is_asked_again_and_uses_no_attempt(ladder, server):
    ladder.configure(policy={"max_total_attempts": 1})
    server.on("small", thinks_long)
    assert (ladder.json("dispatch", "Go", *LABELS)["tier"], caps(server)) == ("fast", [1024, 8192])


def test_a_reference_that_is_cut_off_is_no_mismatch(ladder, server):
    ladder(*ROWS)
    server.on("large", thinks_long)
    found = ladder.json("calibrate", "k", "--match", 0.5, "--budget", 9, "--auto-climb")
    assert (found["mismatches"], found["exceptions"]) == (0, 0) and found["sample"]


def test_in_a_providers_batch_the_next_run_asks_again(ladder, server):
    service = use_batches(ladder, server)
    service.ends_at_once = True
    server.on("small", thinks_long)
    ladder(*ROWS, "--provider-batch", code=3)
    ladder("collect", code=5)
    assert caps(server) == [1024] * 20
    ladder(*ROWS, "--provider-batch", code=3)
    assert {row["tier"] for row in ladder.rows("collect")} == {"fast"}


@pytest.mark.parametrize("more", [(), ("--provider-batch",)])
def test_the_budget_that_is_advised_sends_every_row(ladder, server, more):
    use_batches(ladder, server)
    said = ladder(*ROWS, *more, "--budget", 0, code=6).err
    assert "the 20 rows that did not fit will likely cost $0.00" in said
    ran = ladder(
        *ROWS, *more, "--budget", re.search(r"--budget of \$([\d.]+) or", said)[1], code=None
    )
    assert ran.code == (3 if more else 0)


def sizes(service):
    return [len(batch.requests) for batch in service.batches.values()]


def until_done(ladder, service, *words):
    for _ in range(12):
        if ladder(*words, "--provider-batch", code=None).code == 0:
            return
        service.end()
    pytest.fail("it never finished")


def test_each_run_sends_the_next_wave(ladder, server):
    service = use_batches(ladder, server, max_queued_tokens=EIGHT_ROWS)
    for _ in range(2):
        assert "next wave" in ladder(*ROWS, "--provider-batch", code=3).err
    assert sizes(service) == [8]
    until_done(ladder, service, *ROWS)
    assert (sizes(service), len(server.seen)) == ([8, 8, 4], 20)


@pytest.mark.parametrize("command", [("promote", "--all"), ("calibrate", "k", "--match", 0.9)])
def test_climbs_go_in_waves_too(ladder, server, command):
    server.on("small", "no label" if "promote" in command else "Paris")
    ladder(*ROWS, code=None)
    service = use_batches(ladder, server, max_queued_tokens=EIGHT_ROWS)
    for _ in range(5):
        ladder(*command, "--budget", 9, "--provider-batch", code=None)
        service.end()
    assert len(sizes(service)) > 1 and max(sizes(service)) <= 8
    assert ladder.json("queue")["at_provider"] == []


@pytest.mark.slow
def test_a_batch_that_was_too_large_is_halved_and_that_is_remembered(ladder, server):
    service = use_batches(ladder, server)
    service.most_requests = 6
    until_done(ladder, service, *ROWS)
    assert (sizes(service), len(server.seen)) == ([20, 10, 5, 5, 5, 5], 20)
    ladder(*ROWS, "--ask-again", "--provider-batch", code=3)
    assert sizes(service)[-1] == 5


def test_anthropics_results_are_deleted(ladder, server):
    service = use_batches(ladder, server, "anthropic")
    until_done(ladder, service, *ROWS)
    assert service.deleted == service.batches.keys()


def test_promote_says_when_a_calibration_ran_out_of_budget(ladder):
    ladder(*ROWS)
    ladder("calibrate", "k", "--match", 0.5, "--budget", 0, code=6)
    assert "no new claim" in ladder("promote", "--all", "--batch", "k", "--budget", 9, "-q").err
