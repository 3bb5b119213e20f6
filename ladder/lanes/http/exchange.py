"""What came of one HTTP request, before any protocol has read it."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Literal, NamedTuple

from ladder.lanes.messages import number, parse_json
from ladder.support.files import MB

# A stream wraps every token in a few hundred bytes of JSON.
MAX_REPLY_BYTES = 64 * MB
_DATA_LINE = re.compile(r"(?m)^data: ?(.*)$")
Cut = Literal["timeout", "stopped", "flood", "broken", "misconfigured", "no key"]


class Receiver(NamedTuple):
    """What is done with a reply's body as it arrives."""

    last_event: bytes = b""  # a regex, after which the server is not waited for
    watch: Callable[[bytes], None] | None = None
    file: IO[bytes] | None = None  # takes a body of any size, in place of `Exchange.body`


class Exchange:
    def __init__(self, cut: Cut | None = None, error: str = "", proxy: str | None = None) -> None:
        self.cut, self.error, self.proxy = cut, error, proxy
        self.sent = False
        self.status: int | None = None
        self.headers: Mapping[str, str] = {}
        self.body = bytearray()

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait."""
        if "retry-after-ms" not in self.headers and "retry-after" not in self.headers:
            return None
        from email.utils import mktime_tz, parsedate_tz

        if (milliseconds := number(parse_json(self.headers.get("retry-after-ms", "")))) is not None:
            return milliseconds / 1000
        value = self.headers.get("retry-after", "")
        if (seconds := number(parse_json(value))) is not None:
            return seconds
        if (until := parsedate_tz(value)) is None or not 1970 < until[0] < 9999:
            return None
        # By the server's own clock, since ours may differ.
        now = parsedate_tz(self.headers.get("date", ""))
        return max(0, mktime_tz(until) - (mktime_tz(now) if now and now[0] < 9999 else time.time()))


def server_sent_events(text: str) -> Iterator[str]:
    """The data of each event in a body that has been read whole."""
    for event in text.replace("\r\n", "\n").replace("\r", "\n").split("\n\n"):
        if data := _DATA_LINE.findall(event):
            yield "\n".join(data).strip()
