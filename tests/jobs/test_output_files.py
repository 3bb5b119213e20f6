"""A person's file is never replaced by accident."""

import shutil

import pytest

from tests.support.documents import INVOICES, sheet
from tests.support.operator import finish
from tests.support.options import commands, text_options
from tests.support.server import Answer, Held

MINE = "prompt,input,output\nA person,wrote,this\n"
EACH = ("dispatch", "Translate", "--each", "docs", "-o", "docs/{{stem}}.fr.md", "--key", "k")
ROWS = ("dispatch", "{{text}}", "--batch", "tasks.jsonl", "--id-column", "id", "--key", "k")
# What each command needs before it does anything. One that is not here gets no more words.
NEEDS = {
    "dispatch": ("Go {{n}}", "--batch", "tasks.jsonl", "--key", "k"),
    "trial": ("Go {{n}}", "--batch", "tasks.jsonl", "--budget", 1, "--equals", "Paris"),
    "calibrate": ("k", "--match", 0.5, "--dry-run"),
    "promote": ("--all", "--budget", 1),
    "verify": ("--batch", "k"),
    "results": ("k",),
    "run": ("job.yaml",),
    "new": ("job",),
    "show": ("one",),
    "stage": ("one",),
    "apply": ("one",),
    "tune": ("outcomes.csv",),
    "prune": ("--dry-run",),
}


def read(ladder, name):
    return (ladder.folder / name).read_text()


@pytest.mark.parametrize("command", [name for name in commands() if name != "mcp"])
@pytest.mark.slow
def test_no_option_replaces_a_persons_file_or_one_of_ladders_own(ladder, command):
    ladder.batch([{"n": "mine"}])
    rows = (f"t{n},x,large,1,0.1\nt{n},x,small,{n % 2},0.001\n" for n in range(40))
    ladder.write("outcomes.csv", "task,task_class,model,passed,cost_usd\n" + "".join(rows))
    ladder("dispatch", "Go", "--key", "one")
    ladder("dispatch", *NEEDS["dispatch"])
    words, writers = (command, *NEEDS.get(command, ())), set()
    for flag, value in text_options(command):
        is_path = value in ("FILE", "PATH")
        for suffix in (".csv", ".svg") if is_path else (".csv",):
            name = "{{n}}" if (command, flag) == ("dispatch", "--output") else "mine"
            mine = ladder.write(f"mine{suffix}", MINE)
            ran = ladder(*words, flag, name + suffix, code=None)
            assert "Missing argument" not in ran.err, f"add {command} to NEEDS"
            assert mine.read_text() == MINE, flag
            mine.unlink()
            if is_path and ladder(*words, flag, name + suffix, code=None) and mine.exists():
                writers.add(flag)
                (own := ladder.state / mine.name).write_text(MINE)
                ladder(*words, flag, ladder.state / (name + suffix), "--overwrite", code=2)
                assert own.read_text() == MINE, flag
    assert bool(writers) >= (command in ("dispatch", "trial", "results", "report", "tune"))


@pytest.mark.parametrize("flag", ["-f", "--system-file", "--examples", "--task"])
def test_an_input_is_not_its_own_output(ladder, server, flag):
    name, text = ("n.yaml", "system: Hi") if flag == "--task" else ("n.csv", "input,output\na,b\n")
    ladder.write(name, text)
    assert "overwrite the input" in ladder("dispatch", "Go", flag, name, "-o", name, code=2).err
    assert (read(ladder, name), server.seen) == (text, [])
    ladder("dispatch", "Go", flag, name, "-o", name, "--overwrite")
    assert read(ladder, name).strip() == "Paris"


@pytest.mark.parametrize("command", ["sh check.sh", "true && ./check.sh"])
def test_a_checks_script_is_an_input(ladder, command):
    ladder.write("check.sh", "true").chmod(0o755)
    ladder("dispatch", "Go", "--check", command, "-o", "check.sh", code=2)
    assert read(ladder, "check.sh") == "true"


def test_a_row_does_not_replace_the_file_of_one_from_another_night(ladder, server):
    server.on("small", "Monday", "Tuesday")
    for day in ("mon", "tue"):
        ladder.write(f"{day}/inv.txt", day)
        words = ("--each", day, "-o", "out/{{stem}}.md", "--append", "--key", "k")
        said = ladder("dispatch", "Read", *words, "-q").err
    assert "has the answer of another row" in said
    assert (read(ladder, "out/inv.md"), read(ladder, "out/inv.new.md")) == ("Monday", "Tuesday")


def test_the_last_copy_of_a_pruned_correction_stays(ladder):
    ladder.batch([{"id": "a", "text": "Go"}])
    ladder("verify", ladder.json(*ROWS, "-o", "{{id}}.txt")["id"], "--set", "My own words")
    ladder("prune", "--older-than", "0d")
    ladder(*ROWS, "-o", "{{id}}.txt", "--system", "Be brief.")
    assert (read(ladder, "a.txt"), read(ladder, "a.new.txt")) == ("My own words", "Paris")


def test_the_registry_is_never_an_output(ladder, server):
    before = ladder.registry.read_text()
    ladder("dispatch", "Go", "-o", ladder.registry, "--overwrite", code=2)
    assert (ladder.registry.read_text(), server.seen) == (before, [])


def test_a_single_new_answer_replaces_the_path_that_was_typed(ladder):
    ladder.write("out.txt", MINE)
    ladder("dispatch", "Go", "-o", "out.txt", "--key", "k")
    assert read(ladder, "out.txt").strip() == "Paris"
    ladder.write("out.txt", MINE)
    assert "out.txt" in ladder("dispatch", "Go", "-o", "out.txt", "--key", "k", "-q").err
    assert read(ladder, "out.txt") == MINE


def test_an_answer_goes_beside_a_persons_file_and_is_never_taken_as_input(ladder, server):
    ladder.write("docs/a.md", "Hello")
    ladder.write("docs/a.fr.md", MINE)
    assert "a.fr.new.md" in ladder(*EACH, "-q").err
    assert read(ladder, "docs/a.fr.md") == MINE
    assert read(ladder, "docs/a.fr.new.md").strip() == "Paris"
    ladder(*EACH)
    assert len(server.seen) == 1 and len(list((ladder.folder / "docs").iterdir())) == 3
    ladder(*EACH, "--overwrite")
    assert read(ladder, "docs/a.fr.md").strip() == "Paris"


@pytest.mark.parametrize("more", [("--auto-climb",), ()])
def test_calibrating_and_promoting_leave_edited_files(ladder, server, more):
    ladder.batch({"id": n, "text": f"Row {n}"} for n in range(6))
    server.on("small", "bug")
    server.on("large", "billing")
    ladder(*ROWS, "--choices", "bug,billing", "-o", "out/{{id}}.txt")
    for n in range(3):
        ladder.write(f"out/{n}.txt", MINE)
    ladder("calibrate", "k", "--match", 0.9, "--budget", 1, *more, code=None)
    ladder("promote", "--all", "--budget", 1)
    assert [read(ladder, f"out/{n}.txt") for n in range(3)] == [MINE] * 3
    for name in ("0.new", "1.new", "2.new", "3", "4", "5"):
        assert read(ladder, f"out/{name}.txt").strip() == "billing"


def test_a_trial_does_not_replace_a_table_of_another_kind(ladder, server):
    ladder.write("tickets.csv", MINE)
    rows = ladder.batch([{"prompt": "Go", "equals": "Paris"}])
    ladder("trial", "--batch", rows, "--budget", 1, "-o", "tickets.csv", code=2)
    assert (read(ladder, "tickets.csv"), server.seen) == (MINE, [])


def test_a_staged_row_follows_the_latest_output(ladder, server):
    ladder.batch([{"id": "a", "text": "Go"}])
    server.on("small", "Lyon")
    for folder in ("old", "new"):
        ladder(*ROWS, "--equals", "Paris", "-o", folder + "/{{id}}.txt", code=3)
    ladder("promote", "--all", "--budget", 1)
    assert read(ladder, "new/a.txt").strip() == "Paris"
    assert not (ladder.folder / "old/a.txt").exists()


def test_a_slow_run_with_an_older_input_does_not_replace_the_newer_answer(ladder, server):
    server.on("small", held := Held("old answer"), "new answer")
    ladder.batch([{"id": "a", "text": "Old"}])
    slow = ladder.start(*ROWS, "-o", "{{id}}.txt")
    held.wait()
    ladder.batch([{"id": "a", "text": "New"}])
    ladder(*ROWS, "-o", "{{id}}.txt")
    held.go.set()
    finish(slow)
    assert read(ladder, "a.txt").strip() == ladder.json("results", "k")["answer"] == "new answer"


def test_a_rejection_names_the_file_that_still_has_the_answer(ladder):
    result = ladder.ask("-o", "out.txt")
    assert "out.txt" in ladder("verify", result["id"], "--reject", "wrong", "-q", code=3).err


def test_text_is_not_written_under_the_name_of_a_document(ladder, server):
    (ladder.folder / "in").mkdir()
    shutil.copy(INVOICES / "2002.docx", ladder.folder / "in")
    ran = ladder("dispatch", "Translate", "--each", "in", "-o", "fr/{{path}}", code=2)
    assert "{{stem}}.md" in ran.err and server.seen == []


def test_a_cell_that_was_cut_says_so(ladder, server):
    server.on("small", Answer("word " * 8000))
    ladder.batch([{"id": "a", "text": "Go"}])
    ladder(*ROWS)
    assert "row 2" in ladder("results", "k", "-o", "t.xlsx", "-q").err
    cell = sheet(ladder.folder / "t.xlsx")[0]["answer"]
    assert len(cell) <= 32767 and "cut" in cell[-200:]


def test_a_row_is_as_old_as_the_last_run_that_listed_it(ladder, server):
    ladder.batch({"id": n, "text": f"Row {n}"} for n in range(2))
    ladder(*ROWS)
    ladder.age(days=40)
    ladder(*ROWS)
    assert ladder.json("prune", "--older-than", "30d")["chains"] == 0
    assert [(x["answer"], x["pruned"]) for x in ladder.rows("results", "k")] == [
        ("Paris", False)
    ] * 2
    ladder.age(days=40)
    ladder("prune", "--older-than", "30d")
    for words in (("results", "k"), ROWS):
        ran = ladder(*words, "--json", "-q")
        assert "pruned" in ran.err and [row["pruned"] for row in ran.rows] == [True, True]
    assert len(server.seen) == 2
