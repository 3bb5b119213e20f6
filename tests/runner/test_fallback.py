"""Going sideways: backoff, fallbacks and cooldowns."""

import json

import pytest

from ladder.escalation import Failure
from ladder.lanes.messages import Reply
from ladder.runner.concurrency import Backoff
from tests.support.operator import MINI
from tests.support.server import Raw, error


def lanes(ladder):
    return {each["model"]: each for each in ladder.json("lanes")["lanes"]}


def test_a_fallback_serves_the_same_tier_and_says_what_it_cost(ladder, server):
    server.on("small", 503)
    ran = ladder("dispatch", "Capital?", "--json", "-q")
    (result,) = ran.rows
    calls = [(x["attempt"], x["model"], x["outcome"], x["cost_usd"]) for x in result["calls"]]
    assert calls == [(1, "small", "lane_down", 0), (1, "mini", "answered", MINI)]
    assert result["tier"] == "fast"
    assert "fallback other/mini served fast for $0.00013" in ran.err


def test_the_next_process_skips_a_dead_lane_until_it_is_cleared(ladder, server):
    server.on("small", error(429, retry_after=500), "Paris")
    ladder.ask()
    ladder.ask()
    state = lanes(ladder)
    assert (state["small"]["failure_class"], state["middle"]["state"]) == ("rate_limited", "ready")
    assert 60 < state["small"]["seconds_left"] <= 500
    ladder("lanes", "--clear", "acme")
    ladder.ask()
    assert server.models == ["small", "mini", "mini", "small"]


def test_a_refused_key_cools_its_provider_until_the_key_changes(ladder, server):
    server.on("small", 401, "Paris")
    ladder.ask()
    assert lanes(ladder)["large"]["seconds_left"] > 3000
    ladder.env["ACME_API_KEY"] = "a-newer-key"
    ladder.ask()
    assert server.models == ["small", "mini", "small"]


def test_a_short_retry_after_is_waited_out_on_the_same_lane(ladder, server):
    ladder.configure(policy={"max_wait_s": 5})
    server.on("small", error(429, retry_after_ms=10), "Paris")
    assert [call["attempt"] for call in ladder.ask()["calls"]] == [1, 1]
    assert server.models == ["small", "small"]


def test_an_outage_takes_the_primarys_class_and_never_climbs(ladder, server):
    server.on("small", 401)
    server.on("mini", 402)
    result = ladder.ask("--auto-climb", "--budget", 1, code=5)
    assert (result["failure_class"], server.models) == ("auth_rejected", ["small", "mini"])
    assert ladder.bundles() == []


@pytest.mark.parametrize(
    ("tier", "model", "code"), [("medium", "middle", 3), ("heavy", "large", 5)]
)
def test_exhausted_credit_stages_where_there_is_a_higher_tier(ladder, server, tier, model, code):
    server.on(model, 402)
    assert ladder.ask("--tier", tier, code=code)["failure_class"] == "credit_exhausted"


def test_a_fallback_that_is_too_dear_or_too_small_is_passed_over(ladder, server):
    server.on("small", 503)
    ladder.configure(policy={"max_fallback_cost_ratio": 1.2})
    assert "max_fallback_cost_ratio" in ladder("dispatch", "Capital?", code=5).err
    ladder.configure(policy={"max_fallback_cost_ratio": None})
    ladder.configure_model("mini", context_window=100)
    assert "context window of 100" in ladder("dispatch", "word " * 200, code=5).err
    assert "mini" not in server.models


def test_a_provider_with_no_protocol_is_a_missing_tool(ladder, server):
    ladder.configure(providers={"acme": {"protocol": ...}})
    assert ladder.ask("--tier", "medium", code=5)["failure_class"] == "tool_missing"


def test_backing_off_grows_has_jitter_and_keeps_within_its_total():
    def waits(reply):
        backoff = Backoff(30, 30)
        return list(iter(lambda: backoff.next_wait(reply), None))

    first, second = waits(Reply(Failure.RATE_LIMITED)), waits(Reply(Failure.RATE_LIMITED))
    assert first != second and first[0] <= 0.5 < first[3] and 22 <= sum(first) <= 30
    assert waits(Reply(Failure.RATE_LIMITED, retry_after=12)) == [12, 12]
    assert len(waits(Reply(Failure.LANE_DOWN))) == 3
    assert waits(Reply(Failure.AUTH_REJECTED)) == []


def test_paid_failures_leave_room_in_the_quote_for_the_fallback(ladder, server):
    ladder.configure(policy={"max_wait_s": 30})
    for model in ("small", "mini"):
        ladder.configure_model(model, cost_input_per_mtok=0.3, cost_output_per_mtok=2)
    cut = {
        "choices": [{"finish_reason": "error"}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 8000},
    }
    server.on("small", Raw(200, json.dumps(cut), {"retry-after-ms": "1"}))
    assert ladder.ask("--max-tokens", 8192)["status"] == "accepted"
    assert server.models == ["small"] * 3 + ["mini"]
