"""The fields of a task as Python keywords, so that an editor and a type checker know them."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from enum import Enum
from typing import Any, TypedDict

from pydantic import BaseModel

from ladder.domain.fields import Effort, TaskClass
from ladder.jobs.reader import FilePath

Text = str | int | float | date | Enum | os.PathLike[str]
Texts = Text | Iterable[Text]
Verdict = bool | str | None
CheckFunction = Callable[[str], Verdict] | Callable[[str, dict[str, Any]], Verdict]
Schema = type[BaseModel] | Mapping[str, Any] | FilePath
Paths = FilePath | Iterable[FilePath]


class CheckKeywords(TypedDict, total=False):
    equals: Texts | None
    contains: Texts | None
    not_contains: Texts | None
    regex: str | Iterable[str] | None
    schema: Schema | Sequence[Schema] | None
    check: str | CheckFunction | Sequence[str | CheckFunction] | None
    file_exists: Paths | None
    protect: Paths | None
    rubric: str | Iterable[str] | None
    choices: Texts | None
    in_source: str | Iterable[str] | None
    min_confidence: float | None
    agree: int | None
    compare: str | Iterable[str] | None
    check_timeout: float | None


class AskingKeywords(CheckKeywords, total=False):
    system: str | None
    system_file: FilePath | None
    examples: FilePath | Sequence[Mapping[str, str]] | None
    files: Paths | None
    extract: bool
    max_tokens: int | None
    effort: Effort | None
    timeout: float | None
    temperature: float | None
    task_class: TaskClass | None
    tags: str | Iterable[str] | None
    irreversible: bool
    mode: str | None
    repo: FilePath | None
    setup: str | Sequence[str] | None
    write: FilePath | None
    edit: Paths | None
    read_only: bool
    sheet: str | None
    encoding: str | None
    id_column: str | None
    data_only: bool
    skip_unreadable: bool
    split_pages: int | None
    split_chars: int | None


class TaskKeywords(AskingKeywords, total=False):
    """A trial chooses its own lanes and keeps no answer, so it has none of these."""

    key: str | None
    output: FilePath | None
    tier: str | None
    auto_route: bool
    apply: bool
