"""Reads a reply's search-and-replace blocks or unified diff, and applies them to texts. Pure.

Models get line numbers wrong, so a change is placed by its text. It must fit exactly one place.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ladder.support.globs import is_inside_repository, matches
from ladder.support.redact import shorten

_SEARCH, _DIVIDER, _REPLACE = map(
    re.compile, (r"(?i)<{4,} ?SEARCH>?", "={5,}", r"(?i)>{4,} ?REPLACE")
)
_HUNK = re.compile(r"@@(?: -(\d+))?")
_NO_FILE = "/dev/null"


class BadEdit(Exception):
    """Its text tells the model why."""


@dataclass
class Edit:
    names: list[str]  # what may be meant as its file's path, the likeliest first
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    line: int | None = None  # where a diff says that it starts
    deletes: bool = False


def edits_in(reply: str) -> list[Edit]:
    lines = reply.replace("\r\n", "\n").split("\n")
    has_blocks = any(_SEARCH.fullmatch(line.strip()) for line in lines)
    return list(_blocks(lines) if has_blocks else _hunks(lines))


def applied(
    edits: Sequence[Edit],
    globs: Sequence[str],
    sent: Sequence[str],
    read: Callable[[str], str | None],
) -> dict[str, str | None]:
    """The new text of each file, or None to delete it. `read` gives None for one that is
    missing."""
    texts: dict[str, str | None] = {}
    path = sent[0] if len(sent) == 1 else None
    for edit in edits:
        path = _path_of(edit, path, globs, sent)
        before = texts[path] if path in texts else read(path)
        if before is None and (edit.deletes or any(edit.old)):
            raise BadEdit(f"there is no file {path}. To create it, leave SEARCH empty")
        texts[path] = None if edit.deletes else _changed(before or "", edit, path)
    return texts


def _blocks(lines: list[str]) -> Iterator[Edit]:
    above: list[str] = []
    rest = iter(lines)
    for line in rest:
        if not _SEARCH.fullmatch(line.strip()):
            above.append(line)
            continue
        old, new = _until(_DIVIDER, rest, "======="), _until(_REPLACE, rest, ">>>>>>> REPLACE")
        named = (x for x in reversed(above) if x.strip() and not re.fullmatch(r"\s*```+\w*\s*", x))
        yield Edit(_names_in(next(named, "")), old, new)
        above = []


def _until(marker: re.Pattern[str], lines: Iterator[str], spelt: str) -> list[str]:
    found: list[str] = []
    for line in lines:
        if marker.fullmatch(line.strip()):
            return found
        if _SEARCH.fullmatch(line.strip()):
            break
        found.append(line)
    raise BadEdit(f"a SEARCH block lacks its {spelt} line")


def _names_in(line: str) -> list[str]:
    """A path may stand alone, in emphasis, in a heading or in a sentence."""
    whole = re.sub(r"(?i)^[\s#*`]*(file(name)?:)?[\s*`]*|[\s*`:]*$", "", line)
    words = re.findall(r"[\w./-]*\w\.[A-Za-z]\w*", line)[::-1]
    is_one_word = whole and not re.search(r"\s", whole)
    return [whole] if is_one_word else [*filter(None, [whole]), *words] if words else []


def _hunks(lines: list[str]) -> Iterator[Edit]:
    header, hunk = None, None
    for at, line in enumerate([*lines, "```"]):
        starts_file = line.startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")
        if hunk and not starts_file and line[:1] in ("", " ", "+", "-"):
            hunk.old += [line[1:]] * (line[:1] != "+")
            hunk.new += [line[1:]] * (line[:1] != "-")
        elif not line.startswith("\\"):
            if hunk:
                yield _without_blank_end(hunk)
            hunk = None
            if starts_file:
                header = _file_header(line, lines[at + 1])
            elif header and (found := _HUNK.match(line)):
                hunk = Edit(header.names, line=int(found[1] or 0) or None, deletes=header.deletes)


def _file_header(old_line: str, new_line: str) -> Edit:
    old, new = (x[4:].partition("\t")[0].strip().strip('"') for x in (old_line, new_line))
    name = old if new == _NO_FILE else new
    if (
        _NO_FILE not in (old, new)
        and old.removeprefix("a/") != new.removeprefix("b/")
        and old != new
    ):
        raise BadEdit(f"a diff cannot rename {old}. Delete it, and create {new}")
    return Edit([re.sub("^[ab]/", "", name), name], deletes=new == _NO_FILE)


def _without_blank_end(hunk: Edit) -> Edit:
    """A blank line after a hunk reads as context, but is more often only a gap."""
    while hunk.old[-1:] == hunk.new[-1:] == [""]:
        del hunk.old[-1], hunk.new[-1]
    return hunk


def _path_of(edit: Edit, previous: str | None, globs: Sequence[str], sent: Sequence[str]) -> str:
    names = [PurePosixPath(name).as_posix() for name in edit.names]
    if not names and not previous:
        raise BadEdit("an edit does not name its file on the line above it")
    likeliest = next((x for x in names if " " not in x), next(iter(names), previous or ""))
    path = next((name for name in names if name in sent), likeliest)
    if not (is_inside_repository(path) and any(matches(path, glob) for glob in globs)):
        raise BadEdit(f"{path} may not be changed. Only these may: {', '.join(globs)}")
    return path


def _changed(text: str, edit: Edit, path: str) -> str:
    ending = "\r\n" if "\r\n" in text else "\n"
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    if any(edit.old):
        at, size = _place(lines, edit, path), len(edit.old)
    elif not text.strip():
        at, size = 0, len(lines)
    elif edit.line is not None:
        at, size = min(edit.line, len(lines)), 0
    else:
        raise BadEdit(f"{path} exists, so an edit to it must quote the lines that it replaces")
    before, after = "".join(lines[:at]), "".join(lines[at + size :])
    before += ending if before and not before.endswith("\n") else ""
    return before + "".join(line + ending for line in edit.new) + after


def _place(lines: list[str], edit: Edit, path: str) -> int:
    have, wanted = [x.rstrip() for x in lines], [x.rstrip() for x in edit.old]
    starts = (at for at, line in enumerate(have) if line == wanted[0])
    places = [at for at in starts if have[at : at + len(wanted)] == wanted]
    if edit.line and edit.line - 1 in places:
        return edit.line - 1
    if len(places) == 1:
        return places[0]
    quoted = shorten("\n".join(edit.old), 600)
    if places:
        raise BadEdit(f"these lines occur {len(places)} times in {path}, so quote more:\n{quoted}")
    raise BadEdit(f"{path} does not have these whole lines, with this indentation:\n{quoted}")
