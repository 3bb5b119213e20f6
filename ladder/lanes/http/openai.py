"""The OpenAI chat-completions dialect, which most providers and local servers speak."""

from collections.abc import Iterable
from typing import Any

from ladder.escalation import Failure
from ladder.lanes.http.completion import Completion
from ladder.lanes.http.driver import HttpDriver
from ladder.lanes.messages import Reply, Request, Usage, count, dig, number, reported_cost, text_of
from ladder.lanes.provider_errors import error_in
from ladder.provider_registry.registry import Lane

_ENDINGS = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence")),
    **dict.fromkeys(("length", "max_tokens", "model_length"), Failure.TRUNCATED),
    **dict.fromkeys(
        ("content_filter", "refusal", "safety", "sensitive", "recitation", "prohibited_content"),
        Failure.REFUSED,
    ),
    **dict.fromkeys(
        ("error", "abort", "aborted", "insufficient_system_resource", "network_error"),
        Failure.LANE_DOWN,
    ),
    # No tools are offered, so a model that stops to call one has not answered.
    **dict.fromkeys(("tool_calls", "function_call"), Failure.MODEL_ERROR),
}


class OpenAIDriver(HttpDriver):
    PATH = "/chat/completions"
    AUTH_HEADER = "Authorization"
    LAST_EVENT = b"data: [DONE]"

    def fields(self, lane: Lane, request: Request) -> dict[str, Any]:
        fields: dict[str, Any] = {"messages": request.chat}
        if lane.provider.stream and lane.provider.stream_usage:
            fields["stream_options"] = {"include_usage": True}
        if request.schema:
            # Not `strict`, which rejects most hand-written schemas. The answer is checked anyway.
            schema = {"name": "answer", "schema": request.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        return fields

    def read(self, data: Any) -> Reply | None:
        return read_completion(data)

    def read_stream(self, events: Iterable[str]) -> Reply:
        payloads = list(events)
        done = Completion(complete="[DONE]" in payloads)
        return _join(done, done.parsed(payloads), "delta")


def read_completion(data: Any) -> Reply | None:
    if not isinstance(dig(data, "choices"), list):
        return None
    return _join(Completion(), [data], "message")


def _join(done: Completion, chunks: Iterable[Any], part: str) -> Reply:
    pieces = []
    for chunk in chunks:
        choice = dig(chunk, "choices", 0)
        message = dig(choice, part)
        pieces.append(text_of(dig(message, "content")))
        thinking = dig(message, "reasoning_content") or dig(message, "reasoning")
        done.reasoning_size += len(text_of(thinking))
        done.refusal += text_of(dig(message, "refusal"))
        done.finish = text_of(dig(choice, "finish_reason")) or done.finish
        done.error = error_in(chunk) or dig(choice, "error") or done.error
        # Usage can repeat on every chunk, so the last one stands and none is added up.
        places = (dig(chunk, "x_groq", "usage"), dig(choice, "usage"), dig(chunk, "usage"))
        for usage in filter(None, places):
            done.usage = _usage(usage) or done.usage
            if (cost := reported_cost(usage)) is not None:
                done.cost_usd = cost + _upstream_cost(usage)
    done.text = "".join(pieces)
    done.complete |= done.finish is not None
    return done.reply(_ENDINGS)


def _upstream_cost(usage: Any) -> float:
    """With the operator's own upstream key, a gateway's `cost` is only its fee."""
    upstream = number(dig(usage, "cost_details", "upstream_inference_cost"))
    return upstream if upstream and dig(usage, "is_byok") else 0


def _usage(usage: Any) -> Usage | None:
    prompt = count(usage, "prompt_tokens")
    cached = (
        count(usage, "prompt_tokens_details", "cached_tokens")
        or count(usage, "prompt_cache_hit_tokens")
        or count(usage, "cached_tokens")
    )
    if cached > prompt:  # some gateways count only the fresh tokens, as Anthropic does
        prompt += cached
    # Gemini bills thinking as output, but counts it only in the total.
    output = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt)
    written = count(usage, "prompt_tokens_details", "cache_write_tokens")
    return Usage(prompt, output, cached, written) if prompt or output else None
