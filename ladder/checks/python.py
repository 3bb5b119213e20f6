"""Checks that a Python program gave: its functions, and the validators of its Pydantic classes."""

import contextlib
import inspect
import json
from collections.abc import Callable, Sequence

from pydantic import BaseModel, ValidationError

from ladder.checks.base import Check, CheckContext, Phase
from ladder.domain.fences import fenced
from ladder.domain.findings import PASSED, Finding
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.provider_registry.registry import Registry
from ladder.support import python_names
from ladder.support.data_files import plain_value


class PythonCheck(Check[str]):
    name = "python_check"
    phase = Phase.COMMAND
    slow = True

    def validate(self, task: Task, registry: Registry) -> None:
        for rule in self.rules:
            try:
                python_names.find(rule, task.cwd)
            except python_names.NotFound as why:
                raise UsageError(
                    f"the Python check {python_names.shown(rule)} cannot be imported from "
                    f"{task.cwd} ({why}), so no answer could pass. Promote from Python, once the "
                    "program that defines the check has run again. With its `key`, that is free."
                ) from None

    def judge(self, rule: str, context: CheckContext) -> Finding:
        name = python_names.shown(rule)
        try:
            check = python_names.find(rule, context.inputs.task.cwd)
            if isinstance(check, type) and issubclass(check, BaseModel):
                parse(check, context.answer)
                return PASSED
            row = [json.loads(context.row or "{}")] * _takes_the_row(check)
            return _finding(name, check(context.answer, *row))
        except ValidationError as invalid:
            return Finding("failed", reasons_of(invalid))
        except (AssertionError, ValueError) as refusal:
            return Finding("failed", str(refusal) or f"the check {name} rejected it")
        except (Exception, SystemExit) as error:
            return Finding(
                "unverifiable", f"the check {name} raised {type(error).__name__}: {error}"
            )


def parse(model: type[BaseModel], answer: str) -> BaseModel:
    return model.model_validate_json(fenced(answer) or answer)


def reasons_of(invalid: ValidationError) -> str:
    def reason(place: Sequence[int | str], message: str) -> str:
        plain = message.removeprefix("Value error, ").removeprefix("Assertion failed, ")
        return f"{'.'.join(map(str, place))}: {plain}" if place else plain

    return "; ".join(reason(error["loc"], error["msg"]) for error in invalid.errors())


def _takes_the_row(check: Callable[..., object]) -> bool:
    """A second parameter with a default, as in `limit=5`, is its own, unless it is `row`."""
    with contextlib.suppress(ValueError):  # a built-in may have no signature
        for second in list(inspect.signature(check).parameters.values())[1:2]:
            is_positional = second.kind <= second.POSITIONAL_OR_KEYWORD
            return is_positional and (second.default is second.empty or second.name == "row")
    return False


def _finding(name: str, returned: object) -> Finding:
    returned = plain_value(returned)
    if returned is None or returned is True:
        return PASSED
    if returned is False or isinstance(returned, str):
        return Finding("failed", returned or f"the check {name} rejected it")
    kind = type(returned).__name__
    return Finding(
        "unverifiable", f"the check {name} returned a {kind}. Return True, False or a reason"
    )
