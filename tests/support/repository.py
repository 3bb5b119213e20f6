"""A repository with one bug in it."""

BROKEN, FIXED = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
FIX = ("dispatch", "fix add()", "--repo", ".", "--check", "grep -q 'a + b' calc.py")
EDIT = f"printf '{FIXED}' > calc.py"


def snapshot(git):
    views = ("status --short", "diff", "diff --cached", "branch -av", "worktree list", "stash list")
    return [git(*view.split()) for view in views]
