"""A job file: its input, its steps and its output. Every fault is named with its line."""

import contextlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, field_validator

from ladder.calibration.one_sample import Target
from ladder.calibration.ranking import MOST_LABELS
from ladder.domain import schemas
from ladder.domain.claims import PERSON
from ladder.domain.fields import Count, Strict, explain
from ladder.domain.flow import ITEM, step_key
from ladder.domain.jobs import WORDS, Link
from ladder.domain.task import MAX_TASK_BYTES, Task, one_line
from ladder.errors import UsageError
from ladder.jobs.fields import FLAGS_ONLY, NAMES, field_name, task_of
from ladder.jobs.links import Linker
from ladder.jobs.preflight import require_no_secret
from ladder.jobs.reader import FilePath, JobReader, Services
from ladder.jobs.rows import InputOptions
from ladder.jobs.template import Template
from ladder.support import data_files
from ladder.support.data_files import Document, Place, column_name, suggestion

MAX_STEPS = 50
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_Model = TypeVar("_Model", bound=Strict)
_Share = Annotated[float, Field(gt=0, lt=1)]


def _step_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,60}", name):
        raise ValueError("should be one word of letters, digits, - or _.")
    if column_name(name) in (ITEM, "input") or column_name(name).startswith("ladder_"):
        raise ValueError("is a word that ladder uses for something else. Choose another.")
    return name


def _about(text: str, default: Any = None) -> Any:
    return Field(default, description=text)


class JobKeys(Strict):
    """The top level. The descriptions go into the JSON Schema."""

    key: Annotated[str, AfterValidator(one_line)] | None = _about(
        "The job's name in the ledger. By default, the file's name without its suffix."
    )
    batch: str | None = _about("A table with a row for each task: CSV, a workbook or JSON.")
    each: str | None = _about("A folder or a glob, with a file for each task.")
    id_column: str | None = _about("The column that names a row.")
    append: bool = _about("Add each run's rows to the earlier ones.", False)
    sheet: str | None = _about("The workbook's sheet.")
    encoding: str | None = _about("Of the input, such as cp1252.")
    data_only: bool = _about("Take no column as the row's key.", False)
    skip_unreadable: bool = _about("Go on without files that cannot be read.", False)
    split_pages: Count | None = _about("With `each`: a row for every N pages of a file.")
    split_chars: Count | None = _about("The same in characters, for text with no pages.")
    steps: list[dict[str, Any]] = Field(
        min_length=1, max_length=MAX_STEPS, description="What is asked of each row, in order."
    )
    output: str | None = _about("The table that each run writes: .csv, .xlsx or .jsonl.")


class StepKeys(Strict):
    """What a step has besides the fields of a task."""

    name: Annotated[str, AfterValidator(_step_name)] = Field(
        description="Later steps have its answer as {{name}} or {{name.field}}."
    )
    where: dict[str, Any] = _about("Only rows in which each of these has a listed value.", {})
    for_each: str | None = _about("Run once for each item of this earlier list, as {{item}}.")
    match: _Share | None = _about("The share of answers that must match the reference's.")
    confidence: _Share = _about("How sure the claim is.", 0.95)
    reference: str | None = _about("The tier to match, or `person`. By default, the top tier.")
    standing: bool = _about("Start a claim that later rows can join, and not one sample.", False)
    learn: bool | str = _about(
        "Let a student answer: true, `words`, or an embedding model's name or folder.", False
    )
    send_file: bool = _about("With `each`: whether this step is sent the row's file.", True)

    @field_validator("learn", mode="before")
    @classmethod
    def _as_a_switch(cls, value: Any) -> Any:
        with contextlib.suppress(ValidationError):
            return TypeAdapter(bool).validate_python(value)
        return value


@dataclass(eq=False)
class JobStep:
    keys: StepKeys
    batch: str
    document: Document  # its task's fields
    reader: JobReader
    template: Template
    link: Link
    place: str  # the file and the line, for messages

    @property
    def target(self) -> Target | None:
        return Target(self.keys.match, self.keys.confidence) if self.keys.match else None

    @property
    def calls_a_reference(self) -> bool:
        return bool(self.keys.match) and self.keys.reference != PERSON

    @property
    def needs_the_file(self) -> bool:
        named = self.template.columns & {"name", "content"}
        return self.keys.send_file or bool(named) or self.touches_files

    @property
    def touches_files(self) -> bool:
        """Its rows are looked at on every run, since those files may have changed."""
        return "output" in self.reader.fields or "repo" in self.reader.fields

    def locate(self, field: str) -> str:
        names = (place[0] for place in self.document.lines if place)
        written = next((x for x in names if field_name(str(x)) == field), field)
        return f"{self.document.name}: {self.document.locate((written,))}"


class JobFile:
    def __init__(self, services: Services, path: FilePath) -> None:
        self._services, self.path = services, Path(os.path.expanduser(path))
        self.folder, self.registry = os.path.dirname(self.path), services.registry
        if not self.path.is_file() and (meant := Path(f"{self.path}.yaml")).is_file():
            raise UsageError(f"{path} is not a job file. Did you mean {meant}?")
        self.document = data_files.load(self.path, MAX_TASK_BYTES)
        self._faults: list[str] = []
        for place in self.document.duplicates:
            self._fault(place, "is given twice. Keep one, with a list if it has several values.")
        if not isinstance(self.document.data, dict):
            raise UsageError(
                f"{self.path} should have `batch` or `each`, and `steps`. `ladder new NAME` "
                "writes an example."
            )
        top = {x: value for x, value in self.document.data.items() if x != "$schema"}
        keys = self._validated(JobKeys, (), top)
        self._require_sound()
        assert keys
        self.keys, self.key = keys, keys.key or self.path.stem
        require_no_secret(self.key, self.registry, str(self.path))
        self.options = {name: getattr(keys, name) for name in InputOptions._fields}
        self.output = keys.output and Path(self.folder, os.path.expanduser(keys.output))
        self._check_input()
        self.steps: list[JobStep] = []
        self._linker = Linker([str(x.get("name", "")) for x in keys.steps], self._fault)
        for at, given in enumerate(keys.steps):
            self._add_step((self._written("steps"), at), given)
        self._require_sound()

    @property
    def links(self) -> list[Link]:
        return [step.link for step in self.steps]

    def up_to(self, name: str | None) -> list[JobStep]:
        names = [step.link.name for step in self.steps]
        if name is not None and name not in names:
            raise UsageError(f"{self.path} has no step {name!r}. {suggestion(name, names)}")
        return self.steps if name is None else self.steps[: names.index(name) + 1]

    def locate(self, key: str) -> str:
        return f"{self.path}: {self.document.locate((self._written(key),))}"

    def _written(self, key: str) -> str:
        return next((x for x in self.document.data if field_name(x) == key), key)

    def _check_input(self) -> None:
        keys = self.keys
        if (keys.batch is None) == (keys.each is None):
            self._fault((), "give one input: `batch: FILE` for a table, or `each: FOLDER`.")
        unfit = ("id_column", "sheet") if keys.each else ("split_pages", "split_chars")
        for name in filter(self.options.get, unfit):
            self._fault((self._written(name),), f"is for `{'batch' if keys.each else 'each'}`.")
        if keys.batch == "-":
            self._fault((self._written("batch"),), "should name a file. A job does not read stdin.")

    def _add_step(self, place: Place, given: dict[str, Any]) -> None:
        own = {x: v for x, v in given.items() if field_name(x) not in NAMES or x == "key"}
        keys = self._validated(StepKeys, place, own)
        document = self.document.part(place, {x: v for x, v in given.items() if x not in own})
        options = self.options | {"split_pages": None, "split_chars": None}
        try:
            reader = JobReader(self._services, document, options, is_batch=True, folder=self.folder)
            reader.drop_unreadable_files()
            pattern = reader.output_pattern()
        except UsageError as error:
            has_a_line = str(error).startswith(document.name)
            self._faults.append(str(error)) if has_a_line else self._fault(place, str(error))
            return
        if not keys:
            return
        if "prompt" not in reader.fields:
            self._fault(place, "this step has no `prompt`. Add one.")
            return
        reader.key = batch = step_key(self.key, keys.name)
        task, template = task_of(reader.fields), Template(reader.fields)
        self._check_claim(place, keys, own, task)

        def place_of(field: str) -> Place:
            return (*place, next((x for x in given if field_name(x) == field), field))

        names = {name: place_of("output") for name in (pattern.columns if pattern else ())}
        names |= {name: place_of(template.field_with(name)) for name in template.columns}
        link = self._linker.link(place, keys, task, dict(sorted(names.items())))
        link = link._replace(learn=self._student(place_of("learn"), keys, task))
        for name, field in template.in_commands.items():
            self._linker.forbid(place_of(field), name, keys)
        if not (template.sent or (self.keys.each and keys.send_file)):
            self._fault((*place, "prompt"), "has no {{column}}, so every row would be the same.")
        line = f"{self.path}: line {self.document.line(place)}: step {keys.name}"
        self.steps.append(JobStep(keys, batch, document, reader, template, link, line))

    def _check_claim(self, place: Place, keys: StepKeys, own: Iterable[str], task: Task) -> None:
        order = (*self._services.registry.order, PERSON)
        if not keys.match:
            for name in (
                x for x in own if field_name(x) in ("confidence", "reference", "standing")
            ):
                self._fault((*place, name), "is part of a claim. Add `match`, such as 0.95.")
        elif task.repo:
            self._fault((*place, "match"), "cannot compare patches. Leave it out.")
        elif keys.reference not in (None, *order):
            hint = suggestion(keys.reference, order)
            self._fault(
                (*place, "reference"), f"is neither a tier of the ladder nor `person`. {hint}"
            )

    def _student(self, place: Place, keys: StepKeys, task: Task) -> str | None:
        if not (name := DEFAULT_MODEL if keys.learn is True else keys.learn):
            return None
        others = [x for x, rules in task.fields.items() if not schemas.labels_of(rules)]
        if not keys.match:
            self._fault(
                place, "needs a claim, which audits the student. Add `match`, such as 0.95."
            )
        elif not task.choices and (others or not task.fields):
            found = f"{others[0]} is neither" if others else "This step has neither"
            self._fault(
                place, f"needs `choices`, or a schema of only enum and boolean fields. {found}."
            )
        elif name.casefold() == WORDS and len(task.choices) > MOST_LABELS:
            self._fault(place, f"words can tell {MOST_LABELS} labels apart. Use `learn: true`.")
        folder = os.path.abspath(os.path.join(self.folder, os.path.expanduser(name)))
        if name.casefold() == WORDS or os.path.isdir(folder):
            return WORDS if name.casefold() == WORDS else folder
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
            self._fault(
                place, "should be true, words, a model's folder, or a name such as " + DEFAULT_MODEL
            )
        return name

    def _validated(self, model: type[_Model], place: Place, given: dict[str, Any]) -> _Model | None:
        written: dict[str, str] = {}
        for name in given:
            if written.setdefault(field_name(name), name) != name:
                self._fault((*place, name), "is given twice. Keep one.")
            if given[name] is None and field_name(name) in ("where", "match", "for_each"):
                self._fault((*place, name), "has no value. Give one, or leave the line out.")
        try:
            return model.model_validate({x: given[name] for x, name in written.items()})
        except ValidationError as invalid:
            for error in invalid.errors():
                name, inner = str(error["loc"][0]), error["loc"][1:]
                is_unknown = error["type"] == "extra_forbidden"
                problem = _why_unknown(name, model) if is_unknown else explain(error)
                if name in ("match", "confidence") and not is_unknown:
                    problem = "is a share between 0 and 1. For 95%, write 0.95."
                indexes = [x for x in inner if isinstance(x, int)]
                self._fault((*place, written.get(name, name), *indexes), problem)
            return None

    def _fault(self, place: Place, problem: str) -> None:
        line = self.document.line(place)
        # A step's fields are named without `steps.3.` before them, since the line says which step.
        names = [x for x in (place[2:] if place[1:] else place) if isinstance(x, str)]
        where = [f"line {line}"] * bool(line) + [".".join(names)] * bool(names)
        self._faults.append(": ".join([str(self.path), *where, problem]))

    def _require_sound(self) -> None:
        if self._faults:
            raise UsageError("\n  ".join(self._faults))


def _why_unknown(name: str, model: type[Strict]) -> str:
    if name in FLAGS_ONLY:
        return "is an approval to spend, and can be given only as a flag."
    if model is JobKeys and name in (*NAMES, *StepKeys.model_fields):
        return "belongs in a step. Indent it under one."
    if model is StepKeys and name in JobKeys.model_fields:
        return "is for the whole job. Move it to the top level."
    known = [*model.model_fields, *(NAMES if model is StepKeys else ())]
    return f"is not a key of a {'job' if model is JobKeys else 'step'}. {suggestion(name, known)}"
