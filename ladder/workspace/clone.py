"""A throwaway repository that borrows the operator's history and settings.

`git worktree add` would share their stash, branches and config, and an agent's everyday
`git stash; pytest; git stash pop` would then take the operator's own stash.
"""

import contextlib
import os
import shutil
from pathlib import Path

from ladder.workspace.git import git, line

_COPIED = ("shallow", "info/exclude", "info/attributes")
_REFS = ("--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")


def shared_clone(repo: str, git_dir: Path, root: Path) -> None:
    common = Path(repo, line(repo, "rev-parse", "--git-common-dir")).resolve()
    options = (
        *("--template=", "--initial-branch=ladder", f"--separate-git-dir={git_dir}"),
        f"--object-format={line(repo, 'rev-parse', '--show-object-format')}",
    )
    line(root.parent, "init", *options, str(root), GIT_DEFAULT_REF_FORMAT="files")
    (git_dir / "objects/info/alternates").write_bytes(os.fsencode(common / "objects") + b"\n")
    (git_dir / "packed-refs").write_bytes(git(repo, "for-each-ref", *_REFS))
    (git_dir / "info").mkdir(exist_ok=True)
    for name in _COPIED:
        with contextlib.suppress(FileNotFoundError):
            shutil.copy(common / name, git_dir / name)
    # Git takes a setting's last value, so the operator's go in first and these override them.
    config = git_dir / "config"
    own = config.read_text()
    config.write_text("")
    for name, value in (("lfs.storage", common / "lfs"), ("include.path", common / "config")):
        git(root.parent, "config", "--file", str(config), name, str(value))
    with config.open("a") as file:
        file.write(f"{own}[core]\n\tsparseCheckout = false\n")
