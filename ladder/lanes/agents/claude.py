"""`claude -p`, with `--output-format json` or `stream-json`."""

from typing import Any

from ladder.escalation import Failure
from ladder.lanes.agents.output import Output, answered, failed, without_result
from ladder.lanes.http.anthropic import read_usage
from ladder.lanes.messages import Reply, count, dig, items, number

_STOPS = {"max_tokens": Failure.TRUNCATED, "refusal": Failure.REFUSED}


def tool_calls(event: Any) -> list[Any]:
    blocks = items(dig(event, "message", "content")) if dig(event, "type") == "assistant" else []
    used = (block for block in blocks if dig(block, "type") == "tool_use")
    return [(block.get("name"), block.get("input")) for block in used]


def read(output: Output) -> Reply:
    if not (results := output.of_type("result")):
        return without_result(output)
    result = results[-1]
    cost = number(result.get("total_cost_usd"))
    return _outcome(result, output).but(usage=read_usage(result.get("usage")), cost_usd=cost)


def _outcome(result: dict[str, Any], output: Output) -> Reply:
    subtype, errors = str(result.get("subtype")), "; ".join(map(str, items(result.get("errors"))))
    if subtype.startswith("error_max_"):
        return Reply(Failure.MODEL_ERROR, reason=f"stopped at its own cap ({subtype}) {errors}")
    # The subtype is "success" on API failures too.
    if not result.get("is_error") and not subtype.startswith("error"):
        if failure := _STOPS.get(str(result.get("stop_reason"))):
            text = answered(result.get("result")).text
            return Reply(failure, text, reason=f"the model stopped ({result['stop_reason']})")
        return answered(result.get("result"))
    codes = [event["error"] for event in output.of_type("assistant") if event.get("error")]
    error = {"type": dig(codes[-1:], 0), "message": result.get("result") or errors or subtype}
    reply = failed(error, count(result, "api_error_status"))
    limits = (dig(event, "rate_limit_info", "status") for event in output.events)
    if reply.failure in (Failure.RATE_LIMITED, Failure.UNKNOWN) and "rejected" in limits:
        return reply.but(failure=Failure.CREDIT_EXHAUSTED)
    if reply.failure == Failure.UNKNOWN and subtype == "error_during_execution":
        return reply.but(failure=Failure.MODEL_ERROR)
    return reply
