"""Bounded reads and atomic writes."""

import codecs
import contextlib
import os
import stat
import sys
from collections.abc import Mapping
from pathlib import Path

from ladder.errors import UsageError

MB = 1_000_000


FileId = tuple[int, int]


def file_id(file: Path | str | int) -> FileId | None:
    """The same for every name of one plain file, and None for anything else."""
    try:
        found = os.stat(file)
    except (OSError, ValueError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def read_bytes(path: Path, limit: int) -> bytes:
    """At most one byte over the limit, by which the caller can tell that there was more."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path, limit: int) -> str:
    return decoded(read_bytes(path, limit), str(path), limit)


def read_source(source: str, limit: int, encoding: str | None = None) -> str:
    """A file or, for `-`, stdin."""
    if source != "-":
        return read_text(Path(source), limit)
    if sys.stdin is None:
        raise UsageError("stdin is closed. Pipe the text in, or name a file.")
    return decoded(sys.stdin.buffer.read(limit + 1), "stdin", limit, encoding)


def codec(encoding: str | None) -> str:
    """A byte order mark is no part of a text."""
    try:
        "".encode(name := codecs.lookup(encoding or "utf-8").name)
    except (LookupError, ValueError):
        raise UsageError(f"there is no encoding {encoding!r}. Try cp1252 or utf-16.") from None
    return "utf-8-sig" if name == "utf-8" else name


def not_text(where: str, encoding: str | None, nul: bool = False) -> UsageError:
    """`encoding` is None where the operator cannot choose one."""
    if codec(encoding) != "utf-8-sig":
        return UsageError(f"{where}: not {encoding} text. Check --encoding.")
    problem = " has NUL bytes, so it is binary or UTF-16" if nul else ": not UTF-8 text"
    choice = (
        f", or give --encoding, such as {'utf-16' if nul else 'cp1252 or utf-16'}"
        if encoding
        else ""
    )
    return UsageError(f"{where}{problem}. Save it as UTF-8{choice}.")


def decoded(data: bytes, name: str, limit: int, encoding: str | None = None) -> str:
    if len(data) > limit:
        raise UsageError(f"{name} is over the limit of {limit / MB:g} MB. Split or shorten it.")
    try:
        text = data.decode(codec(encoding))
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise not_text(f"{name}, line {line}", encoding) from error
    if "\0" in text:
        raise not_text(name, encoding, nul=True)
    return text


def require_writable(path: Path, *, makes_folders: bool = False) -> None:
    """Find out before paying for an answer that there is nowhere to put it."""
    while makes_folders and not path.parent.exists():
        path = path.parent
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder. Name a file.")
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}. Create it first.")
    if path.exists() and not os.access(path, os.W_OK):
        raise UsageError(f"cannot write {path}: permission denied. Name another file.")
    if path.is_file() or not path.exists():
        # It is written beside itself and then renamed, so the folder must take a new file.
        try:
            (probe := _draft_of(path.resolve())).touch(exist_ok=False)
            probe.unlink()
        except OSError as error:
            raise UsageError(
                f"cannot write {path}: its folder takes no new file ({error.strerror}). "
                "Name another."
            ) from None


def _draft_of(path: Path) -> Path:
    return path.with_name(f".ladder-{os.urandom(6).hex()}.tmp")


def write_atomically(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # renaming over a device or a pipe would replace it with a file
    else:
        write_all_atomically({path.resolve(): data})


def write_all_atomically(files: Mapping[Path, bytes], mode: int = 0o666) -> None:
    """Even after a crash or a reboot, each path holds the whole old file or the whole new one."""
    drafts = {path: _draft_of(path) for path in files}
    try:
        for path, draft in drafts.items():
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                if path.exists():
                    os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
                file.write(files[path])
        # Only now, so that the disk can take them all in one go.
        for draft in drafts.values():
            sync_to_disk(draft)
        for path in files:
            drafts[path].replace(path)
            del drafts[path]
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    for folder in {path.parent for path in files}:
        sync_to_disk(folder)


def sync_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_tree(folder: Path) -> None:
    if not folder.exists():
        return
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # some package managers leave folders that nobody may write to
        for inner, _, _ in os.walk(folder):
            with contextlib.suppress(OSError):
                os.chmod(inner, 0o700)
        shutil.rmtree(folder, ignore_errors=True)
