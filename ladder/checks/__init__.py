"""Private. The gate: an answer has passed, has failed, or is unverifiable."""
