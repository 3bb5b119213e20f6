"""Lanes over HTTP: the request for a dialect, and the reading of whatever comes back."""

import json
import time
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from types import ModuleType
from urllib.parse import urlsplit

import httpx
from httpx_sse import EventSource

from ladder import __version__
from ladder.escalation import Failure
from ladder.files import MB
from ladder.lanes import anthropic, openai
from ladder.lanes.errors import error_in, read_error, with_evidence
from ladder.lanes.messages import Reply, Request, number, parse_json
from ladder.lanes.wire import MAX_REPLY_BYTES, Exchange, Wire
from ladder.provider_registry.registry import Lane

_DIALECTS: dict[str | None, ModuleType] = {"openai": openai, "anthropic": anthropic}
# A gateway that gave up waiting says nothing of what the model behind it went on to bill.
_GATEWAY_TIMEOUTS = (504, 524)


def call(wire: Wire, lane: Lane, request: Request) -> Reply:
    dialect = _DIALECTS[lane.provider.protocol]
    base = urlsplit(lane.provider.base_url or "")
    url = base._replace(path=base.path.rstrip("/") + dialect.PATH).geturl()
    body = json.dumps(_body(dialect, lane, request), ensure_ascii=False).encode()
    exchange = wire.post(url, _headers(dialect, lane), body, request.timeout, dialect.LAST_EVENT)

    if not exchange.sent and exchange.status is None:
        if exchange.cut == "stopped":
            return Reply(Failure.INTERRUPTED, reason="ladder was stopped before the call was sent")
        why = "no connection in time" if exchange.cut == "timeout" else exchange.error
        return Reply(Failure.LANE_DOWN, reason=f"cannot reach {base.netloc}: {why}")
    if exchange.cut == "flood":
        reason = f"the reply is over the limit of {MAX_REPLY_BYTES // MB} MB"
        return Reply(Failure.UNKNOWN, reason=reason, unreported="all")
    reply = _read(dialect, exchange)
    # A refusal or a whole answer stands, however the connection ended afterwards.
    unfinished = reply.failure in (Failure.LANE_DOWN, Failure.UNKNOWN)
    if exchange.cut and unfinished and (exchange.status or 200) < 300:
        return _cut_short(reply, exchange, request)
    if (wait := _retry_after(exchange.headers)) is not None:
        return reply.but(retry_after=wait)
    return reply


def _body(dialect: ModuleType, lane: Lane, request: Request) -> dict[str, object]:
    provider = lane.provider
    body = {"model": lane.api_name, "stream": provider.stream, **dialect.body(lane, request)}
    if request.temperature is not None:
        body["temperature"] = request.temperature
    for name, value in (provider.extra_body | lane.model.extra_body).items():
        ours = body.get(name, value)
        body[name] = value | ours if isinstance(ours, dict) and isinstance(value, dict) else ours
    return body | {provider.max_tokens_field: request.max_tokens}


@cache
def _headers(dialect: ModuleType, lane: Lane) -> httpx.Headers:
    headers = httpx.Headers(
        {
            "content-type": "application/json",
            # Uncompressed, so that the limit on a reply's size bounds memory.
            "accept-encoding": "identity",
            "user-agent": f"ladder/{__version__}",
            **dialect.HEADERS,
        }
    )
    if key := lane.key.value:
        name = lane.provider.auth_header or dialect.AUTH_HEADER
        bearer = name.lower() in ("authorization", "bearer")
        headers["Authorization" if bearer else name] = f"Bearer {key}" if bearer else key
    if lane.provider.extra_headers:
        headers.update(lane.provider.extra_headers)
    return headers


def _read(dialect: ModuleType, exchange: Exchange) -> Reply:
    status, content_type = exchange.status or 200, exchange.headers.get("content-type", "").lower()
    text = exchange.body.decode("utf-8-sig", errors="replace")
    if 300 <= status < 400:
        target = exchange.headers.get("location", "elsewhere")
        reason = f"HTTP {status}: redirected to {target}. Not followed, to keep the key from it"
        return Reply(Failure.BAD_REQUEST, reason=f"{reason}; correct base_url")
    if status >= 400:
        return _read_failure(status, text, content_type)
    if "text/event-stream" in content_type and not text.lstrip().startswith("{"):
        # The blank line completes a last event that came without one.
        headers = {"content-type": "text/event-stream"}
        events = EventSource(httpx.Response(200, headers=headers, text=text + "\n\n")).iter_sse()
        reply: Reply = dialect.read_stream(event.data.strip() for event in events)
        return reply
    data = parse_json(text)
    if completion := dialect.read(data):
        assert isinstance(completion, Reply)
        return completion
    if error := error_in(data):
        return with_evidence(read_error(error), text)
    if data is None and text.lstrip()[:1] in ("", "{"):
        return Reply(Failure.LANE_DOWN, reason="the reply ended unfinished", unreported="seen")
    reason = f"HTTP {status} with neither an answer nor an error: {text}"
    return Reply(Failure.UNKNOWN, reason=reason, unreported="seen")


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


def _retry_after(headers: httpx.Headers) -> float | None:
    if (milliseconds := number(parse_json(headers.get("retry-after-ms", "")))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    if (seconds := number(parse_json(value))) is not None:
        return seconds
    if (until := parsedate_tz(value)) is None or not 1970 < until[0] < 9999:
        return None
    # By the server's own clock, since ours may differ.
    now = parsedate_tz(headers.get("date", ""))
    return max(0, mktime_tz(until) - (mktime_tz(now) if now and now[0] < 9999 else time.time()))
