"""The providers' own SDKs vouch for the test server, and for the requests that ladder writes."""

import json
from collections.abc import Iterator

import pytest
from pydantic import TypeAdapter

from tests.support.batch_service import use_batches
from tests.support.documents import INVOICES
from tests.support.operator import KEY

HELLO = {"model": "small", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}


@pytest.mark.slow
def test_the_openai_sdk_drives_the_server(ladder, server):
    import openai

    service = use_batches(ladder, server)
    service.page, endpoint = 1, "/v1/chat/completions"
    lines = [{"custom_id": x, "method": "POST", "url": endpoint, "body": HELLO} for x in "ab"]
    options = {"base_url": f"{server.url}/v1", "_strict_response_validation": True}
    with openai.OpenAI(api_key=KEY, **options) as client:
        content = "\n".join(map(json.dumps, lines)).encode()
        file = client.files.create(file=("in.jsonl", content), purpose="batch")
        order = {"input_file_id": file.id, "endpoint": endpoint, "completion_window": "24h"}
        first, second = (client.batches.create(**order, metadata={"n": x}) for x in "12")
        assert client.batches.cancel(second.id).request_counts.failed == 1
        service.end()
        assert [each.metadata["n"] for each in client.batches.list()] == ["2", "1"]
        output = client.files.content(client.batches.retrieve(first.id).output_file_id)
        body = json.loads(output.text.splitlines()[0])["response"]["body"]
        assert openai.types.chat.ChatCompletion.model_validate(body).usage.prompt_tokens == 100
        assert client.files.delete(file.id).deleted
        assert file.id not in [each.id for each in client.files.list(purpose="batch")]


@pytest.mark.slow
def test_the_anthropic_sdk_drives_the_server(ladder, server):
    import anthropic

    service = use_batches(ladder, server, "anthropic")
    service.page = 1
    server.on("small", "Paris", "Paris", 400)
    options = {"base_url": server.url, "_strict_response_validation": True}
    with anthropic.Anthropic(api_key=KEY, **options) as client:
        batches = client.messages.batches
        requests = [{"custom_id": name, "params": HELLO} for name in "abc"]
        first, second = (batches.create(requests=requests) for _ in range(2))
        assert batches.cancel(second.id).request_counts.canceled == 2
        service.end("expired", run=2)
        assert [each.id for each in batches.list()] == [second.id, first.id]
        results = {each.custom_id: each.result for each in batches.results(first.id)}
        assert [results[name].type for name in "abc"] == ["succeeded", "errored", "expired"]
        assert results["a"].message.content[0].text == "Paris"


def test_the_openai_sdk_reads_the_servers_responses(server):
    import openai

    options = {"base_url": f"{server.url}/v1", "_strict_response_validation": True}
    with openai.OpenAI(api_key=KEY, **options) as client:
        asked = {"model": "small", "input": HELLO["messages"]}
        assert client.responses.create(**asked).output_text == "Paris"
        *pieces, last = client.responses.create(**asked, stream=True)
    assert "".join(each.delta for each in pieces) == last.response.output_text == "Paris"


def read_whole(value):
    """Pydantic validates an `Iterable` only as it is read, and drops the keys it does not know."""
    if isinstance(value, dict):
        return {name: read_whole(each) for name, each in value.items()}
    return list(map(read_whole, value)) if isinstance(value, list | Iterator) else value


@pytest.mark.parametrize("protocol", ["openai", "responses", "anthropic"])
def test_our_requests_have_the_sdks_types(ladder, server, protocol):
    service = use_batches(ladder, server, protocol)
    abilities = dict.fromkeys(("supports_json_schema", "supports_logprobs"), True)
    ladder.configure_model(
        "small", accepts=["image", "pdf"], cost_cache_write_per_mtok=2, **abilities
    )
    rows = ladder.batch({"n": n} for n in range(2))
    files = ("-f", INVOICES / "2001.pdf", "-f", INVOICES / "2003.png")
    examples = ("--examples", ladder.batch([{"input": "a", "output": "b"}], "examples.jsonl"))
    words = ("dispatch", "Row {{n}}", "--batch", rows, "--provider-batch", *files, *examples)
    ladder(
        *words,
        "-s",
        "Be brief",
        "--effort",
        "low",
        "--schema",
        INVOICES.parent / "invoice.json",
        code=3,
    )
    ladder(*words, "--effort", "none", "--choices", "a,b", code=3)
    if protocol != "anthropic":
        from openai.types import BatchCreateParams
        from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
        from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

        shape = CompletionCreateParamsNonStreaming
        shape = ResponseCreateParamsNonStreaming if protocol == "responses" else shape
        sent = [(BatchCreateParams, x.order) for x in service.batches.values()]
        bodies = (x.requests[0]["body"] for x in service.batches.values())
        sent += [(shape, body) for body in bodies]
    else:
        from anthropic.types.messages.batch_create_params import Request

        sent = [(Request, x.requests[0]) for x in service.batches.values()]
    assert "cache_" in json.dumps(sent[-1][1])
    for shape, data in sent:
        adapter = TypeAdapter(shape)
        assert read_whole(adapter.validate_python(data)) == data
