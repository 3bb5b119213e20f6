"""The options that describe a task. Each has the name of a task file's field."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ladder.cli.options import Encoding, Sheet, option

Text = str | None
Texts = list[str] | None
_input = partial(option, panel="Input")
_call = partial(option, panel="The call")
_check = partial(option, panel="Checks (repeatable; all run)")
_route = partial(option, panel="Routing")
_code = partial(option, panel="Coding work")


@dataclass(eq=False, repr=False)
class Source:
    prompt: Annotated[
        Text, typer.Argument(metavar="PROMPT", help="What to do.", show_default=False)
    ] = None
    task: Annotated[Path | None, _input(value="FILE", help="These options, as YAML or JSON.")] = (
        None
    )
    batch: Annotated[
        Text, _input(value="FILE", help="A task per row of CSV, xlsx or JSON; - is stdin.")
    ] = None
    each: Annotated[Text, _input(value="PATH", help="A task per file of a folder or glob.")] = None
    no_stdin: Annotated[bool, _input("--no-stdin", help="Do not read piped stdin.")] = False

    sheet: Sheet = None
    encoding: Encoding = None
    id_column: Annotated[Text, _input(value="NAME", help="The column that names a row.")] = None
    data_only: Annotated[bool, _input("--data-only", help="Take no column as an option.")] = False
    skip_unreadable: Annotated[
        bool, _input("--skip-unreadable", help="Go on without files that cannot be read.")
    ] = False

    @property
    def reading(self) -> dict[str, Any]:
        names = ("sheet", "encoding", "id_column", "data_only", "skip_unreadable")
        return {name: getattr(self, name) for name in names}

    @property
    def is_batch(self) -> bool:
        return self.batch is not None or self.each is not None


@dataclass(eq=False, repr=False)
class Checks:
    equals: Annotated[Texts, _check(value="TEXT", help="The whole answer, trimmed.")] = None
    contains: Annotated[Texts, _check(value="TEXT", help="Must be in the answer.")] = None
    not_contains: Annotated[Texts, _check(value="TEXT", help="Must not be in it.")] = None
    regex: Annotated[Texts, _check(value="PATTERN", help="Must match somewhere in it.")] = None
    schema: Annotated[Texts, _check(value="FILE", help="A JSON Schema that it must fit.")] = None
    choices: Annotated[Text, _check(value="A,B,C", help="It must be one of these labels.")] = None
    in_source: Annotated[
        Texts, _check(value="FIELD", help="Its value must occur in the prompt or files.")
    ] = None
    min_confidence: Annotated[
        float | None, _check(value="P", help="The least probability, from logprobs.")
    ] = None
    agree: Annotated[int | None, _check(value="N", help="N answers must be the same.")] = None
    compare: Annotated[Texts, _check(value="FIELD", help="Agree in these fields only.")] = None
    check: Annotated[
        Texts, _check(value="COMMAND", help="Gets the answer on stdin; exit 0 passes.")
    ] = None
    rubric: Annotated[Texts, _check(value="TEXT", help="A criterion for the grader tier.")] = None
    file_exists: Annotated[Texts, _check(value="PATH", help="Must exist afterwards.")] = None
    protect: Annotated[Texts, _check(value="GLOB", help="Files that must not change.")] = None
    check_timeout: Annotated[
        float | None, _check(value="SECONDS", help="For each check; 300 by default.")
    ] = None


@dataclass(eq=False, repr=False)
class Work:
    file: Annotated[
        Texts, _input("--file", "-f", value="FILE", help="Attach text, an image, a PDF or a docx.")
    ] = None
    system: Annotated[Text, _input("--system", "-s", value="TEXT", help="System text.")] = None
    system_file: Annotated[Text, _input(value="FILE", help="System text, from a file.")] = None
    examples: Annotated[
        Text, _input(value="FILE", help="Rows of `input` and `output`, sent as earlier turns.")
    ] = None
    effort: Annotated[Text, _call(value="LEVEL", help="Reasoning: none, low, medium or high.")] = (
        None
    )
    extract: Annotated[
        bool, _call("--extract", "-x", help="The answer is the first fenced block.")
    ] = False
    max_tokens: Annotated[int | None, _call(value="N", help="The output cap.")] = None
    timeout: Annotated[float | None, _call(value="SECONDS", help="For each call.")] = None
    temperature: Annotated[float | None, _call(value="T", help="From 0 to 2.")] = None
    mode: Annotated[Text, _route(value="NAME", help="One of the registry's modes.")] = None
    task_class: Annotated[Text, _route(value="CLASS", help="Overrule the classifier.")] = None
    tag: Annotated[Texts, _route(value="NAME", help="For the registry's constraints.")] = None
    repo: Annotated[Text, _code(value="PATH", help="Work in fresh worktrees of it.")] = None
    setup: Annotated[Texts, _code(value="COMMAND", help="Prepares each worktree; repeatable.")] = (
        None
    )
    edit: Annotated[
        Texts, _code(value="GLOB", help="Send these files, and take edits to them.")
    ] = None
    write: Annotated[Text, _code(value="PATH", help="Put the answer at this path there.")] = None
    read_only: Annotated[bool, _code("--read-only", help="No file is to change.")] = False


@dataclass(eq=False, repr=False)
class Handling:
    output: Annotated[
        Text,
        _call(
            "--output",
            "-o",
            value="FILE",
            help="Write the answer here; in a batch, `out/{{path}}`.",
        ),
    ] = None
    key: Annotated[
        Text, _call(value="KEY", help="Makes it repeatable: nothing is paid for twice.")
    ] = None
    tier: Annotated[Text, _route(value="TIER", help="An entry tier, or `auto`.")] = None
    auto_route: Annotated[
        bool, _route("--auto-route", help="Start on the cheapest lane that scores well.")
    ] = False
    irreversible: Annotated[bool, _route("--irreversible", help="Review as strict.")] = False
    apply: Annotated[bool, _code("--apply", help="Apply the patch once it is accepted.")] = False
