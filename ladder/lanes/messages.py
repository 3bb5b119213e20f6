"""What goes to a lane and what comes back, in no protocol's terms."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ladder.escalation import Failure
from ladder.provider_registry.registry import Lane

# Chat templates wrap each message in a few tokens of their own.
_TEMPLATE_TOKENS = 32
# No real count comes near; a larger one would overflow the ledger's integers.
_MOST_TOKENS = 1_000_000_000


@dataclass(frozen=True)
class Request:
    prompt: str
    system: str | None
    max_tokens: int
    timeout: float
    temperature: float | None = None
    schema: dict[str, Any] | None = None  # for a lane that can enforce it; the prompt has it too
    folder: Path | None = None  # where a command lane works
    agent_prompt: str | None = None  # for a lane that edits files itself, if it needs other words

    def fitted(self, lane: Lane) -> "Request":
        """Without what the lane's model would refuse."""
        model = lane.model
        fields: dict[str, Any] = {
            "prompt": (lane.is_agent and self.agent_prompt) or self.prompt,
            "max_tokens": min(self.max_tokens, model.max_tokens or self.max_tokens),
            "schema": self.schema if model.supports_json_schema else None,
            "temperature": self.temperature if lane.takes_temperature else None,
        }
        if window := model.context_window:
            fields["max_tokens"] = min(fields["max_tokens"], self._room_in(window))
        changed = {name: x for name, x in fields.items() if x != getattr(self, name)}
        return replace(self, **changed) if changed else self

    def _room_in(self, window: int) -> int:
        """Many servers refuse a request whose prompt and output cap together pass the window."""
        if self.size <= window // 2:
            return window - self.size
        # A token for each byte would leave too little here, so take a cautious estimate.
        return max(min(window - self.size // 3, window // 2), (window - self.size // 4) // 2, 1)

    @cached_property
    def size(self) -> int:
        """Bytes of input, which no tokenizer turns into more tokens."""
        schema = json.dumps(self.schema) if self.schema else ""
        return len(f"{self.text}{schema}".encode()) + _TEMPLATE_TOKENS

    @property
    def text(self) -> str:
        return f"{self.system or ''}{self.prompt}"

    @property
    def chat(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]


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
    tool_calls: int = 0
    warnings: tuple[str, ...] = ()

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
