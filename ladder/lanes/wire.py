"""One HTTP exchange under a wall-clock deadline.

httpx times each read, and a drip of keep-alives resets that for ever. So a watchdog thread shuts
the socket down at the deadline, which ends a read wherever it is blocked.
"""

import contextlib
import socket
import ssl
import threading
import time
import urllib.request
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import httpx

from ladder.files import MB

# A stream wraps every token in a few hundred bytes of JSON.
MAX_REPLY_BYTES = 64 * MB
_CONNECT_S = 10
_AFTER_LAST_EVENT_S = 1
_TICK_S = 0.05


@dataclass
class Exchange:
    sent: bool = False
    status: int | None = None
    headers: httpx.Headers = field(default_factory=httpx.Headers)
    body: bytearray = field(default_factory=bytearray)
    cut: Literal["timeout", "stopped", "flood", "broken"] | None = None
    error: str = ""


class _Line:
    """One thread's connection to one address, and so one socket to watch."""

    def __init__(self, url: str) -> None:
        self.url = httpx.URL(url)
        # Loading the root certificates takes longer than a call to a local server.
        verify = _trusting_context() if self.url.scheme == "https" else _bare_context()
        # A bare transport follows no redirect and keeps no cookie, and is much the quicker for it.
        self.transport = httpx.HTTPTransport(verify=verify, proxy=_proxy_for(self.url))
        self.socket: socket.socket | None = None
        self.deadline: float | None = None
        self.exchange = Exchange()

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self.socket = info["return_value"].get_extra_info("socket")
        elif event.endswith("send_request_body.started"):
            self.exchange.sent = info["request"].method != b"CONNECT"


class Wire:
    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._lines: dict[tuple[int, str], _Line] = {}
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def post(
        self, url: str, headers: httpx.Headers, body: bytes, timeout: float, last_event: bytes
    ) -> Exchange:
        try:
            line = self._line(url)
        except (httpx.InvalidURL, ValueError, ImportError) as error:  # the last, for a SOCKS proxy
            return Exchange(cut="broken", error=f"unusable address or proxy ({error})")
        exchange = line.exchange = Exchange()
        line.deadline = time.monotonic() + timeout
        extensions = {"trace": line.trace, "timeout": {"connect": min(timeout, _CONNECT_S)}}
        request = httpx.Request(
            "POST", line.url, headers=headers, content=body, extensions=extensions
        )
        try:
            with contextlib.closing(line.transport.handle_request(request)) as response:
                exchange.status, exchange.headers = response.status_code, response.headers
                for chunk in response.iter_bytes():
                    exchange.body += chunk
                    if len(exchange.body) > MAX_REPLY_BYTES:
                        exchange.cut = "flood"
                        break
                    if b"\n" + last_event in exchange.body[-100:]:
                        # Some servers hold the connection open after their last event.
                        line.deadline = min(line.deadline, time.monotonic() + _AFTER_LAST_EVENT_S)
        except httpx.RequestError as error:
            exchange.cut = exchange.cut or "broken"
            exchange.error = str(error) or type(error).__name__
        finally:
            with self._lock:
                line.deadline = None
        return exchange

    def _line(self, url: str) -> _Line:
        key = threading.get_ident(), url
        with self._lock:
            if key not in self._lines:
                self._lines[key] = _Line(url)
            return self._lines[key]

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK_S)
            with self._lock:
                for line in self._lines.values():
                    if line.deadline and (self._stop.is_set() or time.monotonic() > line.deadline):
                        line.exchange.cut = "stopped" if self._stop.is_set() else "timeout"
                        if line.socket:
                            # The base method, as a TLS socket's own is unsafe beside a read.
                            with contextlib.suppress(OSError):
                                socket.socket.shutdown(line.socket, socket.SHUT_RDWR)


def _proxy_for(url: httpx.URL) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


@cache
def _trusting_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@cache
def _bare_context() -> ssl.SSLContext:
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
