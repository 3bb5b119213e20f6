"""Private. Flags, task files and rows become validated tasks."""
