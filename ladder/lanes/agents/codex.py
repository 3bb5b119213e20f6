"""`codex exec --json`."""

from typing import Any

from ladder.lanes.agents.output import Output, answered, failed, without_result
from ladder.lanes.messages import Reply, Usage, count, dig, parse_json
from ladder.lanes.provider_errors import error_in

_COUNTS = ("input", "output", "cached_input", "cache_write_input")
_TOOLS = ("command_execution", "mcp_tool_call", "collab_tool_call", "web_search")


def tool_calls(event: Any) -> list[Any]:
    item = dig(event, "item") if dig(event, "type") == "item.completed" else None
    if dig(item, "type") == "file_change":
        return [item]  # with its id: the event names only the file, so edits would look alike
    if dig(item, "type") in _TOOLS:
        return [[dig(item, field) for field in ("type", "command", "tool", "arguments", "query")]]
    return []


def read(output: Output) -> Reply:
    # `error` events are also used for retry notices, so only the turn's end decides.
    if not (ends := output.of_type("turn.completed", "turn.failed")):
        return without_result(output)
    end = ends[-1]
    if end["type"] == "turn.failed":
        message = str(dig(end, "error", "message"))
        return failed(error_in(parse_json(message)) or message)
    completed = (event.get("item") for event in output.of_type("item.completed"))
    texts = [dig(item, "text") for item in completed if dig(item, "type") == "agent_message"]
    usage = Usage(*(count(end, "usage", f"{name}_tokens") for name in _COUNTS))
    return answered(dig(texts[-1:], 0)).but(usage=usage if usage.input else None)
