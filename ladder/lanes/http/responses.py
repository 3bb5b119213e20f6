"""OpenAI's Responses dialect, which is the only way to some of its models."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from ladder.domain.attachments import Attachment
from ladder.escalation import Failure
from ladder.lanes.http.completion import Completion
from ladder.lanes.http.driver import HttpDriver
from ladder.lanes.http.gateways import dearer_rates
from ladder.lanes.http.openai import TOP_LOGPROBS, cache_marks, tokens_in
from ladder.lanes.messages import Reply, Usage, count, dig, items, reported_cost, text_of
from ladder.lanes.request import Request
from ladder.lanes.turns import CACHE_MARKS, Part, encoded, turns
from ladder.provider_registry.registry import Lane

# By a reply's status or, if that is `incomplete`, by its reason.
_ENDINGS = {
    "completed": None,
    "max_output_tokens": Failure.TRUNCATED,
    "content_filter": Failure.REFUSED,
    **dict.fromkeys(("max_messages", "reasoning_deadline_exceeded"), Failure.MODEL_ERROR),
    **dict.fromkeys(("failed", "cancelled", "queued", "in_progress"), Failure.LANE_DOWN),
}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class ResponsesDriver(HttpDriver):
    PATH = "/responses"
    AUTH_HEADER = "Authorization"
    LAST_EVENT = rb'"type": ?"response\.(?:completed|incomplete|failed)"'
    CAP_FIELD = "max_output_tokens"

    def fields(self, lane: Lane, request: Request) -> dict[str, Any]:
        marks = cache_marks(lane)
        messages = [*map(_message, turns(request, _part_for, CACHE_MARKS.get(marks)))]
        # Otherwise the provider keeps the exchange for at least 30 days.
        fields: dict[str, Any] = {"input": messages, "store": False}
        if marks == "breakpoint":
            fields["prompt_cache_options"] = {"mode": "explicit"}
        if request.logprobs:
            fields |= {"include": ["message.output_text.logprobs"], "top_logprobs": TOP_LOGPROBS}
        if request.effort:
            fields["reasoning"] = {"effort": request.effort}
        if request.schema:
            # Not `strict`, which rejects most hand-written schemas. The answer is checked anyway.
            form = {"type": "json_schema", "name": "answer", "schema": request.schema}
            fields["text"] = {"format": form | {"strict": False}}
        return fields

    def read(self, data: Any) -> Reply | None:
        return _read(Completion(), data) if isinstance(dig(data, "output"), list) else None

    def piece_of(self, event: Any) -> str:
        is_text = dig(event, "type") == "response.output_text.delta"
        return text_of(dig(event, "delta")) if is_text else ""

    def read_stream(self, events: Iterable[str]) -> Reply:
        """The last event has the whole reply. The pieces matter only if it never comes."""
        done, pieces = Completion(complete=False), []
        for event in done.parsed(events):
            if dig(event, "type") in _LAST_EVENTS:
                return _read(Completion(), dig(event, "response"))
            if dig(event, "type") == "error":
                done.error = dig(event, "error") or event
            pieces.append(self.piece_of(event))
        done.text = "".join(pieces)
        return done.reply(_ENDINGS)


def _message(turn: dict[str, Any]) -> dict[str, Any]:
    if isinstance(content := turn["content"], str):
        return turn
    if turn["role"] == "assistant":  # its text can carry no cache mark
        return turn | {"content": text_of(content)}
    parts = [x | {"type": "input_text"} if x["type"] == "text" else x for x in content]
    return turn | {"content": parts}


def _part_for(file: Attachment) -> Part:
    media_type, data = encoded(file)
    url = f"data:{media_type};base64,{data}"
    if media_type == "application/pdf":
        return {"type": "input_file", "filename": PurePath(file.path).name, "file_data": url}
    return {"type": "input_image", "image_url": url, "detail": "high"}


def _read(done: Completion, data: Any) -> Reply:
    for item in items(dig(data, "output")):
        done.called_a_tool |= dig(item, "type") == "function_call"
        if dig(item, "type") != "message" or dig(item, "phase") == "commentary":
            continue
        for part in items(dig(item, "content")):
            done.refusal += text_of(dig(part, "refusal"))
            if dig(part, "type") == "output_text":
                done.text += text_of(dig(part, "text"))
                done.tokens += tokens_in(dig(part, "logprobs"))
    done.finish = text_of(dig(data, "incomplete_details", "reason") or dig(data, "status"))
    done.error, usage = dig(data, "error"), dig(data, "usage")
    cache = (
        count(usage, "input_tokens_details", x) for x in ("cached_tokens", "cache_write_tokens")
    )
    counted = Usage(count(usage, "input_tokens"), count(usage, "output_tokens"), *cache)
    done.usage, done.cost_usd = counted if any(counted) else None, reported_cost(usage)
    done.warnings = dearer_rates(data)
    return done.reply(_ENDINGS)
