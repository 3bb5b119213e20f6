"""Reads a JSON Schema: the schema inside a provider's wrapping, and the fields it names. Pure."""

from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]
_WRAPPED_IN = (
    *("response_format", "output_config", "format", "json_schema", "function"),
    *("schema", "parameters", "input_schema", "inputSchema"),
)
_DEEPEST = 5  # a schema may refer to itself
_LABELS = {"name", "title", "description", "strict", "type", "$schema"}


def unwrapped(given: Schema) -> Schema:
    """People paste `{"name": ..., "schema": {...}}`, which as a schema would accept anything."""
    inner = [key for key in _WRAPPED_IN if isinstance(given.get(key), dict)]
    labelled = given.get("type") in (None, "json_schema", "function")
    if len(inner) == 1 and labelled and given.keys() <= {*inner, *_LABELS}:
        return unwrapped(given[inner[0]])
    return given


def lacks(given: Schema, field: str) -> bool:
    """Whether the schema lists the fields along a path such as `items.*.sku`, and not this one."""
    root = unwrapped(given)

    def may_have(schema: Any, path: str) -> bool:
        if not path:
            return True
        step, _, rest = path.partition(".")
        parts = list(alternatives(schema, root))
        named = [x["properties"] for x in parts if isinstance(x.get("properties"), dict)]
        inner = [x["items"] for x in parts if "items" in x and (step == "*" or step.isdecimal())]
        inner += (rule for each in named for name, rule in each.items() if step in ("*", name))
        if any(path in each for each in named) or any(may_have(x, rest) for x in inner):
            return True
        is_open = any(
            x.get("additionalProperties")
            or x.keys() & {"patternProperties", "prefixItems", "$dynamicRef", "then", "else"}
            or step in (x["required"] if isinstance(x.get("required"), list) else ())
            for x in parts
        )
        return not inner and (is_open or not (named or any("items" in x for x in parts)))

    return not may_have(root, field)


def field_paths(given: Schema) -> list[str]:
    """The paths of the fields that it names, for a hint."""
    root = unwrapped(given)

    def below(schema: Any, above: tuple[str, ...]) -> Iterator[str]:
        for part in alternatives(schema, root) if len(above) < _DEEPEST else ():
            inner = part["properties"] if isinstance(part.get("properties"), dict) else {}
            for name, rule in (inner | ({"*": part["items"]} if "items" in part else {})).items():
                yield ".".join((*above, name))
                yield from below(rule, (*above, name))

    return list(dict.fromkeys(below(root, ())))


def leaf_fields(given: Schema) -> dict[str, list[Schema]]:
    """By path, the rules of each field that is no object."""
    root = unwrapped(given)

    def below(schema: Any, above: tuple[str, ...]) -> Iterator[tuple[str, list[Schema]]]:
        parts = list(alternatives(schema, root))
        named = [x["properties"] for x in parts if isinstance(x.get("properties"), dict)]
        if above and not named:
            yield ".".join(above), parts
        for fields in named if len(above) < _DEEPEST else ():
            for name, rule in fields.items():
                yield from below(rule, (*above, name))

    return dict(below(root, ()))


def rules_at(given: Schema, field: str | tuple[str, ...]) -> list[Schema]:
    """The rules of the value at a path such as `items.*.sku`."""
    root = unwrapped(given)
    parts = list(alternatives(root, root))
    for step in field.split(".") if field and isinstance(field, str) else field:
        named = (x["properties"] for x in parts if isinstance(x.get("properties"), dict))
        inner = [x.get("items") for x in parts] if step == "*" else [x.get(step) for x in named]
        parts = [part for rule in inner for part in alternatives(rule, root)]
    return parts


def labels_of(rules: list[Schema]) -> list[Any]:
    """Every value that these rules allow, or none if they do not list them."""
    found: list[Any] = []
    for rule in rules:
        kinds = rule["type"] if isinstance(rule.get("type"), list) else [rule.get("type")]
        if isinstance(rule.get("enum"), list) or "const" in rule:
            found += rule.get("enum") or [rule.get("const")]
        elif "boolean" in kinds:
            found += [True, False]
        elif set(kinds) - {"null", None} and not any("enum" in x for x in rules):
            return []
    return found


def is_label(rules: list[Schema]) -> bool:
    """Whether a field with these rules is an `enum` or a boolean."""
    return any("enum" in x or "const" in x or "boolean" in str(x.get("type")) for x in rules)


def is_free_text(rules: list[Schema]) -> bool:
    is_bound = is_label(rules) or any(x.keys() & {"format", "pattern"} for x in rules)
    return not is_bound and any("string" in str(x.get("type")) for x in rules)


def alternatives(schema: Any, root: Schema, depth: int = 0) -> Iterator[Schema]:
    """The schema, and those that it refers to or is made up of."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return
    yield schema
    if isinstance(reference := schema.get("$ref"), str) and reference.startswith("#"):
        target: Any = root
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        yield from alternatives(target, root, depth + 1)
    for word in ("allOf", "anyOf", "oneOf"):
        for part in schema[word] if isinstance(schema.get(word), list) else ():
            yield from alternatives(part, root, depth + 1)
