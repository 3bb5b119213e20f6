"""Piped stdin, which goes before the prompt."""

import select
import sys

from ladder.cli.context import Context
from ladder.cli.terminal import is_terminal
from ladder.domain.task import MAX_TASK_BYTES
from ladder.support.files import read_source

_GRACE_S = 1


def piped(context: Context) -> str:
    if sys.stdin is None or is_terminal(sys.stdin):
        return ""
    # A parent that leaves its pipe open would otherwise look like a hang.
    slow = not select.select([sys.stdin], [], [], _GRACE_S)[0]
    if slow:
        context.say("waiting for piped stdin, which goes before the prompt (--no-stdin skips it)")
    text = read_source("-", MAX_TASK_BYTES)
    if text.strip() and not slow:
        context.say(f"read {len(text):,} characters from stdin, which go before the prompt")
    return text if text.strip() else ""
