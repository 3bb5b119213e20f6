"""What a newcomer meets first: the help, and the messages of a first mistake."""

import re

import pytest

from ladder.cli.app import COMMANDS
from tests.support.operator import SMALL


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_short_help_fits_a_screen_and_has_an_example(ladder, name):
    lines = ladder(*name.split(), "-h").out.splitlines()
    assert len(lines) <= 40 and any(x.startswith(f"  ladder {name}") for x in lines)


def test_long_help_has_the_rest_and_a_prompt_may_be_dash_h(ladder, server):
    assert "--split-pages" in ladder("dispatch", "--help").out
    assert "--split-pages" not in ladder("dispatch", "-h").out
    assert re.findall(r"│ (\w+) ", ladder("--help").out)[:2] == ["init", "new"]
    ladder("dispatch", "Go", "--not-contains", "-h")
    assert len(server.seen) == 1


def test_with_nothing_set_up_a_dispatch_says_how_to_start(ladder):
    del ladder.env["LADDER_REGISTRY"]
    ladder.env.pop("LADDER_LEDGER", None)
    said = ladder("dispatch", "Hello", code=5).err
    assert "ladder init" in said and "API_KEY" not in said and not ladder.state.exists()


def test_practice_spends_nothing_of_a_real_budget(ladder):
    del ladder.env["LADDER_STATE_DIR"]
    ladder.ask()
    assert ladder.ask("--registry", "practice")["cost_usd"] > 0
    assert ladder.json("report")["spend_usd"]["total"] == SMALL


def test_a_rejection_shows_the_answer(ladder, server):
    server.on("small", "Lyon,\nI think")
    assert (
        "the answer was: Lyon, I think" in ladder("dispatch", "Go", "--contains", "P", code=3).err
    )


def test_a_rows_key_will_do_for_an_id(ladder, server):
    server.on("small", "Lyon")
    for name in "abc":
        ladder.write(f"in/{name}.json", name)
    for key in ("one", "two"):
        ladder("dispatch", "Go", "--each", "in", "--contains", "Paris", "--key", key, code=3)
    assert "--batch" in ladder("promote", "in/a.json", code=2).err
    assert ladder.json("promote", "in/a.json", "--batch", "one")["answer"] == "Paris"
    assert ladder.json("verify", "in/b.json", "--batch", "one", "--accept")["answer"] == "Lyon"
    ladder("discard", "in/c.json", "--batch", "one")
    assert [x["status"] for x in ladder.rows("results", "two")] == ["staged"] * 3


def test_init_does_not_warn_that_a_file_overrides_itself(ladder):
    ladder.env["LADDER_REGISTRY"] = ladder.json("init", "ollama")["path"]
    assert "LADDER_REGISTRY" not in ladder("init", "ollama").err


def test_with_no_command_it_gives_the_short_help(ladder):
    assert ladder(code=2).out == ladder("-h").out
