"""Private. Parses a command line, calls one operation, and prints. Only this code prints."""
