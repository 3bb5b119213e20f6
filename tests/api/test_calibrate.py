"""200 tickets. The cheap model is wrong, and unsure, on every tenth."""

import re
from collections import Counter

import pytest

from tests.support.operator import LARGE, finish, prices
from tests.support.server import Answer, Held, error

CALIBRATE = ("calibrate", "t", "--match", 0.9, "--budget", 5)


def number(seen):
    return int(re.search(r"Ticket (\d+)", seen.prompt)[1])


def cheap(seen):
    n = number(seen)
    return (
        Answer("billing", confidence=0.4)
        if n % 10 == 0
        else Answer("bug", confidence=0.6 + n / 600)
    )


def dispatch(ladder, *more, count=200, code=0):
    rows = ladder.batch({"key": f"r{n}", "n": n} for n in range(count))
    words = ("Ticket {{n}}", "--batch", rows, "--choices", "bug,billing", "--key", "t")
    return ladder.rows("dispatch", *words, *more, code=code)


def asked(server):
    return Counter(number(seen) for seen in server.seen if seen.model == "large")


def claim(ladder):
    return ladder.json("report")["calibrations"][0]


@pytest.fixture(autouse=True)
def models(ladder, server):
    ladder.configure(policy={"max_total_attempts": 1, "cost_ceiling_multiple": 1})
    ladder.configure_model("small", supports_logprobs=True)
    server.on("small", cheap)
    server.on("large", "bug")


@pytest.mark.slow
def test_the_three_commands(ladder, server):
    server.on(
        "small", lambda seen: cheap(seen) if number(seen) % 3 else Answer("billing", confidence=0.3)
    )
    dispatch(ladder)
    assert "--budget" in ladder(*CALIBRATE[:4], code=2).err
    assert ladder.json(*CALIBRATE, "--dry-run")["status"] == "planned" and not asked(server)
    ran = ladder(*CALIBRATE, "--json", code=3)
    (found,) = ran.rows
    assert found["rows"] == found["sample"] + found["kept"] + found["staged"] == 200
    assert (found["confidence"], found["reference"]) == (0.95, "heavy")
    assert found["cost_usd"] == pytest.approx(found["sample"] * LARGE)
    assert found["mismatches"] == sum(n % 3 == 0 or n % 10 == 0 for n in asked(server))
    for words in ("may still be wrong", "billing → bug", "By label", "reference alone"):
        assert words in ran.err
    assert (claim(ladder)["state"], claim(ladder)["staged"]) == ("waiting", found["staged"])
    assert ladder.json(*CALIBRATE, code=3) | {"cost_usd": 0, "lines": 0} == found | {
        "cost_usd": 0,
        "lines": 0,
    }
    ladder("promote", "--all", "--batch", "t", "--budget", 5)
    assert set(asked(server).values()) == {1} and "middle" not in server.models
    assert not any("escalation" in seen.prompt for seen in server.seen)
    rows = ladder.rows("results", "t")
    assert sum(row["tier"] == "fast" for row in rows) == found["kept"]
    assert all(row["tier"] == "fast" or int(row["key"][1:]) in asked(server) for row in rows)
    assert claim(ladder)["state"] == "holds" and ladder.json(*CALIBRATE)["staged"] == 0
    assert "calibrate" not in ladder("verify", "--batch", "t").err
    assert claim(ladder)["state"] == "holds"


@pytest.mark.slow
def test_an_outage_certifies_nothing_and_the_rerun_finishes_the_same_draw(ladder, server):
    ladder.configure(
        routing={"tier_map": {"heavy": {"fallback": [{"provider": "other", "model": "mini"}]}}}
    )
    dispatch(ladder)
    server.on("large", *["bug"] * 10, 402)
    first = ladder.json(*CALIBRATE, "-j", 1, code=5)
    assert (first["confidence"], first["kept"], claim(ladder)["state"]) == (None, 0, "incomplete")
    server.on("large", "bug")
    ladder("lanes", "--clear")
    assert ladder.json(*CALIBRATE, code=None)["status"] == "certified"
    assert len(asked(server)) == first["sample"] == asked(server).total() - 1
    assert "mini" not in server.models


@pytest.mark.slow
def test_a_reference_that_fails_is_a_mismatch_and_is_never_redrawn(ladder, server):
    dispatch(ladder)
    server.on("large", "no idea", Answer("bu", truncated=True), "bug")
    found = ladder.json(*CALIBRATE, "--auto-climb")
    assert found["exceptions"] == 2 and "except for 2 rows" in found["claim"]
    ladder(*CALIBRATE)
    assert (
        Counter(row["status"] for row in dispatch(ladder, "--retry-halted", code=4))["unmet"] == 2
    )
    assert set(asked(server).values()) == {1}


@pytest.mark.slow
def test_an_unsure_row_above_the_cut_is_accepted_once_its_other_checks_pass(ladder, server):
    ladder.configure(policy={"max_total_attempts": 4}, routing={"grader": "medium"})
    server.on("small", Answer("bug", confidence=0.5))

    def grade(seen):
        passed = str(number(seen) % 100 != 0).lower()
        return f'{{"criteria": [{{"reason": "so", "passed": {passed}}}]}}'

    server.on("middle", grade)
    dispatch(ladder, "--min-confidence", 0.9, "--rubric", "apt", code=3)
    ladder(*CALIBRATE, code=None)
    rows = ladder.rows("results", "t")
    # The sample tolerates two mismatches, so these cannot move the cut even if both are drawn.
    assert [row["key"] for row in rows if row["status"] != "accepted"] == ["r0", "r100"]
    kept = next(row for row in rows if (row["tier"], row["status"]) == ("fast", "accepted"))
    assert "did not apply: calibrate ranked" in ladder("show", kept["id"]).out


@pytest.mark.slow
def test_one_draw_until_the_answers_change(ladder, server):
    dispatch(ladder)
    size = ladder.json("calibrate", "t", "--match", 0.99, "--sample", 60, "--budget", 5, code=3)
    assert size["kept"] == 0
    for other in (("--sample", 61), ("--reference", "medium"), ("--compare", "a")):
        assert "never get a second" in ladder(*CALIBRATE, *other, code=2).err
    looser = ladder.json("calibrate", "t", "--match", 0.5, "--confidence", 0.99)
    assert (looser["confidence"], looser["kept"], asked(server).total()) == (0.94, 140, 60)
    assert ladder.bundles() == [] and len(dispatch(ladder)) == 200
    dispatch(ladder, count=201)
    assert (claim(ladder)["state"], claim(ladder)["rows"]) == ("holds", 200)
    dispatch(ladder, "--system", "Be brief.")
    assert claim(ladder)["state"] == "void"
    assert ladder.json(*CALIBRATE, "--sample", 70, code=None)["confidence"] == 0.95


@pytest.mark.slow
def test_the_operators_rows_are_outside_the_claim(ladder, server):
    rows = dispatch(ladder)
    ladder("verify", rows[0]["id"], "--accept")
    found = ladder.json(*CALIBRATE, "--auto-climb")
    assert found["rows"] == 199 and "leaves out 1 row" in found["claim"] and 0 not in asked(server)


def test_what_is_refused_before_any_call(ladder, server):
    dispatch(ladder, "--limit", 5, "--tag", "private", count=10, code=3)
    assert "5 unfinished rows" in ladder(*CALIBRATE, code=2).err
    dispatch(ladder, "--tag", "private", count=10)
    assert "will not pay" in ladder(*CALIBRATE, "--dry-run").out
    assert "0.95" in ladder("calibrate", "t", "--match", 95, code=2).err
    ladder.configure(constraints=[{"tag": "private", "forbid": "acme/large"}])
    assert "closed to the reference" in ladder(*CALIBRATE, code=2).err
    assert not asked(server) and not ladder.bundles()


@pytest.mark.slow
def test_a_check_of_form_cannot_take_a_row_back_from_the_reference(ladder, server):
    server.on("small", "billing")
    dispatch(ladder)
    ladder(*CALIBRATE, code=3)
    bundle = ladder.json("queue")["bundles"][0]
    assert "aside for its reference" in ladder("verify", bundle["parent_dispatch"], code=2).err


@pytest.mark.slow
def test_staged_rows_are_not_sent_to_a_model_that_replaced_the_reference(ladder, server):
    dispatch(ladder)
    ladder("calibrate", "t", "--match", 0.95, "--budget", 5, code=3)
    ladder.configure(providers={"acme": {"models": {"newer": prices(20, 40)}}})
    ladder.configure(routing={"tier_map": {"heavy": {"model": "newer"}}})
    server.seen.clear()
    refusal = ladder("promote", "--all", "--budget", 5, code=2).err
    assert "staged this for acme/large, but heavy is now acme/newer" in refusal
    assert server.seen == []
    ladder(*re.search(r"`ladder (stage .*?)`", refusal)[1].split())


@pytest.mark.parametrize(
    ("first", "later", "tier"),
    [
        ((), ("--min-confidence", 0.5), "heavy"),
        (("--min-confidence", 0.5), ("--contains", "bug"), "medium"),
    ],
)
def test_a_climb_that_verify_stages_follows_the_new_checks(ladder, server, first, later, tier):
    ladder.configure(policy={"max_total_attempts": 4, "cost_ceiling_multiple": 100})
    server.on("middle", "bug")
    dispatch(ladder, *first, count=2, code=None)
    assert ladder.rows("verify", "--batch", "t", *later, code=3)[0]["staged"]["tier_to"] == tier
    assert ladder.json("promote", "--all", "--budget", 5)["tier"] == tier


def test_mending_one_kind_of_check_leaves_the_others_in_force(ladder, server):
    server.on("small", lambda seen: "bug" if number(seen) else "nope")
    dispatch(ladder, "--check", "false", count=2, code=4)
    rows = ladder.rows("verify", "--batch", "t", "--check", "true", code=4)
    assert [row["status"] for row in rows] == ["unmet", "accepted"]
    replaced = ladder("verify", "--batch", "t", "--contains", "nope", code=4).err
    assert "the new checks replace --choices on the 1 row" in replaced


def test_a_second_opinion_that_is_down_is_not_blamed_on_the_check(ladder, server):
    second = {"provider": "acme", "model": "middle"}
    ladder.configure(routing={"tier_map": {"fast": {"second_opinion": second}}})
    server.on("middle", error(503))
    words = ("dispatch", "Ticket {{n}}", "--batch", ladder.batch({"n": n} for n in range(25)))
    ladder(*words, "--agree", 2, "--key", "t", code=7)
    said = ladder(*words, "--agree", 2, "--key", "t", code=7).err
    assert "lane_down" in said and "suspect" not in said


@pytest.mark.slow
def test_rows_that_a_person_filled_in_are_named_in_the_claim(ladder):
    dispatch(ladder)
    ladder("calibrate", "t", "--match", 0.97, "--budget", 5, code=3)
    staged = ladder.json("queue")["bundles"]
    for bundle in staged[:3]:
        ladder("verify", bundle["parent_dispatch"], "--set", "billing")
    assert "or were set by a person (3 rows)" in claim(ladder)["claim"]


@pytest.mark.slow
def test_a_claim_names_the_model_that_was_sampled(ladder, server):
    dispatch(ladder)
    staged = ladder.json("calibrate", "t", "--match", 0.97, "--budget", 5, code=3)["staged"]
    ladder.configure_model("large", api_name="large-2")
    server.on("large-2", "billing")
    ladder("promote", "--all", "--budget", 5, code=None)
    found = claim(ladder)
    assert "large-2" not in found["claim"] and found["exceptions"] + found["staged"] == staged


@pytest.mark.slow
def test_nothing_is_certified_if_the_prompt_changes_meanwhile(ladder, server):
    dispatch(ladder)
    server.on("large", held := Held("bug"))
    running = ladder.start(*CALIBRATE, "--json")
    held.wait()
    dispatch(ladder, "--system", "Be brief.")
    held.go.set()
    (found,) = finish(running).rows
    assert (found["status"], found["claim"]) == ("incomplete", None)
    assert not any(row["covered"] for row in ladder.rows("results", "t"))


@pytest.mark.slow
def test_dropping_a_row_and_restoring_it_gets_no_new_draw(ladder, server):
    dispatch(ladder)
    ladder(*CALIBRATE, code=None)
    first = asked(server)
    for count in (199, 200):
        dispatch(ladder, count=count, code=None)
        assert ladder.json(*CALIBRATE, code=None)["confidence"] == 0.95
    assert asked(server) == first


@pytest.mark.slow
def test_the_forecast_for_added_rows_uses_what_is_known(ladder):
    dispatch(ladder)
    ladder(*CALIBRATE, "--auto-climb")
    dispatch(ladder, count=300)
    planned = ladder(*CALIBRATE, "--dry-run").out
    assert "will not pay" not in planned and "paid answers" in planned and "% less" in planned


def test_a_report_lists_the_claims_of_its_period(ladder):
    dispatch(ladder, count=30)
    ladder(*CALIBRATE, code=None)
    ladder.age(days=10)
    assert [len(ladder.json("report", "--since", x)["calibrations"]) for x in ("7d", "all")] == [
        0,
        1,
    ]
