"""The OpenAI chat-completions dialect, which most providers and local servers speak."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from ladder.domain.attachments import Attachment
from ladder.domain.confidence import Token
from ladder.escalation import Failure
from ladder.lanes.http.completion import Completion
from ladder.lanes.http.driver import HttpDriver
from ladder.lanes.http.gateways import dearer_rates
from ladder.lanes.http.native_schemas import plain_types
from ladder.lanes.messages import Reply, Usage, count, dig, items, number, reported_cost, text_of
from ladder.lanes.provider_errors import error_in
from ladder.lanes.request import Request
from ladder.lanes.turns import CACHE_MARKS, Part, encoded, turns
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


TOP_LOGPROBS = 5  # enough to see a label's other spellings
_EFFORT_FIELDS = {"openrouter.ai": "reasoning", "api.deepseek.com": "thinking"}


class OpenAIDriver(HttpDriver):
    PATH = "/chat/completions"
    AUTH_HEADER = "Authorization"
    LAST_EVENT = rb"\ndata: \[DONE\]"
    IMAGE_TOKENS = 3000  # with `detail: high`, which shrinks a larger image

    def fields(self, lane: Lane, request: Request) -> dict[str, Any]:
        marks = cache_marks(lane)
        fields: dict[str, Any] = {"messages": turns(request, part_for, CACHE_MARKS.get(marks))}
        if marks == "breakpoint":  # or a prompt that is sent once would pay to be cached
            fields["prompt_cache_options"] = {"mode": "explicit"}
        if request.logprobs:
            fields |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        if request.effort:
            fields |= _effort(lane, request.effort)
        if _host(lane) == "openrouter.ai" and any(x.kind == "pdf" for x in request.originals):
            # Left to itself it may choose an OCR service, which no reservation covers.
            fields["plugins"] = [{"id": "file-parser", "pdf": {"engine": "native"}}]
        if lane.provider.stream and lane.provider.stream_usage:
            fields["stream_options"] = {"include_usage": True}
        if request.schema:
            # Not `strict`, which rejects most hand-written schemas. The answer is checked anyway.
            is_gemini = "gemini" in lane.api_name
            schema = {
                "name": "answer",
                "schema": plain_types(request.schema) if is_gemini else request.schema,
            }
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        return fields

    def read(self, data: Any) -> Reply | None:
        return read_completion(data)

    def piece_of(self, event: Any) -> str:
        return text_of(dig(event, "choices", 0, "delta", "content"))

    def read_stream(self, events: Iterable[str]) -> Reply:
        payloads = list(events)
        done = Completion(complete="[DONE]" in payloads)
        return _join(done, done.parsed(payloads), "delta")


def part_for(file: Attachment) -> Part:
    media_type, data = encoded(file)
    url = f"data:{media_type};base64,{data}"
    if media_type == "application/pdf":
        return {"type": "file", "file": {"filename": PurePath(file.path).name, "file_data": url}}
    return {"type": "image_url", "image_url": {"url": url, "detail": "high"}}


def _host(lane: Lane) -> str:
    return urlsplit(lane.provider.base_url or "").hostname or ""


def cache_marks(lane: Lane) -> str:
    """A model that charges no more to write its cache also does so unasked."""
    model = lane.model
    if model.cache_marks:
        return model.cache_marks
    if (model.cost_cache_write_per_mtok or 0) <= model.cost_input_per_mtok:
        return "none"
    through_a_gateway = "claude" in lane.api_name or _host(lane) == "openrouter.ai"
    return "cache_control" if through_a_gateway else "breakpoint"


def _effort(lane: Lane, level: str) -> dict[str, Any]:
    field = lane.provider.effort_field or _EFFORT_FIELDS.get(_host(lane))
    if field == "reasoning":
        return {"reasoning": {"effort": level}}
    if field == "thinking" and level == "none":
        return {"thinking": {"type": "disabled"}}
    return {"reasoning_effort": level}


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
        done.tokens += tokens_in(dig(choice, "logprobs", "content"))
        done.called_a_tool |= bool(dig(message, "tool_calls"))
        thinking = dig(message, "reasoning_content") or dig(message, "reasoning")
        done.reasoning_size += len(text_of(thinking))
        done.refusal += text_of(dig(message, "refusal"))
        done.finish = text_of(dig(choice, "finish_reason")) or done.finish
        done.error = error_in(chunk) or dig(choice, "error") or done.error
        # Usage can repeat on every chunk, so the last one stands and none is added up.
        places = (dig(chunk, "x_groq", "usage"), dig(choice, "usage"), dig(chunk, "usage"))
        for usage in filter(None, places):
            done.usage, done.warnings = _usage(usage) or done.usage, dearer_rates(chunk)
            if (cost := reported_cost(usage)) is not None:
                done.cost_usd = cost + _upstream_cost(usage)
    done.text = "".join(pieces)
    done.complete |= done.finish is not None
    return done.reply(_ENDINGS)


def tokens_in(logprobs: Any) -> list[Token]:
    return list(filter(None, map(_token, items(logprobs))))


def _token(entry: Any) -> Token | None:
    if (logprob := _logprob(entry)) is None:
        return None
    codes = items(dig(entry, "bytes"))
    usable = codes and all(isinstance(code, int) and 0 <= code < 256 for code in codes)
    text = bytes(codes) if usable else _spelt(entry).encode()
    others = ((_spelt(each), _logprob(each)) for each in items(dig(entry, "top_logprobs")))
    return Token(text, logprob, tuple((word, x) for word, x in others if x is not None))


def _spelt(entry: Any) -> str:
    return text_of(dig(entry, "token")).encode(errors="replace").decode()


def _logprob(entry: Any) -> float | None:
    value = dig(entry, "logprob")
    # Rounding can leave a sure token a hair above zero.
    return min(value, 0) if type(value) in (int, float) and value < 1e-3 else None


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
        or count(usage, "num_cached_tokens")
    )
    if cached > prompt:  # some gateways count only the fresh tokens, as Anthropic does
        prompt += cached
    # Gemini bills thinking as output, but counts it only in the total.
    output = max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt)
    written = count(usage, "prompt_tokens_details", "cache_write_tokens")
    return Usage(prompt, output, cached, written) if prompt or output else None
