"""Sends one request to one lane, by its protocol. A protocol is loaded when it is first used."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.escalation import Failure
from ladder.files import MB
from ladder.lanes.messages import Reply, Request
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import Policy
from ladder.redact import Secrets

if TYPE_CHECKING:
    from ladder.lanes.local import LocalModels
    from ladder.lanes.wire import Wire

MAX_ANSWER_CHARACTERS = 8 * MB


def obstacle(lane: Lane) -> Reply | None:
    """What keeps a lane from running, as far as is known without a call."""
    missing = None
    if lane.provider.protocol is None:
        missing = "its provider has no protocol"
    elif lane.provider.protocol == "local":
        from ladder.lanes import local

        missing = local.missing()
    elif lane.provider.protocol == "command":
        from ladder.lanes import command

        missing = None if command.program(lane) else f"{lane.provider.command[0]} is not installed"
    if missing:
        return Reply(Failure.TOOL_MISSING, reason=missing)
    return Reply(Failure.AUTH_REJECTED, reason=lane.key.problem) if lane.key.problem else None


class Caller:
    def __init__(
        self,
        secrets: Secrets,
        stop: threading.Event,
        say: Callable[[str], None],
        scratch: Callable[[], Path],
    ) -> None:
        self._secrets, self._stop, self._say, self._scratch = secrets, stop, say, scratch
        self._lock = threading.Lock()
        self._wire: Wire | None = None
        self._local: LocalModels | None = None

    def call(self, lane: Lane, request: Request, policy: Policy) -> Reply:
        if self._stop.is_set():
            return Reply(Failure.INTERRUPTED, reason="ladder was stopped before the call was sent")
        reply = self._send(lane, request, policy)
        if len(reply.text) > MAX_ANSWER_CHARACTERS:
            reason = f"the answer is over the limit of {MAX_ANSWER_CHARACTERS:,} characters"
            return reply.but(failure=Failure.UNKNOWN, text="", reason=reason)
        if reply.text.isascii() and not reply.reason:
            return reply
        return reply.but(
            text=_whole(reply.text), reason=self._secrets.excerpt(_whole(reply.reason))
        )

    def _send(self, lane: Lane, request: Request, policy: Policy) -> Reply:
        if lane.provider.protocol == "command":
            from ladder.lanes import command

            env = self._secrets.environment()
            return command.call(lane, request, policy, env, self._stop, self._scratch())
        if lane.provider.protocol == "local":
            from ladder.lanes.local import LocalModels

            with self._lock:
                env = self._secrets.environment()
                self._local = self._local or LocalModels(env, self._stop, self._say)
            return self._local.call(lane, request)
        with self._lock:
            from ladder.lanes import http, wire

            self._wire = self._wire or wire.Wire(self._stop)
        return http.call(self._wire, lane, request)

    def close(self) -> None:
        if self._local:
            self._local.close()


def _whole(text: str) -> str:
    """A stream can split a character's two JSON escapes. Join them, and replace a stray half."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
