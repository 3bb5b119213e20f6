"""`report`, `log` and `prune`."""

import json
import re

import pytest

from tests.support.operator import LARGE, MIDDLE, MINI, SMALL
from tests.support.server import Raw

SPENT = 3 * SMALL + MIDDLE + MINI


@pytest.fixture
def night(ladder, server):
    """One task passes at once, one after a climb, and one on a fallback."""
    ladder.configure(budget={"daily_usd": 1})
    server.on("small", "Paris", "Lyon", "Lyon", 503)
    tasks = ladder.batch(
        {"key": key, "prompt": f"Émile's {key}", "equals": "Paris"} for key in "abc"
    )
    ladder("dispatch", "--batch", tasks, "--key", "<b>night", "-j", 1, code=3)
    ladder("promote", "--all", "--budget", 1)


def test_the_report_counts_rejected_attempts_and_fallbacks(ladder, night):
    report = ladder.json("report")
    groups = [(x["name"], x["tasks"], x["accepted"], x["cost_usd"]) for x in report["groups"]]
    assert groups == [("fast", 3, 2, pytest.approx(3 * SMALL + MINI)), ("medium", 1, 1, MIDDLE)]
    total, spend = report["total"], report["spend_usd"]
    assert (total["pass_rate"], total["cost_usd"]) == (1, pytest.approx(SPENT))
    assert total["cost_per_accepted_usd"] == pytest.approx(SPENT / 3, abs=1e-9)
    assert (spend["not_accepted"], spend["fallbacks"]) == (2 * SMALL, MINI)
    assert report["budget_left_usd"] == {"daily_usd": pytest.approx(1 - SPENT)}
    assert report["top_rung"] == {"tier": "heavy", "estimated_cost_usd": pytest.approx(3 * LARGE)}
    (climb,) = report["climbs"]
    assert (climb["failure_class"], climb["promoted"]) == ("verification_failed", 1)
    for by in ("day", "model", "class"):
        groups = ladder.json("report", "--by", by)["groups"]
        assert sum(group["cost_usd"] for group in groups) == pytest.approx(SPENT)
    assert ladder.json("report", "--since", "2999-01-01")["total"]["calls"] == 0


def test_an_answer_with_no_check_is_neither_a_pass_nor_a_failure(ladder):
    ladder.ask()
    name = ladder.json("dispatch", "Go")["id"]
    report = ladder.json("report")
    total = report["total"]
    assert (total["unverified"], total["pass_rate"], total["cost_per_accepted_usd"]) == (
        1,
        1,
        SMALL,
    )
    assert report["spend_usd"]["not_accepted"] == 0
    ladder("verify", name, "--reject", "wrong", code=3)
    assert ladder.json("report")["total"]["pass_rate"] == 0.5


def test_the_estimate_for_the_top_rung_allows_for_its_cache(ladder, server):
    ladder.configure_model("large", cost_cached_input_per_mtok=2)
    usage = {"prompt_tokens": 1000, "completion_tokens": 1, "cached_tokens": 900}
    choice = {"message": {"content": "Paris"}}
    server.on("large", Raw(200, json.dumps({"choices": [choice], "usage": usage})))
    spent = ladder.ask("--tier", "heavy")["cost_usd"]
    assert ladder.json("report")["top_rung"]["estimated_cost_usd"] == spent == 0.00384


def test_the_page_is_self_contained_and_text_stays_text(ladder, night):
    assert (
        "heavy alone: $0.0072 (an estimate"
        in ladder("report", "--by", "batch", "--html", "r.html").out
    )
    page = (ladder.folder / "r.html").read_text()
    assert page.count("<svg") == 2 and "&lt;b&gt;night" in page
    assert not re.search(r"<b>night|<script|src=|href=|url\(", page)


def test_the_log_is_searched_as_text(ladder, night):
    def keys(*words):
        return [(row["key"], row["tier"]) for row in ladder.rows("log", *words)]

    assert keys("éMILE's c") == [("c", "fast")]
    assert ("b", "fast") in keys("lyon")
    assert keys("lyon", "--status", "staged") == [], "b's bundle has been promoted"
    assert keys("%") == []


def test_pruning_forgets_the_words_of_closed_chains_and_keeps_the_money(ladder, server, night):
    server.on("middle", "Nice")
    ladder.configure(policy={"retries_per_tier": 0})
    waiting = ladder.ask("--tier", "medium", code=3)["staged"]["id"]
    before = ladder.json("report")
    assert ladder.json("prune", "--older-than", "1d")["chains"] == 0
    assert ladder.json("prune", "--older-than", "0s")["chains"] == 3
    assert not re.search(b"mile's|Lyon", ladder.stored())
    assert ladder.json("report") == before
    assert [row["answer"] for row in ladder("results", "<b>night").rows] == [None] * 3
    assert ladder.json("promote", waiting)["answer"] == "Paris"
