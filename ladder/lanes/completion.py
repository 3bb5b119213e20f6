"""A completion that a protocol has taken apart, and what it amounts to."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ladder.escalation import Failure
from ladder.lanes.errors import read_error, with_evidence
from ladder.lanes.messages import Reply, Usage

_EXPLANATIONS = {
    Failure.TRUNCATED: "the answer hit the output cap",
    Failure.REFUSED: "the model or a content filter refused",
    Failure.LANE_DOWN: "the server broke off the answer",
    Failure.MODEL_ERROR: "the model broke off",
    Failure.UNKNOWN: "the answer ended in a way that ladder does not know",
}


@dataclass
class Completion:
    text: str = ""
    reasoning_size: int = 0
    finish: str | None = None
    complete: bool = True  # False for a stream that stopped before its end
    error: Any = None
    refusal: str = ""
    usage: Usage | None = None
    cost_usd: float | None = None

    def reply(self, endings: Mapping[str, Failure | None]) -> Reply:
        """`endings` is the protocol's finish reasons. One that it lacks is never a pass."""
        whole = self.complete and not self.error
        reply = self._outcome(endings).but(
            text=self.text,
            usage=self.usage,
            cost_usd=self.cost_usd,
            reasoning_size=self.reasoning_size,
        )
        started = self.text or self.reasoning_size or self.usage or not self.error
        return reply.but(unreported="seen") if started and not (whole and self.usage) else reply

    def _outcome(self, endings: Mapping[str, Failure | None]) -> Reply:
        if self.error:
            return with_evidence(read_error(self.error), json.dumps(self.error, ensure_ascii=False))
        if self.refusal:
            return Reply(Failure.REFUSED, reason=f"the model refused: {self.refusal}")
        if not self.complete:
            return Reply(Failure.LANE_DOWN, reason="the stream was cut off before its end")
        ending = (self.finish or "").partition(":")[0].lower()
        if ending and (failure := endings.get(ending, Failure.UNKNOWN)):
            return Reply(failure, reason=f"{_EXPLANATIONS[failure]} ({self.finish})")
        if not self.text.strip():
            return Reply(Failure.EMPTY_COMPLETION, reason="the model finished with no text")
        return Reply()
