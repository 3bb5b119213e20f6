import json

import pytest

from ladder.checks import rubric
from tests.support.operator import LARGE, SMALL

RUBRIC = ("dispatch", "Greet me", "--rubric", "is polite")


def verdict(*passed):
    return json.dumps({"criteria": [{"reason": "I say so", "passed": each} for each in passed]})


@pytest.fixture(autouse=True)
def grader(ladder):
    ladder.configure(routing={"grader": "heavy"})


def test_the_grader_judges_in_a_fresh_conversation_and_is_paid_like_any_call(ladder, server):
    server.on("small", "Go away", "Good day")
    server.on("large", verdict(False), verdict(True))
    quote = ladder.json(*RUBRIC, "--dry-run")["max_cost_usd"]
    result = ladder.json(*RUBRIC)
    assert server.models == ["small", "large", "small", "large"]
    assert result["cost_usd"] == pytest.approx(2 * (SMALL + LARGE))
    assert quote > 5 * ladder.json("dispatch", "Greet me", "--dry-run")["max_cost_usd"]
    assert "the grader failed 'is polite': I say so" in server.seen[2].prompt
    assert "Good day" in server.seen[3].prompt and "Go away" not in server.seen[3].prompt


def test_the_grader_runs_only_after_the_other_checks_pass(ladder, server):
    ladder(*RUBRIC, "--contains", "please", code=3)
    assert "large" not in server.models


@pytest.mark.parametrize(("reply", "asks"), [("Looks good to me!", 2), (503, 1)])
def test_no_verdict_is_never_a_pass_and_never_a_climb(ladder, server, reply, asks):
    server.on("large", reply)
    assert ladder.json(*RUBRIC, code=7)["failure_class"] == "unverifiable"
    assert (server.models, ladder.bundles()) == (["small", *["large"] * asks], [])


def test_an_answer_waits_for_a_grader_that_did_not_fit_the_budget(ladder, server):
    server.on("large", verdict(True))
    ladder(*RUBRIC, "--key", "k", "--budget", 0.01, code=6)
    ladder(*RUBRIC, "--key", "k")
    assert server.models == ["small", "large"]


def test_a_lane_that_grades_itself_is_warned_of(ladder, server):
    server.on("large", "Good day", verdict(True))
    assert "is the lane that produced the answer" in ladder(*RUBRIC, "--tier", "heavy", "-q").err


@pytest.mark.parametrize(
    "reply",
    [
        verdict(True),
        verdict(True, "true"),
        verdict(True, 1),
        f"It says {verdict(True, True)}",
        "[]",
    ],
)
def test_only_a_whole_verdict_on_every_criterion_is_read(reply):
    assert rubric.read(reply, ["one", "two"]) is None
    fenced = rubric.read(f"```json\n{verdict(True, False)}\n```", ["one", "two"])
    assert [finding.verdict for finding in fenced] == ["passed", "failed"]
