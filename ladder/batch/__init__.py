"""Private. Many tasks from one input: reading rows, filling the prompt, running in parallel."""
