"""From the arguments of one `dispatch` or `batch` to the submissions that they ask for."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ladder.domain.fields import as_list
from ladder.domain.progress import Progress
from ladder.domain.submission import Submission
from ladder.domain.task import Task
from ladder.errors import Unreadable, UsageError
from ladder.jobs.fields import Fields, Reader, combine, task_of
from ladder.jobs.outputs import OutputPattern
from ladder.jobs.preflight import (
    beyond_every_tier,
    require_able,
    require_one_root,
    require_runnable,
)
from ladder.jobs.repo_files import RepoFiles
from ladder.jobs.rows import InputOptions, InputRow, RowReader
from ladder.jobs.secret_files import Screen, SecretFiles
from ladder.provider_registry.registry import Registry
from ladder.routing.entry import EntryRouter
from ladder.store.store import Store

if TYPE_CHECKING:
    from ladder.jobs.batch import Batch

FilePath = str | os.PathLike[str]
Rows = FilePath | Iterable[Mapping[Any, Any]]
_LONGEST_PATH = 1000
_FOR_A_BATCH = ("sheet", "id_column", "data_only")
_TAKEN_FOR_FILES = {
    "prompt": "Pipe the file in, or attach it with -f",
    "system": "Use --system-file",
    "rubric": 'Use --rubric "$(cat FILE)"',
}
Piped = str | Callable[[], str]


class Intake:
    def __init__(
        self,
        registry: Registry,
        store: Store,
        progress: Progress,
        task_file: FilePath | None,
        given: Mapping[str, Any],
        is_batch: bool,
    ) -> None:
        self._registry, self._store, self._progress = registry, store, progress
        self._router = EntryRouter(registry, store, progress.warn)
        self._reading = InputOptions(**{x: given[x] for x in InputOptions._fields if x in given})
        given = {name: value for name, value in given.items() if name not in InputOptions._fields}
        # Beside a batch, --encoding is that of its input, and not of a file that all rows share.
        encoding = None if is_batch else self._reading.encoding or "utf-8"
        self._reader = Reader(encoding, given.get("repo"))
        self.screen: Screen = SecretFiles([store.folder, *registry.own_files]).why_withheld
        self._repo_files = RepoFiles(lambda *x: self.screen(*x), progress.warn, self._reader.share)
        self._from_file = self._reader.task_file(Path(task_file)) if task_file else {}
        self._given = self._reader.flags(given)
        for layer in (self._from_file, self._given):
            self._reader.share(layer.get("examples"), layer.get("system"))
        self._fields = combine(self._from_file, self._given)
        self._instruction: str | None = self._fields.get("prompt")
        self.key: str | None = self._fields.get("key")
        self.mode: str | None = self._fields.get("mode")
        self._warn_of_likely_slips()

    def _warn_of_likely_slips(self) -> None:
        fields, warn = self._fields, self._progress.warn
        for name, remedy in _TAKEN_FOR_FILES.items():
            for text in as_list(fields.get(name, ())):
                if len(text) < _LONGEST_PATH and "." in text and os.path.isfile(text):
                    warn(f"the {name} is the text {text!r}, not that file's content. {remedy}")
        if "system" in fields and not fields["system"].strip():
            warn("the system text is empty")
        for file in fields.get("files", ()):
            if not (file.content.strip() or file.original or file.path in self._reader.unreadable):
                warn(f"{file.path} is empty")

    def single(self, piped: Piped | None = None) -> Submission:
        if needy := next((x for x in _FOR_A_BATCH if getattr(self._reading, x)), None):
            raise UsageError(f"--{needy.replace('_', '-')} is about a batch. Add --batch FILE.")
        fields = self._without_unreadable(self._fields)
        if text := piped() if callable(piped) else piped:
            if not isinstance(text, str):
                raise UsageError(f"piped should be text, and not {type(text).__name__}.")
            instruction = self._instruction
            fields["prompt"] = f"{text.rstrip()}\n\n{instruction}" if instruction else text
        return self._submission(fields)

    @contextlib.contextmanager
    def batch(self, rows: Rows | None, each: FilePath | None) -> Iterator["Batch"]:
        """Every row is validated before the first is run. The key names the batch, not a row."""
        from ladder.jobs.batch import Batch

        if (rows is None) == (each is None):
            raise UsageError("--batch and --each are two ways to give a batch. Use one.")
        if "{{" in (self.key or ""):
            self._progress.warn(
                f"--key names the whole batch, so it is called {self.key!r} as typed. "
                "A row's own key comes from its `key` column"
            )
        output = OutputPattern(self._fields["output"]) if "output" in self._fields else None
        source_file = isinstance(rows, str | os.PathLike) and os.path.realpath(rows)

        def submission_of(row: InputRow) -> Submission:
            fields = row.fields
            if output:
                path = fields.get("output") if each else None
                path = path or output.of_row(row.place, row.data, fields.get("key"))
                if source_file and os.path.realpath(path) == source_file:
                    raise UsageError(f"--output would overwrite the input {path}. Name a folder.")
                fields = fields | {"output": path, "output_root": output.root}
            return self._submission(fields)

        with contextlib.closing(Batch(self._reader.is_shared)) as batch:
            batch.fill(self._rows(rows, each, output), submission_of, self._progress)
            self._skip(batch.unreadable)
            source = each if rows is None else rows
            if isinstance(source, str | os.PathLike) and not batch:
                raise UsageError(f"{os.fspath(source)} has no tasks. Check the path.")
            yield batch

    def _rows(
        self, rows: Rows | None, each: FilePath | None, output: OutputPattern | None
    ) -> Iterator[InputRow]:
        shared, flags = (
            self._without_unreadable({x: layer[x] for x in layer if x not in ("key", "output")})
            for layer in (self._from_file, self._given)
        )
        if rows is not None:
            reader = RowReader(shared, flags, self._reader, self._reading, self._progress)
            if isinstance(rows, str | os.PathLike):
                return reader.of_file(os.fspath(rows))
            return reader.of_mappings(rows)
        if not self._instruction:
            raise UsageError("--each needs a PROMPT that says what to do with each file.")
        from ladder.jobs.each import Folder

        known = self._store.batches.origins(self.key) if self.key else {}
        return Folder(os.fspath(each or ""), output, self.screen).rows(
            combine(shared, flags),
            self._reader,
            self._reading.encoding or "utf-8",
            known,
            self._progress,
        )

    def _without_unreadable(self, fields: Fields) -> Fields:
        """For the files that were named outright. A row with a file of its own goes whole."""
        if not (files := fields.get("files")):
            return dict(fields)
        tags = task_of(self._fields, self._instruction)
        faults = {file.path: self._faults(tags.changed(files=(file,))) for file in files}
        self._skip([fault for found in faults.values() for fault in found])
        return fields | {"files": tuple(file for file in files if not faults[file.path])}

    def _faults(self, task: Task) -> list[str]:
        known = self._reader.unreadable
        damaged = [known[file.path] for file in task.files if file.path in known]
        return damaged + beyond_every_tier(task, self._registry)

    def _skip(self, faults: list[str]) -> None:
        if faults and not self._reading.skip_unreadable:
            raise Unreadable(faults)
        for fault in dict.fromkeys(faults):
            self._progress.warn(f"skipped: {fault}")

    def _submission(self, fields: Fields) -> Submission:
        task, mode = task_of(fields, self._instruction), fields.get("mode")
        if faults := task.files and self._faults(task):
            raise Unreadable(faults)
        require_runnable(task, self._registry)
        if task.repo:
            require_one_root(task)
            task = self._repo_files.added_to(task)
        asked, auto_route = fields.get("tier"), fields.get("auto_route", False)
        tier, route = self._router.choose(task, asked, mode, auto_route)
        require_able(task, self._registry, tier)
        return Submission(task, tier, fields.get("key"), mode, route, tier_was_asked=bool(asked))
