"""The operator's repository. Only `apply` changes anything in it but objects and our own refs."""

import contextlib
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from ladder.errors import UsageError, WorkspaceError
from ladder.workspace.git import git, line, names


def root_of(repo: str) -> str:
    try:
        return line(repo, "rev-parse", "--show-toplevel")
    except WorkspaceError as error:
        raise UsageError(f"--repo {repo} should be a git checkout ({error}).") from None


class Base(NamedTuple):
    commit: str | None  # the one that the task's tree was taken from
    uncommitted: bool  # whether that tree had more in it
    behind: int  # the commits that HEAD has gained since


def head_of(root: str) -> str:
    """Empty before the first commit."""
    return line(root, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--")


def tree_of(root: str, commit: str) -> str:
    return line(root, "rev-parse", f"{commit}^{{tree}}")


def snapshot(root: str) -> str:
    """A commit of what the operator has now, made through a copy of their index."""
    with tempfile.TemporaryDirectory() as folder:
        index = str(Path(folder, "index"))
        with contextlib.suppress(FileNotFoundError):
            # With its time, from which git tells whether the cached file states can be trusted.
            shutil.copy2(Path(root, line(root, "rev-parse", "--git-path", "index")), index)
        line(root, "add", "--all", GIT_INDEX_FILE=index)
        return _commit(root, line(root, "write-tree", GIT_INDEX_FILE=index), head_of(root))


def pin(repo: str, revision: str = "HEAD", *, keep: bool = True) -> str:
    """Keep a tree from gc. HEAD stands for the checkout as it is, with uncommitted work."""
    root = root_of(repo)
    with contextlib.suppress(WorkspaceError):  # git fails where the folder is not ignored
        if prefix := line(repo, "rev-parse", "--show-prefix"):
            git(root, "check-ignore", "--quiet", "--", prefix.rstrip("/"))
            raise UsageError(f"git ignores --repo {repo}, so a worktree would have none of it.")
    try:
        if revision == "HEAD":
            commit = snapshot(root)
        else:
            named = line(
                root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
            )
            commit = _commit(root, tree_of(root, named), named)
        patiently = ("-c", "core.filesRefLockTimeout=10000")
        if keep:
            git(root, *patiently, "update-ref", f"refs/ladder/{commit}", commit)
    except WorkspaceError as error:
        raise UsageError(f"cannot take a snapshot of {root}: {error}") from None
    return commit


def _commit(root: str, tree: str, parent: str) -> str:
    options = ("--no-gpg-sign", "-m", "The working tree at dispatch")
    return line(root, "commit-tree", *options, *(("-p", parent) if parent else ()), tree)


def describe(repo: str, base: str) -> Base | None:
    """None if the repository, or the pinned tree, is gone."""
    try:
        parent = line(repo, "rev-list", "--parents", "-n1", "--end-of-options", base).split()[1:]
        if not parent:
            return Base(
                None, True, int(line(repo, "rev-list", "--count", "--ignore-missing", "HEAD"))
            )
        behind = int(line(repo, "rev-list", "--count", f"{parent[0]}..HEAD"))
        return Base(parent[0], tree_of(repo, base) != tree_of(repo, parent[0]), behind)
    except WorkspaceError:
        return None


def is_ignored(file: Path, root: Path) -> bool:
    """By its own repository, or by one around that, up to the `root`."""
    nested = (x for x in file.parents if (x / ".git").exists() and root in x.parents)
    for path in (file, *nested):
        with contextlib.suppress(WorkspaceError):  # it is not ignored, or there is no repository
            git(path.parent, "check-ignore", "--quiet", "--", f"./{path.name}")
            return True
    return False


def present_files(repo: str) -> list[str]:
    """Those that a snapshot would have, relative to `repo`."""
    root_of(repo)
    listed = git(repo, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(set(names(listed)))


def content(repo: str, base: str, path: str) -> bytes | None:
    """None unless the tree has a plain file there."""
    entry = line(repo, "ls-tree", base, "--", path, GIT_LITERAL_PATHSPECS="1")
    return git(repo, "cat-file", "--filters", f"{base}:./{path}") if entry[:3] == "100" else None


def files(repo: str, base: str) -> list[str]:
    """Relative to `repo`, which may be a folder inside the checkout."""
    return names(git(repo, "ls-tree", "-r", "-z", "--name-only", base))


def unpin(repo: str, base: str) -> None:
    with contextlib.suppress(WorkspaceError):  # the repository may be long gone
        git(repo, "update-ref", "-d", f"refs/ladder/{base}")


def require_pinned(repo: str, base: str | None) -> None:
    root = root_of(repo)
    try:
        git(root, "cat-file", "-e", "--end-of-options", f"{base}^{{commit}}")
    except WorkspaceError:
        raise UsageError(
            f"{root} no longer has the tree that this task was pinned to ({base}). "
            "Discard the bundle and dispatch again."
        ) from None


def apply(repo: str, patch: bytes) -> None:
    """Whole or not at all, and to the working tree alone."""
    root = root_of(repo)
    try:
        _require_lossless(root, patch)
        git(root, "apply", "--whitespace=nowarn", stdin=patch)
    except WorkspaceError as error:
        raise UsageError(
            f"the patch does not fit {root}, so nothing was changed ({error})"
        ) from None


def _require_lossless(root: str, patch: bytes) -> None:
    """Git rewrites a patched file through its filter, and one like nbstripout drops content."""
    for path in touched_by(root, patch):
        file, attribute = Path(root, path), line(root, "check-attr", "filter", "--", path)
        if file.is_file() and not attribute.endswith((": unspecified", ": unset")):
            blob = line(root, "hash-object", "-w", "--", path)
            if git(root, "cat-file", "--filters", f"--path={path}", blob) != file.read_bytes():
                raise WorkspaceError(f"git's filter would drop part of {path}")


def touched_by(root: str, patch: bytes) -> list[str]:
    listed = names(git(root, "apply", "--numstat", "-z", stdin=patch))
    return [entry.split("\t", 2)[-1] for entry in listed]


def holds(repo: str, patch: bytes) -> bool:
    try:
        git(root_of(repo), "apply", "--reverse", "--check", stdin=patch)
    except WorkspaceError:
        return False
    return True
