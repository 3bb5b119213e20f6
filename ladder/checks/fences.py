"""The fenced block of a Markdown answer."""

import re

_FENCE = re.compile(r"( {0,8})(`{3,}|~{3,})([^`]*)")


def fenced(text: str) -> str | None:
    """The first block. One that never closes runs to the end, as it does in Markdown."""
    lines = text.split("\n")
    for start, line in enumerate(lines):
        if opening := _FENCE.fullmatch(line):
            indent, fence = opening[1], opening[2]
            body = lines[start + 1 :]
            closing = (at for at, each in enumerate(body) if _closes(each, fence, len(indent)))
            block = "".join(
                f"{each.removeprefix(indent)}\n" for each in body[: next(closing, None)]
            )
            return block if block.strip() else None
    return None


def _closes(line: str, fence: str, indent: int) -> bool:
    """A fence that is indented further belongs to the block, as one in a docstring does."""
    mark = line.strip()
    outer = len(line) - len(line.lstrip()) < indent + 4
    return outer and len(mark) >= len(fence) and not mark.strip(fence[0])
