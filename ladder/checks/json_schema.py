"""JSON Schema, with no reference ever fetched."""

import json
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.protocols import Validator
from jsonschema.validators import extend, validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from ladder.domain.fences import fenced
from ladder.domain.findings import Finding, unless

_MOST_ERRORS = 8


def fault(schema: dict[str, Any]) -> str | None:
    """What is wrong with the schema itself."""
    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        return f"is not a valid JSON Schema: at {error.json_path}, {error.message[:200]}"
    except (TypeError, AttributeError):
        return "is not a valid JSON Schema: $schema should be a URL"
    resource = Resource.from_contents(schema, DRAFT202012)
    for reference in _dangling(resource, Registry().resolver_with_root(resource)):
        return (
            f"has a $ref to {reference}, which is not inside it. None is fetched: copy it to $defs"
        )
    return None


def check(schema: dict[str, Any], answer: str) -> Finding:
    try:
        data = json.loads(fenced(answer) or answer, parse_constant=_not_json)
    except (ValueError, RecursionError) as error:
        return Finding("failed", f"the answer is not JSON: {error}")
    try:
        errors = list(islice(_validator(json.dumps(schema)).iter_errors(data), _MOST_ERRORS))
    except (Unresolvable, RecursionError) as error:
        return Finding("unverifiable", f"the schema cannot be applied: {str(error)[:200]}")
    faults = "; ".join(f"{error.json_path}: {error.message}" for error in errors)
    return unless(not errors, f"the answer does not fit the schema: {faults}")


@lru_cache(maxsize=16)
def _validator(text: str) -> Validator:
    schema = json.loads(text)
    dialect: Any = extend(  # type: ignore[no-untyped-call]
        validator_for(schema, Draft202012Validator), {"multipleOf": _multiple_of}
    )
    # An empty registry replaces the default one, which would fetch a remote $ref.
    validator: Validator = dialect(schema, registry=Registry())
    return validator


def _multiple_of(
    validator: Validator, step: float, value: Any, schema: Any
) -> Iterator[ValidationError]:
    """In decimal, as written. In binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and (
        abs(value) == math.inf or Fraction(str(value)) % Fraction(str(step))
    ):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _dangling(resource: Resource[Any], resolver: Any) -> Iterator[str]:
    reference = resource.contents.get("$ref") if isinstance(resource.contents, dict) else None
    if isinstance(reference, str):
        try:
            resolver.lookup(reference)
        except Unresolvable:
            yield reference
    for inner in resource.subresources():
        yield from _dangling(inner, resolver.in_subresource(inner))


def _not_json(word: str) -> None:
    raise ValueError(f"{word} is not a JSON value")
