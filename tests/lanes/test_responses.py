"""OpenAI's Responses protocol, and the replies that real providers have been recorded to give."""

import json
import time

import pytest

from ladder.lanes.messages import Usage
from tests.support.batch_service import use_batches
from tests.support.operator import ROOT, SMALL
from tests.support.server import Answer, Raw

RECORDED = ROOT.parent / "shared/providers/recorded.jsonl"
STREAM = {"content-type": "text/event-stream"}


@pytest.fixture(autouse=True)
def responses(ladder):
    ladder.configure(providers={"acme": {"protocol": "responses"}})


def whole(*output, status="completed", **more):
    return Raw(200, json.dumps({"status": status, "output": output} | more))


def message(kind="output_text", phase=None, **part):
    return {"type": "message", "phase": phase, "content": [{"type": kind} | part]}


@pytest.mark.parametrize("stream", [True, False])
def test_an_answer_with_its_confidence_and_cost(ladder, server, stream):
    ladder.configure(providers={"acme": {"stream": stream, "extra_body": {"store": True}}})
    ladder.configure_model("small", supports_logprobs=True, thinks=False)
    server.on("small", Answer("a", confidence=0.8))
    result = ladder.json("dispatch", "Go", "--choices", "a,b")
    assert (result["answer"], result["cost_usd"]) == ("a", SMALL)
    assert result["confidence"] == pytest.approx(0.8)
    (seen,) = server.seen
    assert (seen.path, seen.body["store"], seen.body["max_output_tokens"]) == (
        "/v1/responses",
        False,
        16,
    )


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (whole(message(text="Wait", phase="commentary"), message(text="Paris")), None),
        (Answer("Par", truncated=True), "truncated"),
        (whole(message("refusal", refusal="No")), "refused"),
        (whole(status="incomplete", incomplete_details={"reason": "content_filter"}), "refused"),
        (whole(message(text="Paris"), status="incomplete"), "unknown"),
        (whole(status="failed", error={"code": "server_error", "message": "x"}), "lane_down"),
        (whole(status="failed", error={"code": "bio_policy", "message": "x"}), "refused"),
        (whole(status="queued"), "lane_down"),
        (
            Raw(200, 'data: {"type": "response.output_text.delta", "delta": "Paris"}\n\n', STREAM),
            "lane_down",
        ),
        (
            Raw(200, 'data: {"type": "error", "code": "rate_limit_exceeded"}\n\n', STREAM),
            "rate_limited",
        ),
    ],
)
def test_how_a_reply_ended(server, call, reply, failure):
    server.on("small", reply)
    found = call("small")
    assert found.failure == failure and (failure or found.text == "Paris")


def test_a_stream_that_stays_open_is_not_waited_for(server, call):
    def held_open(seen):
        def body():
            yield Answer("Paris").raw(seen).body
            time.sleep(30)

        return Raw(200, body(), STREAM)

    server.on("small", held_open)
    assert (found := call("small", timeout=20)).text == "Paris" and not found.failure


def test_a_providers_batch(ladder, server):
    service = use_batches(ladder, server, "responses")
    ladder("dispatch", "--batch", ladder.batch([{"prompt": "Go"}]), "--provider-batch", code=3)
    service.end()
    assert (ladder.json("collect")["answer"], server.seen[0].path) == ("Paris", "/v1/responses")


@pytest.mark.skipif(not RECORDED.exists(), reason="the recorded replies are not in this repository")
def test_every_recorded_reply_is_read_rightly(ladder, server, call):
    for case in map(json.loads, RECORDED.read_text().splitlines()):
        ladder.configure(providers={"acme": {"protocol": case["dialect"]}})
        server.on("small", Raw(case["status"], case["body"], case["headers"]))
        reply = call("small", max_tokens=100_000)
        usage = reply.usage or Usage()
        read = {
            "outcome": reply.failure or "answered",
            "text": reply.text,
            "cost_usd": reply.cost_usd,
        }
        read |= {"input_tokens": usage.input, "output_tokens": usage.output}
        read |= {"cached_input_tokens": usage.cached, "retry_after_s": reply.retry_after}
        assert {name: read[name] for name in case["expect"]} == case["expect"], case["id"]
