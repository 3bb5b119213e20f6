"""A task's fields as the operator wrote them, in a task file, a row, flags or keywords."""

import contextlib
import inspect
import os
from collections.abc import Mapping
from datetime import date
from enum import EnumType
from numbers import Number
from pathlib import Path
from typing import Any

from pydantic import BaseModel, PydanticUserError, ValidationError

from ladder.documents import attachments
from ladder.domain.attachments import Attachment, Example
from ladder.domain.fields import as_list, explain
from ladder.domain.task import BLANK, CHECKS, LISTED_FIELDS, MAX_TASK_BYTES, Task, TaskFields
from ladder.errors import Unreadable, UsageError
from ladder.routing.classify import classify
from ladder.support import data_files
from ladder.support.data_files import (
    Document,
    Unquoted,
    as_text,
    column_name,
    plain_value,
    suggestion,
)
from ladder.support.files import MB, FileId, file_id

Fields = dict[str, Any]
_MAX_SCHEMA_BYTES = 1 * MB
_MOST_HELD_BYTES = 64 * MB
_SPELLINGS = {"file": "files", "tag": "tags"}
FLAGS_ONLY = ("auto_climb", "budget")
_ADDED_UP = (*LISTED_FIELDS, "files", "tags")
_PLACEMENT = ("key", "tier", "mode", "auto_route")


NAMES = tuple(
    field.alias or name
    for name, field in TaskFields.model_fields.items()
    if name not in ("cwd", "base", "output_root", "python_check", "parse_as")
)


def field_name(written: str) -> str:
    name = written.strip().lower().replace("-", "_").replace(" ", "_")
    return _SPELLINGS.get(name, name)


def combine(*layers: Mapping[str, Any]) -> Fields:
    """A later layer overrides an earlier one, except that checks, files and tags add up."""
    fields: Fields = {}
    for layer in layers:
        for name, value in layer.items():
            fields[name] = (
                (*fields[name], *value) if name in _ADDED_UP and name in fields else value
            )
    return fields


class Reader:
    """Reads layers of fields. A file that many rows name is read, and held, once."""

    def __init__(
        self,
        encoding: str | None = None,
        repo: Any = None,
        convert: attachments.Convert | None = None,
        folder: str = "",
    ) -> None:
        """Paths start at `folder`. A file that is not there is looked for in `repo`."""
        self._folder = folder
        self._encoding, self._repo, self._convert = encoding, repo, convert
        self._files: dict[tuple[str, Path], Attachment] = {}
        self._held: dict[int, object] = {}
        self._room = _MOST_HELD_BYTES
        self.unreadable: dict[str, str] = {}  # why, by path
        self.inputs: set[FileId | None] = set()  # every file that has been read

    def place(self, path: str | Path) -> Path:
        return Path(self._folder, os.path.expanduser(path))

    def as_input(self, path: str | Path) -> Path:
        """Notes that the command reads this file, so that it cannot also be an output."""
        self.inputs.add(file_id(place := self.place(path)))
        return place

    def task_file(self, path: Path) -> Fields:
        return self.layer(data_files.load(self.as_input(path), MAX_TASK_BYTES))

    def flags(self, given: Mapping[str, Any]) -> Fields:
        """From the command line, or from Python's keywords."""
        if missing := next((name for name, x in given.items() if is_missing(x)), None):
            raise UsageError(f"{missing} is {given[missing]}. Give a value, or leave it out.")
        # False is a switch that is off. As a check's value, it must not pass for no check.
        unset = [
            name for name, x in given.items() if x is None or (x is False and name not in CHECKS)
        ]
        data = {name: as_written(x) for name, x in given.items() if name not in unset}
        own = _python_objects_in(data)
        return self.layer(Document("", {name: x for name, x in data.items() if x != []})) | own

    def layer(self, document: Document) -> Fields:
        def fault(place: data_files.Place, problem: str) -> UsageError:
            if not document.name:
                return UsageError(f"--{str(place[0]).replace('_', '-')} {problem}")
            return UsageError(f"{document.name}: {document.locate(place)}: {problem}")

        if not isinstance(document.data, dict):
            raise UsageError(
                f"{document.name} should be a mapping of a task's fields, such as prompt."
            )
        if document.duplicates:
            raise fault(document.duplicates[0], "is a duplicate key. Keep one, with a list.")
        self._repo = document.data.get("repo") or self._repo
        data: Fields = {}
        for written, value in document.data.items():
            name = field_name(written)
            if name in FLAGS_ONLY:
                raise fault((written,), "is an approval to spend, and can be given only as a flag.")
            if name not in NAMES:
                raise fault((written,), f"is not a field of a task. {suggestion(name, NAMES)}")
            if name in data:
                raise fault((written,), "is given twice. Keep one.")
            if value is None and name in CHECKS and document.lines:  # in JSON, null is deliberate
                raise fault((written,), "has no value, so it checks nothing. Give or quote one.")
            try:
                data[name] = self._resolved(name, value)
            except UsageError as error:
                raise fault((written,), str(error)) if document.name else error from None
        try:
            draft = TaskFields.model_validate(data)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            raise fault(first["loc"], explain(first)) from None
        values = {name: getattr(draft, name) for name in draft.model_fields_set}
        values = {name: value for name, value in values.items() if value is not None}
        if path := values.pop("system_file", None):
            if "system" in values:
                raise fault(("system_file",), "cannot go with system text. Give one of them.")
            values["system"] = self._system_text(path)
        return values

    def is_shared(self, value: object) -> bool:
        """Whether many rows may have this very value, so that it is best kept in memory."""
        return id(value) in self._held

    def share(self, *values: object) -> None:
        self._held |= {id(value): value for value in values if value}

    def attachment(self, path: str, encoding: str | None = None) -> Attachment:
        """An unreadable file is noted and comes back empty, so that all can be named at once."""
        place = self.place(path)
        if self._repo and not place.exists():
            in_repo = self.place(str(self._repo)) / path
            place = in_repo if in_repo.exists() else place
        if (known := (path, place)) in self._files:
            return self._files[known]
        try:
            self.inputs.add(file_id(place))
            file = attachments.read(place, path, encoding or self._encoding, self._convert)
        except Unreadable as error:
            file, self.unreadable[path] = Attachment(path=path), error.faults[0]
        if not encoding and len(file.content) < self._room:
            self._files[known], self._room = file, self._room - len(file.content)
            self.share(file)
        return file

    def _system_text(self, path: str) -> str:
        file = self.attachment(path)
        if path in self.unreadable or file.needs_vision:
            raise UsageError(self.unreadable.get(path, f"{path} is not text. Attach it with -f."))
        self.share(file.content)
        return file.content

    def _resolved(self, name: str, value: Any) -> Any:
        if value is None:
            return None
        if name == "files":
            return [self.attachment(x) if isinstance(x, str) else x for x in as_list(value)]
        if name == "examples" and isinstance(value, str):
            return _examples(self.as_input(value))
        if name == "schema":
            return [
                self._schema(each) if isinstance(each, str) else each for each in as_list(value)
            ]
        if name in ("output", "repo") and isinstance(value, str):
            return os.path.abspath(self.place(value))
        return value

    def _schema(self, source: str) -> Any:
        if source.lstrip().startswith("{"):
            return data_files.parse_json(source, "the schema")
        document = data_files.load(self.as_input(source), _MAX_SCHEMA_BYTES)
        if not isinstance(document.data, dict) or document.duplicates:
            raise UsageError(f"{source} should hold one JSON Schema object, with no key twice.")
        return document.data


def _python_objects_in(data: Fields) -> Fields:
    """Takes functions out of `check`, and puts each Pydantic class's JSON Schema in its place."""
    functions = list(filter(callable, as_list(data.get("check", ()))))
    classes: list[Any] = list(filter(callable, as_list(data.get("schema", ()))))
    if not (functions or classes):
        return {}
    from ladder.support import python_names

    if any(inspect.iscoroutinefunction(each) for each in functions):
        raise UsageError("--check takes a plain function, and not an async one.")
    if not all(isinstance(x, type) and issubclass(x, BaseModel) for x in classes):
        raise UsageError("--schema should be a Pydantic class, a JSON Schema, or a file's name.")
    try:
        schemas = [
            x.model_json_schema() if callable(x) else x for x in as_list(data.get("schema", ()))
        ]
    except PydanticUserError as error:
        raise UsageError(f"--schema has no JSON Schema: {error.message}.") from None
    data["check"] = [x for x in as_list(data.get("check", ())) if not callable(x)]
    data["schema"] = schemas
    validating = [x for x in classes if any(python_names.functions_in(x.__pydantic_core_schema__))]
    found = {
        "python_check": tuple(map(python_names.remember, (*validating, *functions))),
        "parse_as": python_names.remember(classes[0]) if classes else None,
    }
    return {name: value for name, value in found.items() if value}


def is_missing(value: Any) -> bool:
    """A DataFrame's empty cell is NaN, NaT or NA, which must not reach a model as "nan"."""
    is_nan = isinstance(value, Number) and str(value).lower() == "nan"
    return is_nan or type(value).__name__ in ("NAType", "NaTType")


def as_written(value: Any) -> Any:
    """A Python value as a file would have given it, so that `equals=5` means the text "5"."""
    value = plain_value(value)
    if value is None or isinstance(value, str | bool | dict):
        return value
    if isinstance(value, date):
        return str(value)
    if isinstance(value, set | frozenset):  # sorted, or each run would ask something else
        return sorted(map(as_written, value), key=str)
    if isinstance(value, EnumType):
        return [as_written(member) for member in value]  # type: ignore[var-annotated]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple):
        return [as_written(each) for each in value]
    return Unquoted(value) if isinstance(value, Number) else value


def _examples(path: Path) -> list[Example]:
    """Inputs with their right outputs, in any format that a batch can have."""
    from ladder.documents.records import RecordFile

    examples = []
    with contextlib.closing(RecordFile(str(path), MAX_TASK_BYTES)) as file:
        for place, record in file.records({"input", "output"}):
            texts = {
                column_name(x): as_text(value) for x, value in record.items() if value is not None
            }
            if not all(texts.get(name, "").strip() for name in ("input", "output")):
                raise UsageError(f"{place}: an example needs both an input and an output.")
            examples.append(Example(input=texts["input"], output=texts["output"]))
    if not examples:
        raise UsageError(f"{path} has no examples. Check the path.")
    return examples


def task_of(fields: Mapping[str, Any], instruction: str | None = None, cwd: str = "") -> Task:
    """`instruction` is the part of the prompt that the operator wrote, where the rest is data."""
    own = {name: value for name, value in fields.items() if name not in _PLACEMENT}
    if "task_class" not in own:
        own["task_class"] = classify(instruction or own.get("prompt", ""))
    return BLANK.changed(cwd=cwd or os.getcwd(), **own)
