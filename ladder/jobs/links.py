"""Checks what a job file's step says about earlier steps, and makes its `Link`."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ladder.domain import answer_cells, schemas
from ladder.domain.fields import as_list
from ladder.domain.flow import ITEM, comparable
from ladder.domain.jobs import Condition, Link
from ladder.domain.task import Task
from ladder.support.data_files import Place, as_text, column_name, suggestion

if TYPE_CHECKING:
    from ladder.jobs.job_file import StepKeys

_BOOLEANS = {"yes": "true", "no": "false"}


class Linker:
    def __init__(self, names: Sequence[str], fault: Callable[[Place, str], None]) -> None:
        """`names` are those of all the file's steps. Give the steps to `link` in order."""
        self._names, self._fault = list(map(column_name, names)), fault
        self._earlier: dict[str, Task] = {}
        self._for_each = ""  # of the step that is being linked

    def link(self, place: Place, keys: "StepKeys", task: Task, names: Mapping[str, Place]) -> Link:
        """`names` are the step's placeholders, each with where it is written."""
        alias, self._for_each = column_name(keys.name), column_name(keys.for_each or "")
        if alias in self._earlier:
            self._fault((*place, "name"), "is also an earlier step's. Give each its own.")
        if self._for_each:
            self._check_list((*place, "for_each"))
        uses = [name for name, at in names.items() if self._is_an_answer(at, name)]
        if self._for_each and not any(name.partition(".")[0] == ITEM for name in uses):
            self._fault((*place, "for_each"), "gives {{item}}, which the step does not use.")
        where = [self._condition((*place, "where", x), x, v) for x, v in keys.where.items()]
        self._earlier[alias] = task
        fields = [".".join(field) for field in answer_cells.schema_fields(task)]
        shape = (bool(task.schemas), fields, not task.choices)
        return Link(keys.name, uses, where, self._for_each or None, bool(keys.match), *shape)

    def forbid(self, place: Place, name: str, keys: "StepKeys") -> None:
        """For a placeholder in a command or a path."""
        if (head := name.partition(".")[0]) in self._earlier or (keys.for_each and head == ITEM):
            self._fault(
                place,
                f"has {{{{{name}}}}}, but an answer never goes into a command or a path. Name it "
                "in the prompt, and the command can read it from $LADDER_ROW_FILE.",
            )

    def _is_an_answer(self, place: Place, name: str) -> bool:
        """Anything else is taken for a column, and is looked for once the input has been read."""
        head, _, field = name.partition(".")
        is_an_item = head == ITEM and bool(self._for_each)
        if not (is_an_item or head in self._earlier):
            return False
        task, path = self._resolved(name)
        if not (task and field):
            return True
        if not task.schemas:
            self._fault(
                place, f"{name} is a field, but that step has no `schema`. Write {head} alone."
            )
        elif all(schemas.lacks(schema, path) for schema in task.schemas):
            above = path[: len(path) - len(field)]
            paths = (x for schema in task.schemas for x in schemas.field_paths(schema))
            known = [x[len(above) :] for x in paths if x.startswith(above)]
            self._fault(place, f"the schema has no field {name}. {suggestion(field, known)}")
        return True

    def _resolved(self, name: str) -> tuple[Task | None, str]:
        """The task whose answer this names, and the field's path as its schema spells it."""
        head, _, field = name.partition(".")
        if head == ITEM and self._for_each:
            head, _, of_list = self._for_each.partition(".")
            field = ".".join(filter(None, (of_list, "*", field)))
        if not (task := self._earlier.get(head)):
            return None, field
        paths = (path for schema in task.schemas for path in schemas.field_paths(schema))
        return task, next((path for path in paths if column_name(path) == field), field)

    def _rules(self, name: str, below: str = "") -> list[schemas.Schema]:
        task, path = self._resolved(name)
        path = ".".join(filter(None, (path, below)))
        return [x for each in (task.schemas if task else ()) for x in schemas.rules_at(each, path)]

    def _check_list(self, place: Place) -> None:
        head = self._for_each.partition(".")[0]
        if head not in self._earlier:
            self._fault(place, why_no_step(head, self._names, list(self._earlier)))
        elif not self._earlier[head].schemas:
            self._fault(place, f"needs a list, and the step {head} has no `schema` to give one.")
        elif self._is_an_answer(place, self._for_each):
            kinds = [str(x["type"]) for x in self._rules(self._for_each) if "type" in x]
            if kinds and not any("array" in kind for kind in kinds):
                self._fault(place, f"needs a list, but the schema makes it {kinds[0]}.")

    def _condition(self, place: Place, written: str, given: Any) -> Condition:
        name = column_name(written)
        is_negated = isinstance(given, dict) and list(given) == ["not"]
        listed = as_list(given["not"] if is_negated else given)
        if not listed or any(isinstance(each, dict | list) for each in listed):
            self._fault(place, "should be a value, a list of values, or {not: [values]}.")
            return Condition(name, [])
        values = ["" if each is None else str(as_text(each)) for each in listed]
        if self._is_an_answer(place, name):
            values = self._among_labels(place, name, values)
        return Condition(name, values, is_negated)

    def _among_labels(self, place: Place, name: str, values: list[str]) -> list[str]:
        task, path = self._resolved(name)
        labels = schemas.labels_of(self._rules(name)) or schemas.labels_of(self._rules(name, "*"))
        if task and not path:
            labels = list(task.choices)
            if task.schemas:
                self._fault(place, f"is a whole JSON answer. Name a field, as in {name}.FIELD.")
        if True in labels and any(each is True for each in labels):
            values = [_BOOLEANS.get(comparable(each), each) for each in values]
        known = list(map(comparable, labels))
        for value in values if labels else ():
            if value and comparable(value) not in known:
                self._fault(place, f"{value!r} is none of its labels. {suggestion(value, known)}")
        return values


def why_no_step(head: str, names: Sequence[str], earlier: Sequence[str]) -> str:
    if head in names:
        return f"the step {head} has not run by then. A step can use only those above it."
    return f"there is no earlier step {head}. {suggestion(head, earlier)}"
