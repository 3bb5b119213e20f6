"""`--each`: a row for each file of a folder or glob."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from ladder.documents.attachments import as_a_browser_shows
from ladder.documents.parts import Part, split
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


class Folder:
    def __init__(
        self, step: Step, output: OutputPattern | None, files: OutputFiles, screen: Screen
    ) -> None:
        self._step, self._screen, self._pattern = step, screen, step.source or ""
        root, paths = _listing(self._pattern)
        if not (paths or os.path.isdir(os.path.expanduser(self._pattern))):
            raise UsageError(f"{self._pattern} has no tasks. Check the path.")
        require_few_enough(len(paths), self._pattern)
        self._paths = [path for path in paths if not files.is_answer_beside(Path(path))]
        self._root, self._output = root, output
        if output and not (step.split_pages or step.split_chars):
            # Or a job that writes into its own folder would translate its translations.
            written = {os.path.realpath(self._output_of(x, x, {})): x for x in self._paths}
            self._paths = [x for x in self._paths if written.get(os.path.realpath(x), x) == x]
        elif output:
            self._paths = [x for x in self._paths if not files.is_an_answer(Path(x))]

    def rows(
        self, reader: Reader, known: Mapping[str, str], progress: Progress
    ) -> Iterator[InputRow]:
        """`known` has the batch's earlier keys, and the real path of the file behind each.

        A file keeps the path that it first ran under, so `$PWD/docs` does not buy `docs` again.
        """
        base = combine(self._step.task_file.given, self._step.flags.given)
        template, total, encoding = Template(base), 0, self._step.encoding or "utf-8"
        known = {_PART.sub("", key): origin for key, origin in known.items()}
        spelling = {known[key]: key for key in known.keys() - self._paths}
        for found in self._paths:
            origin = os.path.realpath(found)
            if _UNDECODED.search(origin + found):
                raise UsageError(f"the path {found!a} is not UTF-8. Rename it.")
            path = found if found in known else spelling.pop(origin, found)
            if not (why := self._screen(Path(found), "")):
                file = reader.attachment(found, encoding).model_copy(update={"path": path})
                why = self._screen(Path(found), file.content)
            if why:
                progress.warn(f"left out {found}, since {why}")
                continue
            if (total := total + len(file.content)) > MAX_INPUT_BYTES:
                limit = f"{MAX_INPUT_BYTES // MB} MB of text"
                raise UsageError(f"{self._pattern} is over the limit of {limit}. Split it.")
            skipped = None
            if fault := reader.unreadable.get(found):
                reader.unreadable[path] = fault
            elif not (file.content.strip() or file.original):
                progress.warn(f"{found} is empty")
                skipped = None if template.sent - {"content"} else "the file is empty"
            is_raw = keeps_markup(
                base | {"output": self._output and self._output_of(path, found, _ANY_PART)}
            )
            file = file if is_raw else as_a_browser_shows(file)
            for part in split(file, self._step.split_pages, self._step.split_chars):
                row = self._row(reader, template, path, found, part, may_inline=not fault)
                yield row._replace(origin=origin, skipped=skipped)

    def _row(
        self,
        reader: Reader,
        template: Template,
        path: str,
        found: str,
        part: Part,
        may_inline: bool,
    ) -> InputRow:
        file, key, step = part.file, path + part.suffix, self._step
        columns = {"pages": part.pages or ""} if step.split_pages else {}
        columns |= {"part": str(part.number or 1)} if step.split_chars else {}
        values = {"path": path, "name": os.path.basename(path), "content": file.content} | columns
        inline = "content" in template.columns and may_inline and not file.needs_vision
        output = self._output and self._output_of(key, found, columns)
        own = {"key": key, "files": [] if inline else [file], "output": output}
        fields = combine(template.fill(values, key), reader.layer(Document(key, own)))
        first = partial(_first_fields, template, values, file, step.encoding or "utf-8")
        row = InputRow(key, fields, {"path": path} | columns, (), attached([file]))
        return row._replace(first_fields=first if inline else None)

    def _output_of(self, key: str, found: str, columns: Mapping[str, str]) -> str:
        assert self._output
        return self._output.of_file(key, os.path.relpath(found, self._root), columns)


def _first_fields(
    template: Template, values: Mapping[str, str], file: Attachment, encoding: str
) -> dict[str, Any]:
    from ladder.documents.first_readings import as_first_read

    return template.fill({**values, "content": as_first_read(file, encoding).content}, file.path)


def _listing(pattern: str) -> tuple[str, list[str]]:
    """The fixed folder, and the files. Hidden ones are left out, as a shell leaves them out."""
    pattern = os.path.expanduser(pattern)
    if os.path.isdir(pattern):
        root, pattern = pattern, os.path.join(glob.escape(pattern), "**")
    elif os.path.exists(pattern):
        root, pattern = os.path.dirname(pattern), glob.escape(pattern)
    else:
        folders = (f"{part}/" for part in pattern.split("/")[:-1])
        root = "".join(takewhile(lambda part: glob.escape(part) == part, folders))
    found = (x for x in glob.iglob(pattern, recursive=True) if not _HIDDEN_ON_WINDOWS.search(x))
    return root or ".", sorted({os.path.normpath(path) for path in found if os.path.isfile(path)})
