"""Turns a file into an attachment. Each format's library is imported when it is first needed."""

import hashlib
from functools import partial
from pathlib import Path

from ladder.domain.attachments import Attachment, Original
from ladder.domain.task import MAX_TASK_BYTES
from ladder.errors import Unreadable, UsageError
from ladder.support.files import MB, decoded, read_bytes

# Providers' limits are on base64, which is a third larger.
MAX_IMAGE_BYTES, MAX_DOCUMENT_BYTES = 7 * MB, 20 * MB
_IMAGES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
_NOT_READ = {
    **dict.fromkeys((".tif", ".tiff", ".heic", ".heif", ".bmp", ".avif"), "PNG, JPEG or PDF"),
    **dict.fromkeys((".doc", ".odt", ".pages", ".ppt", ".pptx", ".odp"), "docx or PDF"),
    **dict.fromkeys(
        (".xls", ".xlsx", ".ods", ".numbers"), "CSV or PDF; --batch takes an xlsx's rows"
    ),
}
_SUFFIX_BY_START = {
    b"%PDF-1": ".pdf",
    b"%PDF-2": ".pdf",
    b"\x89PNG": ".png",
    b"\xff\xd8\xff": ".jpg",
}


def read(path: Path, name: str, encoding: str | None) -> Attachment:
    data, suffix = read_bytes(path, MAX_DOCUMENT_BYTES), path.suffix.lower()
    suffix = next((x for start, x in _SUFFIX_BY_START.items() if data.startswith(start)), suffix)
    try:
        if suffix in _NOT_READ and b"\0" in data:
            raise UsageError(
                f"{name} is in a format that is not read. Save it as {_NOT_READ[suffix]}."
            )
        if suffix not in (*_IMAGES, ".pdf", ".docx"):
            return Attachment(path=name, content=decoded(data, name, MAX_TASK_BYTES, encoding))
        limit = MAX_IMAGE_BYTES if suffix in _IMAGES else MAX_DOCUMENT_BYTES
        if len(data) > limit:
            raise UsageError(f"{name} is over the limit of {limit // MB} MB. Split or shrink it.")
        return _document(path, name, data, suffix)
    except UsageError as fault:
        raise Unreadable([str(fault)]) from None


def _document(path: Path, name: str, data: bytes, suffix: str) -> Attachment:
    if suffix == ".docx":
        from ladder.documents import word

        return Attachment(path=name, content=word.text_of(data, name))
    if suffix == ".pdf":
        from ladder.documents import pdfs

        text, pages, scan = pdfs.read(data, name)
        facts = {"media_type": "application/pdf", "pages": pages, "scan": scan}
    else:
        from ladder.documents import images

        text, facts = "", {"media_type": images.media_type(data, name)}
    original = Original.model_validate({"sha256": hashlib.sha256(data).hexdigest(), **facts})
    # Read again when its task starts, so that a folder of scans need not fit in memory.
    original.read_from(partial(_unchanged, path.absolute(), original.sha256))
    return Attachment(path=name, content=text, original=original)


def _unchanged(path: Path, sha256: str) -> bytes:
    data = read_bytes(path, MAX_DOCUMENT_BYTES)
    if hashlib.sha256(data).hexdigest() != sha256:
        raise UsageError(f"{path} has changed since the command began. Run it again.")
    return data
