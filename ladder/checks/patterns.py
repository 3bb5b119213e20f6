"""`--regex` and `--schema`. Both can take for ever on some answer, so the matcher runs them."""

import json
import re
from functools import lru_cache
from typing import Any

from ladder.checks.base import Check, CheckContext, Rule
from ladder.domain.findings import Finding
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.provider_registry.registry import Registry


class _Matched(Check[Rule]):
    slow = True

    def judge(self, rule: Rule, context: CheckContext) -> Finding:
        timeout = context.inputs.task.check_timeout
        return context.matcher.check(self.name, rule, context.answer, timeout, context.stop)


class Regex(_Matched[str]):
    name = "regex"

    def validate(self, task: Task, registry: Registry) -> None:
        self.require_values(strip=False)
        for pattern in self.rules:
            try:
                re.compile(pattern)
            except (re.error, RecursionError, OverflowError) as error:
                lacking = " Python's regex dialect lacks \\p{...}." if "\\p" in pattern else ""
                raise UsageError(
                    f"--regex {pattern!r} is not a valid regex: {error}.{lacking} Correct it."
                ) from None


class Schema(_Matched[dict[str, Any]]):
    name = "schema"

    def validate(self, task: Task, registry: Registry) -> None:
        for schema in self.rules:
            _require_valid_schema(json.dumps(schema))


@lru_cache(maxsize=64)
def _require_valid_schema(text: str) -> None:
    from ladder.checks import json_schema

    if fault := json_schema.fault(json.loads(text)):
        raise UsageError(f"--schema {fault}{'' if fault.endswith('?') else '.'}")
