"""Private. Plumbing that knows nothing of tasks, tiers or money."""
