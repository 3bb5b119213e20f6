"""Piped stdin, which goes before the prompt."""

import sys
import threading

from ladder.cli.context import Context
from ladder.cli.terminal import is_terminal
from ladder.domain.task import MAX_TASK_BYTES
from ladder.support.files import read_source

_SILENT_S = 2
_WAITING = "waiting for piped stdin, which goes before the prompt (--no-stdin skips it)"


def piped(context: Context, encoding: str | None) -> str:
    if sys.stdin is None or is_terminal(sys.stdin):
        return ""
    # A parent that leaves its pipe open would otherwise look like a hang.
    notice = threading.Timer(_SILENT_S, context.notice, [_WAITING])
    notice.start()
    try:
        text = read_source("-", MAX_TASK_BYTES, encoding or "utf-8")
        announced = notice.finished.is_set()
    finally:
        notice.cancel()
    if text.strip() and not announced:
        context.info(f"read {len(text):,} characters from stdin, which go before the prompt")
    return text if text.strip() else ""
