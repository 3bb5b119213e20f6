"""Commits on new branches. The checkout, the index and other people's branches are left alone."""

import contextlib
import os
from datetime import datetime

from ladder.errors import UsageError, WorkspaceError
from ladder.workspace.git import git, line

RECEIPT = "Ladder-Receipt"
_COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")


def require_valid(root: str, name: str) -> None:
    with contextlib.suppress(WorkspaceError):
        git(root, "check-ref-format", f"refs/heads/{name}")
        if name != "HEAD" and not name.startswith("-"):
            return
    raise UsageError(f"git allows no branch called {name!r}. Choose another name.")


def tip(root: str, name: str) -> str | None:
    try:
        return line(root, "show-ref", "--verify", "--hash", f"refs/heads/{name}")
    except WorkspaceError:
        return None


def commit_for(root: str, start: str, receipt: str) -> str:
    """The commit under `start` that has this receipt. After a crash, the ledger may lack it."""
    return line(root, "rev-list", "-n1", "--fixed-strings", f"--grep={RECEIPT}: {receipt}", start)


def receipt_of(root: str, commit: str) -> str:
    form = f"--format=%(trailers:key={RECEIPT},valueonly)"
    return line(root, "log", "-n1", "--no-show-signature", form, commit).strip()


def is_checked_out(root: str, name: str) -> bool:
    return bool(line(root, "for-each-ref", "--format=%(worktreepath)", f"refs/heads/{name}"))


def commit_hooks(root: str) -> list[str]:
    """The hooks that `git commit` would run here. `commit` below runs none."""
    # The last value is ladder's own, which turns hooks off.
    *theirs, _ = line(root, "config", "--type=path", "--get-all", "core.hooksPath").split("\n")
    usual = os.path.join(line(root, "rev-parse", "--git-common-dir"), "hooks")
    folder = os.path.join(root, theirs[-1] if theirs else usual)
    return [name for name in _COMMIT_HOOKS if os.access(os.path.join(folder, name), os.X_OK)]


def commit(root: str, name: str, tree: str, parent: str, message: str, *, is_new: bool) -> str:
    """Fails if the branch has appeared, or moved, meanwhile."""
    options = ("--no-gpg-sign", "-p", parent, tree)
    made = git(root, "commit-tree", *options, stdin=message.encode(), **_operator(root))
    git(root, "update-ref", f"refs/heads/{name}", made.decode().strip(), "" if is_new else parent)
    return made.decode().strip()


def _operator(root: str) -> dict[str, str]:
    """Their name and address where git has them, and otherwise ladder's own."""
    found = {}
    for role in ("AUTHOR", "COMMITTER"):
        found[f"GIT_{role}_DATE"] = datetime.now().astimezone().isoformat(timespec="seconds")
        for part in ("NAME", "EMAIL"):
            setting = line(root, "config", "--default=", f"user.{part.lower()}")
            if value := os.environ.get(f"GIT_{role}_{part}") or setting:
                found[f"GIT_{role}_{part}"] = value
    return found
