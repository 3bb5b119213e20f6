"""Finds the JSON Schema inside the wrappings that providers' APIs put around one. Pure."""

from typing import Any

Schema = dict[str, Any]
_WRAPPED_IN = (
    *("response_format", "output_config", "format", "json_schema", "function"),
    *("schema", "parameters", "input_schema", "inputSchema"),
)
_LABELS = {"name", "title", "description", "strict", "type", "$schema"}


def unwrapped(given: Schema) -> Schema:
    """People paste `{"name": ..., "schema": {...}}`, which as a schema would accept anything."""
    inner = [key for key in _WRAPPED_IN if isinstance(given.get(key), dict)]
    labelled = given.get("type") in (None, "json_schema", "function")
    if len(inner) == 1 and labelled and given.keys() <= {*inner, *_LABELS}:
        return unwrapped(given[inner[0]])
    return given
