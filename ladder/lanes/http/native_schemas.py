"""A JSON Schema in the forms that a provider can enforce. Any other would be a 400. Pure.

The prompt has the whole schema, and the answer is checked against all of it.
"""

from typing import Any

from ladder.domain.schemas import Schema

_KEPT = ("type", "required", "enum", "const", "title", "description")
_FORMATS = (
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "uri",
    "ipv4",
    "ipv6",
    "uuid",
)
_MOST_OPTIONAL, _MOST_UNIONS, _MOST_PARTS = 24, 16, 2000
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "null": (type(None),),
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "array": (list,),
    "object": (dict,),
}


class _Inexpressible(Exception):
    """The subset would forbid answers that the schema allows."""


def plain_types(part: Any) -> Any:
    """For Gemini, which takes no `$schema` and no list of types."""
    if not isinstance(part, dict):
        return part
    plain = {name: value for name, value in part.items() if name != "$schema"}
    for name in plain.keys() & {"properties", "$defs", "definitions"}:
        plain[name] = {field: plain_types(rule) for field, rule in plain[name].items()}
    for name in plain.keys() & {"items", "prefixItems", "anyOf", "oneOf", "allOf"}:
        rules = plain[name]
        plain[name] = [*map(plain_types, rules)] if isinstance(rules, list) else plain_types(rules)
    return _as_union(plain)


def _as_union(part: Schema) -> Schema:
    """A list of types as `anyOf`. Each type keeps the values of an `enum` that are its own."""
    if not isinstance(kinds := part.get("type"), list):
        return part
    choices: list[Schema] = []
    for kind in kinds:
        own = [x for x in part.get("enum", ()) if type(x) in _PYTHON_TYPES.get(kind, ())]
        if own or "enum" not in part:
            rest = part | {"enum": own} if own else part
            choices.append({"type": kind} if kind == "null" else rest | {"type": kind})
    return {"anyOf": choices} if len(choices) > 1 else next(iter(choices), part)


def accepted_subset(schema: Schema) -> Schema | None:
    """For Anthropic. None if the schema is better left to the prompt."""
    reducer = _Reducer(schema)
    try:
        subset = reducer.reduce(schema, ())
    except _Inexpressible:
        return None
    return subset if reducer.optional <= _MOST_OPTIONAL and reducer.unions <= _MOST_UNIONS else None


class _Reducer:
    def __init__(self, root: Schema) -> None:
        self._root, self._parts = root, 0
        self.optional = self.unions = 0

    def reduce(self, part: Any, following: tuple[str, ...]) -> Schema:
        self._parts += 1
        if not isinstance(part, dict) or "allOf" in part or self._parts > _MOST_PARTS:
            raise _Inexpressible
        if reference := part.get("$ref"):
            if reference in following:  # recursion
                raise _Inexpressible
            return self.reduce(self._target(reference), (*following, reference))
        kept = {name: part[name] for name in _KEPT if name in part}
        types = kinds if isinstance(kinds := part.get("type"), list) else [kinds]
        if (choices := part.get("anyOf") or part.get("oneOf")) and "properties" not in part:
            self.unions += 1
            return {"anyOf": [self.reduce(choice, following) for choice in choices]}
        if not kept.keys() & {"type", "enum", "const"}:
            raise _Inexpressible
        self.unions += len(types) > 1
        if "object" in types:
            kept |= self._closed_object(part, following)
        if "array" in types:
            kept["items"] = self.reduce(
                None if "prefixItems" in part else part.get("items"), following
            )
            kept |= {"minItems": 1} if part.get("minItems") else {}
        kept |= {"format": part["format"]} if part.get("format") in _FORMATS else {}
        return _as_union(kept) if "enum" in kept else kept

    def _closed_object(self, part: Schema, following: tuple[str, ...]) -> Schema:
        properties, required = part.get("properties", {}), set(part.get("required", ()))
        wants_more = part.get("additionalProperties") or part.get("patternProperties")
        if not properties or wants_more or required - properties.keys():
            raise _Inexpressible
        self.optional += len(properties.keys() - required)
        reduced = {name: self.reduce(each, following) for name, each in properties.items()}
        return {"properties": reduced, "additionalProperties": False}

    def _target(self, reference: str) -> Any:
        found: Any = self._root
        for step in reference.removeprefix("#").split("/")[1:]:
            found = found.get(step) if isinstance(found, dict) else None
        return found
