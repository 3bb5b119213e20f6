"""Ways in which a wrong answer could leave with exit 0."""

import json

import pytest

from tests.support.agents import use_program
from tests.support.server import Answer
from tests.support.terminal import Terminal

CITY = {"type": "object", "required": ["city"], "properties": {"city": {"type": "string"}}}


def against(ladder, server, schema, answer, code):
    server.on("small", answer)
    return ladder("dispatch", "Go", "--schema", json.dumps(schema), code=code)


@pytest.mark.parametrize("more", [(), ("--reject", "no")])
def test_verify_refuses_a_check_that_cannot_apply(ladder, staged, more):
    before = ladder.json("show", staged["id"])
    assert "Add --repo" in ladder("verify", staged["id"], "--protect", "x", *more, code=2).err
    assert ladder.json("show", staged["id"]) == before


@pytest.mark.parametrize(
    "wrapped",
    [
        {"name": "n", "strict": True, "schema": CITY},
        {"type": "json_schema", "json_schema": {"name": "n", "schema": CITY}},
        {"type": "function", "function": {"name": "n", "parameters": CITY}},
        {"name": "n", "description": "d", "input_schema": CITY},
    ],
)
def test_a_schema_is_taken_out_of_its_envelope(ladder, server, wrapped):
    against(ladder, server, wrapped, '"no idea"', 3)
    against(ladder, server, wrapped, '{"city": "Paris"}', 0)
    assert server.seen[0].prompt.endswith(json.dumps(CITY))


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"city": "Paris", "title": "An example"}, "has no rule"),
        ({"$defs": {"city": CITY}}, "has no rule"),
        ({"type": "object", "requried": ["city"]}, "Did you mean 'required'?"),
        ({"type": "object", "city": {"type": "string"}}, "Put it under properties"),
        ({"items": {"format": "datetime"}}, "Did you mean 'date-time'?"),
        ({"dependencies": {"a": ["b"]}}, "its draft of JSON Schema ignores"),
        ({"patternProperties": {r"\p{L}": {}}}, "dialect"),
    ],
)
def test_a_schema_that_would_check_less_than_it_says_is_refused(ladder, server, schema, message):
    assert message in against(ladder, server, schema, "{}", 2).err
    assert server.seen == []


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"format": "date"}, '"2027-01-31"', '"next week"'),
        ({"format": "date-time"}, '"2027-01-31T10:00:00Z"', '"2027-01-31 at ten"'),
        ({"format": "uri"}, '"https://example.com/a"', '"see the site"'),
        ({"pattern": "^[A-Z]{3}$"}, '"ABC"', r'"ABC\n"'),
        ({"pattern": r"^(?P<code>[A-Z]{3})$"}, '"ABC"', r'"ABC\n"'),
        ({"pattern": r"^\p{L}+$"}, '"Émile"', '"R2"'),
        (
            {"patternProperties": {"^a$": {}}, "additionalProperties": False},
            '{"a": 1}',
            r'{"a\n": 1}',
        ),
        (CITY, '{"city": "Paris"}', '{"city": 1, "city": "Paris"}'),
        ({}, "[1]", '{"a": {"b": 1, "b": 2}}'),
    ],
)
@pytest.mark.slow
def test_every_rule_of_a_schema_is_enforced(ladder, server, schema, good, bad):
    against(ladder, server, schema, good, 0)
    against(ladder, server, schema, bad, 3)


@pytest.mark.parametrize("protocol", ["openai", "anthropic", "command"])
def test_reasoning_is_never_the_answer(ladder, server, protocol):
    reply = "<thought>Paris or Lyon?</thought>Lyon"
    if protocol == "command":
        use_program(ladder, f"printf '{reply}'")
    ladder.configure(providers={"acme": {"protocol": protocol}})
    server.on("small", reply)
    assert ladder.json("dispatch", "Go", "--contains", "Paris", code=3)["best_text"] == "Lyon"


def test_the_json_is_delivered_and_not_the_sign_off(ladder, server):
    server.on("small", '{"city": "Paris"}\n```\nHope this helps!')
    assert ladder("dispatch", "Go", "-x").out == '{"city": "Paris"}\n'


def test_a_prompt_that_the_server_cut_is_an_overflow(ladder, server):
    server.on("small", Answer("Paris", tokens=(2050, 10)))
    ladder.write("long.txt", "a few plain words " * 9000)
    assert ladder.ask("-f", "long.txt", code=3)["failure_class"] == "context_overflow"
    ladder.write("long.txt", "Paris" + " " * 100_000 + "is a city " * 600)
    assert ladder.ask("-f", "long.txt")["status"] == "accepted"


def test_a_prompt_past_the_primarys_window_is_not_sent(ladder, server):
    ladder.configure_model("small", context_window=8192)
    ladder.write("long.txt", "a few plain words " * 9000)
    assert ladder.ask("-f", "long.txt", code=3)["failure_class"] == "context_overflow"
    assert server.seen == []


def test_an_answer_that_fills_the_cap_is_truncated_or_warned_of(ladder, server):
    words = ("dispatch", "Go", "--contains", "Paris", "--max-tokens", 20)
    server.on("small", Answer("Paris is the capital and the", tokens=(100, 20)))
    assert ladder.json(*words, code=3)["failure_class"] == "truncated"
    server.on("small", Answer("It is Paris, of course.", tokens=(100, 20)))
    assert "may have been cut" in ladder(*words).err


def test_a_check_that_edits_the_answer_does_not_pass_it(ladder):
    check = 'echo Nice > "$LADDER_ANSWER_FILE" && grep -q Nice "$LADDER_ANSWER_FILE"'
    assert "edited" in ladder.json("dispatch", "Go", "--check", check, code=7)["reasons"][0]


@pytest.mark.slow
def test_an_answer_found_wrong_in_an_audit_is_rejected(ladder):
    name = ladder.ask()["id"]
    terminal = Terminal(ladder, "review", "--sample", 1)
    terminal.answer("quit > ", "n")
    assert terminal.finish() == 0
    receipt = ladder.json("show", name)
    assert (receipt["status"], receipt["staged"]["tier_to"]) == ("staged", "medium")
    assert "rejected" in [note["kind"] for note in receipt["dispatches"][0]["notes"]]


def test_an_unknown_kind_of_check_is_an_error_and_never_a_command():
    from types import SimpleNamespace

    from ladder import LadderError
    from ladder.checks import gate

    with pytest.raises(LadderError, match="not a kind of check"):
        gate.checks_of(SimpleNamespace(checks={"sentiment": ["touch ran"]}))


@pytest.mark.parametrize(
    "check",
    ["python3 chekc.py", "A=1 python3 -u 'chekc.py' -v", "cat | sh tests/run.sh", "awk -f a.awk"],
)
def test_a_check_whose_script_is_missing_is_refused_first(ladder, server, check):
    assert "there is no file" in ladder("dispatch", "Go", "--check", check, code=2).err
    assert server.seen == []


@pytest.mark.parametrize(
    "check",
    ["echo true > a.sh; sh a.sh", "cd / && sh dev/null", "python3 -c 'pass'", "true || sh a.sh"],
)
def test_a_check_that_could_start_is_not_refused(ladder, check):
    ladder("dispatch", "Go", "--check", check)
