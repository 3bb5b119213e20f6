"""Turns a file into an attachment. Each format's library is imported when it is first needed."""

import hashlib
from functools import partial
from pathlib import Path

from ladder.documents import marks
from ladder.domain.attachments import Attachment, Original
from ladder.domain.task import MAX_TASK_BYTES
from ladder.errors import Unreadable, UsageError
from ladder.support.files import MB, decoded, read_bytes

# Providers' limits are on base64, which is a third larger.
MAX_IMAGE_BYTES, MAX_DOCUMENT_BYTES = 7 * MB, 20 * MB
_IMAGES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
_OFFICE = (
    ".docx",
    ".doc",
    ".odt",
    ".pptx",
    ".ppt",
    ".odp",
    ".epub",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
)
_NOT_READ = {
    **dict.fromkeys((".tif", ".tiff", ".heic", ".heif", ".bmp", ".avif"), "PNG, JPEG or PDF"),
    **dict.fromkeys((".pages", ".key", ".numbers", ".xlsb"), "docx, xlsx or PDF"),
    ".msg": "eml",
    ".parquet": "CSV",
    **dict.fromkeys((".zip", ".gz", ".7z", ".rar"), "the files that are in it"),
}
_SUFFIX_BY_START = {
    b"%PDF-1": ".pdf",
    b"%PDF-2": ".pdf",
    b"\x89PNG": ".png",
    b"\xff\xd8\xff": ".jpg",
    b"{\\rtf": ".rtf",
}
_FEWEST_CHARACTERS = 200
_DEEPEST_EMAIL = 5


def read(path: Path, name: str, encoding: str | None) -> Attachment:
    data = read_bytes(path, MAX_DOCUMENT_BYTES)
    try:
        file = _attachment(data, name, path.suffix.lower(), encoding)
    except UsageError as fault:
        raise Unreadable([str(fault)]) from None
    if original := file.original:
        # Read again when its task starts, so that a folder of scans need not fit in memory.
        original.read_from(
            partial(_read_again, path.absolute(), _sha256(data), original.media_type)
        )
    return file


def _attachment(
    data: bytes, name: str, suffix: str, encoding: str | None, depth: int = 0
) -> Attachment:
    suffix = next((x for start, x in _SUFFIX_BY_START.items() if data.startswith(start)), suffix)
    is_binary = b"\0" in data
    if suffix in _NOT_READ and is_binary:
        raise UsageError(f"{name} is in a format that is not read. Save it as {_NOT_READ[suffix]}.")
    if not (
        suffix in (*_IMAGES, ".pdf", ".docx", ".rtf", ".eml") or (suffix in _OFFICE and is_binary)
    ):
        return Attachment(path=name, content=decoded(data, name, MAX_TASK_BYTES, encoding))
    limit = MAX_IMAGE_BYTES if suffix in _IMAGES else MAX_DOCUMENT_BYTES
    if len(data) > limit:
        raise UsageError(f"{name} is over the limit of {limit // MB} MB. Split or shrink it.")
    if suffix in _IMAGES:
        return _image(data, name)
    if suffix == ".pdf":
        from ladder.documents import pdfs

        text, pages, scan = pdfs.read(data, name)
        whole = Original(sha256=_sha256(data), media_type="application/pdf", pages=pages, scan=scan)
        return Attachment(path=name, content=text, original=whole)
    text = _email(data, name, depth) if suffix == ".eml" else _office(data, name, suffix)
    return Attachment(path=name, content=text, source_sha256=_sha256(data))


def _image(data: bytes, name: str) -> Attachment:
    from ladder.documents import images

    media_type = images.media_type(data, name)
    upright = images.upright(data, media_type)
    original = Original.model_validate({"sha256": _sha256(upright), "media_type": media_type})
    source = None if upright is data else _sha256(data)
    return Attachment(path=name, original=original, source_sha256=source)


def _office(data: bytes, name: str, suffix: str) -> str:
    from ladder.documents import office

    text = office.text_of(data, name, suffix)
    words = marks.without_marks(text).strip()
    if words != text.strip() and len(words) < (
        _FEWEST_CHARACTERS if marks.SCANNED_PAGE in text else 1
    ):
        raise UsageError(f"{name} is mostly pictures, which its text would lack. Save it as a PDF.")
    return text


def _email(data: bytes, name: str, depth: int) -> str:
    from ladder.documents import emails

    if depth > _DEEPEST_EMAIL:
        raise UsageError(f"{name} is inside more than {_DEEPEST_EMAIL} other e-mails.")

    def text_of(content: bytes, file: str) -> str:
        try:
            attached = _attachment(content, file, Path(file).suffix.lower(), None, depth + 1)
        except UsageError as fault:
            return f"{marks.NOT_READ} {fault}"
        return attached.content or marks.PICTURE

    return emails.text_of(data, name, text_of)


def _read_again(path: Path, sha256: str, media_type: str) -> bytes:
    data = read_bytes(path, MAX_DOCUMENT_BYTES)
    if _sha256(data) != sha256:
        raise UsageError(f"{path} has changed since the command began. Run it again.")
    if media_type == "application/pdf":
        return data
    from ladder.documents import images

    return images.upright(data, media_type)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
