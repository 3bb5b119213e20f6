"""Work on a repository: fresh worktrees, patches, and a checkout that stays as it was."""

import subprocess

import pytest

from tests.support.agents import use_program
from tests.support.operator import eventually, finish

BROKEN, FIXED = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
FIX = ("dispatch", "fix add()", "--repo", ".", "--check", "grep -q 'a + b' calc.py")
EDIT = f"printf '{FIXED}' > calc.py"


@pytest.fixture
def git(ladder):
    def run(*words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words]
        return subprocess.check_output(command, cwd=ladder.folder, env=ladder.env, text=True)

    run("init", "-q")
    ladder.write("calc.py", BROKEN)
    ladder.write("tests/test_calc.py", "assert add(1, 1) == 2\n")
    ladder.write(".gitignore", ".venv\n")
    run("add", ".")
    run("commit", "-qm", "Start")
    return run


def snapshot(git):
    views = ("status --short", "diff", "diff --cached", "branch -av", "worktree list", "stash list")
    return [git(*view.split()) for view in views]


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


def test_an_agents_own_use_of_git_never_reaches_the_operators_repository(ladder, git):
    git("branch", "topic")
    git("tag", "v1")
    git("config", "user.name", "operator")
    ladder.write("calc.py", "precious\n")
    git("stash", "-q")
    habits = [
        "git stash; git stash pop",
        "git config user.email agent@example.com",
        f"git checkout topic; {EDIT}; git commit -am Fix; git branch more",
        'git log --format=%an > "$HOME/history"; git describe --tags --abbrev=0 >> "$HOME/history"',
    ]
    use_program(ladder, "; ".join(habits))
    before = snapshot(git), git("config", "--local", "--list")
    name = ladder.json(*FIX)["id"]
    assert (snapshot(git), git("config", "--local", "--list")) == before
    assert (ladder.home / "history").read_text().split() == ["operator", "test", "v1"]
    assert "+    return a + b" in ladder("show", name, "--diff").out


@pytest.mark.parametrize("kind", ["shallow", "linked", "submodule", "sparse"])
def test_other_kinds_of_checkout(ladder, git, kind):
    git("commit", "--allow-empty", "-qm", "Second")
    other, url = ladder.home / "other", ladder.folder.as_uri()
    if kind == "linked":
        git("worktree", "add", "-q", other)
    elif kind == "submodule":
        git("-c", "protocol.file.allow=always", "submodule", "add", "-q", url, "inner")
        other = ladder.folder / "inner"
    else:
        git("clone", "-q", "--depth=1" if kind == "shallow" else "--sparse", url, other)
    use_program(ladder, f"git log > /dev/null && test -e tests/test_calc.py && {EDIT}; echo Done")
    name = ladder.json(*FIX, cwd=other)["id"]
    assert (other / "calc.py").read_text() == BROKEN
    ladder("apply", name)
    assert (other / "calc.py").read_text() == FIXED


def test_an_ignored_file_that_was_asked_for_is_part_of_the_patch(ladder, server, git):
    ladder.write(".gitignore", "*.log\n")
    ladder("dispatch", "Go", "--repo", ".", "--write", "a.log", "--contains", "Paris", "--apply")
    use_program(ladder, "touch b.log c.log; echo Done")
    ladder("dispatch", "Go", "--repo", ".", "--file-exists", "b.log", "--apply")
    assert sorted(path.name for path in ladder.folder.glob("*.log")) == ["a.log", "b.log"]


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


def test_pruning_lets_the_pinned_tree_go(ladder, git):
    use_program(ladder, EDIT)
    ladder(*FIX)
    assert git("for-each-ref", "refs/ladder")
    ladder("prune", "--older-than", "0s")
    assert git("for-each-ref", "refs/ladder") == ""
