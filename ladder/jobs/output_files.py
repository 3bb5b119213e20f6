"""The one way that ladder writes to a path of the operator's.

A file is replaced only if ladder wrote it and nobody has changed it since. Otherwise an answer goes
beside it, and an edited table or report is moved aside first. `--overwrite` lifts that, but never
for ladder's own files.
"""

import hashlib
import itertools
import os
import re
import shlex
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ladder.domain.progress import Progress
from ladder.domain.records import Chain
from ladder.errors import UsageError
from ladder.store.outputs import NO_TABLE, TableFacts, Written
from ladder.store.store import Store
from ladder.support.files import FileId, file_id, require_writable, write_atomically

# An answer is text, and no program would open it under one of these names.
_NOT_TEXT = (
    *(".pdf", ".doc", ".docx", ".odt", ".xls", ".xlsx", ".xlsm", ".ods", ".ppt", ".pptx", ".odp"),
    *(".epub", ".png", ".jpg", ".jpeg", ".webp", ".gif", ".tif", ".tiff", ".zip", ".parquet"),
)
_EDITED_COPY = re.compile(r"\.edited-\d+(?=\.\w+$)")
_BESIDE = re.compile(r"(.+)\.new(?:-\d+)?(\.[^.]*)?")


class Kind(NamedTuple):
    """Something other than an answer that ladder saves, and how to tell an earlier one."""

    name: str
    recognises: Callable[[Path], bool]
    is_table: bool = False  # people edit those, so one with no record is taken to be edited
    takes_corrections: bool = False

    @classmethod
    def marked(cls, name: str, mark: str, is_table: bool = False) -> "Kind":
        """For files that have this text near their start."""

        def recognises(path: Path) -> bool:
            with path.open("rb") as file:
                return mark.encode() in file.read(1000)

        return cls(name, recognises, is_table)


class OutputFiles:
    def __init__(
        self, store: Store, own_files: Sequence[Path], progress: Progress, overwrite: bool
    ) -> None:
        self.store, self._progress, self.overwrite = store, progress, overwrite
        self._own = [path.resolve() for path in (store.folder, *own_files)]

    def require_allowed(
        self, path: Path, inputs: Container[FileId | None] = (), *, makes_folders: bool = False
    ) -> None:
        """Call this before anything is paid for."""
        if any(map(path.resolve().is_relative_to, self._own)):
            raise UsageError(
                f"{path} is ladder's registry, one of its keys, or in its state folder. Name "
                "another file."
            )
        if not self.overwrite and (found := file_id(path)) and found in inputs:
            raise UsageError(
                f"writing {path} would overwrite the input of this command. Name another file, or "
                "add --overwrite."
            )
        require_writable(path, makes_folders=makes_folders)

    def require_answer_path(
        self, path: Path, root: str | None, inputs: Container[FileId | None] = ()
    ) -> None:
        """`root` is the folder under which a batch may make folders."""
        if path.suffix.lower() in _NOT_TEXT and not self.overwrite:
            better = "{{stem}}.md" if root else path.with_suffix(".md").name
            raise UsageError(
                f"an answer is plain text, so {path} would not open as a {path.suffix} file. End "
                f"--output with a text file's name, such as {better}."
            )
        self.require_allowed(path, inputs, makes_folders=bool(root))

    def require_kind(self, path: Path, kind: Kind, inputs: Container[FileId | None] = ()) -> None:
        self.require_allowed(path, inputs)
        if (
            not self.overwrite
            and path.is_file()
            and path.stat().st_size
            and not (kind.takes_corrections and self._is_our_workbook(path))
            and not kind.recognises(path)
        ):
            raise UsageError(
                f"{path} is no {kind.name} that ladder wrote, and may be your input. Name another "
                "file, or add --overwrite."
            )

    def has_table(self, path: Path, table: TableFacts) -> bool:
        """Whether the file is that very table, as ladder wrote it."""
        last = self._if_unchanged(path)
        return bool(last and not last.chain_id and last.table == table)

    def save(self, path: Path, content: bytes, kind: Kind, table: TableFacts = NO_TABLE) -> None:
        self.require_kind(path, kind)
        if not self.overwrite and (why := self._why_worth_keeping(path, kind, table)):
            is_taken_in = self.store.outputs.has_corrections_of(path, sha256(path.read_bytes()))
            kept = path.replace(next(x for x in _copies(path) if not os.path.lexists(x)))
            self.store.outputs.follow_corrections(path, kept)
            advice = (
                ". To use any answers that were corrected in it, run: ladder verify "
                f"--table {shlex.quote(str(kept))}"
            ) * (kind.takes_corrections and "edited" in why and not is_taken_in)
            advice += ". Its corrections have already been recorded" * is_taken_in
            self._progress.warn(f"{path} {why}, so it is kept as {kept}{advice}")
        self._write(path, content, Written(sha256(content), table=table))

    def note_corrections_of(self, table: Path) -> None:
        if table.is_file():
            self.store.outputs.record_corrections(table, sha256(table.read_bytes()))

    def unread_copy_of(self, table: Path) -> Path | None:
        """The last one that was moved aside, unless its corrections have been taken in."""
        for copy in list(itertools.takewhile(Path.is_file, _copies(table)))[-1:]:
            version = sha256(copy.read_bytes())
            if not any(self.store.outputs.has_corrections_of(x, version) for x in (table, copy)):
                return copy
        return None

    def write_answer(
        self,
        path: Path,
        root: str | None,
        chain: Chain,
        answer: str,
        may_replace: Callable[[bytes], bool],
    ) -> None:
        """`may_replace` can vouch for a file that ladder has no record of, given its content."""
        content = answer.encode()
        written = Written(sha256(content), chain_id=chain.id)
        if root:
            if not is_inside(path, root):
                raise OSError(0, f"a link leads out of {root}")
            path.parent.mkdir(parents=True, exist_ok=True)
        why = "is not as ladder wrote it"
        for place in (path, *itertools.islice(_beside(path), 1000)):
            if any(map(place.resolve().is_relative_to, self._own)):
                raise OSError(0, "it is one of ladder's own files")
            present, last = _content_of(place), self.store.outputs.last(place)
            if present == content:  # it keeps its time, so that make and its like do not start over
                if place == path and (not last or last.sha256 != written.sha256):
                    self.store.outputs.record(place, written)
                return
            is_ours = present is None or (last and last.sha256 == sha256(present))
            needed = self._why_needed(place, last, chain) if present and last and is_ours else None
            is_free = not needed and (is_ours or (present is not None and may_replace(present)))
            if is_free or self.overwrite:
                self._write(place, content, written)
                if place != path:
                    self._progress.warn(
                        f"{path} {why}, so it stays. The new answer is in {place}; --overwrite "
                        "replaces such files"
                    )
                return
            why = needed or why
            if last and last.sha256 == written.sha256:
                self._progress.warn(
                    f"{place} has changed since ladder wrote it, and there is no new answer, so it "
                    "was left as it is. Delete it to get the stored answer back"
                )
                return
        raise OSError(0, "every name beside it is taken")

    def is_an_answer(self, path: Path) -> bool:
        return bool((last := self.store.outputs.last(path)) and last.chain_id)

    def is_answer_beside(self, path: Path) -> bool:
        """Whether ladder put it next to a file that it would not replace."""
        return bool(_BESIDE.fullmatch(path.name) and self.store.outputs.last(path))

    def _why_needed(self, path: Path, last: Written, chain: Chain) -> str | None:
        """For a file that is as ladder wrote it, but for another chain of the same batch."""
        if not chain.batch or last.chain_id in (None, chain.id):
            return None
        other = next(self.store.chains([last.chain_id or 0]))
        if other.batch != chain.batch:
            return None
        if other.pruned and other.verdict and other.verdict.trusted:
            return "may be the last copy of an answer that you decided"
        task = other.redirected(other.last_run.task)
        is_its_path = other.pruned or path.resolve() == Path(task.cwd, task.output or "").resolve()
        is_listed = is_its_path and self.store.claims.listed([other.id or 0])
        return "has the answer of another row" if is_listed else None

    def _is_our_workbook(self, path: Path) -> bool:
        """A large one is slow to open, and a nightly job finds its own every night."""
        last = self._if_unchanged(path) if path.suffix.lower() == ".xlsx" else None
        return bool(last and not last.chain_id)

    def _if_unchanged(self, path: Path) -> Written | None:
        """The record of what ladder wrote there, unless the file has changed or gone since."""
        last = self.store.outputs.last(path)
        present = _content_of(path) if last else None
        return last if last and present and last.sha256 == sha256(present) else None

    def _why_worth_keeping(self, path: Path, kind: Kind, new: TableFacts) -> str | None:
        """Any change counts, since a note, a colour or a formula is a person's work too."""
        if not (present := _content_of(path)):
            return None
        if not (last := self.store.outputs.last(path)):
            return "may have been edited" if kind.is_table else None
        if last.sha256 != sha256(present):
            return "has been edited"
        old = last.table
        if old.batch and old.batch != new.batch and self.store.rows.has_pruned_rows(old.batch):
            return f"is the table of {old.batch}, whose answers have been pruned"
        is_pruned = new.pruned_answers > old.pruned_answers
        return "has answers that have been pruned since" if is_pruned else None

    def _write(self, path: Path, content: bytes, written: Written) -> None:
        write_atomically(path, content)
        self.store.outputs.record(path, written)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def is_or_was(path: Path, table: Path) -> bool:
    """Whether the path is the table's, or that of an edited copy which `save` moved aside."""
    return path.with_name(_EDITED_COPY.sub("", path.name)).resolve() == table.resolve()


def is_inside(path: Path | str, root: str) -> bool:
    """After following links."""
    return Path(os.path.realpath(root)) in Path(os.path.realpath(path)).parents


def _content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _copies(table: Path) -> Iterator[Path]:
    return (table.with_stem(f"{table.stem}.edited-{n}") for n in itertools.count(1))


def _beside(path: Path) -> Iterator[Path]:
    yield path.with_stem(f"{path.stem}.new")
    yield from (path.with_stem(f"{path.stem}.new-{n}") for n in itertools.count(2))
