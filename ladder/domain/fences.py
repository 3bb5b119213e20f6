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
            end = _end(body, fence, len(indent))
            block = "".join(f"{each.removeprefix(indent)}\n" for each in body[:end])
            return block if block.strip() else None
    return None


def _end(body: list[str], fence: str, indent: int) -> int | None:
    """Models nest blocks without lengthening the outer fence, so one that names a language opens
    an inner block. If they do not pair up, the first bare fence ends it, as Markdown has it.
    """
    depth, first = 0, None
    for at, line in enumerate(body):
        # A fence that is indented further belongs to the block, as one in a docstring does.
        if len(line) - len(line.lstrip()) >= indent + 4 or not line.lstrip().startswith(fence):
            continue
        if line.strip().strip(fence[0]):
            depth += 1
        elif not depth:
            return at
        else:
            depth, first = depth - 1, first or at
    return first
