"""Private. Work on a git repository, done in copies: pinning it, worktrees, applying a patch."""
