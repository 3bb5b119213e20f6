import json
import threading
from pathlib import Path

import pytest
import yaml

from tests.support.operator import KEY, SMALL
from tests.support.server import Raw, error
from tests.support.terminal import Terminal


def test_a_new_provider_in_two_commands(ladder, server):
    del ladder.env["LADDER_REGISTRY"]
    words = ("init", "--base-url", f"{server.url}/v1/chat/completions", "--models", "a,b")
    words += ("--key-env", "ACME_API_KEY", "--price", "a=1,2")
    assert "no price for b" in ladder(*words, code=2).err
    assert "cheapest first" in ladder(*words, "--price", "b=0,0", code=2).err
    ladder(*words, "--price", "b=$3,6")
    assert ladder.ask()["cost_usd"] == SMALL
    assert server.seen[0].path == "/v1/chat/completions"
    assert ladder.json("validate-ladder")["warnings"] == []


def test_init_takes_prices_from_the_table_and_never_echoes_a_key(ladder):
    words = ("init", "--base-url", "https://api.openai.com/v1", "--models", "gpt-6-luna")
    assert KEY not in ladder(*words, "--key-env", KEY, code=2).err
    written = yaml.safe_load(Path(ladder.json(*words)["path"]).read_text())
    luna = written["providers"]["openai"]["models"]["gpt-6-luna"]
    assert (luna["cost_output_per_mtok"], luna["long_prompt"]["cost_output_per_mtok"]) == (
        0.5,
        0.75,
    )


def test_a_probe_calls_a_broken_lane_once_and_says_what_is_wrong(ladder, server):
    ladder.configure(policy={"max_wait_s": 30})
    server.on("middle", error(404, "model not found"))
    server.on("mini", 401)
    server.on("large", 503)
    lanes = {x["model"]: x for x in ladder.json("lanes", "--probe", code=5)["lanes"]}
    assert sorted(server.models) == ["large", "middle", "mini", *["small"] * 3]
    assert [name for name, x in lanes.items() if x["probe"]["ok"]] == ["small"]
    assert "api_name" in lanes["middle"]["probe"]["remedy"]
    assert ladder.json("report")["spend_usd"]["total"] == pytest.approx(3 * SMALL)
    server.on("mini", "OK")
    assert "answered in" in ladder("lanes", "mini", "--probe").out


@pytest.mark.parametrize(
    ("provider", "level", "sent"),
    [
        ({}, "low", {"reasoning_effort": "low"}),
        ({"effort_field": "reasoning"}, "none", {"reasoning": {"effort": "none"}}),
        ({"effort_field": "thinking"}, "none", {"thinking": {"type": "disabled"}}),
        ({"protocol": "anthropic"}, "high", {"output_config": {"effort": "high"}}),
    ],
)
def test_effort_in_each_providers_terms(ladder, server, provider, level, sent):
    ladder.configure(providers={"acme": provider})
    ladder.ask("--effort", level)
    assert sent.items() <= server.seen[0].body.items()


def test_one_model_at_two_efforts_is_two_rungs(ladder, server):
    same = {"api_name": "small", "cost_input_per_mtok": 1, "cost_output_per_mtok": 2}
    ladder.configure_model("small", effort="low", efforts=["low", "high"])
    ladder.configure_model("middle", effort="high", **same)
    ladder.configure(
        routing={"tier_map": {x: {"cost_ratio": ...} for x in ("fast", "medium", "heavy")}}
    )
    server.on("small", lambda seen: "Paris" if seen.body["reasoning_effort"] == "high" else "Lyon")
    assert ladder.ask("--auto-climb", "--budget", 1)["tier"] == "medium"
    assert "no effort none, so low is used" in ladder("dispatch", "Hi", "--effort", "none").err


def test_examples_are_earlier_turns(ladder, server):
    ladder.ask("--examples", ladder.write("e.csv", "Input;Output\nSpain?;Madrid\n"))
    turns = [(each["role"], each["content"]) for each in server.seen[0].body["messages"]]
    assert turns[:2] == [("user", "Spain?"), ("assistant", "Madrid")]


@pytest.mark.slow
def test_an_answer_shows_as_it_streams_and_stays_text(ladder, server):
    seen = threading.Event()

    def events():
        for text, finish in (("Half \x1b]0;x\x07 way", None), (" there", "stop")):
            choice = {"delta": {"content": text}, "finish_reason": finish}
            yield f"data: {json.dumps({'choices': [choice]})}\n\n"
            seen.wait(60)

    server.on("small", lambda _: Raw(200, events(), {"content-type": "text/event-stream"}))
    terminal = Terminal(ladder, "dispatch", "Go")
    terminal.expect("way")
    seen.set()
    assert (terminal.finish(), b"\x1b]" in terminal.raw) == (0, False)
