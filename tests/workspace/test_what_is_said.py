"""Coding work blames nobody for a moved base, and says what was and was not done."""

import pytest

from tests.support.repository import BROKEN, FIX
from tests.support.terminal import Terminal

PATCH = "calc.py\n<<<<<<< SEARCH\n    return a - b\n=======\n    return a + b\n>>>>>>> REPLACE"
EDIT = (*FIX, "--edit", "calc.py")
PASSED = '{"criteria": [{"reason": "so", "passed": true}]}'


@pytest.fixture(autouse=True)
def model(server, git):
    server.on("small", PATCH)


def test_a_conflict_with_a_newer_base_is_staged_on_the_same_tier(ladder, git):
    result = ladder.json(*EDIT)
    ladder.write("calc.py", BROKEN.replace("a - b", "a - b - 0"))
    git("commit", "-qam", "Upstream")
    moved = ladder.json("verify", result["id"], "--onto", "HEAD", code=3)
    assert moved["staged"]["tier_to"] == "fast"
    assert ladder.json("report")["groups"][0]["pass_rate"] == 1


def test_a_commit_lists_only_the_checks_that_ran_on_its_base(ladder, server, git):
    ladder.configure(routing={"grader": "medium"})
    server.on("middle", PASSED)
    result = ladder.json(*EDIT, "--rubric", "tidy")
    ladder.write("other.py", "")
    git("add", ".")
    git("commit", "-qm", "Upstream")
    git("config", "user.name", "test")
    git("config", "user.email", "test@example.com")
    ladder("apply", result["id"], "--branch", "fix")
    again = next(x for x in git("log", "-1", "fix").split("\n    \n") if "again" in x)
    assert "grep" in again and "tidy" not in again.partition("not run again")[0].split("\n")[1]
    assert "not run again" in git("log", "-1", "fix")


def test_a_branch_says_that_it_skips_commit_hooks(ladder, git):
    ladder.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    git("config", "user.name", "test")
    git("config", "user.email", "test@example.com")
    assert "hook" in ladder("apply", ladder.json(*EDIT)["id"], "--branch", "fix").err


def test_a_row_that_passes_already_is_skipped_and_the_rest_run(ladder, server):
    checks = {"done": "true", "open": "grep -q 'a + b' calc.py"}
    rows = ladder.batch({"key": x, "prompt": f"Fix {x}", "check": y} for x, y in checks.items())
    words = ("--batch", rows, "--repo", ".", "--edit", "calc.py", "--baseline", "--key", "k")
    assert [row["status"] for row in ladder.rows("dispatch", *words)] == ["skipped", "accepted"]
    assert len(server.seen) == 1


@pytest.mark.slow
def test_a_coding_batch_ends_with_its_patches_and_the_next_command(ladder):
    rows = ladder.batch({"key": key, "prompt": f"Fix {key}"} for key in ("one", "two"))
    terminal = Terminal(ladder, "dispatch", *EDIT[2:], "--batch", rows, "--key", "k")
    assert terminal.finish() == 0 and "SEARCH" not in terminal.text
    assert "one: calc.py" in terminal.text and "ladder apply --batch k" in terminal.text


@pytest.mark.slow
def test_review_shows_the_change_and_pages_the_rest(ladder, server, git):
    ladder.write("calc.py", "# A line above.\n" * 200 + BROKEN)
    git("commit", "-qam", "Longer")
    server.on("small", "I thought about it.\n" * 40 + PATCH.replace("a + b", "a * b"))
    ladder(*EDIT, code=3)
    terminal = Terminal(ladder, "review", PAGER="sed 's/^/paged: /'")
    terminal.expect("+    return a * b")
    terminal.answer("uit", "v")
    terminal.expect("paged: ")
    terminal.answer("uit", "q")
    terminal.finish()
