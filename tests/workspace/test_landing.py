"""Branches, and patches whose base has moved."""

import subprocess

import pytest

from tests.support.agents import use_program
from tests.support.documents import copy_example, script_of, shell
from tests.support.repository import BROKEN, EDIT, FIX, FIXED, snapshot

FIXES = {
    "add()": ("a - b", "a + b"),
    "double(": ("n + 2", "n * 2"),
    "is_even()": ("n % 2 == 1", "n % 2 == 0"),
    "last()": ("items[0]", "items[-1]"),
    "mean()": ("sum(numbers) // len(numbers)", "sum(numbers) / len(numbers)"),
}
PADDING = "\n\n\nVERSION = 1\n"


def fix(seen):
    issue = seen.prompt.rpartition("```\n\n")[2]
    old, new = next(pair for start, pair in FIXES.items() if issue.startswith(start))
    return f"calc.py\n<<<<<<< SEARCH\n    return {old}\n=======\n    return {new}\n>>>>>>> REPLACE"


@pytest.mark.slow
def test_the_overnight_job_as_printed(ladder, server, git):
    git("rm", "-rq", "tests")
    copy_example(ladder, "overnight")
    git("add", ".")
    git("commit", "-qm", "Five bugs")
    server.on("small", fix)
    night, morning = script_of("overnight").split("\n\n")
    assert shell(ladder, night).returncode == 0
    calc = ladder.folder / "calc.py"
    calc.write_text(calc.read_text().replace("def last(", "# Upstream.\ndef last("))
    git("commit", "-qam", "One upstream commit")
    ladder.write("test_calc.py", "my unfinished work")
    before = git("status", "--short")

    assert shell(ladder, morning).returncode == 0
    branches = git("branch", "-v")
    assert (shell(ladder, morning).returncode, git("branch", "-v")) == (0, branches)
    assert git("status", "--short") == before
    git("checkout", "-q", ".")
    rows = ladder.rows("results", "fixes")
    assert [row["branch"] for row in rows] == [f"ladder/{row['key']}" for row in rows] != []
    for row in rows:
        git("checkout", "-q", row["branch"])
        test = ["python3", "-Bm", "unittest", "-k", f"test_{row['key'].replace('-', '_')}"]
        subprocess.run(test, cwd=ladder.folder, env=ladder.env, check=True)
        message, parent = git("log", "-2", "--format=%B%x00").split("\0")[:2]
        assert all(x in message for x in (row["id"], "acme/small", "unittest -k"))
        assert (parent.strip(), row["changed_files"]) == ("One upstream commit", ["calc.py"])


@pytest.fixture
def accepted(ladder, git):
    ladder.write("calc.py", BROKEN + PADDING)
    git("commit", "-qam", "Pad")
    use_program(ladder, "sed -i.old 's/a [-*] b/a + b/' calc.py; rm calc.py.old")
    return ladder.json(*FIX, "--check", "test ! -e veto", "--key", "k")["id"]


@pytest.mark.slow
def test_a_moved_base_is_merged_and_checked_again(ladder, git, accepted):
    ladder.write("calc.py", BROKEN + PADDING.replace("1", "2"))
    ladder.write("veto", "")
    git("commit", "-qam", "Move")
    assert ladder.json("show", "k")["base"]["behind"] == 1
    before = snapshot(git)
    assert f"verify {accepted} --onto HEAD" in ladder("apply", "k", code=2).err
    assert snapshot(git) == before
    ladder("apply", "k", "--branch", "fix")  # HEAD has no veto
    (ladder.folder / "veto").unlink()
    ladder("apply", "k")
    assert (ladder.folder / "calc.py").read_text() == git("show", "fix:calc.py")
    assert git("show", "fix:calc.py") == FIXED + PADDING.replace("1", "2")


@pytest.mark.slow
def test_a_conflict_is_climbed_from_on_todays_tree(ladder, git, accepted):
    ladder.write("calc.py", BROKEN.replace("-", "*") + PADDING)
    git("commit", "-qam", "Move")
    assert "conflicts with HEAD (calc.py)" in ladder("apply", "k", "--branch", "b", code=2).err
    bundle = ladder.json("verify", accepted, "--onto", "HEAD", code=3)["staged"]["id"]
    ladder("promote", bundle)
    assert "checking the merge" not in ladder("apply", "k").err
    assert (ladder.folder / "calc.py").read_text() == FIXED + PADDING


def test_verify_onto_keeps_a_patch_that_still_passes(ladder, git, accepted):
    git("commit", "-qm", "Move", "--allow-empty")
    ladder("verify", accepted, "--onto", "nowhere", code=2)
    ladder("verify", accepted, "--onto", "HEAD")
    assert ladder.json("show", accepted)["base"]["behind"] == 0


@pytest.mark.slow
def test_promote_onto_sends_todays_file(ladder, server, git):
    server.on("small", "```\npass\n```")
    server.on("middle", f"```\n{FIXED}```")
    bundle = ladder.json(*FIX, "--write", "calc.py", code=3)["staged"]["id"]
    assert BROKEN in server.seen[0].prompt
    ladder.write("calc.py", BROKEN + "# today\n")
    ladder("promote", bundle, "--onto", "HEAD")
    assert "# today" in server.seen[-1].prompt


def test_other_branches_are_left_alone(ladder, git, accepted):
    git("branch", "mine")
    before = snapshot(git)
    assert "exists" in ladder("apply", "k", "--branch", "mine", code=2).err
    assert "allows no branch" in ladder("apply", "k", "--branch", "a..b", code=2).err
    ladder("apply", "k", "--branch", "mine/inner", code=2)
    assert snapshot(git) == before


@pytest.mark.slow
def test_a_batch_can_share_one_branch(ladder, git):
    use_program(ladder, f'{EDIT}; touch "$(head -c1)"')
    ladder("dispatch", "--batch", ladder.batch({"prompt": x} for x in "ab"), *FIX[2:], "--key", "k")
    ladder("apply", "--batch", "k", "--branch", "all")
    assert git("log", "--format=%s", "all").split() == ["b", "a", "Start"]


def test_a_commit_claims_no_check_that_was_overruled(ladder, git):
    use_program(ladder, "echo junk > calc.py")
    ladder("verify", ladder.json(*FIX, "--key", "x..y.lock", code=3)["id"], "--accept")
    branch = ladder.json("apply", "x..y.lock", "--branch", "{{key}}")["branch"]
    message = git("log", "-1", "--format=%B", branch)
    assert ("over its checks" in message, "grep" in message) == (True, False)


@pytest.mark.slow
def test_a_patch_that_needs_uncommitted_work_has_a_way_out(ladder, git):
    ladder.write("calc.py", BROKEN.replace("-", "*"))
    use_program(ladder, EDIT)
    name = ladder.json(*FIX)["id"]
    step = ladder("apply", name, "--branch", "b", code=2).err.split("`")[1].split()[1:]
    ladder("promote", ladder.json(*step, code=3)["staged"]["id"])
    ladder("apply", name, "--branch", "b")
