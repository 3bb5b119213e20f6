"""Where git would share, hide or drop something."""

import os
import sys

import pytest

from tests.support.agents import use_program
from tests.support.repository import BROKEN, EDIT, FIX, FIXED, snapshot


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
@pytest.mark.slow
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


@pytest.mark.skipif(sys.platform == "darwin", reason="its file names are always UTF-8")
def test_a_new_file_whose_name_is_not_text_is_part_of_the_patch(ladder, git):
    use_program(ladder, f"{EDIT}; echo new > \"$(printf 'caf\\351')\"; echo Done")
    ladder(*FIX, "--apply")
    assert (ladder.folder / os.fsdecode(b"caf\xe9")).read_text() == "new\n"


def test_an_ignored_file_that_was_asked_for_is_part_of_the_patch(ladder, server, git):
    ladder.write(".gitignore", "*.log\n")
    ladder("dispatch", "Go", "--repo", ".", "--write", "a.log", "--contains", "Paris", "--apply")
    use_program(ladder, "touch b.log c.log; echo Done")
    ladder("dispatch", "Go", "--repo", ".", "--file-exists", "b.log", "--apply")
    assert sorted(path.name for path in ladder.folder.glob("*.log")) == ["a.log", "b.log"]


@pytest.mark.parametrize(
    ("work", "inner"),
    [
        ("git init -q app; touch app/main.py", "app"),
        ("echo more >> lib/calc.py", "lib"),
        ("git -C lib -c user.name=a -c user.email=a@b commit -q --allow-empty -m More", "lib"),
        ("cat lib/calc.py", None),
    ],
)
@pytest.mark.slow
def test_work_in_an_inner_repository_fails_and_is_not_lost_unseen(ladder, git, work, inner):
    ladder.env |= {"GIT_ALLOW_PROTOCOL": "file"}
    git("submodule", "add", "-q", ladder.folder.as_uri(), "lib")
    git("commit", "-qm", "Add lib")
    use_program(ladder, f"{work}; {EDIT}; echo Done")
    result = ladder.json(*FIX, "--setup", "git submodule update --init", code=3 if inner else 0)
    assert [reason.split()[0] for reason in result["reasons"]] == [inner] * bool(inner)


def test_ignored_files_are_protected_and_their_absence_from_the_patch_is_told(ladder, git):
    use_program(ladder, f"{EDIT}; echo 'exit 0' > .venv/test.sh; touch .venv/new; echo Done")
    setup = ("--setup", "mkdir .venv; echo 'exit 1' > .venv/test.sh")
    ran = ladder(*FIX, *setup, "--protect", ".venv/test.sh", code=3)
    assert "changed protected files (.venv/test.sh): .venv/test.sh" in ran.err
    assert "the patch leaves out what git ignores: .venv/new" in ran.err
    ladder.write(".venv/a.py", "")
    assert "git ignores --repo" in ladder("dispatch", "Go", "--repo", ".venv", code=2).err


def test_a_patch_is_not_applied_through_a_filter_that_drops_content(ladder, git):
    git("config", "filter.strip.clean", "sed /^OUT/d")
    ladder.write(".gitattributes", "*.py filter=strip\n")
    ladder.write("calc.py", mine := BROKEN + "OUT dear\n")
    use_program(ladder, EDIT)
    name = ladder.json(*FIX)["id"]
    assert "filter would drop part of calc.py" in ladder("apply", name, code=2).err
    assert (ladder.folder / "calc.py").read_text() == mine
    ladder.write("calc.py", BROKEN)
    ladder("apply", name)
