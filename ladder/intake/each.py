"""`--each`: a row for each file of a folder or glob."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ladder.domain.progress import Progress
from ladder.domain.task import MAX_TASK_BYTES
from ladder.errors import UsageError
from ladder.intake.fields import Fields, Reader, combine
from ladder.intake.rows import MAX_INPUT_BYTES, Row, require_few_enough
from ladder.intake.template import Template
from ladder.support.documents import Document
from ladder.support.files import MB, read_text

_UNDECODED = re.compile("[\udc80-\udcff]")


def rows_of_paths(
    pattern: str, base: Fields, reader: Reader, known: Mapping[str, str], progress: Progress
) -> Iterator[Row]:
    """`known` has the batch's earlier keys, and the real path of the file behind each.

    A file keeps the path that it first ran under, so `$PWD/docs` does not buy `docs` again.
    """
    template, total, paths = Template(base), 0, _paths(pattern)
    require_few_enough(len(paths), pattern)
    spelling = {known[key]: key for key in known.keys() - paths}
    for found in paths:
        origin = os.path.realpath(found)
        if _UNDECODED.search(origin + found):
            raise UsageError(f"the path {found!a} is not UTF-8. Rename it.")
        path = found if found in known else spelling.pop(origin, found)
        content = read_text(Path(found), MAX_TASK_BYTES)
        if (total := total + len(content)) > MAX_INPUT_BYTES:
            raise UsageError(
                f"{pattern} is over the limit of {MAX_INPUT_BYTES // MB} MB. Split it."
            )
        if not content.strip():
            progress.warn(f"{found} is empty")
        values = {"path": path, "name": os.path.basename(path), "content": content}
        files = [] if "content" in template.columns else [{"path": path, "content": content}]
        own = reader.layer(Document(path, {"key": path, "files": files}))
        yield Row(path, combine(template.fill(values, path), own), origin)


def _paths(pattern: str) -> list[str]:
    """Hidden files are left out, as a shell leaves them out."""
    pattern = os.path.expanduser(pattern)
    if os.path.isdir(pattern):
        pattern = os.path.join(glob.escape(pattern), "**")
    elif os.path.exists(pattern):
        pattern = glob.escape(pattern)
    found = glob.iglob(pattern, recursive=True)
    return sorted({os.path.normpath(path) for path in found if os.path.isfile(path)})
