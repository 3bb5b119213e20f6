"""`--each`: a row for each file of a folder or glob."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from ladder.documents.attachments import as_a_browser_shows
from ladder.documents.parts import split
from ladder.documents.records import MAX_INPUT_BYTES, require_few_enough
from ladder.domain.attachments import Attachment
from ladder.domain.jobs import Step
from ladder.domain.progress import Progress
from ladder.errors import UsageError
from ladder.jobs.fields import Reader, combine
from ladder.jobs.output_files import OutputFiles
from ladder.jobs.preflight import keeps_markup
from ladder.jobs.rows import InputRow, attached
from ladder.jobs.secret_files import Screen
from ladder.jobs.template import OutputPattern, Template
from ladder.support.data_files import Document
from ladder.support.files import MB

_HIDDEN_ON_WINDOWS = re.compile(r"(?i)(^|/)(~\$[^/]*|thumbs\.db|desktop\.ini)$")
_UNDECODED = re.compile("[\udc80-\udcff]")
_PART = re.compile(r"#(pages|part)=[\d-]+$")
_ANY_PART = {"pages": "1", "part": "1"}


class FilePart(NamedTuple):
    """A file of the folder, or one part of a file that is cut up."""

    key: str
    file: Attachment
    columns: dict[str, str]  # its path, and which part it is
    relative: str  # its path inside the folder
    origin: str
    is_readable: bool

    @property
    def values(self) -> dict[str, str]:
        """What a prompt can name."""
        name = os.path.basename(self.columns["path"])
        return {"name": name, "content": self.file.content} | self.columns

    def goes_inline(self, template: Template) -> bool:
        """Otherwise it is attached."""
        return "content" in template.columns and self.is_readable and not self.file.needs_vision

    def why_skipped(self, template: Template) -> str | None:
        is_empty = self.is_readable and not (self.file.content.strip() or self.file.original)
        return "the file is empty" if is_empty and not template.sent - {"content"} else None

    def output(self, pattern: OutputPattern, more: Mapping[str, str] | None = None) -> str:
        own = {name: value for name, value in self.columns.items() if name != "path"}
        return pattern.of_file(self.key, self.relative, {**own, **(more or {})})


class Folder:
    def __init__(
        self,
        step: Step,
        output: OutputPattern | None,
        files: OutputFiles,
        screen: Screen,
        reader: Reader,
    ) -> None:
        """Files that ladder wrote are left out, or a job would translate its translations."""
        self._step, self._screen, self._pattern = step, screen, step.source or ""
        self._reader, self._output, place = reader, output, reader.place
        self._root, paths = _listing(self._pattern, place)
        if not (paths or place(self._pattern).is_dir()):
            raise UsageError(f"{self._pattern} has no tasks. Check the path.")
        require_few_enough(len(paths), self._pattern)
        paths = [path for path in paths if not files.is_answer_beside(place(path))]
        if output and not (step.split_pages or step.split_chars):
            written = {os.path.realpath(self._output_of(x, x)): x for x in paths}
            paths = [x for x in paths if written.get(os.path.realpath(place(x)), x) == x]
        elif output:
            paths = [x for x in paths if not files.is_an_answer(place(x))]
        self._paths = paths

    def leave_out(self, is_unwanted: Callable[[Path], bool]) -> None:
        self._paths = [x for x in self._paths if not is_unwanted(self._reader.place(x))]

    def rows(self, known: Mapping[str, str], progress: Progress) -> Iterator[InputRow]:
        base = combine(self._step.task_file.given, self._step.flags.given)
        template, encoding = Template(base), self._step.encoding or "utf-8"

        def is_raw(path: str) -> bool:
            return keeps_markup(base | {"output": self._output and self._output_of(path, path)})

        for part in self.parts(known, progress, is_raw):
            file, key, inline = part.file, part.key, part.goes_inline(template)
            output = self._output and part.output(self._output)
            own = {"key": key, "files": [] if inline else [file], "output": output}
            fields = combine(
                template.fill(part.values, key), self._reader.layer(Document(key, own))
            )
            first = partial(_first_fields, template, part.values, file, encoding)
            about = (attached([file]), part.origin, part.why_skipped(template))
            yield InputRow(key, fields, part.columns, (), *about, first if inline else None)

    def parts(
        self, known: Mapping[str, str], progress: Progress, is_raw: Callable[[str], bool]
    ) -> Iterator[FilePart]:
        """`known` has the batch's earlier keys, and the real path of the file behind each.

        A file keeps the path that it first ran under, so `$PWD/docs` does not buy `docs` again.
        """
        step, reader, total = self._step, self._reader, 0
        known = {_PART.sub("", key): origin for key, origin in known.items()}
        spelling = {known[key]: key for key in known.keys() - self._paths}
        for found in self._paths:
            origin = os.path.realpath(place := reader.place(found))
            if _UNDECODED.search(origin + found):
                raise UsageError(f"the path {found!a} is not UTF-8. Rename it.")
            path = found if found in known else spelling.pop(origin, found)
            if not (why := self._screen(place, "")):
                file = reader.attachment(found, step.encoding or "utf-8")
                why = self._screen(place, file.content)
            if why:
                progress.warn(f"left out {found}, since {why}")
                continue
            if (total := total + len(file.content)) > MAX_INPUT_BYTES:
                limit = f"{MAX_INPUT_BYTES // MB} MB of text"
                raise UsageError(f"{self._pattern} is over the limit of {limit}. Split it.")
            if fault := reader.unreadable.get(found):
                reader.unreadable[path] = fault
            elif not (file.content.strip() or file.original):
                progress.warn(f"{found} is empty")
            file = file.model_copy(update={"path": path})
            file = file if is_raw(found) else as_a_browser_shows(file)
            relative = os.path.relpath(found, self._root)
            for part in split(file, step.split_pages, step.split_chars):
                columns = {"path": path} | ({"pages": part.pages or ""} if step.split_pages else {})
                columns |= {"part": str(part.number or 1)} if step.split_chars else {}
                yield FilePart(path + part.suffix, part.file, columns, relative, origin, not fault)

    def _output_of(self, key: str, found: str) -> str:
        assert self._output
        is_split = self._step.split_pages or self._step.split_chars
        relative = os.path.relpath(found, self._root)
        return self._output.of_file(key, relative, _ANY_PART if is_split else {})


def _first_fields(
    template: Template, values: Mapping[str, str], file: Attachment, encoding: str
) -> dict[str, Any]:
    from ladder.documents.first_readings import as_first_read

    return template.fill({**values, "content": as_first_read(file, encoding).content}, file.path)


def _listing(pattern: str, place: Callable[[str], Path]) -> tuple[str, list[str]]:
    """The fixed folder, and the files. Hidden ones are left out, as a shell leaves them out."""
    pattern = os.path.expanduser(pattern)
    if pattern and place(pattern).is_dir():
        root, pattern = pattern, os.path.join(glob.escape(pattern), "**")
    elif pattern and place(pattern).exists():
        root, pattern = os.path.dirname(pattern), glob.escape(pattern)
    else:
        folders = (f"{part}/" for part in pattern.split("/")[:-1])
        root = "".join(takewhile(lambda part: glob.escape(part) == part, folders))
    found = glob.iglob(pattern, root_dir=place(""), recursive=True)
    shown = (x for x in found if not _HIDDEN_ON_WINDOWS.search(x) and os.path.isfile(place(x)))
    return root or ".", sorted(set(map(os.path.normpath, shown)))
