"""What a protocol must provide. `drivers.py` has the table of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ladder.domain.progress import Progress
from ladder.escalation import Failure
from ladder.lanes.messages import Reply
from ladder.lanes.request import Request
from ladder.provider_registry.credentials import Key
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import Policy
from ladder.support.redact import Secrets
from ladder.support.stop import Stop


class CallContext(NamedTuple):
    policy: Policy
    stop: Stop
    progress: Progress
    scratch: Callable[[], Path]  # makes, and gives, a folder that is removed after the run
    state: Path  # the folder of the ledger that records the call
    show: Callable[[str], None] | None = None  # takes the answer in pieces, as it is written


def no_key(key: Key) -> Reply:
    """It starts no cooldown, so the lane works again as soon as the operator has logged in."""
    return Reply(Failure.AUTH_REJECTED, reason=key.problem or "", scope="request")


class Driver(ABC):
    """One instance serves every lane of its protocol, from any thread, until it is closed."""

    retries_by_itself = False  # so ladder does not back off and call it again
    one_call_at_a_time = False
    IMAGE_TOKENS = 3000  # the most that one image is billed as, however large it is

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    @classmethod
    def missing_tool(cls, lane: Lane) -> str | None:
        """What would have to be installed for the lane to run."""
        return None

    @classmethod
    def input_bound(cls, lane: Lane, request: Request) -> int:
        """The most input tokens that the request can be billed for. For a PDF, an estimate."""
        per_page = lane.model.max_image_tokens or cls.IMAGE_TOKENS
        whole = ((file.original.pages, file.content) for file in request.files if file.original)
        return request.size + sum(pages * per_page + len(text.encode()) for pages, text in whole)

    @abstractmethod
    def send(self, lane: Lane, request: Request, context: CallContext) -> Reply:
        """Never raises for a fault of the lane: the reply carries its failure class."""

    def close(self) -> None:
        """Release connections, threads and child processes."""
        return
