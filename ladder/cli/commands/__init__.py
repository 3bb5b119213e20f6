"""Private. A module for each command. Each has `command` and an `EXAMPLE` for its help."""
