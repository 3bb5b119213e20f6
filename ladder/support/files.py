"""Bounded reads and atomic writes."""

import contextlib
import os
import stat
import sys
from pathlib import Path
from typing import BinaryIO

from ladder.errors import UsageError

MB = 1_000_000


def read_text(path: Path, limit: int) -> str:
    try:
        with path.open("rb") as file:
            return _read(file, str(path), limit)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}. Check the path.") from error


def read_source(source: str, limit: int) -> str:
    """A file or, for `-`, stdin."""
    if source != "-":
        return read_text(Path(source), limit)
    if sys.stdin is None:
        raise UsageError("stdin is closed. Pipe the text in, or name a file.")
    return _read(sys.stdin.buffer, "stdin", limit)


def _read(stream: BinaryIO, name: str, limit: int) -> str:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise UsageError(f"{name} is over the limit of {limit / MB:g} MB. Split or shorten it.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}, line {line}: not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in text:
        raise UsageError(f"{name} has NUL bytes, so it is binary or UTF-16. Save it as UTF-8.")
    return text


def require_writable(path: Path) -> None:
    """Find out before paying for an answer that there is nowhere to put it."""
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


def write_atomically(path: Path, text: str, mode: int = 0o666) -> None:
    """Even after a crash or a reboot, the path holds the whole old file or the whole new one."""
    if path.exists() and not path.is_file():
        # Renaming over a device or a pipe would replace it with a plain file.
        path.write_bytes(text.encode())
        return
    path = path.resolve()
    draft = _draft_of(path)
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if path.exists():
                os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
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
