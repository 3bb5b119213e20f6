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


def test_earlier_nights_rows_follow_a_folder_that_has_moved(ladder, server):
    job = Job(ladder, server, "old/job.yaml")
    job.rows("x", "y")
    ladder.write("old/check.sh", "! grep -q 'small(one y)'\n")
    first = step("a", "one {{text}}", check="sh check.sh", output="out/{{id}}.txt")
    job.run(first, key="job", append=True, code=3)
    (bundle,) = (ladder.state / "bundles/staged").iterdir()
    bundle.write_text(bundle.read_text().replace('"one y"', '"edited y"'))
    new = shutil.move(job.path.parent, ladder.folder / "new")
    job.path = new / "job.yaml"
    job.rows("z", first=3)
    assert job.run(code=3) == ["one z"] and "kept as" not in job.said
    job.correct("a")
    ladder("promote", "--all", "--budget", 9)
    written = {x.name: x.read_text().strip() for x in (new / "out").iterdir()}
    assert written == {"r1.txt": "Mine", "r2.txt": "middle(edited y)", "r3.txt": "small(one z)"}
    assert not (ladder.folder / "old").exists()


def test_an_answer_does_not_bring_back_a_folder_that_has_moved(ladder, server):
    job = Job(ladder, server, "old/job.yaml")
    job.rows("x")
    job.run(step("a", "one {{text}}", output="out/{{id}}.txt"), key="job")
    job.path = shutil.move(job.path.parent, ladder.folder / "new") / "job.yaml"
    assert "is gone" in job.edit("a", "Mine", code=1).err and not (ladder.folder / "old").exists()
    assert job.run() == [] and (ladder.folder / "new/out/r1.txt").read_text().strip() == "Mine"


@pytest.mark.parametrize("leaves_a_link", [False, True])
def test_a_moved_job_does_not_take_its_own_answers_for_input(ladder, server, leaves_a_link):
    job = Job(ladder, server, "old/job.yaml")
    job.keys = {"each": "docs", "key": "job"}
    ladder.write("old/docs/a.txt", "x")
    job.run(step("a", "one {{content}}", output="docs/{{stem}}.de.txt"))
    job.path = shutil.move(job.path.parent, ladder.folder / "new") / "job.yaml"
    if leaves_a_link:
        (ladder.folder / "old").symlink_to("new")
    assert job.run() == job.run() == []


@pytest.mark.parametrize("names", [["b"], ["new", "a"]])
def test_files_keep_their_keys_when_the_first_step_changes(job, ladder, names):
    job.keys = {"each": "docs", "output": "out.csv"}
    ladder.write("docs/a.txt", "x")
    job.run(step("a", "one {{content}}"))
    job.edit("a", "Mine")
    steps = [step(x, "new {{content}}" if x == "new" else "one {{content}}") for x in names]
    assert job.run(*steps, each=str(ladder.folder / "docs")) == ["new x"] * ("new" in names)
    assert job.column(names[-1]) == ["Mine"]


def test_a_step_that_is_not_sent_the_file_keeps_its_correction_when_that_changes(job, ladder):
    job.keys = {"each": "docs", "output": "out.csv"}
    ladder.write("docs/a.txt", "x\n")
    job.run(step("a", "one {{content}}"), step("b", "two {{a}}", send_file=False))
    job.edit("b", "Mine")
    ladder.write("docs/a.txt", "x\nmore")
    assert (job.run(), job.column("b")) == (["one x"], ["Mine"])
    assert "sets aside" not in job.said


def test_corrections_that_either_of_two_steps_could_keep_stop_the_run(job):
    job.run(FIRST)
    job.correct("a")
    edited, copy = step("a", "uno {{text}}"), step("old", "one {{text}}")
    assert job.run(edited, copy, code=2) == [] and "once without old" in job.said
    job.run(edited)
    job.run(edited, copy)
    assert job.column("a")[0] == "Mine"


class TestAnItemThatChangesOnlyInAFieldThatIsNotUsed:
    @pytest.fixture(autouse=True)
    def corrected(self, job, ladder, server):
        def answer(seen):
            task, _, price = seen.prompt.splitlines()[0].partition(" ")
            return json.dumps([{"name": "pen", "price": price}]) if task == "list" else "cheap"

        server.on("small", answer)
        job.rows("1")
        job.run(
            step("all", "list {{text}}", schema={"type": "array"}),
            step("kind", "kind {{item.name}}", for_each="all", where={"item.price": [1, 2]}),
        )
        ladder("verify", ladder.json("results", "job/kind")["id"], "--set", "Mine")

    def test_keeps_its_correction_when_its_row_changes_too(self, job):
        job.rows("2")
        assert (job.run(), job.column("kind")) == (["list 2"], ['["Mine"]'])

    def test_keeps_its_correction_when_it_has_been_away(self, job):
        job.rows("7")
        job.run()
        job.rows("2")
        assert (job.run(), job.column("kind")) == (["list 2"], ['["Mine"]'])

    def test_leaves_the_history_alone_if_the_step_also_reads_the_rows_text(self, job, ladder):
        job.run(job.keys["steps"][0], job.keys["steps"][1] | {"prompt": "k {{item.name}} {{text}}"})
        ladder("verify", (mine := ladder.json("results", "job/kind"))["id"], "--set", "For 1")
        job.rows("2")
        assert job.run() == ["k pen 2", "list 2"]
        assert ladder.json("show", mine["id"])["key"] == mine["key"]
        job.rows("1")
        assert (job.run(), job.column("kind")) == ([], ['["For 1"]'])

    def test_is_free_in_a_dry_run(self, job, ladder):
        changed = json.dumps([{"name": "pen", "price": "2"}])
        ladder("verify", "r1", "--batch", "job/all", "--set", changed)
        ladder.write("in.csv", "id,text,seen\nr1,1,today\n")
        assert [x["to_run"] for x in ladder.json("run", job.path, "--dry-run")["steps"]] == [0, 0]
        assert (job.run(), job.column("kind")) == ([], ['["Mine"]'])


def test_an_api_key_does_not_become_a_files_name(job, ladder):
    job.rows(KEY)
    job.run(step("a", "one {{id}}", output="out/{{text}}.txt"), code=2)
    assert "holds one of your API keys" in job.said
    job.rows("x")
    job.run(FIRST)
    ladder("verify", "r1", "--batch", "job/a", "--set", KEY)
    job.run(FIRST, step("b", "two {{text}}", output="out/{{a}}.txt"))
    assert job.column("b.status") == ["skipped"] and not (ladder.folder / "out").exists()
    assert KEY.encode() not in ladder.stored()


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
        assert "holds one of your API keys" in said and KEY not in said
    assert KEY.encode() not in ladder.stored()


def test_prune_leaves_a_row_that_is_still_sent_behind_a_step_that_gave_up(job, ladder):
    job.run(FIRST, SECOND)
    job.correct("b")
    failing = step("new", "new {{text}}", not_contains="new x")
    job.run(failing, FIRST, SECOND, flags=("--auto-climb",), code=None)
    ladder.age(40)
    job.run(code=None)
    assert ladder.json("prune", "--older-than", "30d")["chains"] == 0
    job.run(step("new", "new {{text}}"), FIRST, SECOND)
    assert job.column("b")[0] == "Mine"


def test_a_step_whose_source_was_pruned_keeps_its_answers_through_a_wait(job, ladder):
    job.run(FIRST, append=True)
    ladder.age(40)
    job.rows()
    job.run(FIRST, SECOND)
    job.correct("b")
    ladder("prune", "--older-than", "30d")
    job.run(step("new", "new {{text}}"), FIRST, SECOND, flags=("--budget", 0), code=None)
    job.run()
    assert job.column("b") == ["Mine", "small(two small(one y))"]


def test_a_step_that_was_removed_while_its_rows_waited_leaves_no_answer_behind(job):
    new = step("new", "new {{text}}")
    job.run(FIRST, SECOND, append=True)
    job.rows()
    job.run(new, FIRST, SECOND, flags=("--budget", 0), code=None)
    job.run(new, FIRST)
    assert len(job.run(new, FIRST, step("b", "other {{a}}"))) == 2


def test_a_removed_step_is_found_again_after_its_name_was_borrowed(job):
    job.run(FIRST, second := step("b", "two {{text}}"))
    job.correct("b")
    for steps in ([FIRST], [FIRST | {"name": "b"}], [FIRST], [FIRST, second]):
        assert job.run(*steps) == []
    assert job.column("b")[0] == "Mine"


def test_a_new_step_does_not_take_over_one_that_was_removed_earlier(job):
    job.run(FIRST, step("draft", "two {{text}}"))
    job.run(FIRST)
    job.run(FIRST, step("final", "two {{text}}", tier="heavy"))
    assert job.column("final") == ["large(two x)", "large(two y)"]


def test_a_rename_does_not_end_a_later_steps_claim(job, server):
    for model in ("small", "large"):
        server.on(model, "p")
    claimed = {"choices": ["p", "q"], "match": 0.5}
    job.run(FIRST, step("b", "two {{a}} {{text}}", **claimed), append=True, code=None)
    job.rows("z", first=3)
    job.run(FIRST | {"name": "c"}, step("b", "two {{c}} {{text}}", **claimed), code=None)
    assert "claim has ended" not in job.said and "of the 3 answers" in job.said


def test_an_api_key_is_refused_as_a_batchs_key_and_as_a_files_name(job, ladder):
    job.run(FIRST)
    ladder.write(f"inbox/{KEY}.txt", "x")
    del job.keys["batch"], job.keys["id_column"]
    job.run(step("a", "one"), each="inbox", key="files", code=2)
    named = ladder("dispatch", "{{text}}", "--batch", "in.csv", "--key", KEY, code=2)
    assert KEY not in job.said + named.err and KEY.encode() not in ladder.stored()


def test_a_file_that_shrinks_to_one_part_and_grows_again_keeps_its_answers(job, ladder):
    del job.keys["batch"], job.keys["id_column"]
    long = "\n\n".join(word * 300 for word in ("aa ", "bb ", "cc "))
    ladder.write("inbox/a.txt", long)
    assert len(job.run(step("a", "Sum up"), each="inbox", split_chars=1000)) == 3
    ladder("verify", ladder.rows("results", "job/a")[2]["id"], "--set", "Mine")
    for _ in range(2):
        ladder.write("inbox/a.txt", "aa")
        job.run()
        ladder.write("inbox/a.txt", long)
        assert (job.run(), job.column("a")[2]) == ([], "Mine")


LISTING = step("all", "list {{text}}", schema={"type": "array"})


def test_an_items_correction_stays_while_the_step_is_given_the_same_values(job, ladder, server):
    server.on("small", lambda x: '[{"name": "p", "n": 1}]' if "list" in x.prompt else "Theirs")
    job.rows("x")
    job.run(LISTING, step("each", "is {{item.name}}", for_each="all"))
    ladder("verify", ladder.json("results", "job/each")["id"], "--set", "Mine")
    ladder("verify", "r1", "--batch", "job/all", "--set", '[{"name": "p", "n": 2}]')
    assert (job.run(), job.column("each")) == ([], ['["Mine"]'])
    ladder("verify", "r1", "--batch", "job/all", "--set", '[{"name": "q", "n": 2}]')
    assert job.run() == ["is q"] and "sets aside 1 correction" in job.said
    ladder("verify", "r1", "--batch", "job/all", "--set", '[{"name": "p", "n": 2}]')
    assert (job.run(), job.column("each")) == ([], ['["Mine"]'])


def test_a_bad_or_repeated_file_name_from_a_model_stops_no_other_row(job, ladder, server):
    server.on("small", lambda x: '["p", "p", "../up", "q"]' if "list" in x.prompt else "Done")
    job.rows("x")
    job.run(LISTING, step("each", "use {{item}}", for_each="all", output="out/{{item}}.md"))
    assert json.loads(*job.column("each")) == ["Done", "Done", None, "Done"]
    assert sorted(x.name for x in ladder.folder.rglob("*.md")) == ["p.md", "q.md"]
    assert "is no file inside" in job.said
