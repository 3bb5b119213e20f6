"""The driver for each protocol. A driver's module is imported when it is first needed."""

import importlib
import threading
from functools import cache
from typing import TYPE_CHECKING

from ladder.escalation import Failure
from ladder.lanes import pricing, silent_cuts
from ladder.lanes.driver import CallContext, Driver, no_key
from ladder.lanes.messages import Reply
from ladder.lanes.reasoning import without_reasoning
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.warnings import no_protocol
from ladder.support.files import MB
from ladder.support.redact import Secrets
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.lanes.http.batch_service import BatchService

MAX_ANSWER_CHARACTERS = 8 * MB
_DRIVERS = {
    "openai": ("ladder.lanes.http.openai", "OpenAIDriver"),
    "responses": ("ladder.lanes.http.responses", "ResponsesDriver"),
    "anthropic": ("ladder.lanes.http.anthropic", "AnthropicDriver"),
    "local": ("ladder.lanes.local", "LocalDriver"),
    "command": ("ladder.lanes.agents.driver", "CommandDriver"),
    "practice": ("ladder.lanes.practice", "PracticeDriver"),
}


@cache
def driver_type(protocol: str | None) -> type[Driver]:
    if protocol is None:
        return Driver
    module, name = _DRIVERS[protocol]
    found: type[Driver] = getattr(importlib.import_module(module), name)
    return found


def unavailable_reason(lane: Lane) -> Reply | None:
    """What keeps a lane from running, as far as is known without a call."""
    if lane.provider.protocol is None:
        return Reply(Failure.TOOL_MISSING, reason=no_protocol(lane))
    if missing := driver_type(lane.provider.protocol).missing_tool(lane):
        return Reply(Failure.TOOL_MISSING, reason=missing)
    return Reply(Failure.AUTH_REJECTED, reason=lane.key.problem) if lane.key.problem else None


def worst_case(lane: Lane, request: Request, more_input: int = 0) -> int:
    """The most that one call can cost. `more_input` allows for bytes that are not yet written."""
    tokens = driver_type(lane.provider.protocol).input_bound(lane, request)
    return pricing.worst_case(lane, tokens + more_input, request.max_tokens)


class Drivers:
    """The open drivers of one `Ladder`."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._lock = threading.Lock()
        self._open: dict[str | None, Driver] = {}

    def of(self, lane: Lane) -> Driver:
        protocol = lane.provider.protocol
        with self._lock:
            if protocol not in self._open:
                self._open[protocol] = driver_type(protocol)(self._secrets)
            return self._open[protocol]

    def send(self, lane: Lane, request: Request, context: CallContext) -> Reply:
        if context.stop.requested:
            return Reply(Failure.INTERRUPTED, reason="ladder was stopped before the call was sent")
        key = lane.credential.current(self._secrets, context.stop, request.timeout)
        reply = no_key(key) if key.problem else self.of(lane).send(lane, request, context)
        return self.normalize_reply(lane, request, reply)

    def batch_service(self, lane: Lane, stop: Stop) -> "BatchService":
        from ladder.lanes.http.anthropic_batches import AnthropicBatches
        from ladder.lanes.http.driver import HttpDriver
        from ladder.lanes.http.openai_batches import OpenAIBatches

        driver = self.of(lane)
        assert isinstance(driver, HttpDriver)
        service = AnthropicBatches if lane.provider.protocol == "anthropic" else OpenAIBatches
        return service(driver, lane, stop)

    def normalize_reply(self, lane: Lane, request: Request, reply: Reply) -> Reply:
        """What is done to every reply, however it came."""
        if len(reply.text) > MAX_ANSWER_CHARACTERS:
            reason = f"the answer is over the limit of {MAX_ANSWER_CHARACTERS:,} characters"
            return reply.but(failure=Failure.UNKNOWN, text="", reason=reason)
        if self._secrets.are_in(reply.text):  # now, so that the checks see what is delivered
            reply = reply.but(text=self._secrets.redact(reply.text))
        reply = _answer_only(reply)
        if lane.provider.protocol != "command":  # an agent's counts cover many requests
            reply = silent_cuts.noticed(reply, request)
        if reply.text.isascii() and not reply.reason:
            return reply
        return reply.but(
            text=_valid_unicode(reply.text),
            reason=self._secrets.excerpt(_valid_unicode(reply.reason)),
        )

    def close(self) -> None:
        for driver in self._open.values():
            driver.close()


def _answer_only(reply: Reply) -> Reply:
    text = without_reasoning(reply.text.removeprefix("\N{BYTE ORDER MARK}"))
    if text == reply.text:
        return reply
    dropped = len(reply.text) - len(text)
    reply = reply.but(text=text, reasoning_size=reply.reasoning_size + dropped)
    if reply.failure or text.strip():
        return reply
    return reply.but(failure=Failure.EMPTY_COMPLETION, reason="the model finished with no text")


def _valid_unicode(text: str) -> str:
    """A stream can split a character's two JSON escapes. Join them, and replace a stray half."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
