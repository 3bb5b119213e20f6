"""The parts of a completion, in any protocol, and the failure class that they add up to."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ladder.domain.confidence import Token
from ladder.escalation import Failure
from ladder.lanes.messages import Reply, Usage, parse_json
from ladder.lanes.provider_errors import read_error, with_evidence

# Ollama stops a model that repeats one token 30 times, and gives no finish reason.
_REPEATING = re.compile(r"(?s)(.{1,30}?)\1{25}")
LOOPING = "the model repeated itself until the server stopped it"
_EXPLANATIONS = {
    Failure.TRUNCATED: "the answer hit the output cap",
    Failure.REFUSED: "the model or a content filter refused",
    Failure.LANE_DOWN: "the server broke off the answer",
    Failure.MODEL_ERROR: "the model broke off",
    Failure.UNKNOWN: "the answer ended in a way that ladder does not know",
}


@dataclass(eq=False, repr=False)
class Completion:
    text: str = ""
    reasoning_size: int = 0
    finish: str | None = None
    complete: bool = True  # False for a stream that stopped before its end
    damaged: bool = False  # an event was unreadable, so the text may have a hole
    error: Any = None
    refusal: str = ""
    explanation: str = ""  # the provider's own words on why the answer ended
    usage: Usage | None = None
    cost_usd: float | None = None
    tokens: list[Token] = field(default_factory=list)
    called_a_tool: bool = False
    warnings: tuple[str, ...] = ()  # that the registry's prices may be too low for it

    def parsed(self, events: Iterable[str]) -> Iterator[Any]:
        for event in events:
            data = parse_json(event)
            self.damaged |= data is None and event.startswith("{") and self.finish is None
            yield data

    def reply(self, endings: Mapping[str, Failure | None]) -> Reply:
        """`endings` is the protocol's finish reasons. One that it lacks is never a pass."""
        whole = self.complete and not self.error
        reply = self._outcome(endings).but(
            text=self.text,
            usage=self.usage,
            cost_usd=self.cost_usd,
            reasoning_size=self.reasoning_size,
            tokens=tuple(self.tokens),
            warnings=self.warnings if self.cost_usd is None else (),
        )
        wrote = self.text or self.reasoning_size
        started = wrote or self.usage or not self.error
        counted = self.usage and self.usage.input and (self.usage.output or not wrote)
        return reply.but(unreported="seen") if started and not (whole and counted) else reply

    def _outcome(self, endings: Mapping[str, Failure | None]) -> Reply:
        ending = (self.finish or "").partition(":")[0].lower()
        # An error that follows a cut at the output cap only says so again.
        if self.error and endings.get(ending) != Failure.TRUNCATED:
            return with_evidence(read_error(self.error), json.dumps(self.error, ensure_ascii=False))
        if self.refusal:
            return Reply(Failure.REFUSED, reason=f"the model refused: {self.refusal}")
        if not self.finish and _REPEATING.match(self.text[-1000:].rstrip()[::-1]):
            return Reply(Failure.MODEL_ERROR, reason=LOOPING)
        if not self.complete:
            return Reply(Failure.LANE_DOWN, reason="the stream was cut off before its end")
        if self.damaged:
            return Reply(Failure.LANE_DOWN, reason="an event of the stream was not valid JSON")
        if ending and (failure := endings.get(ending, Failure.UNKNOWN)):
            reason = f"{_EXPLANATIONS[failure]} ({self.finish}): {self.explanation}"
            return Reply(failure, reason=reason.removesuffix(": "))
        if self.called_a_tool:
            return Reply(Failure.MODEL_ERROR, reason="the model stopped to call a tool")
        if not self.text.strip():
            return Reply(Failure.EMPTY_COMPLETION, reason="the model finished with no text")
        return Reply()
