"""Gateways, local servers and providers that differ from the usual in some way."""

import json

import pytest

from tests.support.operator import SMALL
from tests.support.server import Answer, Raw, error

NULLABLE = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {"team": {"type": ["string", "null"], "enum": ["bug", None]}},
}
AS_A_UNION = {"anyOf": [{"type": "string", "enum": ["bug"]}, {"type": "null"}]}


def chat(message=None, finish="stop", usage=None, **more):
    choice = {"message": message or {"content": "Paris"}, "finish_reason": finish}
    usage = {"prompt_tokens": 100, "completion_tokens": 10} | (usage or {})
    return Raw(200, json.dumps({"choices": [choice], "usage": usage} | more))


def failed(status, **fields):
    return Raw(status, json.dumps({"error": fields}))


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (chat(finish="length", error={"code": 400, "message": "Too long"}), "truncated"),
        (chat({"content": "I will look", "tool_calls": [{}]}, finish=""), "model_error"),
        (failed(400, type="too_many_prompt_tokens"), "context_overflow"),
        (failed(400, code="tool_use_failed"), "model_error"),
        (
            Raw(
                200,
                'data: {"error": {"code": 500, "message": "Failed to parse input at pos 3"}}\n\n',
            ),
            "model_error",
        ),
        (
            failed(
                429,
                message="No",
                provider_specific_fields={"error": {"code": "insufficient_quota"}},
            ),
            "credit_exhausted",
        ),
        (
            error(429, "No deployments available - crossed budget for this provider"),
            "credit_exhausted",
        ),
    ],
)
def test_an_odd_failure(server, call, reply, failure):
    server.on("small", reply)
    assert call("small").failure == failure


def test_tokens_that_are_counted_in_odd_places(server, call):
    server.on("small", chat(usage={"num_cached_tokens": 99}))
    passes = [{"input_tokens": 5000, "output_tokens": 90}, {"input_tokens": 20, "output_tokens": 8}]
    body = {
        "content": [{"type": "text", "text": "Hi"}],
        "usage": passes[1] | {"iterations": passes},
    }
    server.on("mini", Raw(200, json.dumps(body)))
    assert (call("small").usage.cached, call("mini").usage[:2]) == (99, (5020, 98))


@pytest.mark.parametrize("cost", ["0.03", None])
def test_litellm_answers_with_another_model(ladder, server, cost):
    headers = {"x-litellm-attempted-fallbacks": "1", "x-litellm-model-group": "dear-one"}
    server.on("small", Raw(200, chat().body, headers | {"x-litellm-response-cost": cost or "0"}))
    ran = ladder("dispatch", "Go", "--json", "-q")
    (call,) = ran.rows[0]["calls"]
    assert call["cost_estimated"] == (not cost) and call["cost_usd"] > SMALL
    assert (not cost or call["cost_usd"] == 0.03) and "dear-one" in ran.err
    assert "dear-one" in ladder("show", ran.rows[0]["id"]).out


def test_a_dearer_rate_is_warned_of(ladder, server):
    server.on("small", chat(service_tier="default"), chat(service_tier="priority"))
    assert ["may be low" in ladder("dispatch", "Go", "-q").err for _ in range(2)] == [False, True]
    usage = {"input_tokens": 9, "output_tokens": 1, "inference_geo": "us"}
    server.on("small", 503)
    server.on(
        "mini", Raw(200, json.dumps({"content": [{"type": "text", "text": "A"}], "usage": usage}))
    )
    assert "inference_geo" in ladder("dispatch", "Go", "-q").err


def test_a_nullable_enum_goes_in_a_form_that_the_provider_takes(ladder, server):
    ladder.configure_model("small", api_name="gemini-x", supports_json_schema=True)
    ladder.configure_model("mini", supports_json_schema=True)
    server.on("gemini-x", 404)
    server.on("mini", '{"team": null}')
    ladder("dispatch", "Go", "--schema", json.dumps(NULLABLE))
    gemini, claude = (seen.body for seen in server.seen)
    assert gemini["response_format"]["json_schema"]["schema"] == {
        "type": "object",
        "properties": {"team": AS_A_UNION},
    }
    assert claude["output_config"]["format"]["schema"]["properties"] == {"team": AS_A_UNION}


def test_a_refused_schema_is_left_to_the_prompt(ladder, server):
    ladder.configure_model("small", supports_json_schema=True)
    refusal = error(500, "JSON schema conversion failed: Pattern must start with '^'")
    server.on("small", lambda seen: refusal if "response_format" in seen.body else "{}")
    rows = ladder.batch({"prompt": f"Go {n}"} for n in range(3))
    ladder("dispatch", "--batch", rows, "--schema", json.dumps(NULLABLE), "-j", 1)
    assert len(server.seen) == 4 and "JSON Schema" in server.seen[-1].prompt


def test_a_probe_finds_what_a_server_can_do(ladder, server):
    server.pages["/v1/models"] = {"data": [{"id": "middle", "max_model_len": 32768}]}
    server.on("small", error(400))
    reply = lambda seen: Answer('{"word": "OK"}', confidence=0.9)  # noqa: E731
    server.on("middle", reply)
    server.on(
        "large", lambda seen: error(400) if "response_format" in seen.body else '{"word": "OK"}'
    )
    printed = ladder("lanes", "--probe", code=5).out
    assert printed.partition("# Add")[2].splitlines() == [
        " to the registry, under providers.acme.models.middle:",
        *("context_window: 32768", "supports_logprobs: true", "supports_json_schema: true"),
    ]
    assert len(server.seen) == ladder.sql("SELECT count(*) FROM calls")[0][0]
