"""What is accepted is what was checked, and only work becomes a file."""

import json
import subprocess
import sys

import pytest

from tests.support.agents import printing, use_program
from tests.support.repository import BROKEN, EDIT, FIX, FIXED


@pytest.mark.slow
def test_protect_alone_accepts_nothing(ladder, server, git):
    use_program(ladder, EDIT)
    words = ("dispatch", "fix add()", "--repo", ".", "--protect", "tests")
    assert ladder.json(*words)["status"] == "unverified"
    ladder(*words, "--apply", code=2)
    name = ladder.json(*words, "--check", "false", code=3)["id"]
    assert ladder.json("verify", name, "--protect", "docs", code=3)["status"] == "staged"


def test_a_check_that_edits_the_work_does_not_pass_it(ladder, git):
    use_program(ladder, "echo '# looked at' >> calc.py")
    words = ("dispatch", "Fix", "--repo", ".", "--check", "sed -i.bak 's/-/+/' calc.py", *FIX[-2:])
    assert "edited calc.py" in ladder.json(*words, code=7)["reasons"][0]
    use_program(ladder, EDIT)
    ladder(*FIX, "--check", "touch calc.py coverage.xml")


def test_a_borrowed_environment_tests_the_worktree_and_says_so(ladder, git):
    ladder.write("src/shop.py", "PRICE = 1\n")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ladder.folder / ".venv"])
    (packages,) = ladder.folder.glob(".venv/lib/python*/site-packages")
    (packages / "shop.pth").write_text(f"{ladder.folder}/src\n")
    use_program(ladder, "echo 'def (' > src/shop.py")
    words = (
        "--setup",
        f"ln -s {ladder.folder}/.venv .",
        "--check",
        ".venv/bin/python -c 'import shop'",
    )
    ran = ladder("dispatch", "Fix", "--repo", ".", *words, code=3)
    assert "imports your checkout" in ran.err and "SyntaxError" in ran.err


def test_an_agents_reply_never_becomes_a_file(ladder, git):
    ladder.write("b.py", "precious\n")
    use_program(ladder, EDIT + "; " + printing("Done:", "```", "1 passed", "```"))
    ladder(*FIX, "--write", "b.py", "--apply")
    assert (ladder.folder / "b.py").read_text() == "precious\n"

    reply = json.dumps({"type": "result", "subtype": "success", "result": "```\n1 passed\n```"})
    use_program(ladder, f"cat > {ladder.home}/prompt; {printing(reply)}", output="claude")
    idle = ladder.json(*FIX, "--write", "b.py", "--apply", code=3)
    assert idle["failure_class"] == "completion_without_execution"
    assert "Write the result to b.py yourself" in (ladder.home / "prompt").read_text()


@pytest.mark.parametrize(
    ("reply", "code", "content"),
    [
        ("I'm sorry, but I can't help with that.", 3, BROKEN),
        (f"You have:\n```\n    return a - b\n```\nUse:\n```\n{FIXED}```", 0, FIXED),
    ],
)
def test_neither_a_refusal_nor_a_quote_is_written(ladder, server, git, reply, code, content):
    server.on("small", reply)
    words = ("--repo", ".", "--write", "calc.py", "--check", "true", "--apply")
    ladder("dispatch", "Fix", *words, code=code)
    assert (ladder.folder / "calc.py").read_text() == content


def test_every_setup_command_runs_in_order(ladder, git):
    use_program(ladder, EDIT)
    setups = ("--setup", "echo a > log # first", "--setup", "echo b >> log")
    ladder(*FIX, *setups, "--check", "test \"$(cat log | tr -d '\n')\" = ab")
