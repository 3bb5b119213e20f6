"""What a key runs: a job, its steps and its rows. They outlive any one run."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote_to_bytes

from ladder.domain.homes import home
from ladder.domain.records import Chain, ChainKind, Dispatch, Status, new_id
from ladder.domain.task import BLANK, Task, TaskFields, digest
from ladder.support.data_files import column_name

Format = Literal["csv", "workbook", "lines", "array", "parquet", "mappings", "each"]
MISREAD = (
    "{} came from text that an earlier ladder read differently, and perhaps wrongly. Nothing is "
    "bought again unless you add --ask-again"
)


WORDS = "words"


class Proposal(NamedTuple):
    """An answer from a step's student."""

    text: str
    examples: int  # the paid answers and corrections that it had learned from


class Condition(NamedTuple):
    """One line of a step's `where`."""

    name: str  # a column, an earlier answer, or the item
    values: list[str]
    is_negated: bool = False


class Link(NamedTuple):
    """How a job file's step depends on the row and on earlier steps."""

    name: str
    uses: list[str]  # the earlier answers, and the parts of the item, that its text names
    where: list[Condition]
    for_each: str | None
    needs_a_claim: bool
    has_schema: bool
    fields: list[str]  # those that its schema names
    is_free_text: bool
    learn: str | None = None  # `WORDS`, or its student's model: a hub's name or an absolute path

    @property
    def alias(self) -> str:
        """Its name as a placeholder has it."""
        return column_name(self.name)


class Job(NamedTuple):
    """A batch is a job of one step. A job file's job holds only the input's rows, and each of its
    steps is a batch that has it as its `parent`.
    """

    key: str
    # Goes up with each run, and with each verdict of a person. A plan is stored only if the job is
    # still as the planner saw it.
    revision: int = 0
    parent: str | None = None
    file: str | None = None  # its job file, as user@host:file:///path
    links: Sequence[Link] = ()

    @property
    def local_file(self) -> Path | None:
        """None if the job has no file, or has it on another host."""
        if not (self.file and self.file.startswith(prefix := f"{home()}:file://")):
            return None
        return Path(os.fsdecode(unquote_to_bytes(self.file.removeprefix(prefix))))

    @property
    def former_folder(self) -> Path | None:
        """The folder that its file was in, if that is gone or only a link stands in its place."""
        folder = self.local_file and self.local_file.parent
        return folder if folder and (folder.is_symlink() or not folder.exists()) else None


class Step(NamedTuple):
    """How a row becomes a task. Changing any of it makes a new version, and rows keep theirs."""

    task_file: TaskFields  # a row's own fields go over these
    flags: TaskFields  # and these go over the row's
    format: Format
    source: str | None  # the file or folder, as it was typed
    cwd: str
    id_column: str | None = None
    data_only: bool = False
    encoding: str | None = None
    split_pages: int | None = None
    split_chars: int | None = None
    text_columns: Sequence[str] = ()  # of a DataFrame, which stay text however they look

    @property
    def question(self) -> str:
        """Stays the same for as long as the models are asked the same of every row."""
        return digest([self.task_file.question, self.flags.question])[:32]


@dataclass(slots=True)
class Row:
    """One row of a job's input, as it was last listed."""

    key: str
    position: int | None  # None once it has left the input
    data: str | None  # its columns as JSON, until they are pruned
    digest: str | None  # of its columns
    fingerprint: str | None  # of its task
    attached: str = ""  # a digest of the files that are its own
    step: int | None = None
    skipped: str | None = None  # why it is not sent

    @property
    def columns(self) -> dict[str, Any]:
        return json.loads(self.data) if self.data else {}

    def content(self, reads: Iterable[str]) -> str:
        """A digest of the row's own text: its files, and the columns that a prompt `reads`."""
        cells = cells_of(self.columns)
        return digest([[cells.get(name) for name in reads], self.attached])[:32]


def cells_of(columns: Mapping[str, Any]) -> dict[str, str]:
    """Alike for a CSV and a workbook, in any order and spelling of the header."""
    return {
        column_name(name): value if isinstance(value, str) else json.dumps(value)
        for name, value in columns.items()
    }


def file_of_a_part(key: str) -> str:
    return re.sub(r"#(pages=[\d-]+|part=\d+)$", "", key)


def row_digest(data: str) -> str:
    return digest_of_cells(cells_of(json.loads(data)))


def digest_of_cells(cells: Mapping[str, str]) -> str:
    """It is stored, so it must never change."""
    return hashlib.sha256(json.dumps(sorted(cells.items())).encode()).hexdigest()[:32]


class FirstReading(NamedTuple):
    """A task as ledger formats 1 and 2 had it, whose releases read some files differently."""

    fingerprint: str
    was_misread: bool


class Submission(NamedTuple):
    """A task that has been validated and routed, and is ready to start a chain."""

    task: Task
    tier: str
    key: str | None = None
    mode: str | None = None
    route: str | None = None  # why this tier, where ladder chose it
    kind: ChainKind = "task"
    origin: str | None = None  # the real path of the file that a row was made from
    tier_was_asked: bool = False
    reads: tuple[str, ...] = ()  # the row's columns that a model is shown
    content: str | None = None  # `Row.content` of those
    first_reading: FirstReading | None = None

    def is_stored_as(self, fingerprint: str, question: str | None) -> bool:
        """Whether an old chain, which has no `question`, is this task as it was first read."""
        first = self.first_reading
        return bool(first and question is None and first.fingerprint == fingerprint)

    def adopt(self, chain: Chain) -> None:
        """From now on the old chain is known by today's reading, so any later edit is noticed."""
        chain.fingerprint, chain.question = self.task.fingerprint, self.task.question
        chain.reads, chain.content = self.reads, self.content

    def new_chain(self, registry: Path, batch: str = "") -> Chain:
        task = self.task
        chain = Chain(
            registry=str(registry),
            task_class=task.task_class,
            fingerprint=task.fingerprint,
            question=task.question,
            kind=self.kind,
            batch=batch,
            key=self.key,
            mode=self.mode,
            origin=self.origin,
            reads=self.reads,
            content=self.content,
            home=home(),
            dispatches=[Dispatch(new_id(), None, self.tier, task)],
        )
        if self.route:
            chain.note(chain.dispatches[0], "routed", self.route)
        return chain


def placeholder(batch: str, key: str | None, skipped: str | None = None) -> Chain:
    """Stands for a row that has not started, or is skipped. It is never saved."""
    dispatch = Dispatch("", None, "", BLANK)
    if skipped:
        dispatch.status, dispatch.reasons = Status.SKIPPED, (skipped,)
    return Chain("", "", "", batch=batch, key=key, dispatches=[dispatch])
