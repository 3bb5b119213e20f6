"""An answer as the cells of a table, and the mark by which an edited table is taken back. Pure."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from ladder.domain import answers, schemas
from ladder.domain.records import DELIVERED, Attempt, Chain
from ladder.domain.schemas import alternatives, unwrapped
from ladder.domain.task import Task
from ladder.support.data_files import column_name

Field = tuple[str, ...]  # the path to a value in a JSON object; empty for the whole answer
ANSWER, ID, VERSION = "answer", "ladder_id", "ladder_version"
ITEM, PAGE = "ladder_item", "ladder_page"  # of a table with a row for each item of a list


OK, WHY, STEP = "ladder_ok", "ladder_why", "ladder_step"  # of a review sheet


def labels_of(task: Task, field: Field) -> list[Any]:
    """Every value that the field may have, if the task lists them."""
    if not field:
        return list(task.choices)
    found = (schemas.labels_of(schemas.rules_at(x, field)) for x in task.schemas)
    return next(filter(None, found), [])


def rule_of(task: Task, field: Field) -> dict[str, Any]:
    """The types that the field may have, and its format, however the schemas spell them."""
    rules = [x for schema in task.schemas for x in schemas.rules_at(schema, field)]
    types = (
        x["type"] if isinstance(x["type"], list) else [x["type"]] for x in rules if "type" in x
    )
    formats = (x["format"] for x in rules if "format" in x)
    return {"type": [name for each in types for name in each], "format": next(formats, None)}


def guess(chain: Chain) -> Attempt | None:
    """The best that a model has offered for a row that waits."""
    attempt = chain.answer_of(chain.last_run) or chain.best
    return attempt if attempt and attempt.is_whole else None


def is_below(column: str, head: str) -> bool:
    """Whether it is `head` or one of its fields, in any case and with spaces or underscores."""
    return f"{column_name(column)}.".startswith(f"{column_name(head)}.")


def column_of_items(name: str) -> str:
    """What the columns of an exploded list start with: its name, unless a table has that too."""
    is_taken = is_below(name, ANSWER) or column_name(name).startswith("ladder_")
    return f"item.{name}" if is_taken else name


def column_of(field: Field) -> str:
    return ".".join((ANSWER, *field))


def step_column(step: str, field: Field) -> str:
    """In a job's table. `step.status` is ladder's, so a field of that name is set apart."""
    return ".".join((step, *[ANSWER] * (field[:1] in (("status",), (ANSWER,))), *field))


def cells_of(answer: str | None) -> dict[Field, Any]:
    if answer is None:
        return {}
    data = answers.data_of(answer)
    return dict(_leaves(data, ())) if isinstance(data, dict) and data else {(): answer.strip()}


def cells_of_item(item: Any) -> dict[Field, Any]:
    return dict(_leaves(item, ())) if isinstance(item, dict) else {(): item}


def item_fields(task: Task, field: Field) -> dict[Field, Any]:
    """The schema of each field of a list's items."""
    rule = schema_fields(task).get(field)
    for root in map(unwrapped, task.schemas):
        for part in (
            x for each in alternatives(rule, root) for x in alternatives(each.get("items"), root)
        ):
            if part.keys() & {"properties", "type"}:
                return dict(_named(part, ()))
    return {}


def schema_fields(task: Task) -> dict[Field, Any]:
    """The schema of each field that the task's schemas name."""
    return {x: rule for schema in task.schemas for x, rule in _named(unwrapped(schema), ()) if x}


def with_value(data: Any, field: Field, value: Any) -> Any:
    if not field:
        return value
    holder = data if isinstance(data, dict) else {}
    return holder | {field[0]: with_value(holder.get(field[0]), field[1:], value)}


def delivered(chain: Chain) -> Attempt | None:
    present = chain.result_dispatch
    return chain.answer_of(present) if present.status in DELIVERED and not chain.stale else None


def text_of(chain: Chain, attempt: Attempt | None) -> str | None:
    return chain.dispatch(attempt.dispatch_id).task.answer_in(attempt.text) if attempt else None


def version_of(chain: Chain, attempt: Attempt | None) -> str:
    number = chain.attempts.index(attempt) + 1 if attempt else 0
    return version(chain.dispatches[0].id, number, text_of(chain, attempt))


def version(first_dispatch: str, attempt_number: int, text: str | None) -> str:
    """Names the answer that was exported. It starts with a letter, so no spreadsheet alters it."""
    seal = hashlib.sha256(f"{first_dispatch}{text}".encode(errors="surrogatepass"))
    return f"v{attempt_number}x{seal.hexdigest()[:6]}"


def exported(chain: Chain, version: str) -> str | None:
    """The answer that a version names. Raises `LookupError` if it is not one of this chain's."""
    found = re.fullmatch(r"v(\d{1,6})x\w+", version)
    attempt = chain.attempts[int(found[1]) - 1] if found and int(found[1]) else None
    if version != version_of(chain, attempt):
        raise LookupError(version)
    return text_of(chain, attempt)


def _leaves(data: dict[str, Any], above: Field) -> Iterator[tuple[Field, Any]]:
    for name, value in data.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _named(schema: Any, above: Field) -> Iterator[tuple[Field, Any]]:
    if isinstance(schema, dict) and isinstance(schema.get("properties"), dict):
        for name, inner in schema["properties"].items():
            yield from _named(inner, (*above, name))
    else:
        yield above, schema
