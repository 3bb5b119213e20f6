"""Private. Lanes that are programs. Each reader has `tool_calls(event)` and `read(output)`."""
