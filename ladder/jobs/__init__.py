"""Private. Flags, task files and rows become a job and its validated tasks."""
