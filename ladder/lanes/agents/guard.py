"""Watches an agent's events for a run that has lost its way. Pure."""

from collections.abc import Callable
from typing import Any

from ladder.lanes.messages import parse_json
from ladder.provider_registry.schema import Policy


class Guard:
    def __init__(self, policy: Policy, tool_calls: Callable[[Any], list[Any]]) -> None:
        self._policy, self._tool_calls = policy, tool_calls
        self._unended = bytearray()
        self._last: Any = None
        self._repeats = 0
        self.calls = 0
        self.cause: str | None = None

    def watch(self, chunk: bytes) -> bool:
        """Takes stdout as it comes, then b"" at its end. Returns whether to kill the agent."""
        self._unended += chunk
        if b"\n" in chunk or not chunk:
            *lines, self._unended = (self._unended + (b"" if chunk else b"\n")).split(b"\n")
            for line in lines:
                for call in self._tool_calls(parse_json(line.decode(errors="replace"))):
                    self._count(call)
        return self.cause is not None and self._policy.guard == "enforce"

    def _count(self, call: Any) -> None:
        # Only calls in a row count as repeats: running the tests after each edit is good work.
        self._repeats = self._repeats + 1 if call == self._last else 1
        self._last = call
        self.calls += 1
        most, most_repeated = self._policy.max_tool_calls, self._policy.max_repeated_calls
        if self.cause:
            return
        if most_repeated and self._repeats > most_repeated:
            self.cause = f"the same tool call repeated over {most_repeated} times in a row"
        elif most and self.calls > most:
            self.cause = f"over {most} tool calls"
