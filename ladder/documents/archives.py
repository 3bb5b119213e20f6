"""Word and Excel files are zip archives, whose size on disk says little of what they hold."""

import zipfile
from typing import IO

from ladder.errors import UsageError
from ladder.support.files import MB

MAX_UNPACKED_BYTES = 64 * MB
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def require_small_archive(file: IO[bytes], name: str) -> None:
    if file.read(len(_OLD_OFFICE)) == _OLD_OFFICE:
        raise UsageError(f"{name} is encrypted, or in Office's old format. Save it afresh.")
    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise UsageError(f"{name} is damaged ({error}).") from None
    if size > MAX_UNPACKED_BYTES:
        raise UsageError(f"{name} unpacks to over the limit of {MAX_UNPACKED_BYTES // MB} MB.")
