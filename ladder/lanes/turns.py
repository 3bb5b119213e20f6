"""A request as the turns of a chat, in the layout that both HTTP protocols share."""

import base64
from collections.abc import Callable, Mapping
from typing import Any

from ladder.domain.attachments import Attachment
from ladder.lanes.request import Request, text_for

Part = dict[str, Any]
CACHE_MARKS = {
    "cache_control": {"cache_control": {"type": "ephemeral"}},
    "breakpoint": {"prompt_cache_breakpoint": {"mode": "explicit"}},
}


def turns(
    request: Request, part_for: Callable[[Attachment], Part], mark: Mapping[str, Any] | None = None
) -> list[dict[str, Any]]:
    """The system text, if any, is the first. `mark` goes on the last part of the shared start."""
    found: list[dict[str, Any]] = []
    if request.system:
        found.append({"role": "system", "content": request.system})
    for example in request.examples:
        found.append({"role": "user", "content": example.input})
        found.append({"role": "assistant", "content": example.output})
    start, rest = (_parts(half, part_for) for half in request.halves)
    if mark and start:
        start[-1] |= mark
    elif mark and request.shared:
        found[-1]["content"] = [_text(found[-1]["content"]) | dict(mark)]
    # Plain text wherever that will do, since some servers take no list of parts.
    plain = not (mark and start) and not request.originals
    return [*found, {"role": "user", "content": request.last_turn if plain else start + rest}]


def encoded(file: Attachment) -> tuple[str, str]:
    """The media type of the file's original, and its bytes in base64."""
    assert file.original
    return file.original.media_type, base64.b64encode(file.original.read()).decode()


def _parts(pieces: list[Attachment | str], part_for: Callable[[Attachment], Part]) -> list[Part]:
    parts = []
    for piece in pieces:
        if not isinstance(piece, str):
            parts += [_text(text_for(piece)), *([part_for(piece)] if piece.original else [])]
        elif piece.strip():
            parts.append(_text(piece))
    return parts


def _text(text: str) -> Part:
    return {"type": "text", "text": text}
