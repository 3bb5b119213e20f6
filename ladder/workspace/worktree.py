"""One attempt's copy of the repository."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from ladder.errors import WorkspaceError
from ladder.support.files import remove_tree
from ladder.workspace.clone import shared_clone
from ladder.workspace.git import git, line, names

# What running the tests leaves behind, in a repository that has not thought to ignore it.
_LITTER = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache")
_NO_LITTER = (".", *(f":(exclude,glob)**/{name}/**" for name in _LITTER))
_SUBMODULE_MODE = "160000"


class Worktree:
    """Call `open`, then `mark` once any setup is done, and always `close`."""

    def __init__(self, scratch: Path, repo: str) -> None:
        self._repo = repo
        self._home = Path(tempfile.mkdtemp(dir=scratch))
        self.root = self.folder = self._home / "tree"
        self._env: dict[str, str] = {}
        self._baseline = ""
        self._ignored: dict[str, int] = {}
        self._nested: set[str] = set()

    def open(self, base: str) -> None:
        own, index = self._home / "git", self._home / "index"
        shared_clone(self._repo, own, self.root)
        git(self.root, "checkout", "--detach", base, "--")
        self.folder = self.root / line(self._repo, "rev-parse", "--show-prefix")
        self.folder.mkdir(parents=True, exist_ok=True)
        # Our own index and paths, so that nothing an agent does with git can hide a change.
        shutil.copy2(own / "index", index)
        paths = {"GIT_DIR": own, "GIT_WORK_TREE": self.root, "GIT_INDEX_FILE": index}
        self._env = {name: str(path) for name, path in paths.items()}

    def mark(self) -> None:
        """Take the files as they are now as the baseline that the patch is measured from."""
        self._baseline, self._ignored = self._tree(), self._ignored_now()
        self._nested = self._nested_now()

    def patch(self) -> bytes:
        return self._git("diff-tree", "-p", "--binary", self._baseline, self._tree())

    def changed(self) -> list[str]:
        """Relative to `folder`. Ignored files count, since they can sway a check."""
        tracked, ignored = self.in_patch(), self._ignored_now().items() ^ self._ignored.items()
        return sorted({*tracked, *self._from_folder(path for path, _ in ignored)})

    def in_patch(self) -> list[str]:
        listed = self._git("diff-tree", "-r", "-z", "--name-only", self._baseline, self._tree())
        return self._from_folder(names(listed))

    def ignored_folders(self) -> list[str]:
        """Not those that merely have nothing but ignored files in them."""
        listed = [x for x in names(self._untracked("--ignored", "--directory")) if x.endswith("/")]
        # An ignored folder's files are ignored whatever they are called.
        probes = "".join(f"{folder}any-name\0" for folder in listed).encode()
        try:
            found = git(self.root, "check-ignore", "-z", "--stdin", stdin=probes, **self._env)
        except WorkspaceError:  # it exits 1 if there is none
            return []
        return self._from_folder(map(os.path.dirname, names(found)))

    def edited_since_patch(self) -> list[str]:
        """Files that have changed since `changed` or `patch` last looked. New ones do not count."""
        with contextlib.suppress(WorkspaceError):  # it exits 1 when it finds a difference
            self._git("update-index", "--refresh")
        edited = self._git("diff-files", "-z", "--name-only", "--ignore-submodules")
        return self._from_folder(names(edited))

    def read(self, path: str) -> str | None:
        """Bytes that are not UTF-8 come back from `write` as they were."""
        file = self.folder / path
        inside = os.path.isfile(file) and file.resolve().is_relative_to(self.root.resolve())
        return file.read_bytes().decode(errors="surrogateescape") if inside else None

    def is_through_link(self, path: str) -> bool:
        return os.path.realpath(self.folder / path) != str(self.folder.resolve() / path)

    def left_out(self) -> list[str]:
        """New files that the patch lacks because git ignores them."""
        return self._from_folder(self._newly_ignored())

    def remove_left_out(self) -> None:
        for file in (self.root / path for path in self._newly_ignored()):
            remove_tree(file) if file.is_dir() and not file.is_symlink() else file.unlink(True)

    def nested_repositories(self) -> list[str]:
        """Inner repositories that were made or changed. No patch can carry their files."""
        return self._from_folder(self._nested_now() - self._nested)

    def from_root(self, paths: Sequence[str]) -> list[str]:
        return [os.path.relpath(self.folder / path, self.root) for path in paths]

    def restore(self, patch: bytes) -> None:
        git(self.root, "apply", "--whitespace=nowarn", stdin=patch, **self._env)

    def reset(self) -> None:
        self._tree()
        self._git("read-tree", "--reset", "-u", self._baseline)

    def write(self, path: str, text: str | None) -> None:
        """None deletes the file."""
        target = (self.folder / path).resolve()
        if not target.is_relative_to(self.root.resolve()):
            raise WorkspaceError(f"--write {path} leads out of the repository through a link")
        try:
            if text is None:
                target.unlink(missing_ok=True)
                return
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(text.encode(errors="surrogateescape"))
        except OSError as error:
            raise WorkspaceError(f"cannot write {path}: {error.strerror}") from None
        self._track([str(target.relative_to(self.root.resolve()))])

    def keep(self, paths: Sequence[str]) -> None:
        """Put what the attempt made at these paths into the patch, even if git ignores it."""
        if wanted := self.from_root(paths):
            made = self._newly_ignored()
            self._track([x for x in made if any(Path(x).is_relative_to(path) for path in wanted)])

    def close(self) -> None:
        remove_tree(self._home)

    def _git(self, *arguments: str) -> bytes:
        return git(self.root, *arguments, stdin=b"", **self._env)

    def _from_folder(self, paths: Iterable[str]) -> list[str]:
        return sorted(os.path.relpath(self.root / path, self.folder) for path in paths)

    def _untracked(self, *options: str) -> bytes:
        others = ("--others", "--exclude-standard", *options)
        return self._git("ls-files", "-z", *others, "--", *_NO_LITTER)

    def _track(self, paths: Sequence[str]) -> None:
        self._add(b"".join(os.fsencode(path) + b"\0" for path in paths))

    def _add(self, listed: bytes) -> None:
        git(self.root, "update-index", "--add", "-z", "--stdin", stdin=listed, **self._env)

    def _tree(self) -> str:
        self._git("add", "--update")
        if new := self._untracked():
            self._add(new)  # as bytes, since `names` mangles a name that is not UTF-8
        return self._git("write-tree").decode().strip()

    def _ignored_now(self) -> dict[str, int]:
        """Each with the time of its last change, which a program cannot set back."""
        times = {}
        for path in names(self._untracked("--ignored")):
            with contextlib.suppress(OSError):
                times[path] = (self.root / path).lstat().st_ctime_ns
        return times

    def _newly_ignored(self) -> set[str]:
        return self._ignored_now().keys() - self._ignored

    def _nested_now(self) -> set[str]:
        # Every plain file has just been added, so what git still lists is a repository.
        raw = names(self._git("diff-tree", "-r", "-z", self._baseline, self._tree()))
        moved = (path for modes, path in pairwise(raw) if modes[8:14] == _SUBMODULE_MODE)
        edited = self._git("diff-files", "-z", "--name-only", "--ignore-submodules=untracked")
        return {*moved, *names(self._untracked()), *names(edited)}
