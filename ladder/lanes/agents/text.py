"""Any program that takes a prompt on stdin and prints its answer."""

from typing import Any

from ladder.lanes.agents.output import Output, answered, without_result
from ladder.lanes.messages import Reply


def tool_calls(event: Any) -> list[Any]:
    return []


def read(output: Output) -> Reply:
    return without_result(output) if output.code else answered(output.stdout)
