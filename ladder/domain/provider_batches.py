"""Calls that were handed to a provider's batch service, to be answered hours later."""

import time
from dataclasses import dataclass, field
from typing import Literal

from ladder.domain import transitions
from ladder.domain.records import Attempt, Call, Chain, Status
from ladder.escalation import Failure

# drafting: rows are being reserved, and the provider cannot have made a batch of them.
# sending: it may have. out: it has. over: no row waits, but its files may remain. done.
Stage = Literal["drafting", "sending", "out", "over", "done"]


@dataclass(eq=False)
class RemoteBatch:
    token: str  # ours. It starts every request's id, and is how a lost batch is found again.
    batch: str
    lane: str
    account: str
    discount: str
    prices: str  # the model's when it was sent, as JSON
    owner: str | None  # the run that is sending or collecting it
    stage: Stage = "drafting"
    requests: int = 0
    sent_at: float = field(default_factory=time.time)
    file_id: str | None = None
    remote_id: str | None = None
    tokens: int = 0  # of its prompts, roughly
    was_too_large: bool = False  # the provider's queue had no room for it

    @property
    def name(self) -> str:
        return f"the batch {self.remote_id or self.token} at {self.lane}"

    def custom_id(self, dispatch_id: str) -> str:
        return f"{self.token}-{dispatch_id}"

    def dispatch_in(self, custom_id: object) -> str | None:
        token, _, dispatch_id = str(custom_id).partition("-")
        return dispatch_id if token == self.token else None


def open_call(chain: Chain) -> Call | None:
    return next((call for call in chain.calls if call.batched and call.outcome is None), None)


def take_back(chain: Chain, failure: str, reason: str, *, billed: bool = False) -> None:
    """No result will come, so the row is free to run again. `billed` books its reservation."""
    dispatch = chain.last_run
    if call := open_call(chain):
        call.outcome = Failure.INTERRUPTED if billed else failure
        call.cost, call.estimated = call.reserved * billed, billed
        attempt = Attempt(dispatch.id, call.attempt, None, failure=failure, reasons=(reason,))
        chain.attempts.append(attempt)
    transitions.end(chain, dispatch, Status.UNAVAILABLE, failure, (reason,))
