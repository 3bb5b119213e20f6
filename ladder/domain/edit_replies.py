"""Finds the edits in a reply: search-and-replace blocks, and the hunks of a unified diff. Pure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_SEARCH = re.compile(r"(?i)\s*<{4,} ?SEARCH>?\s*")
# Models also label the markers as git does in a conflict, or not at all.
_ANY_START, _ANY_END = re.compile(r"<{7}(?: \w+)?\s*"), re.compile(r">{7}(?: [\w/-]+)?\s*")
_DIVIDER = re.compile(r"\s*={5,}\s*")
_REPLACE = re.compile(r"(?i)\s*>{4,} ?REPLACE\s*")
_FENCE = re.compile(r"\s*```+\w*\s*")
_HUNK = re.compile(r"@@(?: -(\d+))?")
_ENDS_A_HUNK = ("```", "@@", "diff ")
# A dash with one space after it is an item of a list, in the words that follow a diff.
_CHANGE = re.compile(r"\+|-(?! \S)")
_NO_FILE = "/dev/null"
_NO_RENAMES = "a diff cannot rename a file. Delete it, and create the other"


class BadEdit(Exception):
    """Its text tells the model why."""


class Change(NamedTuple):
    old: list[str]
    new: list[str]


class Edit(NamedTuple):
    heading: str  # the line that may name its file
    # A heading's underline looks like a block's divider, so a block can be read in several ways.
    readings: list[Change]
    line: int | None = None  # where a diff says that it starts
    deletes: bool = False


def edits_in(reply: str) -> list[Edit]:
    blocks: list[Edit] = []
    outside: list[str] = []
    lines, heading = iter(reply.replace("\r\n", "\n").split("\n")), ""
    for line in lines:
        end = _REPLACE if _SEARCH.fullmatch(line) else _ANY_START.fullmatch(line) and _ANY_END
        if end:
            blocks.append(Edit(heading, _readings(lines, end)))
            outside, heading = [*outside, "```"], ""
        else:
            outside.append(line)
            heading = line if line.strip() and not _FENCE.fullmatch(line) else heading
    return [*blocks, *_hunks(outside)]


def _readings(lines: Iterator[str], end: re.Pattern[str]) -> list[Change]:
    """Takes one block from `lines`. The reading that quotes most comes first."""
    body: list[str] = []
    for line in lines:
        if _SEARCH.fullmatch(line):
            break
        if end.fullmatch(line):
            dividers = [at for at, each in enumerate(body) if _DIVIDER.fullmatch(each)]
            if not dividers:
                raise BadEdit("a SEARCH block lacks its ======= line")
            return [Change(body[:at], body[at + 1 :]) for at in reversed(dividers)]
        body.append(line)
    raise BadEdit("a SEARCH block lacks its >>>>>>> REPLACE line")


def _hunks(lines: list[str]) -> Iterator[Edit]:
    heading, deletes, at = "", False, 0
    while at < len(lines):
        start, is_header = _HUNK.match(lines[at]), _starts_a_file(lines, at)
        if lines[at].startswith("rename from "):
            raise BadEdit(_NO_RENAMES)
        if is_header:
            heading, deletes = _file_header(lines[at], lines[at + 1])
        at += 1 + is_header
        if start or is_header:  # a model may leave the first @@ line out
            body = _body(lines, at)
            at += len(body)
            change = Change(
                [
                    x.removeprefix(" ") if x[:1] != "-" else x[1:]
                    for x in body
                    if x[:1] not in ("+", "\\")
                ],
                [
                    x.removeprefix(" ") if x[:1] != "+" else x[1:]
                    for x in body
                    if x[:1] not in ("-", "\\")
                ],
            )
            if is_header if deletes else change.old != change.new:
                yield Edit(heading, [change], (start and int(start[1] or 0)) or None, deletes)


def _starts_a_file(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")


def _body(lines: list[str], start: int) -> list[str]:
    """Up to its last change, a line that has lost its leading space is still part of a hunk."""
    end = start
    while end < len(lines) and not (
        lines[end].startswith(_ENDS_A_HUNK) or _starts_a_file(lines, end)
    ):
        end += 1
    size = max((at + 1 for at in range(start, end) if _CHANGE.match(lines[at])), default=start)
    while size < end and lines[size][:1] in ("", " ", "+", "-", "\\"):
        size += 1
    while size > start and not lines[size - 1].strip():  # more often a gap than context
        size -= 1
    return lines[start:size]


def _file_header(old_line: str, new_line: str) -> tuple[str, bool]:
    """The file as a heading, and whether it is deleted."""
    old, new = (x[4:].partition("\t")[0].strip().strip('"') for x in (old_line, new_line))
    if old != new:
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
    if _NO_FILE not in (old, new) and old != new:
        raise BadEdit(_NO_RENAMES)
    return f"`{old if new == _NO_FILE else new}`", new == _NO_FILE
