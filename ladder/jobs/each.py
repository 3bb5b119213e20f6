"""`--each`: a row for each file of a folder or glob."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path

from ladder.documents.records import MAX_INPUT_BYTES, require_few_enough
from ladder.domain.progress import Progress
from ladder.errors import UsageError
from ladder.jobs.fields import Fields, Reader, combine
from ladder.jobs.outputs import OutputPattern
from ladder.jobs.rows import InputRow
from ladder.jobs.secret_files import Screen
from ladder.jobs.template import Template
from ladder.support.data_files import Document
from ladder.support.files import MB

_HIDDEN_ON_WINDOWS = re.compile(r"(?i)(^|/)(~\$[^/]*|thumbs\.db|desktop\.ini)$")
_UNDECODED = re.compile("[\udc80-\udcff]")


class Folder:
    def __init__(self, pattern: str, output: OutputPattern | None, screen: Screen) -> None:
        self._screen = screen
        self._pattern, (root, self._paths) = pattern, _listing(pattern)
        require_few_enough(len(self._paths), pattern)
        self._outputs: dict[str, str] = {}
        if output:
            self._outputs = {x: output.of_file(x, os.path.relpath(x, root)) for x in self._paths}
            self._leave_out_earlier_outputs()

    def rows(
        self,
        base: Fields,
        reader: Reader,
        encoding: str,
        known: Mapping[str, str],
        progress: Progress,
    ) -> Iterator[InputRow]:
        """`known` has the batch's earlier keys, and the real path of the file behind each.

        A file keeps the path that it first ran under, so `$PWD/docs` does not buy `docs` again.
        """
        template, total = Template(base), 0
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
            if fault := reader.unreadable.get(found):
                reader.unreadable[path] = fault
            elif not (file.content.strip() or file.original):
                progress.warn(f"{found} is empty")
            values = {"path": path, "name": os.path.basename(path), "content": file.content}
            inline = "content" in template.columns and not (fault or file.needs_vision)
            own = {
                "key": path,
                "files": [] if inline else [file],
                "output": self._outputs.get(found),
            }
            fields = combine(template.fill(values, path), reader.layer(Document(path, own)))
            yield InputRow(path, fields, {"path": path}, origin)

    def _leave_out_earlier_outputs(self) -> None:
        """Or a job that writes into its own folder would translate its translations."""
        written = {os.path.realpath(output): path for path, output in self._outputs.items()}
        for path in self._paths:
            if written.get(os.path.realpath(path)) == path:
                raise UsageError(f"--output would overwrite the input {path}. Name another folder.")
        self._paths = [path for path in self._paths if os.path.realpath(path) not in written]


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
