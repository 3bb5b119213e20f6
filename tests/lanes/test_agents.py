"""Each reader, on what its program prints. Events written here follow the programs' docs."""

import json

import pytest

from ladder.lanes.messages import Usage
from tests.support.agents import printing, use_program
from tests.support.operator import DATA


def claude(text=None, **fields):
    return {"type": "result", "subtype": "success", "is_error": True, "result": text} | fields


def codex_item(kind, **fields):
    return {"type": "item.completed", "item": {"type": kind} | fields}


def codex_failed(message):
    return {"type": "turn.failed", "error": {"message": message}}


def gemini_error(kind, message):
    return "Loaded settings.\n" + json.dumps(
        {"error": {"type": kind, "message": message}}, indent=2
    )


def opencode_error(**error):
    return {"type": "error", "error": error}


DONE = "Done. The usage limit is not logged in any more."
CLAUDE_USAGE = {"input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 10}
CLAUDE_USAGE |= {"cache_creation_input_tokens": 5}
GEMINI_TOKENS = {"prompt": 100, "cached": 90, "candidates": 4, "thoughts": 6}
OPENCODE_STEP = {"cost": 0.25, "tokens": {"input": 5, "output": 5, "cache": {"read": 45}}}
SUCCESSES = {
    "text": (printing(DONE, stderr="a notice"), None, None, 0),
    "claude": (
        printing(
            {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Edit"}]}},
            {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed_warning"}},
            claude(DONE, is_error=False, usage=CLAUDE_USAGE, total_cost_usd=0.5),
        ),
        Usage(100, 10, 90, 5),
        0.5,
        1,
    ),
    "codex": (
        printing(
            {"type": "error", "message": "Reconnecting... 1/5 (unexpected status 401)"},
            codex_item("agent_message", text="Looking."),
            codex_item("command_execution", command="ls"),
            codex_item("agent_message", text=DONE),
            {"type": "turn.completed", "usage": {"input_tokens": 100, "output_tokens": 10}},
        ),
        Usage(100, 10),
        None,
        1,
    ),
    "gemini": (
        printing(
            {
                "response": DONE,
                "stats": {"models": {"one": {"tokens": GEMINI_TOKENS}}, "tools": {"totalCalls": 2}},
            }
        ),
        Usage(100, 10, 90),
        None,
        2,
    ),
    "gemini stream": (
        printing(
            {"type": "message", "role": "user", "content": "Hello"},
            {"type": "tool_use", "tool_name": "edit"},
            *({"type": "message", "role": "assistant", "content": x} for x in (DONE[:9], DONE[9:])),
            {
                "type": "result",
                "status": "success",
                "stats": {"input_tokens": 9, "total_tokens": 12},
            },
        ),
        Usage(9, 3),
        None,
        1,
    ),
    "kimi": (
        printing(
            {"role": "assistant", "tool_calls": [{"function": {"name": "Bash"}}] * 2},
            {"role": "assistant", "content": [{"type": "text", "text": DONE}]},
            {"role": "meta", "content": "To resume this session: kimi -r one"},
        ),
        None,
        None,
        2,
    ),
    "opencode": (
        printing(
            {"type": "tool_use", "part": {"tool": "bash"}},
            *[{"type": "step_finish", "part": OPENCODE_STEP}] * 2,
            "not JSON",
            {"type": "text", "part": {"text": DONE}},
        ),
        Usage(100, 10, 90),
        0.5,
        1,
    ),
}


@pytest.mark.parametrize("name", SUCCESSES)
def test_a_success_gives_the_answer_tokens_cost_and_tool_calls(ladder, call, name):
    script, *expected = SUCCESSES[name]
    use_program(ladder, script, name.split()[0])
    reply = call("small")
    assert (reply.failure, reply.text.strip()) == (None, DONE)
    assert [reply.usage, reply.cost_usd, reply.tool_calls] == expected


def failing(stderr, code=1):
    return printing(stderr=stderr, code=code)


SPENT = "You've reached your usage limit for this billing cycle."
FAILURES = {
    "text": [
        ("empty_completion", "true"),
        ("tool_missing", "no-such-program"),
        ("auth_rejected", failing("Error: invalid API key")),
        ("no_verdict", "kill -KILL $$"),
        ("unknown", failing("the moon is wrong")),
    ],
    "claude": [
        ("auth_rejected", printing(claude("Not logged in · Please run /login"), code=1)),
        (
            "credit_exhausted",
            printing(claude("You've hit your session limit", api_error_status=429)),
        ),
        ("credit_exhausted", printing(claude("Credit balance is too low"), code=1)),
        ("lane_down", printing(claude("API Error: 529 Overloaded"), code=1)),
        ("model_error", printing(claude(subtype="error_max_turns"), code=1)),
        ("model_error", printing(claude(subtype="error_max_budget_usd"), code=1)),
        ("no_verdict", printing({"type": "system"})),
    ],
    "codex": [
        ("auth_rejected", printing(codex_failed("unexpected status 401 Unauthorized"), code=1)),
        ("credit_exhausted", printing(codex_failed("You\u2019ve hit your usage limit."), code=1)),
        ("rate_limited", printing(codex_failed("exceeded retry limit, last status: 429"), code=1)),
        ("no_verdict", printing(codex_item("agent_message", text="Looking."))),
    ],
    "gemini": [
        ("auth_rejected", failing(gemini_error("Error", "Please set an Auth method"), 41)),
        ("credit_exhausted", failing(gemini_error("TerminalQuotaError", "No more today."), 173)),
        ("model_error", failing("Reached max session turns", 53)),
        ("no_verdict", printing({"type": "init"})),
    ],
    "kimi": [
        ("auth_rejected", failing("error: No model configured. Run `kimi` and use /login")),
        ("auth_rejected", printing("LLM not set", code=1)),
        ("credit_exhausted", failing(f"error: provider.auth_error: 403 {SPENT}")),
        ("credit_exhausted", printing(f"Error code: 403 - {{'message': {SPENT!r}}}", code=1)),
        ("model_error", printing("Max number of steps reached: 20", code=1)),
        ("lane_down", printing("Something passing", code=75)),
        ("no_verdict", printing({"role": "meta", "type": "system.version"})),
    ],
    "opencode": [
        ("auth_rejected", printing(opencode_error(type="provider.no-route", message="No"), code=1)),
        ("auth_rejected", printing(opencode_error(data={"message": "Old.", "statusCode": 401}))),
        ("credit_exhausted", printing(opencode_error(type="provider.free-limit", status=429))),
        ("rate_limited", printing(opencode_error(data={"message": "Wait", "statusCode": 429}))),
        ("no_verdict", printing({"type": "step_start"})),
    ],
}


@pytest.mark.parametrize(
    ("output", "failure", "script"),
    [
        pytest.param(x, *case, id=f"{x}-{case[0]}")
        for x, cases in FAILURES.items()
        for case in cases
    ],
)
def test_a_failure_gets_its_class(ladder, call, output, failure, script):
    use_program(ladder, script, output)
    assert call("small").failure == failure


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("edit", None),
        ("refused-key", "auth_rejected"),
        ("spent-plan", "credit_exhausted"),
        ("overloaded", "lane_down"),
    ],
)
def test_what_the_real_codex_printed(ladder, call, name, failure):
    recorded = (DATA / "codex-0.177.3" / f"{name}.jsonl").read_text().splitlines()
    use_program(ladder, printing(*recorded, code=int(bool(failure))), "codex")
    reply = call("small")
    work = ("", None, 0) if failure else ("I changed add() in calc.py.", Usage(2400, 80, 2000), 1)
    assert (reply.failure, reply.text, reply.usage, reply.tool_calls) == (failure, *work)


def test_a_notice_before_an_indented_result_is_passed_over(ladder, call):
    result = json.dumps({"response": "Paris", "stats": {}}, indent=2)
    use_program(ladder, printing("Loaded cached credentials.", result, "Bye"), "gemini")
    assert call("small").text == "Paris"


def test_a_crash_in_a_file_called_login_is_no_refused_key(ladder, call):
    use_program(ladder, printing(stderr='File "app/login.py", line 3\nKeyError: x', code=1))
    assert call("small").failure == "unknown"
