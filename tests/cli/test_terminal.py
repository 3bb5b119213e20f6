"""What a person sees and presses, on a pseudo-terminal."""

import re

import pytest

from ladder.cli.app import COMMANDS
from tests.support.server import Held
from tests.support.terminal import Terminal

HOSTILE = "[bold red]Lyon[/] \x1b]0;owned\x07\x1b[2J"


def rejected(ladder, server, count):
    server.on("small", "Lyon")
    rows = [{"key": f"t{n}", "prompt": f"Task {n}", "equals": "Paris"} for n in range(count)]
    ladder("dispatch", "--batch", ladder.batch(rows), "--key", "b", "-j", 1, code=3)


@pytest.mark.slow
def test_a_live_line_has_the_tier_the_lane_and_the_time(ladder, server):
    server.on("small", held := Held())
    terminal = Terminal(ladder, "dispatch", "Capital?")
    terminal.expect("fast: acme/small, attempt 1  0:0")
    held.go.set()
    assert terminal.finish() == 0


def test_a_batch_has_a_bar_with_counts_spend_and_time_left(ladder, server):
    server.on("small", "Paris", held := Held())
    terminal = Terminal(ladder, "dispatch", "--batch", ladder.batch([{"prompt": "Go"}] * 2), "-j1")
    terminal.expect("1/2  $0.00012 spent  0:0")
    terminal.expect("1 unverified")
    held.go.set()
    assert terminal.finish() == 0


@pytest.mark.slow
def test_model_text_is_neither_markup_nor_control_sequences(ladder, server):
    server.on("small", HOSTILE)
    result = ladder.json("dispatch", "Capital?")
    assert result["answer"] == HOSTILE
    for words in (("dispatch", "Capital?"), ("show", result["id"])):
        terminal = Terminal(ladder, *words)
        assert terminal.finish() == 0
        assert r"[bold red]Lyon[/] \x1b]0;owned\x07\x1b[2J" in terminal.text
        assert b"\x07" not in terminal.raw


def test_the_receipt_is_a_tree_that_fits_80_columns(ladder, staged):
    ladder("promote", staged["staged"]["id"])
    terminal = Terminal(ladder, "show", staged["id"])
    assert terminal.finish() == 0
    for line in (
        "accepted after 3 calls, $0.00084 in all",
        f"├── fast {staged['id']}: climbed, $0.00024",
        "├── why: verification_failed on fast: expected exactly 'Paris', got 'Lyon'",
        "├── promoted by ",
        "acme/middle answered: 100 in, 10 out",
    ):
        assert line in terminal.text
    assert max(map(len, terminal.text.splitlines())) <= 80
    assert "\x1b" not in ladder("show", staged["id"]).out


def test_the_queue_names_each_task_with_its_climb_price_and_reason(ladder, staged):
    title, _, row, _ = ladder("queue").out.splitlines()
    assert (
        title == "fast → medium, verification_failed: 1 bundle, likely $0.000105, at most $0.0403"
    )
    costs = ["$0.000105", "$0.0403"]
    cells = [staged["staged"]["id"], *costs, "Capital of France?", "Lyon", *staged["reasons"]]
    assert re.split("  +", row) == cells


@pytest.mark.slow
def test_promoting_all_asks_once_and_takes_only_what_it_quoted(ladder, server):
    rejected(ladder, server, 2)
    declined = Terminal(ladder, "promote", "--all")
    declined.answer("[y/N]", "\n")
    assert (declined.finish(), "middle" in server.models) == (3, False)

    approved = Terminal(ladder, "promote", "--all")
    approved.expect("2 bundles, likely $0.0")
    later = ladder.ask(code=3)["staged"]["id"]
    approved.answer("[y/N]", "y\n")
    assert (approved.finish(), ladder.bundles()) == (0, [later])


@pytest.mark.slow
def test_review_takes_one_key_for_each_decision(ladder, server):
    rejected(ladder, server, 4)
    editor = ladder.write("edit", '#!/bin/sh\nsed "s/Task 3/Clearer/" "$1" > new; cat new > "$1"')
    terminal = Terminal(ladder, "review", "--batch", "b", EDITOR=f"sh {editor}")
    for card, key in zip("12344", "sdaep", strict=True):
        terminal.expect(f"{card} of 4")
        terminal.answer("quit > ", key)
    assert terminal.finish() == 0
    assert re.search(r"task +Task 0 *\nanswer +Lyon *\nreasons +expected .*\nprice ", terminal.text)
    assert [(row["status"], row["answer"]) for row in ladder("results", "b").rows] == [
        ("staged", None),
        ("discarded", None),
        ("accepted", "Lyon"),
        ("accepted", "Paris"),
    ]
    assert server.seen[-1].prompt.startswith("Clearer")
    assert "needs a terminal" in ladder("review", code=2).err


@pytest.mark.slow
def test_an_audit_gives_the_false_accept_rate_with_its_interval(ladder):
    ladder("dispatch", "--batch", ladder.batch([{"prompt": "Go", "contains": "P"}] * 6))
    terminal = Terminal(ladder, "review", "--sample", 4)
    for key in "ynyy":
        terminal.answer("quit > ", key)
    assert terminal.finish() == 0
    assert "1 of 4 audited, 25% (95% interval 5% to 70%)" in ladder("report").out


@pytest.mark.slow
def test_help_version_and_completion(ladder):
    ladder.in_process = False
    listing = ladder("--help").out
    assert all(name in listing for name in COMMANDS)
    assert re.fullmatch(r"ladder \d+\.\d+\.\d+\n", ladder("--version").out)
    for words, expected in (("ladder pro", "promote"), ("ladder dispatch --dry", "--dry-run")):
        asking = {"_LADDER_COMPLETE": "complete_bash", "COMP_WORDS": words}
        asking["COMP_CWORD"] = str(words.count(" "))
        assert ladder(env=ladder.env | asking).out.split() == [expected]
