"""What a worker is told, what is kept of its run, and what is refused before any call."""

import json

import pytest

from tests.support.agents import printing, use_program
from tests.support.operator import KEY
from tests.support.repository import BROKEN, EDIT, FIX, FIXED

BLOCK = "{}\n<<<<<<< SEARCH\n{}=======\n{}>>>>>>> REPLACE\n"


def test_edits_to_several_files_and_a_retry_that_is_told_why(ladder, server, git):
    good = BLOCK.format("calc.py", BROKEN, FIXED) + BLOCK.format("lib/new.py", "", "x = 1\n")
    server.on("small", good + BLOCK.format("setup.cfg", "", "x\n"), good)
    result = ladder.json(*FIX, "--edit", "calc.py", "--edit", "lib", "--protect", "tests")
    assert result["changed_files"] == ["calc.py", "lib/new.py"]
    first, retry = (seen.prompt for seen in server.seen)
    assert all(x in first for x in (BROKEN, "grep -q 'a + b'", "matches: tests"))
    assert "setup.cfg may not be changed" in retry and "edits were discarded" in retry


def test_an_edit_never_goes_through_a_link(ladder, server, git):
    secret = ladder.home / "secret.py"
    secret.write_text("hidden\n")
    (ladder.folder / "link.py").symlink_to(secret)
    server.on("small", BLOCK.format("link.py", "", "x\n"))
    assert "link" in ladder.json(*FIX, "--edit", "*.py", code=3)["reasons"][0]
    assert (secret.read_text(), "hidden" in server.seen[0].prompt) == ("hidden\n", False)


@pytest.mark.slow
def test_paths_start_at_the_repository(ladder, server, git):
    server.on("small", FIXED)
    words = ("dispatch", "fix", "--repo", "work", "--check", "true")
    said = ladder(*words, "--write", "work/calc.py", cwd=ladder.home, code=2).err
    assert "write --write calc.py" in said
    files = ("-f", "work/calc.py", "-f", "tests/test_calc.py")
    ladder(*words, "--write", "calc.py", *files, cwd=ladder.home)
    assert (server.seen[0].prompt.count(BROKEN), "work/" in server.seen[0].prompt) == (1, False)


def test_work_that_no_lane_could_do_is_refused(ladder, server, git):
    assert ("--edit GLOB" in ladder(*FIX, code=2).err, server.seen) == (True, [])


def test_the_model_is_never_told_what_equals_wants(ladder, server):
    server.on("small", "Lyon")
    result = ladder.ask("--contains", "Paris", code=3)
    assert ("Paris" in result["reasons"][0], "Paris" in server.seen[1].prompt) == (True, False)
    assert "Lyon" in server.seen[1].prompt


def test_each_attempts_transcript_and_a_patch_that_was_cut_off(ladder, git):
    cut = {"type": "result", "subtype": "error_max_turns", "is_error": True}
    use_program(ladder, f"{EDIT}; {printing(cut, stderr=f'using {KEY}')}", output="claude")
    name = ladder.json(*FIX, code=3)["id"]
    said = ladder("show", name, "--attempt", 1, "--transcript").out
    assert said == f"{json.dumps(cut)}\n[stderr]\nusing [redacted]\n"
    assert "has had 1 attempt" in ladder("show", name, "--attempt", 2, "--diff", code=2).err
    assert (ladder.json("verify", name)["status"], ladder.bundles()) == ("accepted", [])
    ladder("apply", name)
    ladder("prune", "--older-than", "0s")
    assert b"using" not in ladder.stored()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--check", "true"), "already pass"),
        (("--check", "no-such-program"), "could not run"),
        (("--check", "false", "--setup", "exit 1"), "the setup"),
    ],
)
def test_a_baseline_stops_before_paying(ladder, server, git, words, message):
    said = ladder(*FIX[:4], "--edit", "calc.py", "--baseline", *words, code=2).err
    assert (message in said, server.seen) == (True, [])


def test_a_baseline_runs_once_for_a_batch(ladder, git):
    use_program(ladder, EDIT)
    words = ("dispatch", "--batch", ladder.batch({"prompt": x} for x in "abc"), *FIX[2:])
    for _ in range(2):
        ladder(*words, "--setup", 'echo "$LADDER_REPO" >> ~/runs', "--baseline", "--key", "k")
    assert (ladder.home / "runs").read_text().split() == [str(ladder.folder)] * 4


@pytest.mark.parametrize(
    ("folder", "glob", "code"),
    [(".venv", "conftest.py", 0), (".venv", ".venv", 3), ("tests/hidden", "tests", 3)],
)
def test_protect_and_ignored_folders(ladder, git, folder, glob, code):
    hide = f"mkdir -p {folder}; echo '*' > {folder}/.gitignore; touch {folder}/conftest.py"
    use_program(ladder, f"{EDIT}; {hide}")
    ladder(*FIX, "--protect", glob, code=code)


@pytest.mark.parametrize(
    ("env", "answer"), [({}, "may not spend"), ({"LADDER_PARENT": ""}, "inner")]
)
@pytest.mark.sqlite  # an agent is not given a shared ledger's password
def test_a_ladder_inside_a_ladder(ladder, env, answer):
    inner = "ladder dispatch Hi --tier heavy --no-stdin 2>&1; true"
    use_program(ladder, f'if [ "$1" = small ]; then {inner}; else echo inner; fi')
    ladder.configure(providers={"acme": {"env": env}})
    assert answer in ladder.json("dispatch", "Go")["answer"]
