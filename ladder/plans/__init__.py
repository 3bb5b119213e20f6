"""Private. What each command would do, and what it might cost. Nothing here sends a call."""
