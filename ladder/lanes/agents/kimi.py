"""Kimi Code and the older kimi-cli, with `--output-format stream-json`. Neither reports usage."""

from typing import Any

from ladder.escalation import Failure
from ladder.lanes.agents.output import Output, answered, failed, without_result
from ladder.lanes.messages import Reply, dig, items, text_of

_TRY_LATER = 75
_CODES = {
    "provider.auth_error": Failure.AUTH_REJECTED,
    "provider.rate_limit": Failure.RATE_LIMITED,
}


def tool_calls(event: Any) -> list[Any]:
    return [dig(call, "function") for call in items(dig(event, "tool_calls"))]


def read(output: Output) -> Reply:
    said = [event for event in output.events if event.get("role") == "assistant"]
    if not output.code and said:
        texts = [text for event in said if (text := text_of(event.get("content")))]
        return answered(dig(texts[-1:], 0))
    # kimi-cli prints its failures on stdout, as plain text among the JSON.
    plain = [line for line in output.stdout.split("\n") if line and not line.startswith("{")]
    message = "\n".join([*plain[-5:], output.complaint]).strip()
    if output.code <= 0 or not message:
        return without_result(output)
    # The message comes before the code: a spent plan is labelled as an auth error.
    if (reply := failed(message)).failure != Failure.UNKNOWN:
        return reply
    for code, failure in _CODES.items():
        if code in message:
            return reply.but(failure=failure)
    if output.code == _TRY_LATER:
        return reply.but(failure=Failure.LANE_DOWN)
    return without_result(Output(output.code, output.stdout, message))
