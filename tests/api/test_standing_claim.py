"""A claim that carries on from night to night."""

import json
import math
import time

import pytest

from tests.support.batch_service import use_batches
from tests.support.nights import Nights, number, truth
from tests.support.operator import LARGE, eventually, finish
from tests.support.server import Answer, Held, Raw


@pytest.fixture
def nights(ladder, server):
    return Nights(ladder, server)


@pytest.fixture
def running(nights):
    """A claim over 80 rows, none of which waits."""
    nights.arrive(80)
    assert nights.calibrate("--auto-climb", code=0)["standing"]["rows"] == 80
    return nights


@pytest.mark.slow
def test_three_nights(nights, ladder):
    for night in range(1, 4):
        said = nights.arrive(60, "-q").err
        assert ("no claim covers 60 rows" in said) == (night > 1)
        before = nights.asked().total()
        found = nights.calibrate()
        assert found["rows"] == found["sample"] + found["kept"] + found["staged"] == 60
        assert found["sample"] == nights.asked().total() - before
        assert found["cost_usd"] == pytest.approx(found["sample"] * LARGE)
        standing = found["standing"]
        assert set(standing) == {
            "rows",
            "audited",
            "staged",
            "match",
            "confidence",
            "since",
            "claim",
        }
        assert (standing["rows"], standing["staged"]) == (60 * night, found["staged"])
        waits = f"Once the reference has answered the {found['staged']} waiting row"
        assert standing["claim"].startswith(waits if found["staged"] else "With 95% confidence")
        nights.promote()
    today = time.strftime("%Y-%m-%d", time.gmtime())
    (claim,) = nights.claims()
    assert f"at least 80% of the 180 answers delivered since {today} match" in claim["claim"]
    assert "running total" in claim["claim"] and claim["state"] == "holds"
    rows = nights.results()
    assert all(row["covered"] for row in rows) and set(nights.asked().values()) == {1}
    assert sum(row["answer"] == truth(int(row["key"])) for row in rows) >= 0.8 * 180
    assert sum(row["tier"] == "fast" for row in rows) > 60


@pytest.mark.slow
def test_a_night_of_one_row_works_and_a_night_of_none_is_free(running, ladder, server):
    running.arrive(1)
    assert [row["covered"] for row in running.results()][-2:] == [True, False]
    assert running.calibrate("--auto-climb", code=0)["standing"]["rows"] == 81
    server.seen.clear()
    ladder.write("empty.csv", "id,text\n")
    ladder("dispatch", "{{text}}", "--batch", "empty.csv", "--append", "--key", "tickets")
    found = ladder.json("calibrate", "tickets", "--match", 0.8)
    assert (found["rows"], found["cost_usd"], found["standing"]["rows"]) == (0, 0, 81)
    assert server.seen == []


@pytest.mark.slow
def test_a_first_batch_keeps_its_own_claim(nights, ladder):
    words = ("calibrate", "tickets", "--match", 0.8, "--budget", 9, "--auto-climb")
    nights.arrive(80)
    assert ladder.json(*words)["standing"] is None
    nights.arrive(30)
    said = ladder(*words).out
    assert "the 80 answers calibrated" in said and "the 30 answers delivered" in said
    assert "110 answers" not in said
    assert [(x["method"], x["state"]) for x in nights.claims()] == [
        *(("sample", "holds"), ("standing", "holds"))
    ]


def test_with_nothing_to_rank_by_standing_is_suggested_before_any_draw(nights, ladder, server):
    server.on("small", "bug")
    nights.arrive(20)
    assert "--standing" in ladder("calibrate", "tickets", "--match", 0.8, code=2).err
    assert ladder.sql("SELECT * FROM claims") == []


@pytest.mark.parametrize(
    ("arrival", "flags", "why"),
    [
        ({"prompt": "Team? {{text}}"}, (), "the prompt or the labels"),
        ({"labels": "billing,bug,account,other"}, (), "the prompt or the labels"),
        ({}, ("--reference", "medium"), "the reference"),
        ({}, ("--match", 0.7), "--match"),
        ({}, ("--confidence", 0.9), "--confidence"),
    ],
)
def test_a_change_ends_the_claim_and_its_rows_stay_under_it(nights, ladder, arrival, flags, why):
    nights.server.on("middle", lambda seen: truth(number(seen)))
    nights.arrive(10)
    nights.calibrate("--auto-climb")
    nights.arrive(5, **arrival)
    assert "would end the standing claim" in ladder(*nights.calibration(*flags), "--dry-run").out
    ran = ladder(*nights.calibration(*flags), "--auto-climb", "-q")
    assert f"the standing claim has ended, since {why} changed" in ran.err
    assert [(x["rows"], x["state"]) for x in nights.claims()] == [(10, "holds"), (5, "holds")]


@pytest.mark.slow
def test_the_claim_counts_what_people_did_to_its_rows(running, ladder):
    kept = [row for row in running.results() if row["tier"] == "fast"]
    ladder("verify", kept[0]["id"], "--set", "bug")
    ladder("verify", kept[1]["id"], "--reject", "no", code=None)
    ladder(*running.words([int(kept[2]["key"])], more=", edited"), "--append")
    assert running.calibrate("--auto-climb", code=None)["standing"]["rows"] == 81
    claim = running.claims()[0]["claim"]
    assert "set by a person (1 row)" in claim and "except for 1 row" in claim
    assert "1 answer that your table no longer has" in claim


def test_discarded_rows_are_exceptions(nights, ladder):
    nights.arrive(10)
    assert nights.calibrate(code=3)["staged"] == 10
    ladder("discard", "--all")
    assert "except for 10 rows that you discarded" in nights.claims()[0]["claim"]


@pytest.mark.slow
def test_rows_that_leave_and_return_get_no_second_draw(running, ladder):
    coins, asked = running.coins(), running.asked()
    for count in (40, 80):
        ladder(*running.words(range(count)))
        assert running.calibrate(code=0)["standing"]["rows"] == 80
    assert (running.coins(), running.asked()) == (coins, asked)
    assert "no longer has" not in running.claims()[0]["claim"]


@pytest.mark.parametrize(("trouble", "code"), [("budget", 6), ("outage", 5)])
@pytest.mark.slow
def test_a_run_that_is_cut_short_goes_on_with_the_same_coins(nights, ladder, trouble, code):
    nights.arrive(100)
    script = lambda seen: truth(number(seen))  # noqa: E731
    nights.server.on("large", *[script] * 3, script if trouble == "budget" else 402)
    first = nights.calibrate("-j", 1, "--budget", 0.05 if trouble == "budget" else 9, code=code)
    coins, covered = nights.coins(), sum(row["covered"] for row in nights.results())
    assert first["status"] == "incomplete" and 0 < covered < 100
    assert first["standing"]["claim"].startswith(f"Once another run has decided {100 - covered} ")
    assert first["staged"] <= ladder.json("queue")["count"]
    nights.server.on("large", script)
    ladder("lanes", "--clear")
    assert nights.calibrate("--auto-climb", code=0)["status"] == "certified"
    assert coins <= nights.coins() and all(row["covered"] for row in nights.results())
    assert nights.asked().total() - len(nights.asked()) == (trouble == "outage")


@pytest.mark.slow
def test_audits_that_were_discarded_are_no_sign_of_drift(nights, ladder):
    nights.arrive(60)
    nights.calibrate("--budget", 0, code=6)
    ladder("discard", "--all")
    ran = ladder(*nights.calibration("--budget", 0), code=None)
    assert "agreement" not in ran.out and "far more often" not in ran.err and not nights.asked()


def test_unfinished_rows_are_left_for_a_later_run(nights):
    nights.arrive(10, "--limit", 6, code=3)
    assert nights.calibrate("--auto-climb")["standing"]["rows"] == 6
    nights.arrive(1)
    assert nights.calibrate("--auto-climb")["standing"]["rows"] == 11


@pytest.mark.slow
def test_a_nights_audits_go_in_one_provider_batch(nights, ladder, server):
    nights.arrive(120)
    service = use_batches(ladder, server)
    first = nights.calibrate("--provider-batch", code=3)
    assert (first["status"], len(service.batches), len(nights.coins())) == ("incomplete", 1, 120)
    assert nights.calibrate("--provider-batch", code=3)["staged"] == ladder.json("queue")["count"]
    service.end()
    found = nights.calibrate("--provider-batch")
    assert (found["status"], len(service.batches)) == ("certified", 1)
    assert found["standing"]["audited"] == nights.asked().total() > 0


@pytest.mark.slow
def test_overlapping_runs_draw_once(nights, ladder, server):
    nights.arrive(80)
    server.on("large", held := Held("bug"))
    first = ladder.start(*nights.calibration("--auto-climb"))
    held.wait()
    second = ladder.start(*nights.calibration("--auto-climb"))
    eventually(lambda: second.poll() is None)
    held.go.set()
    assert [finish(each).code for each in (first, second)] == [0, 0]
    assert set(nights.asked().values()) == {1} and nights.claims()[0]["rows"] == 80


def test_a_constraint_keeps_rows_from_the_reference(nights, ladder):
    nights.arrive(5, "--tag", "private")
    ladder.configure(constraints=[{"tag": "private", "forbid": "acme/large"}])
    assert "closed to the reference" in ladder(*nights.calibration(), code=2).err
    assert not nights.asked()


@pytest.mark.slow
def test_prune_keeps_the_claim_and_forgets_what_was_learned(running, ladder):
    running.arrive(5)
    running.calibrate("--auto-climb")
    (before,) = running.claims()
    assert list((ladder.state / "learned").iterdir())
    ladder("prune", "--older-than", "0d")
    assert running.claims() == [before] and not (ladder.state / "learned").exists()
    running.arrive(5)
    assert "no answer is paid for yet" in ladder(*running.calibration("--dry-run")).out
    assert running.calibrate("--auto-climb", code=0)["standing"]["rows"] == 90


@pytest.mark.slow
def test_each_run_says_what_it_is_worth(running, ladder, api):
    running.arrive(80)
    planned = api.calibrate("tickets", match=0.8, dry_run=True)
    assert planned.status == "planned" and 0 < planned.likely_cost_usd < planned.max_cost_usd
    assert "In the long run" in planned.lines[1] and not api.results("tickets")[-1].covered
    found = api.calibrate("tickets", match=0.8, budget=9, auto_climb=True)
    said = " ".join(found.lines)
    assert "This command spent $0." in said and "% less" in said and found.standing.rows == 160


@pytest.mark.slow
def test_drift_warns_and_notifies_once(nights, ladder, server):
    ladder.configure(notify={"command": "cat >> events"})
    nights.arrive(300)
    nights.calibrate("--auto-climb")
    server.on("small", lambda seen: Answer(truth(number(seen) + 1), confidence=0.999))
    said = ""
    for _ in range(3):
        nights.arrive(100)
        said += ladder(*nights.calibration("--auto-climb", "-q")).err
    causes = [json.loads(x)["cause"] for x in (ladder.folder / "events").read_text().splitlines()]
    assert causes.count("drift") == said.count("far more often") == 1
    assert sum(row["tier"] == "heavy" for row in nights.results()[-100:]) > 70


SCHEMA = json.dumps(
    {
        "type": "object",
        "properties": {
            "team": {"enum": ["billing", "bug", "account"]},
            "urgent": {"type": "boolean"},
            "reason": {"type": "string"},
        },
    }
)


def with_fields(seen):
    n, is_cheap = number(seen), seen.model == "small"
    team = truth(n + (is_cheap and n % 10 == 0))
    parts = {'{"team": "': 1, team: 0.5 if n % 10 == 0 else 0.99, '", "urgent":': 1, " true": 0.9}
    parts |= {', "reason": "': 1, f"says {seen.model}": 0.001, '"}': 1}
    choice = {"message": {"content": "".join(parts)}, "finish_reason": "stop"}
    if seen.body.get("logprobs"):
        tokens = [{"token": text, "logprob": math.log(p)} for text, p in parts.items()]
        choice["logprobs"] = {"content": tokens}
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return Raw(200, json.dumps({"choices": [choice], "usage": usage}))


@pytest.fixture
def extract(nights, ladder, server):
    server.on("small", with_fields)
    server.on("large", with_fields)

    def dispatch(count, *more, code=0):
        rows = ladder.batch({"n": n} for n in range(count))
        words = ("Ticket {{n}}", "--batch", rows, "--schema", SCHEMA, "--key", "tickets")
        return ladder.rows("dispatch", *words, *more, code=code)

    return dispatch


def test_each_label_field_has_its_own_confidence(extract):
    row = extract(2)[1]
    assert row["field_confidence"] == pytest.approx({"team": 0.99, "urgent": 0.9})
    assert row["confidence"] < 0.001


@pytest.mark.slow
def test_min_confidence_judges_the_whole_answer_unless_fields_are_named(extract):
    rows = extract(2, "--min-confidence", 0.8, "--compare", "team", code=4)
    assert [row["status"] for row in rows] == ["unmet", "accepted"]
    assert {row["status"] for row in extract(2, "--min-confidence", 0.8, code=4)} == {"unmet"}


@pytest.mark.slow
def test_a_misspelt_field_does_not_end_the_claim(extract, nights, ladder):
    extract(5)
    nights.calibrate("--compare", "team", "--auto-climb")
    assert "'team'" in ladder(*nights.calibration("--compare", "tema"), code=2).err
    assert nights.calibrate()["standing"]["rows"] == 5


@pytest.mark.slow
def test_free_text_is_pointed_out_first_and_can_be_left_out_of_a_sample_later(extract, ladder):
    extract(100)
    words = ("calibrate", "tickets", "--match", 0.8)
    assert "--compare team --compare urgent" in ladder(*words, code=2).err
    whole = ladder.json(*words, "--budget", 9, code=3)
    assert whole["mismatches"] == whole["sample"] and whole["field_agreement"]["urgent"] == 1
    ran = ladder(*words, "--compare", "team", "--compare", "urgent", "--json", code=None)
    (narrow,) = ran.rows
    assert (narrow["confidence"], narrow["cost_usd"]) == (0.9, 0) and narrow["kept"] > whole["kept"]
    assert "By field" in ran.err and "reason" not in narrow["field_agreement"]
