"""One attempt's copy of the repository."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from ladder.errors import WorkspaceError
from ladder.store.owners import locked
from ladder.workspace.git import git, line, names

_ORIGIN = "origin"
# What running the tests leaves behind, in a repository that has not thought to ignore it.
_LITTER = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache")
_NO_LITTER = (".", *(f":(exclude,glob)**/{name}/**" for name in _LITTER))


class Worktree:
    """Call `open`, then `mark` once any setup is done, and always `close`."""

    def __init__(self, scratch: Path, repo: str) -> None:
        self._repo = repo
        self._home = Path(tempfile.mkdtemp(dir=scratch))
        # Git names a worktree after its folder, and would stumble over two of one name.
        self.root = self.folder = self._home / f"ladder-{self._home.name}"
        self._env: dict[str, str] = {}
        self._baseline = ""
        self._ignored: set[str] = set()

    def open(self, base: str) -> None:
        common = Path(self._repo, line(self._repo, "rev-parse", "--git-common-dir")).resolve()
        (self._home / _ORIGIN).symlink_to(common)  # first, so that a sweep can find the repository
        with locked(common):
            git(self._repo, "worktree", "add", "--detach", "--end-of-options", str(self.root), base)
        self.folder = self.root / line(self._repo, "rev-parse", "--show-prefix")
        self.folder.mkdir(parents=True, exist_ok=True)
        # Our own index and paths, so that nothing an agent does with git can hide a change.
        own, index = line(self.root, "rev-parse", "--absolute-git-dir"), self._home / "index"
        shutil.copy2(Path(own, "index"), index)
        self._env = {"GIT_DIR": own, "GIT_WORK_TREE": str(self.root), "GIT_INDEX_FILE": str(index)}

    def mark(self) -> None:
        """What is here now is no part of the patch."""
        self._baseline, self._ignored = self._tree(), self._ignored_now()

    def patch(self) -> bytes:
        return self._git("diff-tree", "-p", "--binary", self._baseline, self._tree())

    def changed(self) -> list[str]:
        """Relative to `folder`. New ignored files count, since they can sway a check."""
        tracked = self._git("diff-tree", "-r", "-z", "--name-only", self._baseline, self._tree())
        paths = {*names(tracked), *(self._ignored_now() - self._ignored)}
        return sorted(os.path.relpath(self.root / path, self.folder) for path in paths)

    def from_root(self, paths: list[str]) -> list[str]:
        return [os.path.relpath(self.folder / path, self.root) for path in paths]

    def restore(self, patch: bytes) -> None:
        git(self.root, "apply", "--whitespace=nowarn", stdin=patch, **self._env)

    def reset(self) -> None:
        self._tree()
        self._git("read-tree", "--reset", "-u", self._baseline)

    def write(self, path: str, text: str) -> None:
        target = (self.folder / path).resolve()
        if not target.is_relative_to(self.root.resolve()):
            raise WorkspaceError(f"--write {path} leads out of the repository through a link")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes((text if text.endswith("\n") else text + "\n").encode())
        except OSError as error:
            raise WorkspaceError(f"cannot --write {path}: {error.strerror}") from None
        # Git refuses an ignored path here, which would otherwise be missing from the patch.
        self._git("--literal-pathspecs", "add", "--", str(target.relative_to(self.root.resolve())))

    def close(self) -> None:
        _remove(self._home)

    def _git(self, *arguments: str) -> bytes:
        return git(self.root, *arguments, stdin=b"", **self._env)

    def _tree(self) -> str:
        self._git("add", "--update")
        if new := self._git("ls-files", "-z", "--others", "--exclude-standard", "--", *_NO_LITTER):
            git(self.root, "update-index", "--add", "-z", "--stdin", stdin=new, **self._env)
        return self._git("write-tree").decode().strip()

    def _ignored_now(self) -> set[str]:
        ignored = ("--others", "--ignored", "--exclude-standard")
        return set(names(self._git("ls-files", "-z", *ignored, "--", *_NO_LITTER)))


def sweep(scratch: Path) -> None:
    """Clear away what a dead run left, in its repositories too."""
    for origin in list(scratch.glob(f"*/{_ORIGIN}")):
        _remove(origin.parent)
    shutil.rmtree(scratch, ignore_errors=True)


def _remove(home: Path) -> None:
    # Not `git worktree prune`, which would also forget the operator's unmounted worktrees.
    with contextlib.suppress(OSError), locked(home / _ORIGIN):
        shutil.rmtree(home / _ORIGIN / "worktrees" / f"ladder-{home.name}")
    shutil.rmtree(home, ignore_errors=True)
    if home.exists():  # some package managers leave folders that nobody may write to
        for folder, _, _ in os.walk(home):
            with contextlib.suppress(OSError):
                os.chmod(folder, 0o700)
        shutil.rmtree(home, ignore_errors=True)
