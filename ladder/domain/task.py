"""A task: everything needed to run it again next week, attached files included."""

import hashlib
import json
import re
from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from ladder.domain import answers, schemas
from ladder.domain.attachments import Attachment, Example
from ladder.domain.fences import fenced, in_fence
from ladder.domain.fields import (
    Count,
    Effort,
    FreeForm,
    Labels,
    Option,
    Seconds,
    Strict,
    Tags,
    TaskClass,
    Texts,
    as_list,
    explain,
)
from ladder.domain.labels import label_in
from ladder.errors import UsageError
from ladder.support.data_files import Document, Place, suggestion
from ladder.support.files import MB

MAX_TASK_BYTES = 16 * MB
CHECKS = (
    *("equals", "contains", "not_contains", "regex", "schema", "choices", "in_source"),
    *("min_confidence", "check", "file_exists", "protect", "agree", "rubric"),
    "python_check",
)
# Each of these has one rule, which a later value replaces. The rules of the others add up.
SINGLE_CHECKS = ("choices", "min_confidence", "agree")
CHECK_FIELDS = {name: "schemas" if name == "schema" else name for name in CHECKS}
LISTED_FIELDS = tuple(field for field in CHECK_FIELDS.values() if field not in SINGLE_CHECKS)
_PAGE = 3000
_SHOWN = ("choices", "schema")
_SHOWN_IN_A_REPOSITORY = (*_SHOWN, "rubric", "check", "file_exists", "protect")
_OF_FORM = {"regex", "schema", "choices", "not_contains", "file_exists", "protect"}
_NAMES = (
    *("cwd", "output", "output_root", "repo", "write", "edit"),
    *("tags", "task_class", "file_exists", "protect", "python_check", "parse_as"),
)
_checks_of = attrgetter(*CHECK_FIELDS.values())
_canonical = json.JSONEncoder(sort_keys=True).encode


def check_id(name: str, rule: Any) -> str:
    """Names one check in the ledger. A digest, as a rule can be a whole schema."""
    return digest([name, rule])[:12]


def digest(data: Any) -> str:
    return hashlib.sha256(_canonical(data).encode()).hexdigest()


def _rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {rewrite(name): _rewritten(each, rewrite) for name, each in value.items()}
    if isinstance(value, list):
        return [_rewritten(each, rewrite) for each in value]
    return rewrite(value) if isinstance(value, str) else value


def _one_command(value: Any) -> Any:
    """Several set-up commands run in order, each in its own shell, until one fails."""
    if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
        return value
    return value[0] if len(value) == 1 else " && ".join(f"({x}\n)" for x in value) or None


def one_line(text: str) -> str:
    if not (key := text.strip()) or re.search(r"[\x00-\x1f\x7f-\x9f]", key):
        raise ValueError("should be one line of text, and not empty.")
    return key


CHECK_PANEL = "Checks (repeatable; all run)"
_MANY = list[str]
_input = partial(Option, panel="Input")
_check = partial(Option, panel=CHECK_PANEL, type=_MANY)
_route = partial(Option, panel="Routing")
_code = partial(Option, panel="Coding work")


class Task(Strict):
    """Each field is declared once. Its `Option` gives the flag and the MCP argument."""

    prompt: str
    system: Annotated[str | None, _input("A system prompt.", "TEXT", flags=("--system", "-s"))] = (
        None
    )
    examples: Annotated[
        tuple[Example, ...],
        _input("A table of worked examples, with the columns `input` and `output`.", "FILE"),
    ] = ()
    files: Annotated[
        tuple[Attachment, ...],
        Option("Attach text, an image, a PDF or a docx.", "FILE", "Input", _MANY, ("--file", "-f")),
    ] = ()
    equals: Annotated[
        Texts, _check("The answer must be exactly this, apart from outer spaces.", "TEXT")
    ] = ()
    contains: Annotated[Texts, _check("The answer must contain this.", "TEXT")] = ()
    not_contains: Annotated[Texts, _check("The answer must not contain this.", "TEXT")] = ()
    regex: Annotated[Texts, _check("A Python regex that must match somewhere.", "PATTERN")] = ()
    schemas: Annotated[
        tuple[FreeForm, ...],
        BeforeValidator(as_list),
        _check("A JSON Schema that the answer must fit.", "FILE"),
    ] = Field((), alias="schema")
    check: Annotated[
        Texts,
        _check("A shell command that reads the answer, and exits 0 if it is good.", "COMMAND"),
    ] = ()
    # Only a Python program can give these two. `support/python_names.py` has their form.
    python_check: Texts = ()  # functions, and Pydantic classes that have validators
    parse_as: str | None = None  # the Pydantic class of `Result.parsed`
    file_exists: Annotated[Texts, _check("This file must exist after the work.", "PATH")] = ()
    protect: Annotated[Texts, _check("Files that must not change.", "GLOB")] = ()
    rubric: Annotated[
        Texts, _check("Pay a second model to judge the answer by this rule.", "TEXT")
    ] = ()
    choices: Annotated[
        Labels, _check("The answer must be one of these labels.", "A,B,C", type=str)
    ] = ()
    in_source: Annotated[
        Texts, _check("This JSON field's value must occur in the prompt or the files.", "FIELD")
    ] = ()
    min_confidence: Annotated[
        Annotated[float, Field(ge=0, le=1)] | None,
        _check("The model must be at least this sure, from 0 to 1.", "P", type=float),
    ] = None
    agree: Annotated[
        Annotated[int, Field(ge=2, le=20)] | None,
        _check("Ask N times, and require the same answer each time.", "N", type=int),
    ] = None
    compare: Annotated[
        Texts, _check("Limit `--agree` and `--min-confidence` to these fields.", "FIELD")
    ] = ()
    check_timeout: Annotated[
        Seconds, _check("How long one check may take; 300 by default.", "SECONDS", type=float)
    ] = 300
    extract: Annotated[
        bool,
        Option(
            "Take only the reply's first fenced code block as the answer.",
            flags=("--extract", "-x"),
        ),
    ] = False
    output: Annotated[
        str | None,
        Option(
            "Write the answer here; in a batch, `out/{{path}}`.", "FILE", flags=("--output", "-o")
        ),
    ] = None
    output_root: str | None = None  # folders are made under it, and `output` may not leave it
    max_tokens: Annotated[
        Count | None, Option("The most tokens that an answer may have.", "N", type=int)
    ] = None
    effort: Annotated[
        Effort | None,
        Option("How much the model thinks first: none, low, medium or high.", "LEVEL"),
    ] = None
    timeout: Annotated[
        Seconds | None, Option("How long one call may take.", "SECONDS", type=float)
    ] = None
    temperature: Annotated[
        Annotated[float, Field(ge=0, le=2)] | None,
        Option("How much the answers vary, from 0 to 2.", "T", type=float),
    ] = None
    cwd: str
    task_class: Annotated[
        TaskClass,
        _route("The kind of task, such as debugging. By default ladder guesses it.", "CLASS"),
    ] = "general"
    tags: Annotated[
        Tags,
        _route(
            "Label the work, so that the registry's rules can limit who sees it.",
            "NAME",
            type=_MANY,
            flags=("--tag",),
        ),
    ] = ()
    irreversible: Annotated[bool, _route("Apply the registry's strictest review rule.")] = False
    repo: Annotated[str | None, _code("Work on copies of this git checkout.", "PATH")] = None
    base: str | None = None  # the commit that pins the repository as it was at dispatch
    setup: Annotated[
        str | None,
        BeforeValidator(_one_command),
        _code("A command that prepares each copy; repeatable.", "COMMAND", type=_MANY),
    ] = None
    write: Annotated[
        str | None,
        _code("The answer is the whole new content of this file of the checkout.", "PATH"),
    ] = None
    edit: Annotated[
        Texts, _code("Send the files that match, and let the model edit them.", "GLOB", type=_MANY)
    ] = ()
    read_only: Annotated[bool, _code("Reject work that changes any file.")] = False
    apply: Annotated[bool, _code("Apply the patch once it is accepted.")] = False

    @classmethod
    def read(cls, document: Document, under: Place = ()) -> "Task":
        try:
            return cls.model_validate(document.data)
        except ValidationError as invalid:
            faults = [
                f"{document.locate((*under, *error['loc']))}: "
                + (
                    f"is not a field of a task. {suggestion(error['loc'][-1], FIELDS)}"
                    if error["type"] == "extra_forbidden"
                    else explain(error)
                )
                for error in invalid.errors()
            ]
            raise UsageError(f"{document.name}: " + "\n  ".join(faults)) from None

    def as_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def changed(self, **changes: Any) -> "Task":
        return self.model_copy(update=changes)

    def bound_by(self, other: "Task") -> "Task":
        """Adds the other task's tags and `irreversible`. Restrictions are never removed."""
        tags = tuple(dict.fromkeys((*self.tags, *other.tags)))
        return self.changed(tags=tags, irreversible=self.irreversible or other.irreversible)

    def differences(self, original: "Task") -> dict[str, Any]:
        return {name: value for name, value in self if value != getattr(original, name)}

    def answer_in(self, reply: str | None) -> str:
        """What the checks see and the operator gets."""
        text = self.block_in(reply)
        return (label_in(text, self.choices) or text) if self.choices else text

    def same_answer(self, one: str, other: str, fields: Sequence[str] = ()) -> bool:
        """The one comparison behind `--agree` and `calibrate`."""
        if self.choices:
            return self.answer_in(one) == self.answer_in(other)
        return answers.same(one, other, fields, as_json=bool(self.schemas))

    def as_reply(self, answer: str) -> str:
        """What to store so that `answer_in` gives this text, even if it holds a fenced block."""
        return answer if self.block_in(answer) == answer else in_fence(answer)

    def block_in(self, reply: str | None) -> str:
        """The part of the reply that counts. With no fence, that is all of it."""
        reply = reply or ""
        return (fenced(reply) or reply) if self.extract or self.write else reply

    @property
    def checks(self) -> dict[str, list[Any]]:
        found = zip(CHECKS, _checks_of(self), strict=True)
        return {
            name: [value] if name in SINGLE_CHECKS else list(value)
            for name, value in found
            if value not in (None, ())
        }

    @property
    def size(self) -> int:
        """Roughly, in characters. An image or a page counts for as much as a page of text."""
        examples = sum(len(each.input) + len(each.output) for each in self.examples)
        files = sum(x.original.pages * _PAGE if x.original else len(x.content) for x in self.files)
        return len(self.prompt) + len(self.system or "") + examples + files

    @property
    def checks_form_only(self) -> bool:
        """Whether a wrong answer of the right shape would pass."""
        only_ranks = {"min_confidence"} if self.min_confidence == 0 else set()
        return self.is_checked and self.checks.keys() <= _OF_FORM | only_ranks

    @property
    def label_fields(self) -> list[str]:
        """The fields of its schemas that are an `enum` or a boolean."""
        return [name for name, rules in self.fields.items() if schemas.is_label(rules)]

    @property
    def fields(self) -> dict[str, list[dict[str, Any]]]:
        return {x: rules for each in self.schemas for x, rules in schemas.leaf_fields(each).items()}

    @property
    def checks_read_the_row(self) -> bool:
        """Whether a check may depend on any of a row's columns."""
        return bool(self.check or self.python_check)

    @property
    def asks_certainty(self) -> bool:
        return self.min_confidence is not None or self.agree is not None

    def without_certainty(self) -> "Task":
        return self.changed(min_confidence=None, agree=None) if self.asks_certainty else self

    def with_checks(self, new: Mapping[str, Any]) -> "Task":
        added = {
            field: (*getattr(self, field), *(x for x in rules if x not in getattr(self, field)))
            for field, rules in new.items()
            if field in LISTED_FIELDS
        }
        return self.changed(**{**new, **added})

    def with_checks_of(self, other: "Task") -> "Task":
        return self.changed(
            **{x: getattr(other, x) for x in (*CHECK_FIELDS.values(), "compare", "parse_as")}
        )

    def without_checks(self, ids: Container[str]) -> "Task":
        changes: dict[str, Any] = {}
        for name, rules in self.checks.items():
            kept = tuple(rule for rule in rules if check_id(name, rule) not in ids)
            if len(kept) < len(rules):
                changes[CHECK_FIELDS[name]] = kept or getattr(BLANK, CHECK_FIELDS[name])
        return self.changed(**changes)

    def rechecked(self, new: Mapping[str, Any], unmet: Container[str], *, by_kind: bool) -> "Task":
        """With the `new` checks in place of the `unmet` ones.

        `protect` is never replaced, and by itself replaces nothing. With `by_kind`, a new check
        of a kind that the task has is taken to mend that kind, and replaces no other.
        """
        given = BLANK.changed(**new).checks.keys() - {"protect"}
        own = self.checks.keys() - {"protect"}
        kinds = (own & given if by_kind else None) or own
        ids = (check_id(name, rule) for name in kinds for rule in self.checks[name])
        return self.without_checks([x for x in ids if given and x in unmet]).with_checks(new)

    @property
    def is_checked(self) -> bool:
        """Whether an answer can be accepted. `protect` can only reject one."""
        return bool(self.checks.keys() - {"protect"})

    @staticmethod
    def rewritten(data: Mapping[str, Any], rewrite: Callable[[str], str]) -> dict[str, Any]:
        """A task's data, with all its text rewritten. Names and paths are left as they are."""
        return {name: x if name in _NAMES else _rewritten(x, rewrite) for name, x in data.items()}

    @property
    def fingerprint(self) -> str:
        """What makes two tasks the same work. Limits, such as the output cap, are left out.

        Keys are stored with this. So it takes the task as it was given, and a new field may count
        only when it is set, or an upgrade would buy every row again.
        """
        compared = {"compare": list(self.compare)} if self.agree and self.compare else {}
        return self._digest_with(self.checks | compared)

    @property
    def question(self) -> str:
        """What a model is asked. It is the fingerprint, less the checks that no model is shown."""
        shown = _SHOWN_IN_A_REPOSITORY if self.repo else _SHOWN
        return self._digest_with({x: rules for x, rules in self.checks.items() if x in shown})

    def _digest_with(self, checks: dict[str, list[Any]]) -> str:
        files = [file.identity for file in self.files if not file.implied]
        work: list[Any] = [self.prompt, self.system, files, checks, self.repo, self.write]
        if self.examples or self.edit:
            work += [[(each.input, each.output) for each in self.examples], list(self.edit)]
        return digest(work)[:32]


class TaskFields(Task):
    """Any subset of a task's fields, with those that say where it should run."""

    prompt: str = ""
    cwd: str = ""
    system_file: Annotated[str | None, _input("Read the system prompt from this file.", "FILE")] = (
        None
    )
    key: Annotated[
        Annotated[str, AfterValidator(one_line)] | None,
        Option("A name for this work, so that running it again pays for nothing twice.", "KEY"),
    ] = None
    tier: Annotated[
        str | None, _route("Start on this tier, or use `auto` to go by the task's size.", "TIER")
    ] = None
    mode: Annotated[
        str | None, _route("Use one of the registry's named sets of limits.", "NAME")
    ] = None
    auto_route: Annotated[bool, _route("Start on the cheapest lane that scores well.")] = False

    @property
    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}


FIELDS = tuple(field.alias or name for name, field in Task.model_fields.items())
OPTIONS = {
    field.alias or name: option
    for name, field in TaskFields.model_fields.items()
    for option in field.metadata
    if isinstance(option, Option)
}
BLANK = Task.model_construct(prompt="", cwd="")
