"""`ladder new`: a commented job file with sample rows. Each folder here is one kind."""

import re
from pathlib import Path

from ladder.errors import UsageError
from ladder.jobs.starters import tickets
from ladder.support.data_files import suggestion
from ladder.support.files import write_atomically

KINDS = ("label", "extract", "pipeline")
_MOST_ROWS = 100_000
SCHEMA = Path(__file__).with_name("ladder-job.schema.json")


def write_starter(name: Path, kind: str, rows: int | None) -> list[Path]:
    """`NAME` in a starter's paths and text stands for the job's name."""
    if kind not in KINDS:
        raise UsageError(f"there is no kind {kind!r}. {suggestion(kind, KINDS)}")
    if rows is not None and (kind == "extract" or not 0 < rows <= _MOST_ROWS):
        raise UsageError(f"--rows makes 1 to {_MOST_ROWS:,} tickets, for label or pipeline.")
    stem = re.sub(r"\.ya?ml$", "", name.name)
    if not re.fullmatch(r"\w[\w.-]*", stem):
        raise UsageError("a job's name is one word of letters, digits, - or _, such as tickets.")
    source = SCHEMA.with_name(kind)
    files = {
        name.parent / str(path.relative_to(source)).replace("NAME", stem): path
        for path in sorted(source.rglob("*"), key=lambda x: (x.suffix != ".yaml", x))
        if path.is_file()
    }
    if taken := next((path for path in files if path.is_symlink() or path.exists()), None):
        raise UsageError(f"{taken} is there already, so nothing was written. Choose another name.")
    if not (name.parent / SCHEMA.name).exists():  # jobs in one folder share it
        files[name.parent / SCHEMA.name] = SCHEMA
    for path, starter in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (
            tickets.as_csv(rows) if rows and path.suffix == ".csv" else starter.read_text("utf-8")
        )
        write_atomically(path, text.replace("NAME", stem).encode())
    return list(files)
