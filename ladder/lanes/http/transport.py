"""HTTP exchanges under a wall-clock deadline, over connections that are kept for reuse.

httpx times each read, and a server that drips keep-alives resets that timer for ever. So a
watchdog thread shuts the socket down at the deadline, which ends a read wherever it is blocked.
"""

import contextlib
import os
import re
import socket
import ssl
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import httpx
from socksio import SOCKSError

from ladder.lanes.http.exchange import MAX_REPLY_BYTES, Exchange, Receiver
from ladder.lanes.http.proxies import proxy_for, without_login
from ladder.support.stop import Stop

_CONNECT_S = 10
_AFTER_LAST_EVENT_S = 1
_TICK_S = 0.05
_TLS_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE")


class _Misconfigured(Exception):
    """This machine's settings keep any request from being sent."""


class _Connection:
    """Used by one request at a time, so that the watchdog knows which socket to shut."""

    def __init__(self, url: httpx.URL, tls: ssl.SSLContext) -> None:
        self.url, proxy = url, proxy_for(url.scheme, url.host, url.port)
        self.proxy = proxy and without_login(proxy)
        # A bare transport follows no redirect and keeps no cookie, and is faster than a client.
        try:
            self.transport = httpx.HTTPTransport(verify=tls, proxy=proxy)
        except (httpx.InvalidURL, ValueError):
            raise _Misconfigured(f"cannot use the proxy {self.proxy}. Check its URL") from None
        self.socket: socket.socket | None = None
        self.exchange, self.stop, self.deadline = Exchange(), Stop(), 0.0

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self.socket = info["return_value"].get_extra_info("socket")
        elif event.endswith("send_request_body.started"):
            self.exchange.sent = info["request"].method != b"CONNECT"

    def cut_if_due(self) -> None:
        if self.stop.abandoned or time.monotonic() > self.deadline:
            self.exchange.cut = "stopped" if self.stop.abandoned else "timeout"
            if self.socket:
                # The base class's method, as a TLS socket's own is unsafe during a read.
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(self.socket, socket.SHUT_RDWR)


class Transport:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: defaultdict[str, list[_Connection]] = defaultdict(list)
        self._busy: set[_Connection] = set()
        self._watchdog: threading.Thread | None = None
        self._closed = threading.Event()

    def send(
        self,
        method: str,
        url: str,
        timeout: float,
        stop: Stop,
        receiver: Receiver,
        **parts: Any,
    ) -> Exchange:
        """`parts` are the request's `headers`, and its `content` or its `data` and `files`."""
        try:
            connection = self._idle_connection(url)
        except (_Misconfigured, httpx.InvalidURL) as error:
            return Exchange("misconfigured", str(error))
        exchange = connection.exchange = Exchange(proxy=connection.proxy)
        connection.stop, connection.deadline = stop, time.monotonic() + timeout
        extensions = {"trace": connection.trace, "timeout": {"connect": min(timeout, _CONNECT_S)}}
        request = httpx.Request(method, connection.url, extensions=extensions, **parts)
        with self._watched(url, connection):
            try:
                _receive(connection, request, receiver)
            except (httpx.RequestError, SOCKSError, UnicodeError) as error:
                exchange.cut = exchange.cut or "broken"
                exchange.error = str(error) or type(error).__name__
        return exchange

    def close(self) -> None:
        self._closed.set()
        if watchdog := self._watchdog:
            watchdog.join()
        for connections in self._idle.values():
            for connection in connections:
                connection.transport.close()

    def _idle_connection(self, url: str) -> _Connection:
        with self._lock:
            if self._idle[url]:
                return self._idle[url].pop()
            parsed = httpx.URL(url)
            return _Connection(parsed, self._tls if parsed.scheme == "https" else self._no_tls)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        try:
            return httpx.create_ssl_context()
        except OSError as error:
            name = next((x for x in _TLS_VARIABLES if os.environ.get(x)), None)
            source = f"{name} ({os.environ[name]})" if name else "the root certificates"
            raise _Misconfigured(f"cannot load {source}: {error.strerror or error}") from None

    @cached_property
    def _no_tls(self) -> ssl.SSLContext:
        """Without the root certificates, which take longer to load than a local call does."""
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    @contextlib.contextmanager
    def _watched(self, url: str, connection: _Connection) -> Iterator[None]:
        with self._lock:
            self._busy.add(connection)
            if not self._watchdog:
                self._watchdog = threading.Thread(target=self._watch, daemon=True)
                self._watchdog.start()
        try:
            yield
        finally:
            with self._lock:
                self._busy.remove(connection)
                self._idle[url].append(connection)

    def _watch(self) -> None:
        """Ends when nothing is in flight, so that an idle `Ladder` has no thread."""
        while not self._closed.wait(_TICK_S):
            with self._lock:
                if not self._busy:
                    self._watchdog = None
                    return
                for connection in self._busy:
                    connection.cut_if_due()


def _receive(connection: _Connection, request: httpx.Request, receiver: Receiver) -> None:
    exchange = connection.exchange
    with contextlib.closing(connection.transport.handle_request(request)) as response:
        exchange.status, exchange.headers = response.status_code, response.headers
        # Decoding is slow even when there is nothing to decode, and we asked for no compression.
        compressed = "content-encoding" in response.headers
        assert isinstance(response.stream, httpx.SyncByteStream)
        for chunk in response.iter_bytes() if compressed else response.stream:
            if receiver.file and response.is_success:
                receiver.file.write(chunk)
                continue
            exchange.body += chunk
            if receiver.watch:
                receiver.watch(chunk)
            if len(exchange.body) > MAX_REPLY_BYTES:
                exchange.cut = "flood"
                break
            if receiver.last_event and re.search(
                receiver.last_event, exchange.body[-len(chunk) - 100 :]
            ):
                # Some servers hold the connection open after their last event.
                soon = time.monotonic() + _AFTER_LAST_EVENT_S
                connection.deadline = min(connection.deadline, soon)
