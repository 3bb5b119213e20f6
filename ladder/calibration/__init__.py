"""Private. The statistics behind a claim, as pure functions."""
