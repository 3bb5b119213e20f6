"""JSON Schema, with every rule enforced or refused, and no reference ever fetched."""

import difflib
import json
import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import regress
from jsonschema import (
    Draft7Validator,
    Draft202012Validator,
    FormatChecker,
    SchemaError,
    ValidationError,
)
from jsonschema.protocols import Validator
from jsonschema.validators import extend, validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from ladder.domain import answers
from ladder.domain.findings import Finding, unless
from ladder.domain.schemas import Schema, unwrapped

_MOST_ERRORS = 8
_FORMATS = FormatChecker(())
_FORMATS.checkers = dict(Draft202012Validator.FORMAT_CHECKER.checkers)
_RULES = {*Draft202012Validator.VALIDATORS, *Draft7Validator.VALIDATORS}
_ABOUT_ITSELF = {"$schema", "$id", "$comment"}
_NO_RULE_BUT_KNOWN = {"then", "else", "default", "definitions", "minContains", "maxContains"}
# An escape, a character class, or a dollar sign that is neither.
_DOLLAR = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$")


def _is_iri(as_format: str, value: object) -> bool:
    """An IRI is a URI that may also have letters outside ASCII."""
    if not isinstance(value, str):
        return True
    return _FORMATS.conforms(re.sub(r"[^\0-\x9f]", "%20", value), as_format)


_FORMATS.checks("iri")(partial(_is_iri, "uri"))
_FORMATS.checks("iri-reference")(partial(_is_iri, "uri-reference"))


def fault(given: Schema) -> str | None:
    """What is wrong with the schema itself."""
    schema = unwrapped(given)
    try:
        dialect: Any = validator_for(schema, Draft202012Validator)
        dialect.check_schema(schema, format_checker=None)
    except SchemaError as error:
        return f"is not a valid JSON Schema: at {error.json_path}, {error.message[:200]}"
    except (TypeError, AttributeError):
        return "is not a valid JSON Schema: $schema should be a URL"
    if schema.keys() - _ABOUT_ITSELF and not schema.keys() & _RULES:
        return (
            f"has no rule, so it would accept any JSON. Its keys are {', '.join(list(schema)[:6])}"
            "; a schema has keys such as type, properties and required"
        )
    resource = Resource.from_contents(schema, DRAFT202012)
    for part, resolver in _parts(resource, Registry().resolver_with_root(resource)):
        if problem := _dangling(part, resolver) or _ignored(part, dialect) or _bad_pattern(part):
            return problem
    return None


def check(schema: Schema, answer: str) -> Finding:
    try:
        data = answers.parse(answer)
    except (ValueError, RecursionError) as error:
        return Finding("failed", f"the answer is not JSON: {error}")
    try:
        errors = list(islice(_validator(json.dumps(schema)).iter_errors(data), _MOST_ERRORS))
    except (Unresolvable, RecursionError, re.error, UnicodeError) as error:
        return Finding("unverifiable", f"the schema cannot be applied: {str(error)[:200]}")
    faults = "; ".join(f"{error.json_path}: {error.message}" for error in errors)
    return unless(not errors, f"the answer does not fit the schema: {faults}")


@lru_cache(maxsize=16)
def _validator(text: str) -> Validator:
    schema = unwrapped(json.loads(text))
    resource = Resource.from_contents(schema, DRAFT202012)
    for part, _ in list(_parts(resource, Registry().resolver_with_root(resource))):
        if named := part.get("patternProperties"):
            part["patternProperties"] = {_strict_end(name): rule for name, rule in named.items()}
    dialect: Any = extend(  # type: ignore[no-untyped-call]
        validator_for(schema, Draft202012Validator),
        {"multipleOf": _multiple_of, "pattern": _pattern},
    )
    # A `$ref` back to a root that names its draft would switch to the library's own rules.
    schema.pop("$schema", None)
    # An empty registry replaces the default one, which would fetch a remote $ref.
    validator: Validator = dialect(schema, registry=Registry(), format_checker=_FORMATS)
    return validator


def _multiple_of(
    validator: Validator, step: float, value: Any, schema: Any
) -> Iterator[ValidationError]:
    """In decimal, as written. In binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and (
        abs(value) == math.inf or Fraction(str(value)) % Fraction(str(step))
    ):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _pattern(
    validator: Validator, pattern: str, value: Any, schema: Any
) -> Iterator[ValidationError]:
    if validator.is_type(value, "string") and not _search(pattern)(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


@lru_cache(maxsize=256)
def _search(pattern: str) -> Callable[[str], object]:
    """In JavaScript's dialect, as the standard says, or in Python's if it is only valid there."""
    try:
        return regress.Regex(pattern, "u").find
    except regress.RegressError:
        return re.compile(_strict_end(pattern)).search


def _strict_end(pattern: str) -> str:
    """Python's `$` also matches before a final line break."""
    return _DOLLAR.sub(lambda found: r"\Z" if found[0] == "$" else found[0], pattern)


def _parts(resource: Resource[Any], resolver: Any) -> Iterator[tuple[Schema, Any]]:
    if isinstance(resource.contents, dict):
        yield resource.contents, resolver
    for inner in resource.subresources():
        yield from _parts(inner, resolver.in_subresource(inner))


def _dangling(part: Schema, resolver: Any) -> str | None:
    try:
        if isinstance(reference := part.get("$ref"), str):
            resolver.lookup(reference)
    except Unresolvable:
        return (
            f"has a $ref to {reference}, which is not inside it. None is fetched: copy it to $defs"
        )
    return None


def _ignored(part: Schema, dialect: Any) -> str | None:
    """The standard skips what it does not know, which turns a slip into a rule never checked."""
    for key in sorted(part.keys() - dialect.VALIDATORS.keys() - _NO_RULE_BUT_KNOWN):
        if key in _RULES and not isinstance(part[key], bool):
            return f"uses {key}, which its draft of JSON Schema ignores. Set $schema to one with it"
        if key not in _RULES and (close := difflib.get_close_matches(key, _RULES, 1, 0.85)):
            return f"has the key {key!r}, which would be ignored. Did you mean {close[0]!r}?"
        is_schema = isinstance(part[key], dict) and "type" in part[key]
        if is_schema and key.isidentifier() and key not in ("example", "contentSchema"):
            return f"has a schema under {key!r}, where it is ignored. Put it under properties"
    name = str(part.get("format", ""))
    close = difflib.get_close_matches(name, _FORMATS.checkers, 1, 0.85)
    if close and name not in _FORMATS.checkers:
        return f"has the format {name!r}, which would be ignored. Did you mean {close[0]!r}?"
    return None


def _bad_pattern(part: Schema) -> str | None:
    try:
        for pattern in part.get("patternProperties", ()):
            re.compile(pattern)
        if isinstance(pattern := part.get("pattern"), str):
            _search(pattern)
    except re.error as error:
        return (
            f"has the pattern {pattern!r}, which is not valid ({error}). patternProperties takes "
            "Python's regex dialect, which lacks \\p{...}; pattern takes JavaScript's too"
        )
    return None
