"""Rows leave and return, and settings change. A claim stays true, and the job can always finish."""

import json
import threading
from collections import Counter

import pytest

from tests.support.nights import TEAMS, number, truth
from tests.support.server import Answer

PROMPT, OTHER_PROMPT = "Which team? {{text}}", "Pick a team. {{text}}"


class Job:
    """The cheap model is wrong on every third ticket, and gives no sign of it."""

    def __init__(self, ladder, server):
        self.ladder, self.server = ladder, server
        self.step = {"name": "team", "prompt": PROMPT, "choices": list(TEAMS), "match": 0.8}
        ladder.configure_model("small", supports_logprobs=True)
        server.on(
            "small", lambda x: Answer(truth(number(x) + (number(x) % 3 == 0)), confidence=0.9)
        )
        for model in ("middle", "large"):
            server.on(model, lambda seen: truth(number(seen)))
        self.rows(range(60))

    def rows(self, numbers, more=""):
        self.ladder.batch({"id": n, "text": f"Ticket {n}{more}"} for n in numbers)

    def run(self, budget=9, code=0, **changes):
        self.step = {name: x for name, x in (self.step | changes).items() if x is not None}
        keys = {"batch": "tasks.jsonl", "id_column": "id", "steps": [self.step]}
        path = self.ladder.write("job.json", json.dumps(keys))
        return self.ladder("run", path, "--budget", budget, "--auto-climb", code=code)

    def stop_during_the_audits(self, **changes):
        self.run(match=None)
        self.run(budget=0.05, code=None, match=0.8, **changes)
        assert self.claims()[-1]["state"] != "holds"

    def results(self, status=None):
        return [x for x in self.ladder.rows("results", "job/team") if status in (None, x["status"])]

    def claims(self):
        return self.ladder.json("report", "--batch", "job")["calibrations"]

    def judge(self, rows):
        for row in rows:
            self.ladder("verify", row["id"], "--set", truth(int(row["key"])))

    def review_until_done(self, **changes):
        for _ in range(10):
            if not self.run(code=None, **changes).code:
                return
            self.judge(self.results("needs_review"))
        raise AssertionError(self.claims())

    def bought_twice(self):
        bought = Counter((x.model, x.prompt.splitlines()[0]) for x in self.server.seen)
        return [request for request, count in bought.items() if count > 1]


@pytest.fixture
def job(ladder, server):
    return Job(ladder, server)


@pytest.mark.parametrize("meanwhile", ["another prompt", "other text", "prune"])
def test_a_reviewers_change_of_mind_always_reaches_the_claim(job, ladder, meanwhile):
    job.run(reference="person", code=3)
    sample = job.results("needs_review")
    for row in sample:
        ladder("verify", row["id"], "--accept")
    job.run()
    claimed = job.claims()
    if meanwhile == "prune":
        ladder.age(40)
        ladder("prune", "--older-than", "30d")
    else:
        job.rows(range(60), more="!" * (meanwhile == "other text"))
        job.run(prompt=OTHER_PROMPT if meanwhile == "another prompt" else PROMPT, code=None)
        job.rows(range(60))
    job.run(prompt=PROMPT)
    assert job.claims() == claimed
    assert all(row["covered"] for row in job.results())
    keys = {row["key"] for row in sample}
    job.judge(row for row in job.results() if row["key"] in keys)
    assert "A reviewer has since refused" in job.claims()[0]["claim"]


def test_a_new_min_confidence_does_not_buy_the_references_answers_again(job):
    job.run(standing=True)
    before = [row["answer"] for row in job.results() if row["tier"] == "heavy"]
    job.run(min_confidence=0.3)
    assert [row["answer"] for row in job.results() if row["tier"] == "heavy"] == before
    assert not job.bought_twice()


@pytest.mark.parametrize("standing", [True, None])
def test_rows_that_were_away_when_they_were_decided_go_up_once_they_are_back(job, standing):
    job.stop_during_the_audits(standing=standing)
    job.rows(range(30, 70))
    job.run()
    job.rows(range(70))
    job.run()
    assert {claim["state"] for claim in job.claims()} == {"holds"}
    assert not job.bought_twice()


def test_the_rows_of_an_ended_claim_go_up_once_its_prompt_is_back(job):
    job.stop_during_the_audits(standing=True)
    job.run(prompt=OTHER_PROMPT)
    job.run(prompt=PROMPT)
    assert {claim["state"] for claim in job.claims()} == {"holds"}


def test_a_kept_row_that_is_rejected_later_comes_back_to_the_reviewer(job, ladder, server):
    server.on("small", lambda seen: truth(number(seen)))
    job.rows(range(100))
    job.review_until_done(reference="person", standing=True)
    query = "SELECT key FROM chains JOIN claim_rows ON chain_id = id WHERE kept ORDER BY rank"
    key = ladder.sql(query)[0][0]
    ladder("verify", key, "--batch", "job", "--reject", "wrong team", code=3)
    ladder("promote", "--all", "--budget", 9)
    job.run(code=3)
    assert [row["key"] for row in job.results("needs_review")] == [key]


def test_an_unfinished_sample_is_not_forgotten_when_a_newer_one_is_drawn(job, ladder):
    def add(numbers, prompt):
        job.rows(numbers)
        labels = ("--choices", ",".join(TEAMS))
        ladder("dispatch", prompt, "--batch", "tasks.jsonl", *labels, "--key", "k", "--append")

    def calibrate(budget):
        words = ("calibrate", "k", "--match", 0.8, "--auto-climb", "--budget", budget)
        return ladder.json(*words, code=None)["status"]

    add(range(60), PROMPT)
    assert calibrate(0.05) == "incomplete"
    add(range(60, 120), OTHER_PROMPT)
    assert [calibrate(9), calibrate(9)] == ["incomplete", "certified"]
    assert all(row["covered"] for row in ladder.rows("results", "k"))


def test_a_target_that_no_row_was_tested_for_is_not_reported_as_certified(job, ladder):
    job.run(standing=True)
    ran = ladder("calibrate", "job", "--match", 0.99, "--budget", 9, "--json")
    assert ran.rows[0]["match"] == 0.8 and "no new row was calibrated" in ran.err


@pytest.mark.parametrize(("first", "then"), [("person", "heavy"), ("heavy", "medium")])
def test_an_unfinished_sample_can_be_given_up_for_another_reference(job, first, then):
    job.stop_during_the_audits(reference=first)
    assert "With --standing" in job.run(reference=then, code=2).err
    assert "is given up" in job.run(standing=True).err
    (claim,) = job.claims()
    assert (claim["state"], claim["reference"], claim["exceptions"]) == ("holds", then, 0)
    assert len(job.results("accepted")) == claim["rows"] == 60


@pytest.mark.parametrize("judged", [0, 3])
def test_a_reviewers_standing_claim_that_kept_nothing_is_given_up_for_a_model(job, judged):
    job.run(reference="person", standing=True, code=3)
    job.judge(job.results("needs_review")[-judged:] if judged else [])
    assert "is given up" in job.run(reference="heavy").err
    (claim,) = job.claims()
    assert (claim["state"], claim["reference"], claim["rows"]) == ("holds", "heavy", 60 - judged)
    assert len(job.results("accepted")) == 60 and not job.bought_twice()


def test_a_reviewers_claim_that_kept_nothing_is_given_up_even_if_it_has_ended(job):
    job.run(reference="person", standing=True, code=3)
    job.run(match=0.85, code=3)
    assert "is given up" in job.run(reference="heavy").err
    assert len(job.results("accepted")) == 60 and not job.bought_twice()


def test_a_row_that_was_pruned_and_calibrated_again_is_counted_once(job, ladder):
    job.run(standing=True)
    job.run(prompt=OTHER_PROMPT)
    ladder.age(40)
    job.run()
    ladder("prune", "--older-than", "30d")
    job.run(prompt=PROMPT)
    job.judge(job.results()[:1])
    job.run(prompt=OTHER_PROMPT)
    job.run(prompt=PROMPT)
    assert sum("set by a person (1 row)" in x["claim"] for x in job.claims()) == 1


def test_a_rename_waits_for_a_calibration_that_is_under_way(job, ladder, server, api):
    job.run(match=None)
    job.step["name"] = "group"
    renaming, first = threading.Thread(target=job.run), threading.Lock()

    def audit(seen):
        if first.acquire(blocking=False):
            renaming.start()
            renaming.join(3)  # time enough to rename the step, if nothing held it up
        return truth(number(seen))

    server.on("large", audit)
    api.calibrate("job/team", match=0.8, budget=9, auto_climb=True)
    renaming.join()
    assert [x["state"] for x in job.claims()] == ["holds"] and not job.bought_twice()


def test_a_reviewers_standing_claim_that_was_relied_on_keeps_its_rows(job, server):
    server.on("small", lambda seen: Answer(truth(number(seen)), confidence=0.9))
    job.rows(range(150))
    job.review_until_done(reference="person", standing=True)
    job.rows(range(200))
    job.run(code=3)
    assert "has ended" in job.run(reference="heavy", code=3).err
    job.review_until_done()
    assert [(x["state"], x["rows"]) for x in job.claims()] == [("holds", 200)]


def test_an_unfinished_sample_is_not_given_up_for_the_same_reference(job):
    job.stop_during_the_audits()
    job.run(standing=True)
    assert [claim["method"] for claim in job.claims()] == ["sample"]


@pytest.mark.parametrize("added", [0, 60])
def test_pruned_rows_do_not_stop_a_first_claim(job, ladder, added):
    job.run(match=None)
    ladder.age(40)
    ladder("prune", "--older-than", "30d")
    job.rows(range(60 + added))
    job.run(match=0.8)
    assert sum(claim["rows"] for claim in job.claims()) == added


def test_a_void_sample_that_was_never_finished_stops_nothing(job):
    job.run(reference="person", code=3)
    job.rows(range(1, 60))
    job.run(reference="heavy", prompt=OTHER_PROMPT)
    job.run()
    assert [claim["state"] for claim in job.claims()] == ["holds"]


def test_rows_that_were_promoted_for_a_sample_that_is_given_up_still_reach_the_reviewer(
    job, ladder
):
    job.run(match=None)
    job.run(match=0.8, budget=0.001, code=None)
    job.run(reference="person", standing=True, code=3)
    ladder("promote", "--all", "--budget", 9)
    job.review_until_done()
    assert [claim["state"] for claim in job.claims()] == ["holds"]


def test_a_run_reports_the_earlier_nights_rows_that_it_promoted(job, ladder, server):
    server.on("small", lambda seen: truth(number(seen)) if number(seen) % 10 else "no idea")
    keys = {"batch": "tasks.jsonl", "id_column": "id", "append": True, "steps": [job.step]}
    words = ("run", ladder.write("job.json", json.dumps(keys)), "--budget", 9)
    assert ladder.json(*words, code=3)["statuses"]["staged"]
    job.rows([])
    assert ladder.json(*words, "--auto-climb")["statuses"] == {"accepted": 60}


def test_the_quote_for_a_new_prompt_counts_the_sample_that_it_will_get(job, ladder):
    job.rows(range(300))
    job.run()
    ladder.write("job.json", (ladder.folder / "job.json").read_text().replace(PROMPT, OTHER_PROMPT))
    (step,) = ladder.json("run", "job.json", "--dry-run")["steps"]
    job.run(prompt=OTHER_PROMPT)
    sampled = "SELECT count(*) FROM claim_rows WHERE sampled GROUP BY claim_id ORDER BY claim_id"
    assert step["audits"] == ladder.sql(sampled)[-1][0]
