"""A PDF's pages and its text layer."""

import contextlib
import ctypes
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2

from ladder.errors import UsageError

MAX_PAGES = 600
# A scanner may stamp a line or two on a page that is otherwise a picture.
_FEWEST_CHARACTERS = 200
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe


class Pdf(NamedTuple):
    text: str
    pages: int
    scan: bool


def read(data: bytes, name: str) -> Pdf:
    encrypted = UsageError(f"{name} is encrypted. Save a copy with no password.")
    try:
        with _ONE_AT_A_TIME, contextlib.closing(pypdfium2.PdfDocument(data)) as document:
            if pypdfium2.raw.FPDF_GetSecurityHandlerRevision(document) != -1:
                raise encrypted
            if len(document) > MAX_PAGES:
                raise UsageError(f"{name} is over the limit of {MAX_PAGES} pages. Split it.")
            document.init_forms()
            pages = list(map(_page, document))
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise encrypted from None
        raise UsageError(f"{name} is damaged, or no PDF.") from None
    text = "\n\n".join(text for text, _ in pages).strip()
    return Pdf(text, len(pages), not text or any(is_picture for _, is_picture in pages))


def _page(page: Any) -> tuple[str, bool]:
    with contextlib.closing(page):
        text = page.get_textpage().get_text_bounded().replace("\r\n", "\n")
        text += "".join(f"\n{name}: {value}" for name, value in _filled_fields(page))
        if len(text.strip()) >= _FEWEST_CHARACTERS:
            return text, False
        width, height = page.get_size()
        pictures = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        boxes = (picture.get_bounds() for picture in pictures)
        covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
        return text, covered > (width * height / 4 if text.strip() else 0)


def _filled_fields(page: Any) -> Iterator[tuple[str, str]]:
    """What was typed into a form is no part of the page's text."""
    raw = pypdfium2.raw
    for index in range(raw.FPDFPage_GetAnnotCount(page) if page.formenv else 0):
        field, texts = raw.FPDFPage_GetAnnot(page, index), []
        for get in (raw.FPDFAnnot_GetFormFieldName, raw.FPDFAnnot_GetFormFieldValue):
            buffer = ctypes.create_string_buffer(size := get(page.formenv, field, None, 0))
            get(page.formenv, field, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
            texts.append(buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0"))
        raw.FPDFPage_CloseAnnot(field)
        if texts[1]:
            yield texts[0], texts[1]
