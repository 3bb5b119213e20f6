"""Anthropic's Messages dialect."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from ladder.domain.attachments import Attachment
from ladder.escalation import Failure
from ladder.lanes.http.completion import Completion
from ladder.lanes.http.driver import HttpDriver
from ladder.lanes.http.gateways import dearer_rates
from ladder.lanes.http.native_schemas import accepted_subset
from ladder.lanes.messages import Reply, Usage, count, dig, items, reported_cost, text_of
from ladder.lanes.provider_errors import error_in
from ladder.lanes.request import Request
from ladder.lanes.turns import CACHE_MARKS, Part, encoded, turns
from ladder.provider_registry.registry import Lane

_INPUTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_ENDINGS = {
    "end_turn": None,
    "stop_sequence": None,
    "max_tokens": Failure.TRUNCATED,
    "model_context_window_exceeded": Failure.TRUNCATED,
    "refusal": Failure.REFUSED,
    "tool_use": Failure.MODEL_ERROR,
    "pause_turn": Failure.MODEL_ERROR,
    "schema_enforcement_failed": Failure.MODEL_ERROR,
}


class AnthropicDriver(HttpDriver):
    PATH = "/v1/messages"
    # The header and version that compatible servers accept most widely. A provider can set either.
    AUTH_HEADER = "x-api-key"
    HEADERS: ClassVar[Mapping[str, str]] = {"anthropic-version": "2023-06-01"}
    LAST_EVENT = b"\nevent: message_stop"
    IMAGE_TOKENS = 4800

    def fields(self, lane: Lane, request: Request) -> dict[str, Any]:
        mark = None if lane.model.cache_marks == "none" else CACHE_MARKS["cache_control"]
        fields: dict[str, Any] = {"messages": turns(request, _part_for, mark)}
        if request.system:
            fields["system"] = fields["messages"].pop(0)["content"]
        if request.schema and (schema := accepted_subset(request.schema)):
            fields["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if request.effort == "none":
            fields["thinking"] = {"type": "disabled"}
        elif request.effort:
            fields.setdefault("output_config", {})["effort"] = request.effort
        return fields

    def read(self, data: Any) -> Reply | None:
        if not isinstance(dig(data, "content"), list):
            return None
        done = Completion(text_of(data["content"]), finish=text_of(dig(data, "stop_reason")))
        done.explanation = text_of(dig(data, "stop_details", "explanation"))
        return _reply(done, dig(data, "usage"))

    def piece_of(self, event: Any) -> str:
        is_text = dig(event, "delta", "type") == "text_delta"
        return text_of(dig(event, "delta", "text") if is_text else [dig(event, "content_block")])

    def read_stream(self, events: Iterable[str]) -> Reply:
        done, pieces = Completion(complete=False), []
        usage: dict[str, Any] = {}
        for event in done.parsed(events):
            done.error = error_in(event) or done.error
            pieces.append(self.piece_of(event))
            done.reasoning_size += len(text_of(dig(event, "delta", "thinking")))
            done.finish = text_of(dig(event, "delta", "stop_reason")) or done.finish
            done.explanation += text_of(dig(event, "delta", "stop_details", "explanation"))
            done.complete |= bool(done.finish) or dig(event, "type") == "message_stop"
            # Later counts are totals, so they replace earlier ones. The first has no real output.
            if isinstance(counts := dig(event, "message", "usage"), dict):
                usage |= counts | {"output_tokens": 0}
            elif isinstance(counts := dig(event, "usage"), dict):
                # Some servers send zeros for what they do not repeat, but a zero beside a cached
                # count is real.
                real = _INPUTS if any(map(counts.get, _INPUTS)) else ()
                usage |= {x: n for x, n in counts.items() if n or (x in real and n is not None)}
        done.text = "".join(pieces)
        return _reply(done, usage)


def _part_for(file: Attachment) -> Part:
    media_type, data = encoded(file)
    source = {"type": "base64", "media_type": media_type, "data": data}
    return {"type": "document" if media_type == "application/pdf" else "image", "source": source}


def read_usage(usage: Any) -> Usage | None:
    """`input_tokens` leaves out the cache's reads and writes."""
    if passes := list(filter(None, map(read_usage, items(dig(usage, "iterations"))))):
        return Usage(*map(sum, zip(*passes, strict=True)))  # the totals count only the last
    cached = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    hour = count(usage, "cache_creation", "ephemeral_1h_input_tokens")
    prompt = count(usage, "input_tokens") + cached + written
    output = count(usage, "output_tokens")
    return Usage(prompt, output, cached, written, hour) if prompt or output else None


def _reply(done: Completion, usage: Any) -> Reply:
    done.usage, done.cost_usd = read_usage(usage), reported_cost(usage)
    done.warnings = dearer_rates(usage)
    reply = done.reply(_ENDINGS)
    # A refusal before any output is usually not billed, but the reply does not say whether it was.
    unsure = reply.failure == Failure.REFUSED and not reply.text and reply.cost_usd is None
    return reply.but(unreported="seen") if unsure else reply
