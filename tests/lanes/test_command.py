"""Running a program as a lane: what it is given, what it is charged, and how it is stopped."""

import pytest

from tests.support.agents import printing, use_program
from tests.support.operator import KEY, OTHER_KEY, eventually, finish, is_gone

# One grandchild stays in the process group. Where /proc can find it, another leaves.
HANG = """
sleep 600 & echo $$ $! > "$HOME/pids.new"
if [ -d /proc/self ]; then setsid sleep 600 & echo $! >> "$HOME/pids.new"; fi
mv "$HOME/pids.new" "$HOME/pids"; wait
"""
RESULT = {"type": "result", "subtype": "success", "is_error": False, "result": "Paris"}


def tool_use(command):
    block = {"type": "tool_use", "name": "Bash", "input": {"command": command}}
    return {"type": "assistant", "message": {"content": [block]}}


def all_gone(ladder):
    return all(map(is_gone, (ladder.home / "pids").read_text().split()))


def test_a_program_gets_the_prompt_on_stdin_its_own_key_and_no_other(ladder):
    use_program(ladder, 'echo "$1"; cat; echo; env; ls -A')
    ladder.env["THIRD_API_KEY"] = "not-in-the-registry"
    ladder.env |= {"LOGIN_TOKEN": "the-others-login", "THEME": "dark"}
    ladder.configure(providers={"other": {"pass_env": ["LOGIN_TOKEN", "THEME"]}})
    ladder.write("mine.txt", "")
    out = ladder("dispatch", "$(touch pwned) {model}").out
    assert out.startswith("small\n$(touch pwned) {model}\n")
    assert "ACME_API_KEY=[redacted]" in out and out.count("[redacted]") == 1
    assert not any(secret in out for secret in (OTHER_KEY, "not-in-the-registry", "mine.txt"))
    assert ("LOGIN_TOKEN" in out, "THEME=dark" in out) == (False, True)
    assert KEY.encode() not in ladder.stored()


def test_a_program_that_is_not_installed_is_a_missing_tool(ladder):
    ladder.configure(providers={"acme": {"protocol": "command", "command": ["no-such-agent"]}})
    result = ladder.ask("--tier", "medium", code=5)
    assert (result["failure_class"], result["calls"]) == ("tool_missing", [])


def test_the_cap_is_reserved_handed_on_and_charged_when_nothing_is_reported(ladder):
    use_program(ladder, f'echo "$@" > "$HOME/argv"; {printing(RESULT)}', "claude")
    ladder.configure_model("small", max_cost_per_call_usd=0.5)
    ladder.ask("--budget", 0.4, code=6)
    (call,) = ladder.ask()["calls"]
    assert (call["cost_usd"], call["cost_estimated"]) == (0.5, True)
    assert (ladder.home / "argv").read_text() == "small --max-budget-usd 0.5\n"


def test_a_hanging_child_and_its_grandchildren_are_gone_after_the_deadline(ladder):
    use_program(ladder, HANG)
    ladder.configure(policy={"max_total_attempts": 1})
    assert ladder.ask("--timeout", 1, code=4)["failure_class"] == "timeout"
    assert eventually(lambda: all_gone(ladder))


def test_no_child_outlives_a_killed_ladder(ladder):
    use_program(ladder, HANG)
    running = ladder.start("dispatch", "Capital?")
    eventually((ladder.home / "pids").exists)
    running.kill()
    finish(running)
    assert eventually(lambda: all_gone(ladder))


@pytest.mark.parametrize(
    ("commands", "cause"), [("aaa", "repeated over 2 times"), ("ababab", "over 5 tool calls")]
)
def test_the_guard_kills_a_lost_agent_on_a_promotion_too(ladder, commands, cause):
    use_program(ladder, f"{printing(*map(tool_use, commands))}; sleep 600", "claude")
    ladder.configure(policy={"max_repeated_calls": 2, "max_tool_calls": 5})
    first = ladder.ask(code=3)
    for result in (first, ladder.json("promote", first["staged"]["id"], code=4)):
        assert (result["failure_class"], len(result["calls"])) == ("model_error", 1)
        assert cause in result["reasons"][0]


def test_a_killed_agent_is_charged_what_it_had_reported_if_that_is_over_its_cap(ladder):
    step = ({"type": "step_finish", "part": {"cost": 1.5}}, {"type": "tool_use"})
    use_program(ladder, f"{printing(*step * 3)}; sleep 600", "opencode", max_cost_per_call_usd=0.1)
    ladder.configure(policy={"max_repeated_calls": 2})
    (call,) = ladder.ask(code=3)["calls"]
    assert (call["outcome"], call["cost_usd"], call["cost_estimated"]) == ("model_error", 4.5, True)


def test_a_guard_that_warns_lets_the_agent_finish(ladder):
    use_program(ladder, printing(*map(tool_use, "aaa"), RESULT), "claude")
    ladder.configure(policy={"max_repeated_calls": 2, "guard": "warn"})
    ran = ladder("dispatch", "Capital?", "-q")
    assert (ran.out, "the guard warns" in ran.err) == ("Paris\n", True)
