"""Three-way merges of a patch into another tree, in an index of their own."""

import contextlib
import tempfile
from pathlib import Path
from typing import NamedTuple

from ladder.errors import WorkspaceError
from ladder.workspace.git import git, line
from ladder.workspace.repository import tree_of


class Conflict(Exception):
    """Its text names the files."""


class Merge(NamedTuple):
    tree: str
    patch: bytes  # from the target to `tree`; empty if the target had it all
    is_as_checked: bool


def merge(root: str, base: str, patch: bytes, target: str) -> Merge:
    """`patch` was made on the commit `base`, and is wanted on `target`."""
    tree = _patched(root, target, patch)
    as_checked = tree_of(root, base) == tree_of(root, target)
    with contextlib.suppress(Conflict):  # set-up had changed the files that the patch starts from
        as_checked = as_checked or tree == _patched(root, base, patch)
    return Merge(tree, git(root, "diff-tree", "-p", "--binary", target, tree), as_checked)


def _patched(root: str, commit: str, patch: bytes) -> str:
    with tempfile.TemporaryDirectory() as folder:
        index = str(Path(folder, "index"))
        line(root, "read-tree", commit, GIT_INDEX_FILE=index)
        options = ("--cached", "--3way", "--whitespace=nowarn")
        try:
            git(root, "apply", *options, stdin=patch, GIT_INDEX_FILE=index)
        except WorkspaceError as error:
            stages = line(root, "ls-files", "--unmerged", GIT_INDEX_FILE=index).splitlines()
            files = dict.fromkeys(entry.partition("\t")[2] for entry in stages)
            raise Conflict(", ".join(files) or str(error)) from None
        return line(root, "write-tree", GIT_INDEX_FILE=index)
