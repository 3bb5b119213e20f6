"""The operator's repository. Only `apply` changes anything in it but objects and our own refs."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from ladder.errors import UsageError, WorkspaceError
from ladder.support.locks import locked
from ladder.workspace.git import git, line, names


def root_of(repo: str) -> str:
    try:
        return line(repo, "rev-parse", "--show-toplevel")
    except WorkspaceError as error:
        raise UsageError(f"--repo {repo} should be a git checkout ({error}).") from None


def pin(repo: str) -> str:
    """Commit what the operator has now, through a copy of their index, and keep it from gc."""
    root = root_of(repo)
    with contextlib.suppress(WorkspaceError):  # git fails where the folder is not ignored
        if prefix := line(repo, "rev-parse", "--show-prefix"):
            git(root, "check-ignore", "--quiet", "--", prefix.rstrip("/"))
            raise UsageError(f"git ignores --repo {repo}, so a worktree would have none of it.")
    try:
        with tempfile.TemporaryDirectory() as folder:
            index = str(Path(folder, "index"))
            with contextlib.suppress(FileNotFoundError):
                # With its time, from which git tells whether the cached file states can be trusted.
                shutil.copy2(Path(root, line(root, "rev-parse", "--git-path", "index")), index)
            line(root, "add", "--all", GIT_INDEX_FILE=index)
            tree = line(root, "write-tree", GIT_INDEX_FILE=index)
        head = line(root, "rev-list", "--max-count=1", "--ignore-missing", "HEAD")
        parent = ("-p", head) if head else ()
        message = "The working tree at dispatch"
        commit = line(root, "commit-tree", "--no-gpg-sign", "-m", message, *parent, tree)
        patiently = ("-c", "core.filesRefLockTimeout=10000")
        git(root, *patiently, "update-ref", f"refs/ladder/{commit}", commit)
    except WorkspaceError as error:
        raise UsageError(f"cannot take a snapshot of {root}: {error}") from None
    return commit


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
        with locked(Path(root)):
            _require_lossless(root, patch)
            git(root, "apply", "--whitespace=nowarn", stdin=patch)
    except WorkspaceError as error:
        raise UsageError(
            f"the patch does not fit {root}, so nothing was changed ({error})"
        ) from None


def _require_lossless(root: str, patch: bytes) -> None:
    """Git rewrites a patched file through its filter, and one like nbstripout drops content."""
    touched = names(git(root, "apply", "--numstat", "-z", stdin=patch))
    for path in (entry.split("\t", 2)[-1] for entry in touched):
        file, attribute = Path(root, path), line(root, "check-attr", "filter", "--", path)
        if file.is_file() and not attribute.endswith((": unspecified", ": unset")):
            blob = line(root, "hash-object", "-w", "--", path)
            if git(root, "cat-file", "--filters", f"--path={path}", blob) != file.read_bytes():
                raise WorkspaceError(f"git's filter would drop part of {path}")


def holds(repo: str, patch: bytes) -> bool:
    try:
        git(root_of(repo), "apply", "--reverse", "--check", stdin=patch)
    except WorkspaceError:
        return False
    return True
