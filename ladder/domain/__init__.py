"""Private. Tasks, chains and money, as plain data and pure functions."""
