"""Globs over the paths that an attempt changed."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath


def matches(path: str, glob: str) -> bool:
    """Generous, as a miss would leave a file unguarded.

    A folder covers what is in it, `*` crosses slashes, and a bare name matches at any depth.
    """
    glob = PurePosixPath(glob).as_posix()
    file = PurePosixPath(path)
    names = [str(each) for each in (file, *file.parents)]
    if "/" not in glob:
        names += file.parts
    forms = {glob, glob.replace("**/", "")}
    return any(name == form or fnmatchcase(name, form) for name in names for form in forms)


def permits(globs: Iterable[str], path: str) -> bool:
    """As `matches`, except that a plain name, or a glob that starts with `./`, is at the top."""
    for glob in globs:
        anywhere = has_wildcard(glob) and not glob.startswith("./")
        if matches(path, glob) if anywhere else matches(f"top/{path}", f"top/{glob}"):
            return True
    return False


def has_wildcard(glob: str) -> bool:
    return bool(re.search(r"[*?[]", glob))


def names_folder(glob: str, folder: str) -> bool:
    """Whether the glob spells out the folder's name, and does not merely reach into it."""
    parts = (part for part in PurePosixPath(glob).parts if not part.startswith("*"))
    return any(fnmatchcase(PurePosixPath(folder).name, part) for part in parts)


def is_inside_repository(path: str) -> bool:
    parts = PurePosixPath(path).parts
    outside = path.startswith("/") or ".." in parts or ".git" in map(str.lower, parts)
    return bool(parts) and not outside and "\0" not in path
