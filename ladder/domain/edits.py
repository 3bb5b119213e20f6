"""Applies a reply's edits to texts. Pure.

Models get line numbers wrong, so a change is placed by its text. It must fit exactly one place.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from ladder.domain.edit_replies import BadEdit, Change, Edit
from ladder.support.globs import is_inside_repository, permits
from ladder.support.redact import shorten

_MARK = "\N{BYTE ORDER MARK}"


def applied(
    edits: Sequence[Edit],
    globs: Sequence[str],
    sent: Sequence[str],
    read: Callable[[str], str | None],
) -> dict[str, str | None]:
    """The new text of each file, or None to delete it. `read` gives None for a missing one."""
    texts: dict[str, str | None] = {}
    growth: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)  # by each hunk's line
    path = sent[0] if len(sent) == 1 else None
    for edit in edits:
        path = _path_of(edit, path, sent)
        if not (is_inside_repository(path) and permits(globs, path)):
            raise BadEdit(f"{path} may not be changed. Only these may: {', '.join(globs)}")
        before = texts[path] if path in texts else read(path)
        if before is None and (edit.deletes or any(edit.readings[-1].old)):
            raise BadEdit(f"there is no file {path}. To create it, leave SEARCH empty")
        if line := edit.line:  # it counts in the file as it was before any hunk
            edit = edit._replace(line=line + sum(more for at, more in growth[path] if at < line))
            growth[path].append((line, len(edit.readings[0].new) - len(edit.readings[0].old)))
        texts[path] = None if edit.deletes else _changed(before or "", edit, path)
    return texts


def _path_of(edit: Edit, previous: str | None, sent: Sequence[str]) -> str:
    """A path may stand alone, in emphasis, in a heading or in a sentence."""
    whole = re.sub(r"(?i)^[\s#*`]*(file(name)?:)?[\s*`]*|[\s*`:]*$", "", edit.heading)
    quoted = re.findall(r"`([^`]+)`", edit.heading)[::-1]
    words = re.findall(r"[\w./-]*\w\.[A-Za-z]\w*", edit.heading)[::-1]
    names = [PurePosixPath(name).as_posix() for name in (whole, *quoted, *words)]
    is_new = not any(edit.readings[-1].old)
    is_one_word = whole and " " not in whole and (is_new or re.search(r"[./]\w", whole))
    if is_one_word or quoted == [whole] or names[0] in sent:
        return names[0]
    if known := not is_new and next((name for name in names if name in sent), None):
        return known
    if len(quoted) == 1 and words:
        return names[1]
    if words or not previous:
        raise BadEdit("an edit does not name its file. Put the path alone above it, in backticks")
    return previous


def _changed(text: str, edit: Edit, path: str) -> str:
    ending, mark = "\r\n" if "\r\n" in text else "\n", _MARK * text.startswith(_MARK)
    lines = re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(mark))
    change = next((x for x in edit.readings if any(x.old) and _places(lines, x)), edit.readings[-1])
    if any(change.old):
        at, size = _place(lines, change, edit.line, path), len(change.old)
    elif not text.strip():
        at, size = 0, len(lines)
    elif edit.line is not None:
        at, size = min(edit.line, len(lines)), 0
    else:
        raise BadEdit(f"{path} exists, so an edit to it must quote the lines that it replaces")
    before, after = "".join(lines[:at]), "".join(lines[at + size :])
    before += ending if before and not before.endswith("\n") else ""
    return mark + (before + "".join(line + ending for line in change.new) + after).removeprefix(
        mark
    )


def _places(lines: list[str], change: Change) -> list[int]:
    have, wanted = [x.rstrip() for x in lines], [x.removeprefix(_MARK).rstrip() for x in change.old]
    starts = (at for at, line in enumerate(have) if line == wanted[0])
    return [at for at in starts if have[at : at + len(wanted)] == wanted]


def _place(lines: list[str], change: Change, line: int | None, path: str) -> int:
    places = _places(lines, change)
    if line and line - 1 in places:
        return line - 1
    if len(places) == 1:
        return places[0]
    quoted = shorten("\n".join(change.old), 600)
    if places:
        raise BadEdit(f"these lines occur {len(places)} times in {path}, so quote more:\n{quoted}")
    raise BadEdit(f"{path} does not have these whole lines, with this indentation:\n{quoted}")
