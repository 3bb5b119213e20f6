"""Readers of what agent programs print. Each module has `tool_calls(event)` and `read(output)`."""
