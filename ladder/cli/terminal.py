"""The two streams. Results go to stdout and all else to stderr; foreign text stays text."""

import contextlib
import os
import re
import sys
from functools import cache
from typing import TextIO

from ladder.errors import LadderError

# Control characters but tab and newline, and the marks that reorder what a terminal shows.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escaped(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


@cache
def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def is_interactive() -> bool:
    return is_terminal(sys.stdin) and is_terminal(sys.stderr)


def write(text: str | bytes) -> None:
    """A pipe or file gets the text exactly. A terminal gets its control characters escaped."""
    if is_terminal(sys.stdout):
        text = escaped(text if isinstance(text, str) else text.decode(errors="replace"))
    write_styled(text)


def write_styled(text: str | bytes) -> None:
    """For text whose only control sequences are ladder's own."""
    if sys.stdout is None:
        raise LadderError("stdout is closed")
    _write_all(sys.stdout, text)


def remark(text: str) -> None:
    """Always escaped, since logs end up on a terminal too. A closed stderr stops no work."""
    if sys.stderr is not None:
        with contextlib.suppress(OSError):
            _write_all(sys.stderr, escaped(text) + "\n")


def _write_all(stream: TextIO, text: str | bytes) -> None:
    # Unbuffered, so that a full disk or a closed pipe is met here and not while Python exits.
    data = memoryview(text.encode(errors="backslashreplace") if isinstance(text, str) else text)
    while data:
        data = data[os.write(stream.fileno(), data) :]


def brief(text: str, width: int) -> str:
    line = " ".join(text[: width * 10].split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
