"""Turns a file into an attachment. Each format's library is imported when it is first needed."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ladder.documents import marks
from ladder.domain.attachments import Attachment, Original
from ladder.domain.task import MAX_TASK_BYTES
from ladder.errors import Unreadable, UsageError
from ladder.support.files import MB, decoded, read_bytes

Convert = Callable[[Path, str, str], Attachment]  # as `converted`

# Providers' limits are on base64, which is a third larger.
MAX_IMAGE_BYTES, MAX_DOCUMENT_BYTES = 7 * MB, 20 * MB
WEB_PAGES = (".html", ".htm", ".xhtml")
_IMAGES, _TIFFS = (".png", ".jpg", ".jpeg", ".webp", ".gif"), (".tif", ".tiff")
_ALWAYS_CONVERTED = (".pdf", ".docx", ".rtf", ".eml")
# A file with one of these names is sometimes plain text inside.
_CONVERTED_IF_BINARY = (
    *(".doc", ".odt", ".pptx", ".ppt", ".odp", ".epub", ".msg", *_TIFFS),
    *(".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"),
)
_NOT_READ = {
    **dict.fromkeys((".heic", ".heif", ".bmp", ".avif"), "Save it as PNG, JPEG or PDF"),
    **dict.fromkeys((".pages", ".key", ".numbers"), "Export it as docx, xlsx or PDF"),
    **dict.fromkeys((".zip", ".gz", ".7z", ".rar", ".tar"), "Unpack it"),
    **dict.fromkeys((".mp3", ".mp4", ".m4a", ".wav", ".mov"), "Give a transcript"),
    ".parquet": "--batch takes its rows",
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


def read(path: Path, name: str, encoding: str | None, convert: Convert | None = None) -> Attachment:
    data = read_bytes(path, MAX_DOCUMENT_BYTES)
    suffix = _kind(data, path.suffix)
    try:
        if _needs_converting(data, suffix) and convert and path.is_file():
            file = convert(path, name, suffix)
        else:
            file = _attachment(data, name, suffix, encoding)
    except UsageError as fault:
        raise Unreadable([str(fault)]) from None
    if file.original:
        # Read again when its task starts, so that a folder of scans need not fit in memory.
        file.original.read_from(partial(_read_again, path.absolute(), file.identity[1], suffix))
    return file


def converted(path: Path, name: str, suffix: str) -> Attachment:
    return _attachment(read_bytes(path, MAX_DOCUMENT_BYTES), name, suffix, None)


def as_a_browser_shows(file: Attachment) -> Attachment:
    """Any file but a web page is returned as it is."""
    if file.source_sha256 or file.implied or not file.path.lower().endswith(WEB_PAGES):
        return file
    from ladder.documents import web_pages

    text, source = web_pages.text_of(file.content), _sha256(file.content.encode())
    return file.model_copy(update={"content": text, "source_sha256": source})


def _kind(data: bytes, suffix: str) -> str:
    known = (x for start, x in _SUFFIX_BY_START.items() if data.startswith(start))
    return next(known, suffix.lower())


def _needs_converting(data: bytes, suffix: str) -> bool:
    return suffix in _ALWAYS_CONVERTED or (suffix in _CONVERTED_IF_BINARY and b"\0" in data)


def _attachment(
    data: bytes, name: str, suffix: str, encoding: str | None, depth: int = 0
) -> Attachment:
    if suffix in _IMAGES:
        return _image(data, name)
    if not _needs_converting(data, suffix):
        _require_text(data, name, suffix, encoding)
        return Attachment(path=name, content=decoded(data, name, MAX_TASK_BYTES, encoding))
    if len(data) > MAX_DOCUMENT_BYTES:
        raise _too_large(name, MAX_DOCUMENT_BYTES)
    if suffix in (".pdf", *_TIFFS):
        return _pdf(data, name, suffix)
    is_email = suffix in (".eml", ".msg")
    text = _email(data, name, suffix, depth) if is_email else _office(data, name, suffix)
    return Attachment(path=name, content=text, source_sha256=_sha256(data))


def _require_text(data: bytes, name: str, suffix: str, encoding: str | None) -> None:
    """Text in UTF-16 has single NUL bytes, but a run of them is no text in any usual encoding."""
    is_binary = b"\0\0\0\0" in data or (suffix in _NOT_READ and b"\0" in data)
    if is_binary and "32" not in (encoding or ""):
        advice = _NOT_READ.get(suffix, "Save it as text, docx or PDF")
        raise UsageError(f"{name} is in a format that is not read. {advice}.")


def _image(data: bytes, name: str) -> Attachment:
    from ladder.documents import images

    if len(data) > MAX_IMAGE_BYTES:
        raise _too_large(name, MAX_IMAGE_BYTES)
    media_type = images.media_type(data, name)
    return _with_original(name, data, images.upright(data, media_type), "", media_type=media_type)


def _pdf(data: bytes, name: str, suffix: str) -> Attachment:
    from ladder.documents import pdfs

    text, pages, scan = pdfs.read(whole := _as_sent(data, name, suffix), name)
    return _with_original(
        name, data, whole, text, media_type="application/pdf", pages=pages, scan=scan
    )


def _with_original(name: str, data: bytes, sent: bytes, text: str, **facts: object) -> Attachment:
    original = Original.model_validate({"sha256": _sha256(sent)} | facts)
    source = None if sent is data else _sha256(data)
    return Attachment(path=name, content=text, original=original, source_sha256=source)


def _office(data: bytes, name: str, suffix: str) -> str:
    from ladder.documents import office

    text = office.text_of(data, name, suffix)
    least = _FEWEST_CHARACTERS if marks.SCANNED_PAGE in text else int(marks.PICTURE in text)
    if len(marks.without_marks(text).strip()) < least:
        raise UsageError(f"{name} is mostly pictures, which its text would lack. Save it as a PDF.")
    return text


def _email(data: bytes, name: str, suffix: str, depth: int) -> str:
    from ladder.documents import emails

    if depth > _DEEPEST_EMAIL:
        raise UsageError(f"{name} is inside more than {_DEEPEST_EMAIL} other e-mails.")

    def text_of(content: bytes, file: str) -> str:
        try:
            attached = _attachment(
                content, file, _kind(content, Path(file).suffix), None, depth + 1
            )
        except UsageError as fault:
            return f"{marks.NOT_READ} {fault}"
        return as_a_browser_shows(attached).content or marks.NOT_READ

    return (emails.text_of if suffix == ".eml" else emails.text_of_msg)(data, name, text_of)


def _read_again(path: Path, sha256: str, suffix: str) -> bytes:
    data = read_bytes(path, MAX_DOCUMENT_BYTES)
    if _sha256(data) != sha256:
        raise UsageError(f"{path} has changed since the command began. Run it again.")
    return _as_sent(data, str(path), suffix)


def _as_sent(data: bytes, name: str, suffix: str) -> bytes:
    if suffix == ".pdf":
        return data
    from ladder.documents import images

    if suffix in _TIFFS:
        return images.tiff_as_pdf(data, name)
    return images.upright(data, images.media_type(data, name))


def _too_large(name: str, limit: int) -> UsageError:
    return UsageError(f"{name} is over the limit of {limit // MB} MB. Split or shrink it.")


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
