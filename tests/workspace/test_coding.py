"""Work on a repository: fresh worktrees, patches, and a checkout that stays as it was."""

import pytest

from tests.support.agents import use_program
from tests.support.operator import eventually, finish
from tests.support.repository import BROKEN, EDIT, FIX, FIXED, snapshot


def test_an_http_lane_fixes_a_file_and_only_apply_touches_the_checkout(ladder, server, git):
    server.on("small", "```python\npass\n```", f"Here:\n```python\n{FIXED}```")
    before = snapshot(git)
    name = ladder.json(*FIX, "-f", "calc.py", "--write", "calc.py")["id"]
    assert snapshot(git) == before
    assert "-    return a - b\n+    return a + b\n" in ladder("show", name, "--diff").out
    ladder("apply", name)
    assert (git("status", "--short"), (ladder.folder / "calc.py").read_text()) == (
        " M calc.py\n",
        FIXED,
    )
    assert ladder.json("apply", name)["already_applied"]


@pytest.mark.slow
def test_every_attempt_starts_from_what_the_operator_had_at_dispatch(ladder, git):
    ladder.write("calc.py", BROKEN + "# staged\n")
    git("add", "calc.py")
    ladder.write("new.txt", "untracked\n")
    ladder.write(".venv/lib", "ignored\n")
    look = 'echo $(ls -A) $(tail -qn1 calc.py new.txt) >> "$HOME/views"'
    use_program(ladder, f"{look}; touch litter; git add -A; [ $1 = small ] || {EDIT}; echo Done")
    before = snapshot(git)
    bundle = ladder.json(*FIX, code=3)["staged"]["id"]
    assert snapshot(git) == before

    git("commit", "-qam", "Move on")
    git("clean", "-fq")
    git("gc", "-q", "--prune=now")
    ladder("promote", bundle, cwd=ladder.home)
    view = ".git .gitignore calc.py new.txt tests # staged untracked"
    assert (ladder.home / "views").read_text().splitlines() == [view] * 3
    assert list((ladder.state / "work").iterdir()) == []


def test_a_protection_that_cannot_work_is_pointed_out(ladder, server, git):
    server.on("small", FIXED)
    words = (*FIX, "--write", "calc.py", "--protect")
    assert "could never pass" in ladder(*words, "*.py", code=2).err
    assert "--protect test matches no file" in ladder(*words, "test").err
    assert "matches no file" not in ladder(*words, "tests").err


def test_a_patch_is_applied_whole_or_not_at_all(ladder, git):
    use_program(ladder, f"{EDIT}; printf '\\0\\377' > extra.bin")
    name = ladder.json(*FIX)["id"]
    ladder.write("calc.py", "changed since\n")
    assert "nothing was changed" in ladder("apply", name, code=2).err
    assert git("status", "--short") == " M calc.py\n"
    git("checkout", "calc.py")
    ladder(*FIX, "--apply")
    assert (ladder.folder / "extra.bin").read_bytes() == b"\0\xff"


def test_a_key_that_comes_back_with_apply_applies_once_and_pays_nothing(ladder, git):
    use_program(ladder, 'echo "# a + b" >> calc.py; echo run >> "$HOME/runs"')
    for more in ((), ("--apply",), ("--apply",)):
        ladder(*FIX, "--key", "k", *more)
    assert (ladder.folder / "calc.py").read_text() == BROKEN + "# a + b\n"
    assert (ladder.home / "runs").read_text() == "run\n"


@pytest.mark.parametrize(
    "script", [f"printf '```\n{FIXED}```'", f"{EDIT}; printf '```\npytest\n```'"]
)
def test_write_takes_a_plain_programs_reply_unless_it_has_edited_files(ladder, git, script):
    use_program(ladder, script)
    ladder(*FIX, "--write", "calc.py", "--apply")
    assert (ladder.folder / "calc.py").read_text() == FIXED


def test_an_agent_cannot_pass_by_editing_the_tests(ladder, git):
    use_program(ladder, f"{EDIT}; rm tests/test_calc.py; git add -A; echo Done")
    result = ladder.json(*FIX, "--protect", "tests", "--apply", code=3)
    assert result["reasons"] == ["changed protected files (tests): tests/test_calc.py"]
    assert "only an accepted patch" in ladder("apply", result["id"], code=2).err
    assert git("status", "--short") == ""


def test_success_with_no_change_is_no_success_unless_the_task_is_read_only(ladder, git):
    use_program(ladder, "echo All done")
    words = ("dispatch", "Look", "--repo", ".", "--file-exists", "calc.py")
    assert ladder.json(*words, code=3)["failure_class"] == "completion_without_execution"
    assert ladder.json(*words, "--read-only")["status"] == "accepted"


def test_setup_runs_before_any_call_and_is_no_part_of_the_patch(ladder, server, git):
    server.on("small", FIXED)
    broken = ladder.json(*FIX, "--write", "calc.py", "--setup", "exit 1", code=7)
    assert (broken["failure_class"], server.seen) == ("unverifiable", [])
    name = ladder.json(
        *FIX, "--write", "calc.py", "--setup", "touch built", "--file-exists", "built"
    )
    assert "built" not in ladder("show", name["id"], "--diff").out


@pytest.mark.slow
def test_a_crashed_runs_worktree_is_removed_by_the_next_command(ladder, git):
    use_program(ladder, 'touch "$HOME/begun"; sleep 600')
    before, running = snapshot(git), ladder.start(*FIX)
    eventually((ladder.home / "begun").exists)
    running.kill()
    finish(running)
    ladder("queue")
    assert (snapshot(git), list((ladder.state / "work").iterdir())) == (before, [])


def test_a_strict_path_waits_for_the_operator(ladder, git):
    ladder.configure(review={"strict_paths": ["calc.py"], "strict": "operator"})
    use_program(ladder, f"{EDIT}; echo note > README.md")
    result = ladder.json(*FIX, "--apply", code=3)
    assert (result["status"], git("status", "--short")) == ("needs_review", "")
    ladder("verify", result["id"], "--accept")
    assert (ladder.folder / "calc.py").read_text() == FIXED


def test_pruning_keeps_a_patch_until_it_is_applied_and_then_lets_the_tree_go(ladder, git):
    use_program(ladder, EDIT)
    name = ladder.json(*FIX)["id"]
    assert "never applied" in ladder("prune", "--older-than", "0s").err
    assert git("for-each-ref", "refs/ladder")
    ladder("apply", name)
    ladder("prune", "--older-than", "0s")
    assert git("for-each-ref", "refs/ladder") == ""
