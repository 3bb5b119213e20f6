"""What real providers and networks do, seen through the command."""

import json

import pytest

from tests.support.operator import ROOT
from tests.support.server import Answer, Raw, Server, error

STREAM = {"content-type": "text/event-stream"}


def events(*each):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in each)


def states(ladder):
    return {lane["model"]: lane["state"] for lane in ladder.json("lanes")["lanes"]}


def on_medium(ladder, server, reply):
    server.on("middle", reply)
    return ladder.ask("--tier", "medium", code=None)


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (error(403, "Your input was flagged for violence. No credits were charged."), "refused"),
        (error(400, "Your request was rejected as a result of our safety system."), "refused"),
        (error(400, "Input data may contain inappropriate content."), "refused"),
        (error(400, "Prompt sequence length is greater than 8192"), "context_overflow"),
        (error(429, "余额不足或无可用资源包", "1113"), "credit_exhausted"),
        (error(429, "Please recharge", 1113), "credit_exhausted"),
    ],
)
def test_the_specific_reading_wins(ladder, server, reply, failure):
    assert on_medium(ladder, server, reply)["failure_class"] == failure


@pytest.mark.parametrize(
    "reply",
    [
        error(403, "This model is not available in your region."),
        error(403, "Project `p` does not have access to model `middle`"),
        error(400, "The 'middle' model is not supported when using Codex with a ChatGPT account."),
        error(400, "Unknown model: middle"),
        error(403, "The model `middle` is blocked at the organization level."),
    ],
)
def test_a_closed_model_cools_its_own_lane_alone(ladder, server, reply):
    assert on_medium(ladder, server, reply)["failure_class"] == "lane_down"
    assert states(ladder) == {
        "small": "ready",
        "mini": "ready",
        "middle": "cooling",
        "large": "ready",
    }


def test_a_402_about_one_request_locks_nothing(ladder, server):
    words = "This request requires more credits, or fewer max_tokens. You can only afford 300."
    on_medium(ladder, server, error(402, words))
    assert set(states(ladder).values()) == {"ready"}


def test_a_looping_model_is_no_outage(ladder, server):
    chunks = ({"choices": [{"delta": {"content": text}}]} for text in ["Well", *[" so"] * 31])
    result = on_medium(ladder, server, Raw(200, events(*chunks), STREAM))
    assert (result["failure_class"], states(ladder)["middle"]) == ("model_error", "ready")


def test_a_temperature_is_left_out_where_the_model_refuses_one(ladder, server):
    ladder.configure_model("small", supports_temperature=False)
    ran = ladder("dispatch", "--batch", ladder.batch([{"prompt": "a"}] * 3), "--temperature", 0)
    assert ran.err.count("takes no temperature") == 1
    assert not any("temperature" in seen.body for seen in server.seen)


def test_the_cap_is_fitted_to_the_window(ladder, server):
    ladder.configure_model("small", context_window=8192)
    ladder("dispatch", "Say hello.", "--max-tokens", 8192)
    ladder("dispatch", "word " * 5000, "--max-tokens", 8192)
    short, long = (seen.body["max_tokens"] for seen in server.seen)
    assert 8000 < short < 8180 and 500 < long < 8192 - 5000


@pytest.mark.slow
def test_anthropic_gets_only_the_schema_that_it_takes(ladder, server):
    ladder.configure(providers={"acme": {"protocol": "anthropic"}})
    ladder.configure_model("small", supports_json_schema=True)
    numbers = {"type": "array", "maxItems": 2, "minItems": 2, "items": {"$ref": "#/$defs/n"}}
    schema = {"type": "object", "properties": {"n": numbers}}
    schema["$defs"] = {"n": {"type": "integer", "minimum": 1}}
    server.on("small", '{"n": [0, 1]}')
    ladder("dispatch", "Go", "--schema", json.dumps(schema), code=3)
    assert server.seen[0].body["output_config"]["format"]["schema"] == {
        "type": "object",
        "properties": {"n": {"type": "array", "items": {"type": "integer"}, "minItems": 1}},
        "additionalProperties": False,
    }
    for endless in ({"type": "object"}, {"type": "object", "properties": {"a": {"$ref": "#"}}}):
        ladder("dispatch", "Go", "--schema", json.dumps(endless))
        assert "output_config" not in server.seen[-1].body


def test_an_early_refusal_keeps_its_explanation_and_is_an_estimate(ladder, server):
    ladder.configure(providers={"acme": {"protocol": "anthropic"}})
    body = {"content": [], "stop_reason": "refusal", "usage": {"input_tokens": 100}}
    body["stop_details"] = {"type": "refusal", "explanation": "It asks for malware."}
    result = on_medium(ladder, server, Raw(200, json.dumps(body)))
    assert "It asks for malware." in result["reasons"][0] and result["calls"][0]["cost_estimated"]


def test_a_cost_can_be_an_object(ladder, server):
    result = on_medium(ladder, server, Answer("Paris", cost={"total_cost": 0.005035}))
    assert result["cost_usd"] == 0.005035


def test_a_last_event_with_no_fresh_tokens_replaces_the_first_count(ladder, server):
    ladder.configure(providers={"acme": {"protocol": "anthropic"}})
    usage = {"input_tokens": 0, "cache_read_input_tokens": 9000, "output_tokens": 1}
    body = events(
        {"message": {"usage": {"input_tokens": 9000}}},
        {"delta": {"type": "text_delta", "text": "Paris"}},
        {"delta": {"stop_reason": "end_turn"}, "usage": usage},
    )
    assert on_medium(ladder, server, Raw(200, body, STREAM))["calls"][0]["input_tokens"] == 9000


@pytest.mark.parametrize(("price", "word"), [("3e-7", "too low"), (300_000, "too high")])
def test_a_price_in_the_wrong_unit_is_warned_of(ladder, price, word):
    ladder.configure_model("small", cost_input_per_mtok=price)
    assert word in ladder("validate-ladder").err and word in ladder("dispatch", "Go", "-q").err


def test_a_missing_certificate_file_is_named_and_costs_nothing(ladder, server):
    ladder.configure(providers={"acme": {"base_url": server.url.replace("http", "https")}})
    ladder.env["SSL_CERT_FILE"] = "/no/such.pem"
    ran = ladder("dispatch", "Go", "--json")
    assert "SSL_CERT_FILE" in ran.err
    assert [(x["model"], x["cost_usd"] > 0) for x in ran.rows[0]["calls"]] == [
        ("small", False),
        ("mini", True),
    ]


@pytest.mark.parametrize(
    "reply",
    [error(400, "prompt is too long"), Answer("Par", truncated=True)],
    ids=["window", "cap"],
)
def test_an_outage_buys_no_climb_through_a_smaller_fallback(ladder, server, reply):
    ladder.configure_model("mini", max_tokens=50)
    server.on("small", 503)
    server.on("mini", reply)
    assert ladder.ask("--auto-climb", "--budget", 1, code=5)["failure_class"] == "lane_down"
    assert server.models == ["small", "mini"]


def test_only_a_free_fallback_runs_when_the_primary_is_over_budget(ladder, server):
    ladder.configure_model("mini", cost_input_per_mtok=0, cost_output_per_mtok=0.01)
    ladder.ask("--budget", 0.001, code=6)
    ladder.configure_model("mini", cost_output_per_mtok=0)
    assert (ladder.ask("--budget", 0.001)["cost_usd"], server.models) == (0, ["mini"])


def test_a_trials_quote_allows_for_no_feedback(ladder):
    words = ("--batch", ladder.batch([{"prompt": "Go", "equals": "x"}]), "--lane", "small")
    quote = ladder.json("trial", *words, "--max-tokens", 10, "--dry-run")["max_cost_usd"]
    assert quote == (len("Go") + 32 + 10 * 2) / 1e6


def test_a_404_shows_its_url_and_a_doubled_path_is_warned_of(ladder, server):
    ladder.configure(providers={"acme": {"protocol": "anthropic"}})
    assert f"{server.url}/v1/v1/messages" in on_medium(ladder, server, Raw(404))["reasons"][0]
    assert "Remove /v1 from its base_url" in ladder("validate-ladder").err


def test_a_missing_protocol_is_named_by_its_key(ladder, server):
    ladder.configure(providers={"acme": {"protocol": ...}})
    assert "providers.acme.protocol" in on_medium(ladder, server, "Paris")["reasons"][0]
    assert "providers.acme.protocol" in ladder("validate-ladder").err


@pytest.mark.parametrize("entries", ["127.0.0.0/8", "a.example, *", "::1 127.0.0.1/32"])
def test_no_proxy_is_read_as_curl_reads_it(ladder, server, entries):
    with Server() as proxy:
        ladder.env |= {"http_proxy": proxy.url, "no_proxy": entries}
        ladder.ask()
        assert (len(server.seen), proxy.seen) == (1, [])


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_an_error_through_a_proxy_names_it_without_its_password(ladder, server, scheme):
    with Server() as closed:
        address = f"127.0.0.1:{closed.server_port}"
    ladder.env["all_proxy"] = f"{scheme}://me:hunter2@{address}"
    reason = on_medium(ladder, server, "Paris")["reasons"][0]
    assert reason.endswith(f"refused (through the proxy {scheme}://{address})")


def test_a_stream_labelled_as_json_is_read(ladder, server):
    result = on_medium(ladder, server, lambda seen: Raw(200, Answer("Paris").raw(seen).body))
    assert result["answer"] == "Paris"


def test_yamls_own_numbers_are_sent_as_numbers(ladder, server):
    ladder.configure_model("small", extra_body={"top_p": "HERE"})
    ladder.registry.write_text(ladder.registry.read_text().replace("HERE", ".9"))
    ladder.ask()
    assert server.seen[0].body["top_p"] == 0.9


def test_the_default_registry_has_no_warning_but_of_its_age(ladder):
    warnings = ladder.json("validate-ladder", "wave7_models")["warnings"]
    assert [each for each in warnings if "days old" not in each] == []


@pytest.mark.parametrize(
    "path", [ROOT / "wave7_models.yaml", *ROOT.glob("registry/*.yaml")], ids=lambda x: x.stem
)
def test_no_ready_made_lane_is_retired_or_sent_a_temperature_that_it_refuses(path):
    from ladder.provider_registry.load import load

    for lane in load(path).lanes.values():
        assert lane.model_name not in ("haiku-4-5", "haiku-4.5", "opus-5")
        if lane.provider.protocol != "command" and any(
            x in lane.api_name for x in ("claude", "kimi", "gpt")
        ):
            assert not lane.model.supports_temperature or lane.model.effort == "none"
