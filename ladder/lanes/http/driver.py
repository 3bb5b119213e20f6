"""What the HTTP protocols share: sending a request, and reading whatever comes back."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar
from urllib.parse import urlencode, urlsplit

from ladder.escalation import Failure
from ladder.lanes.driver import CallContext, Driver, no_key
from ladder.lanes.http.completion import LOOPING
from ladder.lanes.http.exchange import MAX_REPLY_BYTES, Exchange, Receiver, server_sent_events
from ladder.lanes.http.gateways import through_litellm
from ladder.lanes.messages import Reply, count, dig, items, parse_json
from ladder.lanes.provider_errors import error_in, read_error, with_evidence
from ladder.lanes.request import Request
from ladder.provider_registry.credentials import Key
from ladder.provider_registry.registry import Lane
from ladder.support.files import MB
from ladder.support.redact import Secrets
from ladder.support.stop import Stop
from ladder.support.version import VERSION

# A gateway that gave up waiting says nothing of what the model behind it went on to bill.
_GATEWAY_TIMEOUTS = (504, 524)
_LOOKUP_S = 10
_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_input_tokens")


class HttpDriver(Driver):
    PATH: ClassVar[str]
    AUTH_HEADER: ClassVar[str]
    HEADERS: ClassVar[Mapping[str, str]] = {}
    LAST_EVENT: ClassVar[bytes]
    CAP_FIELD: ClassVar[str | None] = None  # if the protocol has only one name for the output cap

    def __init__(self, secrets: Secrets) -> None:
        from ladder.lanes.http.transport import Transport  # quoting a call needs no httpx

        super().__init__(secrets)
        self.transport = Transport()

    @abstractmethod
    def fields(self, lane: Lane, request: Request) -> dict[str, Any]:
        """The part of the request's body that is particular to the protocol."""

    @abstractmethod
    def read(self, data: Any) -> Reply | None:
        """A whole reply, or None if the data is not one."""

    @abstractmethod
    def read_stream(self, events: Iterable[str]) -> Reply: ...

    @abstractmethod
    def piece_of(self, event: Any) -> str:
        """The part of the answer that one event of a stream carries."""

    def send(self, lane: Lane, request: Request, context: CallContext) -> Reply:
        url = url_of(lane, self.PATH)
        receiver = Receiver(self.LAST_EVENT, self._watcher(context.show) if context.show else None)
        content = json.dumps(self.body(lane, request), ensure_ascii=False).encode()
        exchange = self.exchange(
            lane, "POST", url, request.timeout, context.stop, receiver, content=content
        )
        reply = through_litellm(lane, self._reply_to(request, exchange, url), exchange.headers)
        if reply.failure and exchange.status == 404:
            reply = with_url(reply, url)
        if reply.failure and exchange.proxy:
            reply = reply.but(reason=f"{reply.reason} (through the proxy {exchange.proxy})")
        return reply

    def exchange(
        self,
        lane: Lane,
        method: str,
        url: str,
        timeout: float,
        stop: Stop,
        receiver: Receiver,
        **parts: Any,
    ) -> Exchange:
        """After a 401, which is never billed, it is sent once more if a new key can be had."""
        own = parts.pop("headers", {})

        def send(key: Key) -> Exchange:
            if key.problem:
                return Exchange("no key", key.problem)
            headers = self._headers(lane, key) | own
            if "files" in parts:
                del headers["content-type"]  # httpx writes it, with the form's boundary
            return self.transport.send(
                method, url, timeout, stop, receiver, headers=headers, **parts
            )

        exchange = send(key := lane.credential.current(self._secrets, stop, timeout))
        if exchange.status != 401:
            return exchange
        renewed = lane.credential.renewed(key, self._secrets, stop, timeout)
        return exchange if renewed == key else send(renewed)

    def context_window(self, lane: Lane, stop: Stop) -> int | None:
        """From the server's list of models, or else from the settings that llama.cpp shows."""

        def fetched(url: str) -> Any:
            exchange = self.exchange(lane, "GET", url, _LOOKUP_S, stop, Receiver())
            return parse_json(exchange.body.decode(errors="replace"))

        listed = items(dig(fetched(url_of(lane, "/models")), "data"))
        entry = next((x for x in listed if dig(x, "id") == lane.api_name), None)
        if window := max(count(entry, name) for name in _WINDOW_FIELDS):
            return window
        if any(dig(each, "owned_by") == "llamacpp" for each in listed):
            settings = fetched(url_of(lane, "/props").replace("/v1/props", "/props"))
            window = count(settings, "default_generation_settings", "n_ctx")
        return window or None

    def _watcher(self, show: Callable[[str], None]) -> Callable[[bytes], None]:
        unended = bytearray()

        def watch(chunk: bytes) -> None:
            unended.extend(chunk)
            if b"\n" in chunk:
                *lines, unended[:] = unended.split(b"\n")
                data = (x[5:].decode(errors="replace") for x in lines if x.startswith(b"data:"))
                if text := "".join(self.piece_of(parse_json(each)) for each in data):
                    show(text)

        return watch

    def _reply_to(self, request: Request, exchange: Exchange, url: str) -> Reply:
        if not exchange.sent and exchange.status is None:
            return never_sent(exchange, url)
        if exchange.cut == "flood":
            reason = f"the reply is over the limit of {MAX_REPLY_BYTES // MB} MB"
            return Reply(Failure.UNKNOWN, reason=reason, unreported="all")
        text = exchange.body.decode("utf-8-sig", errors="replace")
        reply = self.read_response(exchange.status or 200, text, exchange.headers)
        # A refusal or a whole answer stands, however the connection ended afterwards.
        unfinished = reply.failure in (Failure.LANE_DOWN, Failure.UNKNOWN)
        unfinished |= reply.reason == LOOPING
        if exchange.cut and unfinished and (exchange.status or 200) < 300:
            return _cut_short(reply, exchange, request)
        if reply.failure and (wait := exchange.retry_after) is not None:
            return reply.but(retry_after=wait)
        return reply

    def close(self) -> None:
        self.transport.close()

    def body(self, lane: Lane, request: Request) -> dict[str, object]:
        provider = lane.provider
        body = {"model": lane.api_name, "stream": provider.stream, **self.fields(lane, request)}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        for name, value in (provider.extra_body | lane.model.extra_body).items():
            ours = body.get(name, value)
            both_mappings = isinstance(ours, dict) and isinstance(value, dict)
            body[name] = value | ours if both_mappings else ours
        return body | {self.CAP_FIELD or provider.max_tokens_field: request.max_tokens}

    def _headers(self, lane: Lane, key: Key) -> dict[str, str]:
        headers = {
            "content-type": "application/json",
            # Uncompressed, so that the limit on a reply's size bounds memory.
            "accept-encoding": "identity",
            "user-agent": f"ladder/{VERSION}",
            **self.HEADERS,
        }
        if value := key.value:
            name = (lane.provider.auth_header or self.AUTH_HEADER).lower()
            bearer = name in ("authorization", "bearer")
            headers["authorization" if bearer else name] = f"Bearer {value}" if bearer else value
        return headers | {name.lower(): x for name, x in lane.provider.extra_headers.items()}

    def read_response(self, status: int, text: str, headers: Mapping[str, str]) -> Reply:
        content_type = headers.get("content-type", "")
        if 300 <= status < 400:
            target = headers.get("location", "elsewhere")
            reason = f"HTTP {status}: redirected to {target}. Not followed, to keep the key from it"
            return Reply(Failure.BAD_REQUEST, reason=f"{reason}; correct base_url")
        if status >= 400:
            return _read_failure(status, text, content_type.lower())
        # Either kind of body can come under the other's label.
        labelled = "text/event-stream" in content_type.lower() and text.lstrip()[:1] != "{"
        if labelled or text.lstrip().startswith(("data:", "event:", "id:", ":")):
            return self.read_stream(server_sent_events(text))
        data = parse_json(text)
        if completion := self.read(data):
            return completion
        if error := error_in(data):
            return with_evidence(read_error(error), text)
        if data is None and text.lstrip()[:1] in ("", "{"):
            return Reply(Failure.LANE_DOWN, reason="the reply ended unfinished", unreported="seen")
        reason = f"HTTP {status} with neither an answer nor an error: {text}"
        return Reply(Failure.UNKNOWN, reason=reason, unreported="seen")


def url_of(lane: Lane, path: str, **query: object) -> str:
    base = urlsplit(lane.provider.base_url or "")
    queries = "&".join(filter(None, (base.query, urlencode(query))))
    return base._replace(path=base.path.rstrip("/") + path, query=queries).geturl()


def with_url(reply: Reply, url: str) -> Reply:
    """Without the query, which can hold a key."""
    return reply.but(reason=f"{reply.reason} (at {url.partition('?')[0]})")


def never_sent(exchange: Exchange, url: str) -> Reply:
    if exchange.cut == "stopped":
        return Reply(Failure.INTERRUPTED, reason="ladder was stopped before the call was sent")
    if exchange.cut == "no key":
        return no_key(Key(problem=exchange.error))
    if exchange.cut == "misconfigured":  # the lane is not at fault, so it is not waited for
        return Reply(Failure.LANE_DOWN, reason=exchange.error, scope="request")
    why = "no connection in time" if exchange.cut == "timeout" else exchange.error
    return Reply(Failure.LANE_DOWN, reason=f"cannot reach {urlsplit(url).netloc}: {why}")


def _read_failure(status: int, text: str, content_type: str) -> Reply:
    data = parse_json(text.strip().removeprefix("data:"))
    # A proxy's page can hold any words, so only its status is read.
    page = "html" in content_type or text.lstrip().startswith("<")
    reply = read_error(error_in(data) or data or ("" if page else text), status)
    evidence = text if reply.failure == Failure.UNKNOWN else reply.reason
    billed = status in _GATEWAY_TIMEOUTS or reply.failure == Failure.TRUNCATED
    reason = f"HTTP {status}: {evidence}" if evidence else f"HTTP {status}"
    return reply.but(reason=reason, unreported="seen" if billed else "nothing")


def _cut_short(reply: Reply, exchange: Exchange, request: Request) -> Reply:
    if exchange.cut == "broken":
        reason = f"the connection broke: {exchange.error}"
        return reply.but(failure=Failure.LANE_DOWN, reason=reason, unreported="seen")
    # When ladder hangs up, the model may run on to its cap.
    if exchange.cut == "stopped":
        failure, reason = Failure.INTERRUPTED, "ladder was stopped mid-call"
    else:
        failure, reason = Failure.TIMEOUT, f"no complete answer in {request.timeout:g} s"
    return reply.but(failure=failure, reason=reason, unreported="all")
