"""`opencode run --format json`, versions 1 and 2."""

from typing import Any

from ladder.escalation import Failure
from ladder.lanes.agents.output import Output, answered, failed, without_result
from ladder.lanes.messages import Reply, Usage, count, dig, number

# It has no route to a provider for which it has no credentials.
_NO_LOGIN = ("provider.auth", "provider.no-route", "ProviderAuthError")


def tool_calls(event: Any) -> list[Any]:
    used = dig(event, "type") == "tool_use"
    return [(dig(event, "part", "tool"), dig(event, "part", "state", "input"))] if used else []


def read(output: Output) -> Reply:
    steps = [event.get("part") for event in output.of_type("step_finish")]

    def total(*path: str) -> int:
        return sum(count(step, "tokens", *path) for step in steps)

    cached, written = total("cache", "read"), total("cache", "write")
    # Versions differ on whether `output` includes reasoning, so the dearer reading is taken.
    tokens_out = total("output") + total("reasoning")
    usage = Usage(total("input") + cached + written, tokens_out, cached, written)
    # Zero is what it reports for a model whose price it does not know.
    cost = sum(number(dig(step, "cost")) or 0 for step in steps) or None
    return _outcome(output, steps).but(usage=usage if usage.input else None, cost_usd=cost)


def _outcome(output: Output, steps: list[Any]) -> Reply:
    # Some builds exit 0 after an error, and there is no closing event.
    if errors := output.of_type("error"):
        error = errors[-1].get("error")
        reply = failed(dig(error, "data") or error)
        no_login = (dig(error, "type") or dig(error, "name")) in _NO_LOGIN
        if no_login and reply.failure != Failure.CREDIT_EXHAUSTED:
            return reply.but(failure=Failure.AUTH_REJECTED)
        return reply
    texts, ending = output.of_type("text"), dig(steps[-1:], 0, "reason")
    if output.code or not (texts or ending == "stop"):
        return without_result(output)
    reply = answered(dig(texts[-1:], 0, "part", "text"))
    if ending == "length":
        return reply.but(failure=Failure.TRUNCATED, reason="the answer hit the output cap")
    return reply
