"""What the schemas of user-written files share: field types and readable faults."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import ErrorDetails

from ladder.domain.money import MAX_USD
from ladder.support.data_files import typed


def as_list(value: Any) -> Any:
    """People write `contains: Paris` as readily as `contains: [Paris]`."""
    return value if isinstance(value, list | tuple) else [value]


def _tags(value: Any) -> Any:
    """A spreadsheet's cell has no lists, so `private, hr` must be two tags."""
    if not all(isinstance(text, str) for text in as_list(value)):
        return value
    return list(dict.fromkeys(re.findall(TAG, " ".join(as_list(value)).lower())))


def _labels(value: Any) -> Any:
    """Commas part the labels of one text. In a list, a label may hold one."""
    labels = value.split(",") if isinstance(value, str) else as_list(value)
    return [each.strip() if isinstance(each, str) else each for each in labels]


Labels = Annotated[tuple[str, ...], BeforeValidator(_labels)]
Effort = Literal["none", "low", "medium", "high"]
TAG = r"[^\s,;|]+"
Tags = Annotated[tuple[str, ...], BeforeValidator(_tags)]
Amount = Annotated[Decimal, Field(ge=0, le=MAX_USD, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
Seconds = Annotated[float, Field(gt=0, le=1_000_000, allow_inf_nan=False)]
Texts = Annotated[tuple[str, ...], BeforeValidator(as_list)]
FreeForm = Annotated[dict[str, Any], BeforeValidator(typed)]

TaskClass = Literal[
    "code_generation",
    "code_review",
    "refactoring",
    "documentation",
    "debugging",
    "design",
    "translation",
    "general",
]
TASK_CLASSES: tuple[TaskClass, ...] = get_args(TaskClass)


class Option(NamedTuple):
    """What the command line and the MCP server need to know of a task's field."""

    help: str
    value: str | None = None  # its name in the help, such as TEXT. None makes it a switch.
    panel: str = "The call"
    type: Any = str
    flags: tuple[str, ...] = ()  # by default, the field's name


class Strict(BaseModel):
    """Refuses unknown keys, because a typo must not lift a limit or drop a check."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_default(cls, data: Any) -> Any:
        """`policy:` with nothing under it reads as null. Where null means "off", it is kept."""
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if value is not None or key not in cls.__pydantic_fields__ or cls._takes_null(key)
        }

    @classmethod
    def _takes_null(cls, key: str) -> bool:
        return type(None) in get_args(cls.__pydantic_fields__[key].annotation)


def explain(error: ErrorDetails) -> str:
    if error["type"] == "missing":
        return "is required. Add it."
    if error["type"] in ("model_type", "dict_type"):
        return "should be a mapping of `key: value` lines."
    if error["type"] == "value_error":
        return error["msg"].removeprefix("Value error, ")
    wanted = error["msg"].removeprefix("Input ").split(", unable to")[0]
    return f"{wanted}, but is {repr(error['input'])[:60]}."
