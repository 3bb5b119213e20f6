"""What comes back from a lane, in no protocol's terms, and how its JSON is picked apart."""

import json
from typing import Any, Literal, NamedTuple

from ladder.domain.confidence import Token
from ladder.escalation import Failure

# No real count comes near; a larger one would overflow the ledger's integers.
_MOST_TOKENS = 1_000_000_000


class Usage(NamedTuple):
    input: int = 0  # the whole prompt, cache reads and writes included
    output: int = 0  # reasoning included
    cached: int = 0
    written: int = 0
    written_1h: int = 0  # the part of `written` that is kept for an hour


class Reply(NamedTuple):
    failure: Failure | None = None
    text: str = ""
    reason: str = ""
    usage: Usage | None = None
    cost_usd: float | None = None  # as the provider reported it
    # What may have been billed beyond `usage`: nothing, what was seen, or the whole reservation.
    unreported: Literal["nothing", "seen", "all"] = "nothing"
    reasoning_size: int = 0
    retry_after: float | None = None
    # What a failure is about: a state that may pass, a lasting one of this model, or this request.
    scope: Literal["passing", "lasting", "request"] = "passing"
    model: str | None = None  # the one that answered, if a gateway says that it was another
    tool_calls: int = 0
    warnings: tuple[str, ...] = ()
    tokens: tuple[Token, ...] = ()  # if logprobs came back
    transcript: str = ""  # an agent's events and stderr

    def but(self, **changes: Any) -> "Reply":
        return self._replace(**changes)


def dig(data: Any, *path: str | int) -> Any:
    """Providers leave out, null or reshape any field, so a wrong turn gives None."""
    for step in path:
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
        else:
            return None
    return data


def number(value: Any) -> float | None:
    usable = isinstance(value, int | float) and not isinstance(value, bool)
    return value if usable and 0 <= value <= _MOST_TOKENS else None


def reported_cost(usage: Any) -> float | None:
    """Gateways give `cost` as a number, as text, or as an object with a total."""
    cost = dig(usage, "cost")
    if isinstance(cost, dict):
        cost = next((cost[name] for name in ("total_cost", "total") if name in cost), None)
    return number(parse_json(cost) if isinstance(cost, str) else cost)


def count(data: Any, *path: str | int) -> int:
    return int(number(dig(data, *path)) or 0)


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text_of(content: Any) -> str:
    """Content is a string, or a list of parts of which only the text ones are the answer."""
    if isinstance(content, str):
        return content
    texts = (dig(part, "text") for part in items(content) if dig(part, "type") == "text")
    return "".join(text for text in texts if isinstance(text, str))


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
