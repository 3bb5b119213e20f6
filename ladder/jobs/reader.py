"""From the arguments of one command to the validated tasks that they ask for."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ladder.checks.matcher import Matcher
from ladder.documents import marks
from ladder.documents.attachments import WEB_PAGES, as_a_browser_shows
from ladder.documents.reading_process import DocumentReader
from ladder.domain.fields import as_list
from ladder.domain.homes import Site
from ladder.domain.jobs import FirstReading, Format, Row, Step, Submission
from ladder.domain.progress import Progress
from ladder.domain.records import shown_key
from ladder.domain.task import Task, TaskFields
from ladder.errors import Unreadable, UsageError
from ladder.jobs.fields import Fields, Reader, combine, task_of
from ladder.jobs.output_files import OutputFiles
from ladder.jobs.preflight import (
    as_far_as_readable,
    beyond_every_tier,
    keeps_markup,
    require_able,
    require_no_secret,
    require_one_root,
    require_runnable,
)
from ladder.jobs.repo_files import RepoFiles
from ladder.jobs.rows import InputOptions, InputRow, LoadedRows, RowReader, of_a_frame, records_of
from ladder.jobs.secret_files import Screen, SecretFiles
from ladder.jobs.template import OutputPattern, Template
from ladder.lanes.request import HOLDS_A_KEY
from ladder.provider_registry.registry import Registry
from ladder.routing.entry import EntryRouter
from ladder.store.store import Store
from ladder.support.data_files import Document, parse_json
from ladder.support.files import file_id

if TYPE_CHECKING:
    from ladder.documents.records import RecordFile
    from ladder.jobs.batch import Batch
    from ladder.jobs.each import Folder

FilePath = str | os.PathLike[str]


class Frame(Protocol):
    """A pandas or Polars DataFrame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Rows = FilePath | Iterable[Mapping[Any, Any]] | Frame
Piped = str | Callable[[], str]

_LONGEST_PATH = 1000
_FOR_A_BATCH = ("sheet", "id_column", "data_only")
_SPLITS = ("split_pages", "split_chars")
_ABOUT_HTML = (
    "only the visible text of an HTML file is sent. To send its tags too, pipe it in, or write the "
    "answer to an .html file"
)
_TAKEN_FOR_FILES = {
    "prompt": "Pipe the file in, or attach it with -f",
    "system": "Use --system-file",
    "rubric": 'Use --rubric "$(cat FILE)"',
}


class Services(NamedTuple):
    """What one command's reader, planner and runner all work with."""

    registry: Registry
    store: Store
    progress: Progress
    files: OutputFiles
    matcher: Matcher
    documents: DocumentReader
    site: Site

    @property
    def secret_files(self) -> SecretFiles:
        return SecretFiles([self.store.folder, *self.registry.own_files])


class JobReader:
    def __init__(
        self,
        services: Services,
        task_file: FilePath | Document | None,
        given: Mapping[str, Any],
        *,
        is_batch: bool,
        screen: Screen | None = None,
        folder: str = "",
    ) -> None:
        """Paths start at `folder`, and checks run there."""
        self._services, self.registry, self._folder = services, services.registry, folder
        self._progress, self._cwd = services.progress, os.path.abspath(folder)
        self._router = EntryRouter(services.registry, services.store, services.progress.warn)
        self._options = InputOptions(**{x: given[x] for x in InputOptions._fields if x in given})
        given = {name: value for name, value in given.items() if name not in InputOptions._fields}
        # Beside a batch, --encoding is that of its input, and not of a file that all rows share.
        encoding = None if is_batch else self._options.encoding or "utf-8"
        self.reader = Reader(encoding, given.get("repo"), services.documents.convert, folder)
        self.inputs = self.reader.inputs
        self._said: set[str] = set()
        self._is_from_the_ledger = False
        for name in _SPLITS:
            value = getattr(self._options, name)
            if value is not None and not (type(value) is int and value > 0):
                raise UsageError(f"--{name.replace('_', '-')} should be a whole number, 1 or more.")
        self._screen = screen or services.secret_files.why_withheld
        self._repo_files = RepoFiles(self._screen, self._progress.warn, self.reader.share)
        self._is_a_step = isinstance(task_file, Document)
        if isinstance(task_file, Document):
            from_file = self.reader.layer(task_file)
        else:
            from_file = self.reader.task_file(Path(task_file)) if task_file else {}
        self._use(from_file, self.reader.flags(given))
        self.own_prompt: str | None = from_file.get("prompt")  # the task file's
        self.key: str | None = self.fields.get("key")
        require_no_secret(self.key, self.registry)
        self.mode: str | None = self.fields.get("mode")
        self._warn_of_likely_slips()

    def require_key(self, **switches: bool) -> None:
        if self.key is None and (name := next((x for x, is_on in switches.items() if is_on), None)):
            raise UsageError(
                f"--{name.replace('_', '-')} is about work that has run before. Give its --key."
            )

    def single(self, piped: Piped | None = None) -> Submission:
        if needy := next((x for x in _FOR_A_BATCH if getattr(self._options, x)), None):
            raise UsageError(f"--{needy.replace('_', '-')} is about a batch. Add --batch FILE.")
        self._require_no_split()
        fields = self._without_unreadable(self.fields)
        if columns := Template(self.fields).required:
            self._progress.warn(
                f"{{{{{min(columns)}}}}} is sent as it is typed, since this is a single task. To "
                "fill it from each row of a table, give the table with --batch FILE"
            )
        if text := piped() if callable(piped) else piped:
            if not isinstance(text, str):
                raise UsageError(f"piped should be text, and not {type(text).__name__}.")
            instruction = self.fields.get("prompt")
            fields["prompt"] = f"{text.rstrip()}\n\n{instruction}" if instruction else text
            self._stdin_is_an_input()
        submission = self._submission(fields)
        task = submission.task
        texts = (task.prompt, task.system or "", *(file.content for file in task.files))
        if any(map(self.registry.secrets.has_a_real_key, texts)):
            raise UsageError(f"{HOLDS_A_KEY}.")
        if task.output:
            self._services.files.require_answer_path(Path(task.output), None, self.inputs)
        return submission

    @contextlib.contextmanager
    def batch(self, rows: Rows | LoadedRows | None, each: FilePath | None) -> Iterator["Batch"]:
        """Every row is validated before the first is run. The key names the batch, not a row."""
        from ladder.documents.records import require_few_enough

        if (rows is None) == (each is None):
            raise UsageError("--batch and --each are two ways to give a batch. Use one.")
        if rows is not None:
            self._require_no_split()
        if "{{" in (self.key or ""):
            self._progress.warn(
                f"--key names the whole batch, so it is called {self.key!r} as typed. "
                "A row's own key comes from its `key` column"
            )
        self.drop_unreadable_files()
        self.output_pattern()  # a bad one is refused before the input is read
        rows = of_a_frame(rows) or rows
        with contextlib.ExitStack() as stack:
            if rows is None:
                step = self.step("each", os.fspath(each or ""))
                given = self._files_of(step)
            elif isinstance(rows, LoadedRows):
                step = self.step(rows.format, rows.source)._replace(text_columns=rows.text_columns)
                given = RowReader(step, self.reader, self._progress).rows(rows.name, rows.records)
            elif isinstance(rows, str | os.PathLike):
                file = stack.enter_context(self.record_file(source := os.fspath(rows)))
                step = self.step(file.format, source)
                reader = RowReader(step, self.reader, self._progress)
                given = reader.rows(file.name, file.records(reader.header))
            else:
                require_few_enough(len(rows) if isinstance(rows, Sized) else 0, "the batch")
                step = self.step("mappings", None)
                given = RowReader(step, self.reader, self._progress).rows("", records_of(rows))
            yield stack.enter_context(self.filled(step, given))

    @contextlib.contextmanager
    def filled(self, step: Step, rows: Iterable[InputRow]) -> Iterator["Batch"]:
        from ladder.jobs.batch import Batch

        root = output.root if (output := self.output_pattern()) else None
        with contextlib.closing(Batch(step, self.reader.is_shared)) as batch:
            batch.fill(rows, self._of_row, self._progress, lists_unreadable=self._is_a_step)
            self.skip(batch.unreadable)
            for path in batch.outputs:
                self._services.files.require_answer_path(Path(path), root, self.inputs)
            yield batch

    def load(self, rows: Rows, columns: Iterable[str] = ()) -> LoadedRows:
        """`columns` are those that a table's header must have, beside the prompt's."""
        from ladder.documents.records import require_few_enough

        if not isinstance(rows, str | os.PathLike):
            require_few_enough(len(rows) if isinstance(rows, Sized) else 0, "the batch")
            return of_a_frame(rows) or LoadedRows("mappings", None, "", list(records_of(rows)))
        with self.record_file(source := os.fspath(rows)) as file:
            header = RowReader(self.step(file.format, source), self.reader, self._progress).header
            return LoadedRows(
                file.format, source, file.name, list(file.records({*header, *columns}))
            )

    def record_file(self, source: str) -> contextlib.closing["RecordFile"]:
        from ladder.documents.records import RecordFile

        options, say = self._options, self._progress.note
        if source == "-":
            self._stdin_is_an_input()
        else:
            source = os.path.join(self._folder, os.path.expanduser(source))
            self.inputs.add(file_id(source))
        encoding = options.encoding or "utf-8"
        return contextlib.closing(
            RecordFile(source, sheet=options.sheet, encoding=encoding, say=say)
        )

    def folder(self, step: Step) -> "Folder":
        from ladder.jobs.each import Folder

        files, output = self._services.files, self.output_pattern()
        return Folder(step, output, files, self._screen, self.reader)

    def of_stored(self, step: Step, rows: Sequence[Row]) -> Iterator[Submission]:
        """The tasks of rows that an earlier run listed. One that is not as it was is left out."""
        self._use(step.task_file.given, step.flags.given)
        self._is_from_the_ledger = True
        self._cwd, by_key = step.cwd, {row.key: row for row in rows}
        if step.format == "each":
            found = ((by_key.get(x.fields["key"]), x) for x in self._files_of(step))
        else:
            records = ((row.key, parse_json(row.data or "{}", row.key)) for row in rows)
            reader = RowReader(step, self.reader, self._progress)
            found = ((by_key[x.place], x) for x in reader.rows(step.source or "", records))
        for row, given in found:
            if row and (submission := self._of_row(given)).task.fingerprint == row.fingerprint:
                content = row.content(given.reads)
                yield submission._replace(
                    key=row.key, origin=given.origin, reads=given.reads, content=content
                )

    def drop_unreadable_files(self) -> None:
        """Of those that every row shares. Raises, unless `--skip-unreadable` was given."""
        self._use(*map(self._without_unreadable, self._layers))

    def _require_no_split(self) -> None:
        if name := next((x for x in _SPLITS if getattr(self._options, x)), None):
            raise UsageError(
                f"--{name.replace('_', '-')} cuts up the files of --each PATH. Use that."
            )

    def _use(self, from_file: Fields, flags: Fields) -> None:
        self._layers, self.fields = (from_file, flags), combine(from_file, flags)
        self._output: OutputPattern | None = None
        for layer in self._layers:
            self.reader.share(layer.get("examples"), layer.get("system"))

    def step(self, format: Format, source: str | None) -> Step:
        from_file, flags = (TaskFields.model_construct(**layer) for layer in self._layers)
        options = self._options
        reading = (options.id_column, options.data_only, options.encoding)
        return Step(
            from_file,
            flags,
            format,
            source,
            self._cwd,
            *reading,
            options.split_pages,
            options.split_chars,
        )

    def output_pattern(self) -> OutputPattern | None:
        if "output" in self.fields and not self._output:
            self._output = OutputPattern(self.fields["output"])
        return self._output

    def _files_of(self, step: Step) -> Iterator[InputRow]:
        if "prompt" not in self.fields:
            raise UsageError("--each needs a PROMPT that says what to do with each file.")
        key = self.fields.get("key")
        known = self._services.store.rows.origins(key) if key else {}
        return self.folder(step).rows(known, self._progress)

    def _of_row(self, row: InputRow) -> Submission:
        fields, output = row.fields, self.output_pattern()
        if row.skipped:
            return Submission(task_of(fields | {"output": None}, "-"), "", fields.get("key"))
        if output:
            path = fields["output"] if row.origin else None
            path = path or output.of_row(row.place, row.data, shown_key(fields.get("key")))
            fields = fields | {"output": path, "output_root": output.root}
        return self._submission(fields, row.first_fields)

    def _submission(self, fields: Fields, first: Callable[[], Fields] | None = None) -> Submission:
        task, mode = task_of(fields, self.fields.get("prompt"), self._cwd), fields.get("mode")
        for name in (fields.get("key"), task.output):
            require_no_secret(name, self.registry)
        if faults := task.files and self._faults(task):
            raise Unreadable(faults)
        if task.files:
            task = self._as_sent(task)
        require_runnable(task, self.registry)
        if not self._is_from_the_ledger:
            self._services.site.was_given(task)
        if task.output and task.check:
            from ladder.checks.programs import scripts

            self.inputs.update(map(file_id, map(self.reader.place, scripts(task.check))))
        if task.repo:
            require_one_root(task)
            task = self._repo_files.added_to(task)
            if task.output:
                self.inputs.update(file_id(Path(task.repo or "", x.path)) for x in task.files)
        asked, auto_route = fields.get("tier"), fields.get("auto_route", False)
        tier, route = self._router.choose(task, asked, mode, auto_route)
        require_able(task, self.registry, tier)
        found = Submission(task, tier, fields.get("key"), mode, route, tier_was_asked=bool(asked))
        return self._with_first_reading(found, first) if self._has_old_chains else found

    def _as_sent(self, task: Task) -> Task:
        files = tuple(as_far_as_readable(file, task, self.registry) for file in task.files)
        if not keeps_markup(vars(task)):
            files = tuple(map(as_a_browser_shows, files))
        if any(x.source_sha256 and x.path.lower().endswith(WEB_PAGES) for x in files):
            self._note_once(_ABOUT_HTML)
        for file in files:
            is_converted = (file.original or file.source_sha256) and not file.needs_vision
            lacking = is_converted and marks.what_is_lacking(file.content)
            if lacking and file.path not in self._said:
                self._said.add(file.path)
                self._progress.warn(f"{file.path} is sent as text, without {lacking}")
        return task.changed(files=files) if files != task.files else task

    def _note_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._progress.note(text)

    @cached_property
    def _has_old_chains(self) -> bool:
        return self.key is not None and self._services.store.rows.has_old_chains(self.key)

    def _with_first_reading(
        self, submission: Submission, first: Callable[[], Fields] | None
    ) -> Submission:
        from ladder.documents.first_readings import as_first_read, differs

        now = submission.task
        texts = {
            x: text for x, text in (first() if first else {}).items() if x in ("prompt", "system")
        }
        files = tuple(as_first_read(file, self._options.encoding) for file in now.files)
        then = now.changed(files=files, **texts)
        pairs = zip(
            (then.prompt, *(x.content for x in files)),
            (now.prompt, *(x.content for x in now.files)),
            strict=True,
        )
        was_misread = any(differs(*pair) for pair in pairs)
        return submission._replace(first_reading=FirstReading(then.fingerprint, was_misread))

    def _stdin_is_an_input(self) -> None:
        """As in `-o notes.txt < notes.txt`."""
        with contextlib.suppress(AttributeError, OSError, ValueError):  # it may be no real file
            self.inputs.add(file_id(sys.stdin.fileno()))

    def _warn_of_likely_slips(self) -> None:
        fields, warn = self.fields, self._progress.warn
        for name, remedy in _TAKEN_FOR_FILES.items():
            for text in as_list(fields.get(name, ())):
                if (
                    len(text) < _LONGEST_PATH
                    and "." in text
                    and os.path.isfile(self.reader.place(text))
                ):
                    warn(f"the {name} is the text {text!r}, not that file's content. {remedy}")
        if "system" in fields and not fields["system"].strip():
            warn("the system text is empty")
        for file in fields.get("files", ()):
            if not (file.content.strip() or file.original or file.path in self.reader.unreadable):
                warn(f"{file.path} is empty")
        is_unused = fields.get("compare") and not fields.keys() & {"agree", "min_confidence"}
        if is_unused and not self._is_a_step:
            warn(
                "--compare changes no check here, since only --agree and --min-confidence use it. "
                "`ladder calibrate` will compare those fields"
            )

    def _without_unreadable(self, fields: Fields) -> Fields:
        """For the files that were named outright. A row with a file of its own goes whole."""
        if not (files := fields.get("files")):
            return dict(fields)
        tags = task_of(self.fields, self.fields.get("prompt"))
        faults = {file.path: self._faults(tags.changed(files=(file,))) for file in files}
        self.skip([fault for found in faults.values() for fault in found])
        return fields | {"files": tuple(file for file in files if not faults[file.path])}

    def _faults(self, task: Task) -> list[str]:
        known = self.reader.unreadable
        damaged = [known[file.path] for file in task.files if file.path in known]
        files = tuple(as_far_as_readable(file, task, self.registry) for file in task.files)
        return damaged + beyond_every_tier(task.changed(files=files), self.registry)

    def skip(self, faults: list[str]) -> None:
        if faults and not self._options.skip_unreadable:
            raise Unreadable(faults)
        for fault in dict.fromkeys(faults):
            self._progress.warn(f"skipped: {fault}")
