"""The main job, through the real command: answer, retry, stage, promote, give up."""

import json
from pathlib import Path

import pytest

from tests.support.operator import MIDDLE, SMALL
from tests.support.server import Answer, Raw, error

QUESTION = ("dispatch", "Capital of France?", "--equals", "Paris")


def test_an_accepted_answer_is_all_of_stdout(ladder, server):
    ran = ladder(*QUESTION)
    assert ran.out == "Paris\n"
    assert "accepted on fast by acme/small" in ran.err
    assert server.models == ["small"]


def test_with_no_check_an_answer_is_never_accepted(ladder):
    ran = ladder("dispatch", "Hello", "--json", "-q")
    assert (ran.rows[0]["status"], ran.rows[0]["answer"], ran.err) == ("unverified", "Paris", "")


def test_a_rejection_is_retried_and_then_only_staged(ladder, server, staged):
    call = {"provider": "acme", "model": "small", "outcome": "answered", "input_tokens": 100}
    call |= {"cached_input_tokens": 0, "output_tokens": 10, "cost_usd": SMALL}
    bundle = staged["staged"]
    assert staged == {
        "id": staged["id"],
        "key": None,
        "status": "staged",
        "tier": "fast",
        "parent_dispatch": None,
        "task_class": "general",
        "answer": None,
        "best_text": "Lyon",
        "failure_class": "verification_failed",
        "reasons": ["expected exactly 'Paris', got 'Lyon'"],
        "stop_reason": None,
        "confidence": None,
        "field_confidence": None,
        "covered": False,
        "pruned": False,
        "changed_files": [],
        "applied_to": None,
        "branch": None,
        "staged": {**bundle, "tier_to": "medium"},
        "cost_usd": 2 * SMALL,
        "chain_cost_usd": 2 * SMALL,
        "calls": [{"attempt": n, **call, "cost_estimated": False} for n in (1, 2)],
    }
    assert server.models == ["small", "small"]
    assert json.loads(Path(bundle["path"]).read_text()) == {
        "schema_version": 1,
        "dispatch_id": bundle["id"],
        "parent_dispatch": staged["id"],
        "tier_from": "fast",
        "tier_to": "medium",
        "failure_class": "verification_failed",
        "reasons": staged["reasons"],
        "max_cost_usd": bundle["max_cost_usd"],
        "task": {"prompt": "Capital of France?", "equals": ["Paris"], "cwd": str(ladder.folder)},
    }


def test_a_promotion_runs_the_next_tier_and_then_writes_the_output(ladder, server):
    server.on("small", "Lyon")
    ran = ladder(*QUESTION, "-o", "city.txt", code=3)
    (bundle,) = ladder.bundles()
    assert ran.out == ""
    assert f"next: ladder promote {bundle}" in ran.err
    assert not (ladder.folder / "city.txt").exists()

    result = ladder.json("promote", bundle[:5], cwd=ladder.home)
    assert (result["status"], result["tier"], result["answer"]) == ("accepted", "medium", "Paris")
    assert result["chain_cost_usd"] == pytest.approx(2 * SMALL + MIDDLE)
    assert (ladder.folder / "city.txt").read_text() == "Paris"
    assert (ladder.bundles(), ladder.bundles("promoted")) == ([], [bundle])


def test_each_retry_is_a_fresh_conversation_with_the_latest_reasons(ladder, server):
    server.on("small", "Lyon", "Nice")
    ladder.ask("-s", "Be brief.", "--auto-climb", "--budget", 1)
    first, second, third = server.seen
    assert first.prompt == "Capital of France?"
    for seen, wrong, older in ((second, "Lyon", "Nice"), (third, "Nice", "Lyon")):
        assert [message["role"] for message in seen.body["messages"]] == ["system", "user"]
        assert seen.prompt.startswith("Capital of France?\n\n[router escalation]\n")
        assert seen.prompt.count("[router escalation]") == 1
        assert wrong in seen.prompt and older not in seen.prompt


@pytest.mark.parametrize(
    ("policy", "models", "ending"),
    [
        ({}, "small small middle", "medium; cost ceiling exceeded"),
        (
            {"floor_tier": "medium", "cost_ceiling_multiple": 6},
            "middle middle large large",
            "heavy; max total attempts",
        ),
        (
            {"retries_per_tier": 0, "cost_ceiling_multiple": 100},
            "small middle large",
            "heavy; no higher tier",
        ),
    ],
)
def test_a_run_of_rejections_goes_where_the_dry_run_said(ladder, server, policy, models, ending):
    ladder.configure(modes={"chosen": policy})
    plan = ladder.ask("--mode", "chosen", "--dry-run")
    assert not ladder.state.exists()
    for model in ("small", "middle", "large"):
        server.on(model, "Lyon")

    ran = ladder(*QUESTION, "--mode", "chosen", "--auto-climb", "--budget", 1, "-q", code=4)
    tiers = {"small": "fast", "middle": "medium", "large": "heavy"}
    assert server.models == models.split()
    assert plan["attempts"] == [tiers[model] for model in server.models]
    assert ending.endswith(plan["stop_reason"])
    climbs = len(set(server.models)) - 1
    assert ran.err.startswith(
        f"[router status: unmet] no verified answer after {len(server.models)} attempt(s) across "
        f"{climbs} escalation(s) (final tier {ending})\n"
    )
    assert (ran.out, "best text:\nLyon" in ran.err) == ("", True)
    assert len(ladder.bundles("promoted")) == climbs


def test_the_best_text_passed_most_checks_and_is_never_empty(ladder, server):
    ladder.configure(policy={"retries_per_tier": 3, "max_total_attempts": 4})
    server.on("small", "red", "green red", "blue", "")
    checks = ("--contains", "red", "--contains", "green", "--contains", "blue")
    assert ladder.json("dispatch", "Colours?", *checks, code=4)["best_text"] == "green red"


REFUSAL = Raw(200, '{"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]}')


@pytest.mark.parametrize(
    ("reply", "failure", "calls", "code"),
    [
        ("", "empty_completion", 2, 3),
        (error(400, code="context_length_exceeded"), "context_overflow", 1, 3),
        (REFUSAL, "refused", 1, 7),
        (400, "bad_request", 1, 7),
        (error(418, "short and stout"), "unknown", 1, 7),
    ],
)
def test_a_lane_that_ran_is_never_replaced_sideways(ladder, server, reply, failure, calls, code):
    server.on("small", reply)
    result = ladder.ask(code=code)
    assert (result["failure_class"], server.models) == (failure, ["small"] * calls)
    assert bool(ladder.bundles()) == (code == 3)


def test_a_truncated_answer_climbs_with_twice_the_cap_up_to_the_models_limit(ladder, server):
    ladder.configure(policy={"cost_ceiling_multiple": None})
    ladder.configure_model("large", max_tokens=300)
    server.on("small", Answer("Paris", truncated=True))
    server.on("middle", Answer("Paris", truncated=True))
    assert ladder.ask("--max-tokens", 100, "--auto-climb", "--budget", 1)["tier"] == "heavy"
    assert [seen.body["max_tokens"] for seen in server.seen] == [100, 200, 300]


def test_a_rung_with_a_low_limit_does_not_lower_the_cap_above_it(ladder, server):
    ladder.configure(policy={"cost_ceiling_multiple": None})
    ladder.configure_model("middle", max_tokens=40)
    for model in ("small", "middle"):
        server.on(model, Answer("Paris", truncated=True))
    ladder.ask("--max-tokens", 100, "--auto-climb", "--budget", 1)
    assert [seen.body["max_tokens"] for seen in server.seen] == [100, 40, 200]


def test_auto_climb_stops_at_its_budget_and_leaves_the_bundle(ladder, server):
    server.on("small", "Lyon")
    result = ladder.ask("--auto-climb", "--budget", 0.005, code=6)
    assert (result["status"], server.models) == ("over_budget", ["small", "small"])
    assert ladder.json("promote", result["staged"]["id"])["status"] == "accepted"


def test_a_tier_below_the_floor_is_raised(ladder, server):
    ladder.configure(policy={"floor_tier": "medium"})
    assert "raised from fast to the floor, medium" in ladder(*QUESTION, "--tier", "fast").err
    assert server.models == ["middle"]


def test_piped_stdin_goes_before_the_prompt_unless_there_is_another_source(ladder, server):
    ladder.write("notes.txt", "attached\n")
    assert "from stdin" in ladder("dispatch", "Sum up", stdin="piped\n").err
    ladder("dispatch", "Sum up", "-f", "notes.txt", stdin="piped\n")
    ladder("dispatch", "Sum up", "--no-stdin", stdin="piped\n")
    prompts = [seen.prompt for seen in server.seen]
    assert prompts == ["piped\n\nSum up", "notes.txt:\n```\nattached\n```\n\nSum up", "Sum up"]


def test_a_task_file_holds_the_options_and_flags_add_to_it(ladder, server):
    server.on("middle", "Sure:\n```sh\nno 007\n```\nEnjoy")
    task = "\ufeffprompt: Go\r\ntier: medium\r\nextract: true\r\ncontains: [no, 007]\r\n"
    ladder.write("task.yaml", task + "max-tokens: '50'\r\ntemperature: 1e-1\r\n")
    assert ladder("dispatch", "--task", "task.yaml", "--not-contains", "Enjoy").out == "no 007\n"
    assert (server.seen[0].body["max_tokens"], server.seen[0].body["temperature"]) == (50, 0.1)


def test_with_no_key_it_names_the_variables_and_the_way_without_one(ladder, server):
    del ladder.env["ACME_API_KEY"], ladder.env["OTHER_KEY"]
    ran = ladder(*QUESTION, code=5)
    assert "Set ACME_API_KEY or OTHER_KEY, or practise with no key: --registry practice" in ran.err
    assert server.seen == []
