"""What a provider's batch service must do, and the requests that both protocols share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Set
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple
from urllib.parse import quote

from ladder.domain.provider_batches import RemoteBatch
from ladder.escalation import Failure
from ladder.lanes.http.driver import HttpDriver, never_sent, url_of, with_url
from ladder.lanes.http.exchange import Receiver
from ladder.lanes.messages import Reply, dig, parse_json
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane
from ladder.support.stop import Stop

# When looking for a lost batch, allow for a provider's clock that differs from ours.
CLOCK_SLACK_S = 3600
_REQUEST_S, _TRANSFER_S = 60, 3600
QUEUE_IS_FULL = "token_limit_exceeded"


class BatchFault(Exception):
    """The service did not do what was asked. Unless it `refused`, it may have all the same."""

    def __init__(self, reply: Reply, *, refused: bool = False, status: int | None = None) -> None:
        super().__init__(reply.reason)
        self.failure, self.refused, self.status = reply.failure, refused, status
        self.was_too_large = False

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status in (408, 429) or self.status >= 500


class BatchState(NamedTuple):
    ended: bool
    finished: int  # requests, in any way
    billed: int | None  # how many of them succeeded, if the provider says
    results: list[str]  # their URLs
    error: str = ""  # why requests that have no result were not run
    was_too_large: bool = False  # for the provider's queue


class BatchService(ABC):
    """Every method that makes a request raises `BatchFault`."""

    MAX_REQUESTS: ClassVar[int]
    MAX_BYTES: ClassVar[int]
    BATCHES: ClassVar[str]

    def __init__(self, driver: HttpDriver, lane: Lane, stop: Stop) -> None:
        self._driver, self._lane, self._stop = driver, lane, stop

    @abstractmethod
    def entry(self, custom_id: str, body: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def create(self, remote: RemoteBatch, lines: Path, about_to: Callable[[], None]) -> Any:
        """Returns the provider's record. `about_to` runs just before a batch can come to exist."""

    @abstractmethod
    def find(self, remote: RemoteBatch, known: Set[str]) -> str | None:
        """The id of a batch whose creation was never confirmed, or None if there surely is none.

        `known` are the ids of ladder's other batches.
        """

    @abstractmethod
    def state(self, remote: RemoteBatch) -> BatchState: ...

    @abstractmethod
    def succeeded(self, result: Any) -> bool:
        """Whether a line of the results is one that the provider bills."""

    @abstractmethod
    def read(self, result: Any) -> Reply | None:
        """None if the line cannot be understood."""

    @abstractmethod
    def clean_up(self, remote: RemoteBatch) -> None:
        """Delete what was uploaded, and what came of it."""

    @property
    def limits(self) -> tuple[int, int]:
        """The most requests and bytes in one batch."""
        own = self._lane.provider.batch_api
        assert own
        return own.max_requests or self.MAX_REQUESTS, own.max_bytes or self.MAX_BYTES

    def body(self, request: Request) -> dict[str, Any]:
        body = self._driver.body(self._lane, request)
        return {name: x for name, x in body.items() if name not in ("stream", "stream_options")}

    def cancel(self, remote: RemoteBatch) -> None:
        self._json("POST", self._url(self.BATCHES, remote.remote_id, "cancel"))

    def download(self, url: str, file: IO[bytes]) -> None:
        self._request("GET", url, Receiver(file=file))

    def _delete(self, path: str, name: str | None) -> None:
        try:
            if name:
                self._request("DELETE", self._url(path, name), Receiver())
        except BatchFault as fault:
            if fault.status != 404:
                raise

    def _url(self, path: str, *names: object, **query: object) -> str:
        """`names` come from the provider, so they are kept from leading elsewhere."""
        steps = (quote(str(name), safe="") for name in names)
        return url_of(self._lane, "/".join((path, *steps)), **query)

    def _listed(self, path: str, cursor: str, **query: object) -> Iterator[Any]:
        """Newest first. A list that cannot be read is a fault, and never taken for an empty one."""
        while True:
            page = self._json("GET", self._url(path, **query))
            if not isinstance(entries := page.get("data"), list):
                raise unreadable(page)
            yield from entries
            if not (page.get("has_more") and entries):
                return
            if query.get(cursor) == (last := dig(entries[-1], "id")):
                raise unreadable(page)
            query[cursor] = last

    def _json(self, method: str, url: str, **parts: Any) -> dict[str, Any]:
        text = self._request(method, url, Receiver(), **parts)
        if not isinstance(data := parse_json(text), dict):
            raise unreadable(text)
        return data

    def _request(self, method: str, url: str, receiver: Receiver, **parts: Any) -> str:
        timeout = _TRANSFER_S if parts or receiver.file else _REQUEST_S
        exchange = self._driver.exchange(
            self._lane, method, url, timeout, self._stop, receiver, **parts
        )
        status, text = exchange.status, exchange.body.decode("utf-8-sig", errors="replace")
        if status is None and not exchange.sent:
            raise BatchFault(never_sent(exchange, url), refused=True)
        if status and status >= 300:
            reply = self._driver.read_response(status, text, exchange.headers)
            reply = with_url(reply, url) if status == 404 else reply
            fault = BatchFault(reply, refused=status < 500 and status != 408, status=status)
            fault.was_too_large = QUEUE_IS_FULL in text
            raise fault
        if exchange.cut:
            why = exchange.error or exchange.cut
            raise BatchFault(Reply(Failure.LANE_DOWN, reason=f"the reply was cut off ({why})"))
        return text


def unreadable(data: object) -> BatchFault:
    return BatchFault(Reply(Failure.LANE_DOWN, reason=f"an unreadable reply: {str(data)[:200]}"))


def unsure(why: str) -> BatchFault:
    return BatchFault(Reply(Failure.LANE_DOWN, reason=why))


def id_in(record: Any) -> str:
    if not (isinstance(name := dig(record, "id"), str) and name):
        raise unreadable(record)
    return name


def not_run(why: str) -> Reply:
    return Reply(Failure.LANE_DOWN, reason=f"{why} before this request ran")
