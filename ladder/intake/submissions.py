"""From the arguments of one `dispatch` or `batch` to the submissions that they ask for."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ladder.domain.fields import as_list
from ladder.domain.progress import Progress
from ladder.domain.submission import Submission
from ladder.errors import UsageError
from ladder.intake.fields import Fields, Reader, combine, task_of
from ladder.intake.preflight import require_runnable
from ladder.provider_registry.registry import Registry
from ladder.routing.entry import EntryRouter
from ladder.store.store import Store

if TYPE_CHECKING:
    from ladder.intake.batch import Batch

FilePath = str | os.PathLike[str]
Rows = FilePath | Iterable[Mapping[Any, Any]]
_LONGEST_PATH = 1000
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
    ) -> None:
        self._registry, self._store, self._progress = registry, store, progress
        self._reader, self._router = Reader(), EntryRouter(registry, store, progress.warn)
        self._from_file = self._reader.task_file(Path(task_file)) if task_file else {}
        self._given = self._reader.flags(given)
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
        for file in fields.get("files", ()):
            if not file.content.strip():
                warn(f"{file.path} is empty")

    def single(self, piped: Piped | None = None) -> Submission:
        fields = dict(self._fields)
        if text := piped() if callable(piped) else piped:
            instruction = self._instruction
            fields["prompt"] = f"{text.rstrip()}\n\n{instruction}" if instruction else text
        return self._submission(fields)

    @contextlib.contextmanager
    def batch(self, rows: Rows | None, each: FilePath | None) -> Iterator["Batch"]:
        """Every row is validated before the first is run. The key names the batch, not a row."""
        from ladder.intake.batch import Batch
        from ladder.intake.each import rows_of_paths
        from ladder.intake.rows import rows_of_file, rows_of_mappings

        if "output" in self._fields:
            raise UsageError("one --output cannot hold a whole batch. Use `ladder results KEY`.")
        if (rows is None) == (each is None):
            raise UsageError("--batch and --each are two ways to give a batch. Use one.")
        if "{{" in (self.key or ""):
            self._progress.warn(
                f"--key names the whole batch, so it is called {self.key!r} as typed. "
                "A row's own key comes from its `key` column"
            )
        shared, flags = (
            {name: value for name, value in layer.items() if name != "key"}
            for layer in (self._from_file, self._given)
        )
        if isinstance(rows, str | os.PathLike):
            name = os.fspath(rows)
            found = rows_of_file(name, shared, flags, self._reader, self._progress.note)
        elif rows is not None:
            name, found = "", rows_of_mappings(rows, shared, flags, self._reader)
        elif self._instruction:
            name = os.fspath(each or "")
            known = self._store.batches.origins(self.key) if self.key else {}
            found = rows_of_paths(name, combine(shared, flags), self._reader, known, self._progress)
        else:
            raise UsageError("--each needs a PROMPT that says what to do with each file.")
        with contextlib.closing(Batch(self._reader.is_shared)) as batch:
            batch.fill(found, self._submission, self._progress)
            if name and not batch:
                raise UsageError(f"{name} has no tasks. Check the path.")
            yield batch

    def _submission(self, fields: Fields) -> Submission:
        task, mode = task_of(fields, self._instruction), fields.get("mode")
        require_runnable(task, self._registry)
        asked, auto_route = fields.get("tier"), fields.get("auto_route", False)
        tier, route = self._router.choose(task, asked, mode, auto_route)
        return Submission(task, tier, fields.get("key"), mode, route, tier_was_asked=bool(asked))
