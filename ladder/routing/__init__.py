"""Private. Which tier work starts on, how much review it needs, and which ladder to use."""
