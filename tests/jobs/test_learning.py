"""A step's student answers rows for nothing, under the step's claim."""

import json
import re

import pytest

from ladder.calibration import neighbours
from tests.support.learning_job import WORDS, LearningJob
from tests.support.nights import number, truth
from tests.support.operator import LARGE, SMALL


@pytest.fixture
def job(ladder, server):
    job = LearningJob(ladder, server)
    assert len(job.night(60, "--auto-climb")) == 60
    return job


def test_a_sure_student_spares_the_cheap_call_and_the_bill_falls(ladder, job):
    ladder.age(1)
    assert job.night(90, "--auto-climb") == set()
    learned = job.learned()
    assert {(x["status"], x["chain_cost_usd"], x["covered"]) for x in learned} == {
        ("accepted", 0, True)
    }
    assert all(x["answer"] == truth(int(x["key"])) for x in job.results())
    assert re.search(r"had learned from \d\d paid answers", ladder("show", learned[0]["id"]).out)
    first, second = job.ran.rows[0]["steps"][0]["nights"]
    assert (first["answered_by"]["student"], second["answered_by"]["student"]) == (0, len(learned))
    report = ladder.json("report", "--batch", "job")
    assert report["nights"] == [first, second]
    assert report["top_rung"]["estimated_cost_usd"] == pytest.approx(150 * LARGE)
    assert f"student {len(learned) / 90:.0%}" in ladder("run", "job.json", "--budget", 1).err


def test_a_learned_answer_goes_nowhere_until_the_claim_covers_it(ladder, server, job):
    job.later = [{"name": "reply", "prompt": "Ticket {{id}} is for {{team}}"}]
    job.night(0)
    server.on("large", 503)
    job.night(60, code=5)
    waiting = [x for x in job.learned() if not x["covered"]]
    assert len(waiting) > 30
    assert {(x["answer"], x["best_text"]) for x in waiting} == {(None, None)}
    pending = next(x for x in waiting if x["status"] == "pending")
    ladder("verify", pending["id"], code=3)
    ladder("verify", "--batch", "job/team", "--not-contains", "z", code=None)
    ladder("show", pending["id"], "--answer", code=2)
    job.night(0, code=5)
    table = {str(x["id"]): x for x in map(json.loads, (ladder.folder / "out.jsonl").open())}
    assert {(table[x["key"]]["team"], table[x["key"]]["reply"]) for x in waiting} == {(None, None)}
    server.on("large", lambda seen: truth(number(seen)))
    ladder("lanes", "--clear")
    assert job.night(0, "--auto-climb") == set()
    assert job.ran.rows[0]["statuses"] == {"unverified": 120}


def test_a_step_that_loses_its_claim_asks_about_the_rows_that_waited(server, job):
    server.on("large", 503)
    job.night(30, code=5)
    pending = {int(x["key"]) for x in job.learned() if x["status"] == "pending"}
    job.step |= {"match": None, "learn": None}
    assert job.night(0, code=None) == pending != set()


def test_an_answer_that_fails_a_check_goes_to_the_cheap_model_with_no_feedback(ladder, server, job):
    job.step["check"] = 'grep -qv bug || ! grep -q "Ticket 61" "$LADDER_ROW_FILE"'
    server.on("small", "billing")
    assert job.night(3, "--auto-climb", code=None) == {61}
    assert "failed" not in server.seen[0].prompt and "exit" not in server.seen[0].prompt


def test_the_student_overrules_a_cheap_model_where_it_is_fairly_sure(
    ladder, server, job, monkeypatch
):
    monkeypatch.setattr("ladder.calibration.ranking._SURE", 9)
    server.on("small", "bug")
    assert len(job.night(60, "--auto-climb")) == 60
    assert all(x["answer"] == truth(int(x["key"])) for x in job.results())
    assert {x["chain_cost_usd"] for x in job.learned()} == {SMALL}


def test_an_overruled_answer_is_not_bought_again_when_the_step_stops_learning(
    server, job, monkeypatch
):
    monkeypatch.setattr("ladder.calibration.ranking._SURE", 9)
    server.on("small", "bug")
    server.on("large", 503)
    job.night(60, code=5)
    pending = {x["key"] for x in job.learned() if x["status"] == "pending"}
    job.step |= {"match": None, "learn": None}
    assert job.night(0, code=None) == set()
    assert {x["answer"] for x in job.results() if x["key"] in pending} == {"bug"}


def test_it_answers_with_every_field_of_a_schema(ladder, server):
    fields = {"team": {"enum": list(WORDS)}, "urgent": {"type": "boolean"}}
    job = LearningJob(ladder, server, choices=None, schema={"properties": fields}, compare="team")
    for model in ("small", "large"):
        server.on(
            model, lambda x: json.dumps({"team": truth(number(x)), "urgent": "crash" in x.prompt})
        )
    job.night(60, "--auto-climb")
    job.night(60, "--auto-climb")
    found = {x["answer"] for x in job.learned()}
    assert found == {json.dumps({"team": x, "urgent": x == "bug"}) for x in WORDS}


def test_corrections_outweigh_the_reference(ladder, job):
    job.night(60, "--auto-climb")
    for row in [x for x in job.results() if x["answer"] == "bug"][:4]:
        ladder("verify", row["id"], "--set", "account")
    job.night(30, "--auto-climb")  # whose audits say `bug` again, after the corrections
    job.night(30, "--auto-climb")
    proposed = ladder.sql("SELECT text FROM attempts WHERE lane = 'learned' AND chain_id > 150")
    assert proposed and ("bug",) not in proposed


def test_a_rejected_learned_answer_climbs_to_a_model(ladder, job):
    job.night(60, "--auto-climb")
    staged = ladder.json("verify", job.learned()[0]["id"], "--reject", "no", code=3)["staged"]
    assert ladder.json("promote", staged["id"])["tier"] == "fast"


def test_a_new_prompt_starts_a_new_student_and_a_lost_cache_does_not(ladder, job):
    for file in (ladder.state / "learned").iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    assert job.night(9, "--auto-climb") == set()
    job.step["prompt"] = "Now, which team? {{text}}"
    assert len(job.night(9, "--auto-climb")) == 9


def test_it_forgets_rows_that_are_pruned(ladder, job):
    ladder.age(10)
    ladder("prune", "--older-than", "5d")
    assert len(job.night(9, "--auto-climb")) == 9


def test_a_large_first_run_learns_as_it_goes(ladder, server, monkeypatch):
    monkeypatch.setattr("ladder.plans.run._FIRST_LESSON", 40)
    assert len(LearningJob(ladder, server).night(120, "--auto-climb")) == 40


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"match": None}, "Add `match`"),
        ({"choices": None}, "needs `choices`"),
        (
            {"choices": None, "schema": {"properties": {"why": {"type": "string"}}}},
            "why is neither",
        ),
        ({"learn": "wrods"}, "should be true, words"),
        ({"learn": "."}, "is not an embedding model"),
    ],
)
def test_a_step_that_cannot_learn_is_refused_before_any_call(ladder, server, change, said):
    job = LearningJob(ladder, server, **change)
    job.night(3, code=2)
    assert said in job.ran.err and not server.seen


def test_neighbours_keep_a_fixed_number_of_examples_and_a_persons_longest(monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_EXAMPLES", 10)
    student = neighbours.Neighbours(lambda text: neighbours.np.eye(2, dtype="float32")[int(text)])
    student.learn(0, "0", {"": "mine"}, is_a_persons=True)
    for row in range(1, 50):
        student.learn(row, str(row % 2), {"": "theirs"}, is_a_persons=False)
    (copy := neighbours.Neighbours(student._embed)).restore(saved := student.to_bytes())
    assert len(json.loads(saved.partition(b"\n")[0])) == 10
    assert copy.scores("0")["", "mine"] > copy.scores("0")["", "theirs"]


@pytest.mark.slow
def test_the_claim_holds_when_the_labels_change_their_meaning(ladder, server, job):
    """The student goes on being sure, and is now wrong on every row."""
    job.night(240, "--auto-climb")
    server.on("large", lambda seen: truth(number(seen) + 1))
    for _ in range(4):
        job.night(75, "--auto-climb")
        rows = [(int(x["key"]), x["answer"]) for x in job.results()]
        wrong = sum(answer != truth(n + (n >= 300)) for n, answer in rows)
        assert wrong <= 0.25 * len(rows)  # the claim is 80%, and may fail in one run of twenty
