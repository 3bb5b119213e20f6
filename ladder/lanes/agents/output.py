"""What a program left behind, and the readings that all agents share."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ladder.escalation import Failure
from ladder.lanes.messages import Reply, dig, parse_json
from ladder.lanes.provider_errors import read_error

_OWN_PHRASES = (
    (Failure.CREDIT_EXHAUSTED, r"usage limit|quota exceeded\. check your plan|out of extra usage"),
    (
        Failure.AUTH_REJECTED,
        r"(?<!\S)/login\b|llm not set|set an auth method|login_required"
        r"|missing environment variable|token (has |is )?(expired|revoked)|please (log|sign) in",
    ),
    (
        Failure.MODEL_ERROR,
        r"max(imum)?[ _](number of |session )?(steps|turns)|(turn|step) limit",
    ),
    (Failure.CONTEXT_OVERFLOW, r"ran out of room in the model"),
    (
        Failure.LANE_DOWN,
        r"stream disconnected|connection[ _](error|refused|failed)|error sending request"
        r"|experiencing high demand",
    ),
)
_STATUS = r"(?:status|code|error|http):? \(?([45]\d\d)\b"


@dataclass(frozen=True)
class Output:
    code: int
    stdout: str
    stderr: str

    @cached_property
    def events(self) -> list[dict[str, Any]]:
        """One JSON document or JSON Lines, among other text."""
        whole = parse_json(self.stdout) or indented_object(self.stdout)
        if whole is None:
            whole = [parse_json(line) for line in self.stdout.split("\n")]
        listed = whole if isinstance(whole, list) else [whole]
        return [event for event in listed if isinstance(event, dict)]

    def of_type(self, *types: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event.get("type") in types]

    @property
    def complaint(self) -> str:
        """The end of stderr. Earlier lines are notices, and can echo the prompt or a tool."""
        return "\n".join(self.stderr.strip().splitlines()[-3:])


def indented_object(text: str) -> Any:
    """An object over many lines, after other text and perhaps before more."""
    start = f"\n{text}".rfind("\n{\n")
    return parse_json(text[start : text.rfind("\n}") + 2]) if start >= 0 else None


def answered(text: Any) -> Reply:
    if isinstance(text, str) and text.strip():
        return Reply(text=text)
    return Reply(Failure.EMPTY_COMPLETION, reason="the program finished with no text")


def failed(error: Any, status: int | None = None) -> Reply:
    """`error` comes from an error field, never from an answer or a tool's output."""
    message = str(dig(error, "message") or error)
    text = message.lower()
    if not status and (named := re.search(_STATUS, text)):
        status = int(named[1])
    reply = read_error(error, status).but(reason=message)
    own = (failure for failure, pattern in _OWN_PHRASES if re.search(pattern, text))
    return reply.but(failure=next(own, reply.failure))


def without_result(output: Output) -> Reply:
    """A program that began its work and gave no result is retried. One that never began is not."""
    if output.code in (126, 127):
        return Reply(Failure.TOOL_MISSING, reason=f"exit {output.code}: {output.complaint}")
    reply = failed(output.complaint) if output.code > 0 else Reply(Failure.UNKNOWN)
    if reply.failure != Failure.UNKNOWN:
        return reply
    evidence = f"exit {output.code}: {output.complaint or output.stdout[-500:]}".rstrip(": ")
    if output.events or output.code <= 0:
        return Reply(Failure.NO_VERDICT, reason=f"ended with no final result ({evidence})")
    return Reply(Failure.UNKNOWN, reason=evidence)
