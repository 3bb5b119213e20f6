"""Prompts and models, compared on rows whose answers are known."""

import json

import pytest

from ladder.calibration.intervals import paired_gap
from tests.support.nights import TEAMS, Nights, number, truth
from tests.support.operator import SMALL

TRIAL = ("trial", "--batch", "gold.csv", "--gold", "team", "--lane", "fast", "--lane", "heavy")


def variant(ladder, name, **fields):
    task = {"prompt": f"{name}: {{{{text}}}}", "choices": list(TEAMS)} | fields
    return "--variant", ladder.write(f"{name}.yaml", json.dumps(task))


@pytest.fixture
def short(ladder, server):
    """The small model is wrong on every fourth row, unless it is given the long prompt."""
    rows = "".join(f"Ticket {n} <b>,{truth(n).title()}\n" for n in range(60))
    ladder.write("gold.csv", f"text,Team\n{rows}")
    server.on("small", lambda x: truth(number(x) + (number(x) % 4 == 0 and "long" not in x.prompt)))
    server.on("large", lambda seen: truth(number(seen)))
    return variant(ladder, "short")


def test_the_cheapest_choice_that_is_as_good_as_the_best_is_named(ladder, server, short):
    words = (*TRIAL, *short, *variant(ladder, "long"), "--budget", 9, "--key", "prompts")
    found = ladder.json(*words, "--html", "t.html", "-o", "outcomes.csv")
    assert [(x["variant"], x["lane"], x["rows"], x["accuracy"]) for x in found["cells"]] == [
        ("short", "acme/small", 60, 0.75),
        ("short", "acme/large", 60, 1),
        ("long", "acme/small", 60, 1),
        ("long", "acme/large", 60, 1),
    ]
    first = found["cells"][0]
    assert first["interval"] == pytest.approx([0.6277, 0.8422], abs=1e-3)
    assert first["cost_per_1000_usd"] == pytest.approx(1000 * SMALL)
    assert {(x["gold"], x["answer"], x["rows"]) for x in first["confusion"]} == {
        (truth(n), truth(n + 1), 5) for n in range(3)
    }
    assert found["choice"] == {"variant": "long", "lane": "acme/small"}
    assert "too few rows" not in found["advice"]
    page = (ladder.folder / "t.html").read_text()
    assert (page.count("<article"), page.count("&lt;b&gt;"), "Ticket 1 " in page) == (15, 15, False)
    assert "long:small" in ladder("tune", "outcomes.csv").out
    assert "Choose long on acme/small" in ladder(*words).out


def test_a_key_buys_only_what_is_new_or_was_cut_short(ladder, server, short):
    server.on("large", lambda seen: 503 if number(seen) == 59 else truth(number(seen)))
    words = (*TRIAL, *short, "--budget", 9, "--key", "prompts", "-j", 1)
    cell = ladder.json(*words, code=5)["cells"][1]
    assert (cell["accuracy"] in (1, None), cell["rows"] + cell["left_out"]) == (True, 60)
    server.on("large", lambda seen: truth(number(seen)))
    ladder("lanes", "--clear")
    server.seen.clear()
    assert [x["rows"] for x in ladder.json(*words)["cells"]] == [60, 60]
    assert len(server.seen) == cell["left_out"] > 0
    server.seen.clear()
    ladder(*words, *variant(ladder, "long"))
    assert (len(server.seen), {x.prompt[:4] for x in server.seen}) == (120, {"long"})


def test_a_choice_below_the_least_accuracy_is_not_named(ladder, short):
    ladder.write("gold.csv", "text,team\n" + "".join(f"Ticket {n},{truth(n)}\n" for n in range(8)))
    words = (*TRIAL, *short, "--budget", 9)
    assert "Add rows before you choose" in ladder.json(*words)["advice"]
    assert ladder.json(*words, "--min-accuracy", 0.8)["choice"]["lane"] == "acme/large"


def test_few_rows_are_said_to_be_too_few_and_low_accuracy_fails_ci(ladder, short):
    words = (*TRIAL, *short, "--budget", 9, "--sample", 8)
    assert "so few rows" in ladder.json(*words, "--min-accuracy", 0.1)["advice"]
    ladder(*TRIAL[:-2], *short, "--budget", 9, "--min-accuracy", 0.76, code=4)


def test_an_unreadable_or_refused_answer_is_wrong(ladder, server, short):
    server.on("small", lambda seen: "Hmm." if number(seen) % 2 else truth(number(seen)))
    (cell,) = ladder.json(*TRIAL[:-2], *short, "--budget", 9)["cells"]
    assert (cell["accuracy"], {x["answer"] for x in cell["confusion"]}) == (0.5, {"(unreadable)"})


def test_the_right_answer_is_never_sent_or_shown_to_a_check(ladder, server, short):
    peeking = variant(ladder, "peek", prompt="{{text}} {{Team}}")
    assert "right answers" in ladder(*TRIAL, *peeking, "--budget", 9, code=2).err
    ladder.batch([{"prompt": "Ticket 3", "system": "billing"}])
    check = ("--check", '! grep -q billing "$LADDER_ROW_FILE"')
    words = ("trial", "--batch", "tasks.jsonl", "--gold", "system", "--lane", "fast", *check)
    assert ladder.json(*words, "--budget", 9)["cells"][0]["accuracy"] == 1
    assert ["billing" in json.dumps(seen.body) for seen in server.seen] == [False]


def test_fields_of_json_are_compared_as_their_types(ladder, server):
    ladder.write("gold.csv", "text,u,n\n1,Yes,5.0\n2,no,5\n3,TRUE,6\n4,,\n")
    schema = {"properties": {"urgent": {"type": "boolean"}, "count": {"type": "integer"}}}
    server.on("small", '{"urgent": true, "count": 5}')
    words = ("trial", "{{text}}", "--batch", "gold.csv", "--lane", "fast", "--budget", 9)
    words += ("--schema", ladder.write("s.json", json.dumps(schema)))
    (cell,) = ladder.json(*words, "--gold", "urgent=u", "--gold", "count=n")["cells"]
    assert (cell["rows"], cell["accuracy"]) == (3, 1 / 3)
    assert {x["field"] for x in cell["confusion"]} == {"urgent", "count"}
    assert "urgent=COLUMN" in ladder(*words, "--gold", "u", code=2).err
    assert "urgent" in ladder(*words, "--gold", "urgnet=u", code=2).err


def test_a_new_prompt_is_tried_on_what_a_job_has_paid_for(ladder, server):
    nights = Nights(ladder, server)
    nights.arrive(30, "--tag", "private")
    nights.calibrate("--auto-climb")
    ladder("verify", nights.results()[0]["id"], "--set", "bug")
    words = ("trial", "New: {{text}}", "--choices", "billing,bug,account", "--gold-from", "tickets")
    ran = ladder(*words, "--lane", "heavy", "--budget", 9, "--json")
    (cell,) = ran.rows[0]["cells"]
    assert cell["rows"] == len({*nights.asked(), 0}) and "doubtful" in ran.err
    assert cell["confusion"] == [{"field": None, "gold": "bug", "answer": "billing", "rows": 1}]
    ladder.configure(constraints=[{"tag": "private", "require": ["acme"]}])
    assert "private" in ladder(*words, "--lane", "other/mini", "--budget", 9, code=2).err
    assert "mini" not in {seen.model for seen in server.seen}


def test_the_paired_test_is_mcnemars():
    assert paired_gap(9, 1, 100).p_value == pytest.approx(22 / 1024)
    assert paired_gap(0, 0, 100).p_value == 1


def test_a_lane_that_was_cut_short_is_not_called_less_accurate(ladder, server, short):
    server.on("large", lambda seen: truth(number(seen)) if number(seen) < 4 else 503)
    advice = ladder.json(*TRIAL, *short, "--budget", 9, "-j", 1, code=5)["advice"]
    assert "unfinished" in advice and "short on acme/large, which may be better" in advice


def test_a_variant_that_is_added_is_quoted_by_each_lanes_own_bills(ladder, short):
    words = (*TRIAL, *short, "--budget", 9, "--key", "prompts")
    ladder(*words)
    more = (*words, *variant(ladder, "other"))
    likely = ladder.json(*more, "--dry-run")["likely_cost_usd"]
    assert likely == pytest.approx(ladder.json(*more)["cost_usd"], rel=0.1)


def test_a_variant_that_could_never_be_right_is_refused(ladder, server, short):
    said = ladder(*TRIAL, *variant(ladder, "yes", choices=["yes", "no"]), "--budget", 9, code=2).err
    assert "none of the right answers" in said and server.seen == []
