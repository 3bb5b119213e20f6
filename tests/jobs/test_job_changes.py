"""Steps and job files are added, renamed and moved. Nothing is lost or bought twice."""

import csv
import json
import shutil

import pytest

from ladder.errors import UsageError
from tests.support.operator import KEY


def step(name, prompt, **keys):
    return {"name": name, "prompt": prompt, "not_contains": "BAD"} | keys


FIRST, SECOND = step("a", "one {{text}}"), step("b", "two {{a}}")


class Job:
    def __init__(self, ladder, server, path="job.yaml"):
        self.ladder, self.server, self.path = ladder, server, ladder.folder / path
        self.keys = {"batch": "in.csv", "id_column": "id", "output": "out.csv"}
        for model in ("small", "middle", "large"):
            server.on(model, lambda seen: f"{seen.model}({seen.prompt.splitlines()[0]})")

    def rows(self, *texts, first=1):
        lines = "".join(f"r{n},{text}\n" for n, text in enumerate(texts, first))
        self.ladder.write(self.path.with_name("in.csv"), f"id,text\n{lines}")

    def write(self, *steps, **keys):
        self.keys |= keys | ({"steps": steps} if steps else {})
        self.ladder.write(self.path, json.dumps(self.keys))

    def run(self, *steps, flags=(), code=0, **keys):
        """Returns the prompts that it sent."""
        self.write(*steps, **keys)
        before = len(self.server.seen)
        self.said = self.ladder("run", self.path, "--budget", 9, *flags, code=code).err
        return sorted(seen.prompt.splitlines()[0] for seen in self.server.seen[before:])

    def table(self, name="out.csv"):
        with self.path.with_name(name).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def column(self, name):
        return [row[name] for row in self.table()]

    def edit(self, column, text, name="out.csv", code=0):
        """Changes the first row's cell, and gives the table back."""
        rows = self.table(name)
        rows[0][column] = text
        with (path := self.path.with_name(name)).open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return self.ladder("verify", "--table", path, code=code)

    def correct(self, name):
        self.ladder("verify", "r1", "--batch", f"job/{name}", "--set", "Mine")


@pytest.fixture
def job(ladder, server):
    job = Job(ladder, server)
    job.rows("x", "y")
    return job


@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize("is_staged", [False, True])
def test_prune_leaves_the_answers_of_rows_that_only_wait(job, ladder, append, is_staged):
    second = SECOND | ({"not_contains": "one y"} if is_staged else {})
    job.run(FIRST, second, append=append, code=None)
    job.correct("b")
    ladder.age(40)
    job.run(step("new", "new {{text}}"), FIRST, second, flags=("--budget", 0), code=None)
    assert ladder.json("prune", "--older-than", "30d")["chains"] == 0
    assert job.run(code=None) == ["new x", "new y"]
    assert job.column("b")[0] == "Mine"


def test_an_earlier_nights_rows_keep_their_answers_through_a_wait(job, ladder):
    job.run(FIRST, SECOND, append=True)
    job.rows("z", first=3)
    job.run(FIRST, edited := step("b", "again {{a}}"))
    before = job.column("b")
    asked = job.run(FIRST, step("new", "new {{text}}"), edited, flags=("--limit", 1), code=3)
    assert asked + job.run() == ["new x", "new y", "new z"]
    assert job.column("b") == [x["answer"] for x in ladder.rows("results", "job/b")] == before


def test_a_row_that_waited_is_asked_again_if_what_it_uses_has_changed(job, ladder):
    job.run(FIRST, SECOND)
    job.run(step("a", "uno {{text}}"), SECOND, flags=("--budget", 0), code=None)
    assert job.column("b") == ["", ""] and not ladder.rows("results", "job/b")
    assert job.run() == ["two small(uno x)", "two small(uno y)", "uno x", "uno y"]


def test_a_rename_keeps_what_earlier_nights_asked_with_an_earlier_prompt(job):
    job.run(FIRST, SECOND, append=True)
    job.rows("z", first=3)
    job.run(FIRST, step("b", "again {{a}}"))
    before = job.column("b")
    assert job.run(step("c", "one {{text}}"), step("b", "again {{c}}")) == []
    assert job.column("b") == before


def test_a_correction_outlives_a_rename_that_reorders_what_its_step_reads(job):
    job.run(FIRST, step("b", "two {{a}} {{text}}"))
    job.correct("b")
    job.run(renamed := step("z", "one {{text}}"), step("b", "two {{z}} {{text}}"))
    assert "sets aside" not in job.said
    job.run(renamed, step("b", "again {{z}} {{text}}"))
    assert job.column("b")[0] == "Mine"


def test_a_step_can_take_a_name_that_the_job_once_had(job):
    job.run(step("a", "old {{text}}"))
    job.run(step("b", "new {{text}}"))
    job.correct("b")
    assert (job.run(step("a", "new {{text}}")), job.column("a")[0]) == ([], "Mine")


def test_a_step_can_swap_names_with_one_that_no_row_has_reached(job):
    never = {"where": {"text": "never"}}
    job.run(FIRST, step("b", "two {{text}}", **never))
    job.correct("a")
    assert job.run(step("b", "one {{text}}"), step("a", "two {{text}}", **never)) == []
    assert job.column("b")[0] == "Mine"


def test_of_two_steps_with_one_prompt_a_rename_takes_the_one_with_its_settings(job):
    job.run(step("draft", "one {{text}}"), step("final", "one {{text}}", tier="heavy"))
    job.correct("final")
    assert job.run(step("best", "one {{text}}", tier="heavy")) == []
    assert job.column("best") == ["Mine", "large(one y)"]


@pytest.mark.parametrize("new_path", ["other.yaml", "elsewhere/other.yaml"])
def test_a_job_file_that_was_renamed_and_edited_is_asked_for_its_key(job, new_path):
    job.run(FIRST)
    job.path.unlink()
    job.path = job.path.parent / new_path
    job.rows("x", "y")
    assert job.run(FIRST, SECOND, code=2) == [] and "`key: job`" in job.said


def test_the_same_prompt_on_other_rows_elsewhere_is_a_new_job(job):
    job.run(FIRST)
    job.path.unlink()
    job.path = job.path.parent / "elsewhere/other.yaml"
    job.rows("z")
    assert job.run() == ["one z"]


def test_of_two_files_with_one_name_that_are_planned_together_one_is_refused(api, ladder, server):
    ours, theirs = (Job(ladder, server, f"{folder}/job.yaml") for folder in ("ours", "theirs"))
    for each, text in ((ours, "x"), (theirs, "y")):
        each.rows(text)
        each.write(FIRST | {"choices": ["p", "q"], "match": 0.5}, append=True)

    def while_it_asks(quote):
        theirs.run(code=None)
        return True

    with pytest.raises(UsageError, match="same name in the ledger"):
        api.run(ours.path, approve=while_it_asks)
    assert [row["text"] for row in ladder.rows("results", "job", "--table")] == ["y"]


def test_a_moved_jobs_bundles_are_checked_in_its_new_folder(ladder, server):
    job = Job(ladder, server, "old/job.yaml")
    job.rows("x")
    ladder.write("old/check.sh", "! grep -q small\n")
    job.run(step("a", "one {{text}}", check="sh check.sh"), key="job", code=3)
    job.path = shutil.move(job.path.parent, ladder.folder / "new") / "job.yaml"
    assert job.run(code=3) == []
    assert ladder.json("promote", "--all", "--budget", 9)["status"] == "accepted"


def test_the_table_is_kept_when_a_rows_second_answer_is_pruned_after_its_first(job, ladder):
    job.run(FIRST, SECOND, append=True)
    ladder.age(20)
    job.correct("b")
    job.rows("z", first=3)
    for days in (15, 20):
        ladder.age(days)
        job.run()
        ladder("prune", "--older-than", "30d")
        job.run()
    assert job.column("b")[0] == ""
    assert job.table("out.edited-2.csv")[0]["b"] == "Mine"


def test_a_correction_can_be_undone_in_the_copy_that_was_moved_aside(job):
    job.run(FIRST)
    job.edit("a", "Oops")
    job.run()
    job.edit("a", "small(one x)", "out.edited-1.csv")
    assert (job.run(), job.column("a")[0]) == ([], "small(one x)")


def test_a_change_of_sign_in_a_list_of_answers_is_seen_as_an_edit(job, server):
    server.on("small", lambda seen: '["p"]' if seen.prompt.startswith("list") else "-15")
    listing = step("all", "list {{text}}", schema={"type": "array"})
    job.run(listing, step("each", "price {{item}}", for_each="all"))
    assert "cannot be edited here" in job.edit("each", '["15"]', code=2).err


def test_an_id_that_holds_an_api_key_is_refused_and_not_stored(job, ladder):
    job.run(FIRST)
    ladder.write("in.csv", f"id,text\n{KEY},x\n")
    job.run(code=2)
    flags = ("dispatch", "{{text}}", "--batch", "in.csv", "--id-column", "id")
    for said in (job.said, ladder(*flags, code=2).err):
        assert "holds the API key" in said and KEY not in said
    assert KEY.encode() not in ladder.stored()
