"""A PDF's pages and its text layer."""

import contextlib
import threading
from typing import Any, NamedTuple

import pypdfium2

from ladder.errors import UsageError

MAX_PAGES = 600
# A scanner may stamp a date or a page number on a page that is otherwise a picture.
_FEWEST_CHARACTERS = 40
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
        if len(text.strip()) >= _FEWEST_CHARACTERS:
            return text, False
        width, height = page.get_size()
        pictures = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        boxes = (picture.get_bounds() for picture in pictures)
        covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
        return text, covered > (width * height / 4 if text.strip() else 0)
