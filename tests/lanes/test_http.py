import json

import pytest

from ladder.lanes.messages import Usage
from ladder.lanes.request import Request
from tests.support.operator import DATA, KEY
from tests.support.server import Answer, Raw, Server, drip, error

CASES = [json.loads(line) for line in (DATA / "replies.jsonl").read_text().splitlines()]
MODELS = {"openai": "small", "anthropic": "mini"}
STREAM = {"content-type": "text/event-stream"}


def stream(*events):
    return Raw(200, "".join(f"data: {event}\n\n" for event in events), STREAM)


def delta(text, finish=None, **more):
    return json.dumps({"choices": [{"delta": {"content": text}, "finish_reason": finish}]} | more)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_providers_reply_is_read_rightly(server, call, case):
    model = MODELS[case["dialect"]]
    server.on(model, Raw(case["status"], case["body"], case["headers"]))
    reply = call(model)
    usage = reply.usage or Usage()
    read = {
        "outcome": reply.failure or "answered",
        "text": reply.text,
        "input_tokens": usage.input,
        "cached_input_tokens": usage.cached,
        "output_tokens": usage.output,
        "retry_after_s": reply.retry_after,
    }
    assert {name: read[name] for name in case["expect"]} == case["expect"]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (error(429, "Slow down. See billing to raise your quota."), "rate_limited"),
        (error(429, "Rate limit reached", "project_spend_limit_exceeded"), "credit_exhausted"),
        (error(403, "Your team has used all available credits"), "credit_exhausted"),
        (error(403, "Request blocked: prompt injection patterns detected"), "refused"),
        (error(403, "Only for coding agents", "access_terminated_error"), "auth_rejected"),
        (error(403, "You've reached your weekly (7-day) usage limit"), "credit_exhausted"),
        (error(400, "API key expired. Please renew it."), "auth_rejected"),
        (error(500, "The prompt is too long: 9000 tokens"), "context_overflow"),
        (error(400, "The model `old` has been retired"), "lane_down"),
        (Raw(502, "<html>Invalid API key</html>", {"content-type": "text/html"}), "lane_down"),
        (
            Raw(200, '{"choices": [{"message": {"content": "A"}, "finish_reason": "odd"}]}'),
            "unknown",
        ),
        (Raw(200, 'data: {"choices": [{"delta": {"content": "Par"}}]}\n\n', STREAM), "lane_down"),
        (stream(delta("It is "), delta("not ")[:-9], delta("so", "stop")), "lane_down"),
        (stream(delta("It is "), "ping", delta("so", "stop"), '{"usage": {"pro'), None),
        (Raw(200, '{"error": {"metadata": {"reasons": ["x"], "flagged_input": "y"}}}'), "refused"),
        (Raw(200, "[" * 100_000), "unknown"),
        ("Error 429: insufficient_quota, your credit balance is too low", None),
    ],
)
def test_codes_outrank_phrases_phrases_the_status_and_an_answer_is_never_read(
    server, call, reply, outcome
):
    server.on("small", reply)
    assert call("small").failure == outcome


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Hm.</think>\n\n144", "144"),
        ("Hm.\n</think>144", "144"),
        ("12? No.</think>144", "144"),
        ('Hm</think>{"n": 144}', '{"n": 144}'),
        ('text.split("</think>")[1]', None),
        ('{"end": "done.</think>"}', None),
        ("# drop all up to </think>\nreturn rest", None),
        ("The tags:\n</think> ends it", None),
        ("```\n</think>\n```", None),
    ],
)
def test_a_lone_closing_tag_ends_thinking_unless_the_answer_speaks_of_it(
    server, call, text, answer
):
    server.on("small", text)
    assert call("small").text == (answer or text)


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"prompt_tokens": 70}, (70, 100)),
        ({"prompt_tokens": 0, "completion_tokens": 400}, (9, 400)),
    ],
)
def test_half_a_count_is_completed_by_an_estimate(ladder, server, usage, tokens):
    server.on("small", stream(delta("x" * 400, "stop", usage=usage)))
    (call,) = ladder.json("dispatch", "Go")["calls"]
    assert (call["input_tokens"], call["output_tokens"], call["cost_estimated"]) == (*tokens, True)


def test_the_opening_count_of_an_anthropic_stream_is_not_its_bill(server, call):
    events = [
        {"type": "message_start", "message": {"usage": {"input_tokens": 9, "output_tokens": 1}}},
        {"delta": {"type": "text_delta", "text": "Paris"}},
        {"delta": {"stop_reason": "end_turn"}},
    ]
    server.on("mini", stream(*map(json.dumps, events)))
    reply = call("mini")
    assert (reply.failure, reply.unreported) == (None, "seen")


def test_an_unknown_error_in_a_stream_keeps_its_evidence(server, call):
    server.on("small", Raw(200, 'data: {"error": {"message": "odd", "ref": "X7"}}\n\n', STREAM))
    reply = call("small")
    assert (reply.failure, "X7" in reply.reason) == ("unknown", True)


@pytest.mark.parametrize("streams", [True, False])
def test_both_protocols_ask_in_their_own_way(ladder, server, call, streams):
    ladder.configure(providers={"acme": {"stream": streams}, "other": {"stream": streams}})
    for model in MODELS.values():
        server.on(model, "Tōkyō 🗼")
        reply = call(model, Request("Hello", "Be brief.", 100, 60))
        assert (reply.text, reply.usage) == ("Tōkyō 🗼", Usage(100, 10))
    openai, anthropic = server.seen
    assert (openai.path, openai.headers["authorization"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
    )
    assert (anthropic.path, anthropic.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert openai.body["messages"][0] == {"role": "system", "content": "Be brief."}
    assert (anthropic.body["system"], anthropic.body["stream"]) == ("Be brief.", streams)


def test_a_providers_quirks_are_settings(ladder, server, call):
    quirks = {"auth_header": "api-key", "max_tokens_field": "max_completion_tokens"}
    quirks |= {"extra_headers": {"x-title": "night"}, "extra_body": {"think": False, "seed": 7}}
    ladder.configure(providers={"acme": quirks})
    ladder.configure_model("small", litellm_name="acme/org/small-2", max_tokens=64)
    call("small")
    (seen,) = server.seen
    assert (seen.headers["api-key"], seen.headers["x-title"]) == (KEY, "night")
    expected = {"model": "org/small-2", "max_completion_tokens": 64, "think": False, "seed": 7}
    assert expected.items() <= seen.body.items()
    assert "max_tokens" not in seen.body and "authorization" not in seen.headers


def test_a_schema_is_sent_natively_only_where_the_registry_says(ladder, server, call):
    schema = {
        "type": "object",
        "properties": {"a": {"type": "null"}},
        "additionalProperties": False,
    }
    for model in ("small", "mini"):
        ladder.configure_model(model, supports_json_schema=True)
    for model in ("small", "mini", "middle"):
        call(model, Request("Hello", None, 100, 60, schema=schema))
    small, mini, middle = (seen.body for seen in server.seen)
    assert small["response_format"]["json_schema"]["schema"] == schema
    assert mini["output_config"]["format"]["schema"] == schema
    assert "response_format" not in middle


def test_the_deadline_holds_against_a_drip(server, call):
    server.on("small", drip)
    reply = call("small", timeout=0.2)
    assert (reply.failure, reply.unreported) == ("timeout", "all")


def test_a_redirect_is_not_followed(server, call):
    with Server() as elsewhere:
        server.on("small", Raw(307, "", {"location": f"{elsewhere.url}/v1/chat/completions"}))
        assert (call("small").failure, elsewhere.seen) == ("bad_request", [])


def test_the_environments_proxy_is_used_unless_it_is_waived(server, call, monkeypatch):
    with Server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        for waived in ("elsewhere.example", "127.0.0.1"):
            monkeypatch.setenv("no_proxy", waived)
            assert call("small").text == "Paris"
            assert len(proxy.seen) == 1
    assert (proxy.seen[0].path, len(server.seen)) == (f"{server.url}/v1/chat/completions", 1)


def test_a_reply_past_its_limit_is_cut(server, call):
    server.on("small", Raw(200, iter(lambda: "x" * 1_000_000, None)))
    assert "over the limit of 64 MB" in call("small").reason


def test_a_closed_port_is_a_lane_down_that_cost_nothing(server, call):
    server.__exit__()
    reply = call("small")
    assert (reply.failure, reply.unreported) == ("lane_down", "nothing")


def test_a_cost_that_the_provider_reports_is_read(server, call):
    server.on("small", Answer("Paris", cost=0.25))
    assert call("small").cost_usd == 0.25
