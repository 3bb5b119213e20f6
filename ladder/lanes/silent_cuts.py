"""Notices a prompt or an answer that a server cut short while reporting success. Pure."""

import re

from ladder.escalation import Failure
from ladder.lanes.messages import Reply
from ladder.lanes.request import Request

# A prompt is cut to a context window, and none is smaller than this. A lower count has another
# cause, such as a server that leaves out the tokens that it had cached.
_SMALLEST_WINDOW = 500
_LONGEST_TOKEN = 16
_WORD = re.compile(r"\w+")
_FINISHED = re.compile(r"[.!?。\"'\u201d)\]}`>*]\s*\Z")


def noticed(reply: Reply, request: Request) -> Reply:
    if reply.failure or not reply.usage:
        return reply
    counted, cap = reply.usage.input, request.max_tokens
    if _SMALLEST_WINDOW <= counted < request.size // 4 and counted < _fewest_tokens(request) // 2:
        reason = (
            f"the server read only {counted:,} tokens of a prompt of {request.size:,} bytes, so it "
            "cut the prompt. Raise its context length"
        )
        return reply.but(failure=Failure.CONTEXT_OVERFLOW, reason=reason)
    if reply.usage.output != cap:
        return reply
    if len(reply.text.split(maxsplit=3)) > 3 and not _FINISHED.search(reply.text):
        reason = f"the answer used all {cap:,} tokens of the output cap, and ends in mid-sentence"
        return reply.but(failure=Failure.TRUNCATED, reason=reason)
    warning = f"an answer used all {cap:,} tokens of the output cap, so it may have been cut"
    return reply.but(warnings=(*reply.warnings, warning))


def _fewest_tokens(request: Request) -> int:
    words = _WORD.findall(request.text)
    return max(len(words), sum(len(word.encode()) for word in words) // _LONGEST_TOKEN)
