"""Globs over the paths that an attempt changed."""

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
