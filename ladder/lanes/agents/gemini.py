"""`gemini`, with `--output-format json` or `stream-json`."""

from typing import Any

from ladder.escalation import Failure
from ladder.lanes.agents.output import Output, answered, failed, indented_object, without_result
from ladder.lanes.messages import Reply, Usage, count, dig, parse_json, text_of

_EXITS = {
    41: Failure.AUTH_REJECTED,
    42: Failure.BAD_REQUEST,
    44: Failure.TOOL_MISSING,
    52: Failure.BAD_REQUEST,
    53: Failure.MODEL_ERROR,
    54: Failure.MODEL_ERROR,
    55: Failure.BAD_REQUEST,
}


def tool_calls(event: Any) -> list[Any]:
    used = dig(event, "type") == "tool_use"
    return [(event.get("tool_name"), event.get("parameters"))] if used else []


def read(output: Output) -> Reply:
    ends = [event for event in output.events if event.get("type") in ("result", None)]
    end = ends[-1] if ends else {}
    usage, tools = _usage(end.get("stats")), count(end, "stats", "tools", "totalCalls")
    return _outcome(end, output).but(usage=usage if usage.input else None, tool_calls=tools)


def _outcome(end: dict[str, Any], output: Output) -> Reply:
    on_stderr = indented_object(output.stderr) or parse_json(output.complaint.split("\n")[-1])
    error = end.get("error") or (dig(on_stderr, "error") if output.code else None)
    if output.code in _EXITS:
        return Reply(_EXITS[output.code], reason=str(dig(error, "message") or output.complaint))
    if dig(error, "type") == "TerminalQuotaError":
        return failed(error).but(failure=Failure.CREDIT_EXHAUSTED)
    if error or end.get("status") == "error":
        return failed(error or dig(output.of_type("error")[-1:], 0) or output.complaint)
    if output.code or not ("response" in end or end.get("status") == "success"):
        return without_result(output)
    said = (event for event in output.of_type("message") if event.get("role") == "assistant")
    return answered(end.get("response") or "".join(text_of(each.get("content")) for each in said))


def _usage(stats: Any) -> Usage:
    if prompt := count(stats, "input_tokens"):
        # The stream's `output_tokens` leaves out thinking, which only the total shows.
        output = max(count(stats, "output_tokens"), count(stats, "total_tokens") - prompt)
        return Usage(prompt, output, count(stats, "cached"))
    models = dig(stats, "models")

    def total(name: str) -> int:
        each = models.values() if isinstance(models, dict) else ()
        return sum(count(model, "tokens", name) for model in each)

    return Usage(total("prompt"), total("candidates") + total("thoughts"), total("cached"))
