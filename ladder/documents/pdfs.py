"""A PDF's text, page by page, with its columns kept apart."""

import contextlib
import ctypes
import io
import math
import threading
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from ladder.documents.marks import PICTURE, SCANNED_PAGE, scanned_pages
from ladder.errors import UsageError

MAX_PAGES = 600
# A scanner may stamp a line or two on a page that is otherwise a picture.
_FEWEST_CHARACTERS = 200
_LEAST_PICTURE = 0.02  # of a page; a smaller one is taken for an ornament
_POINTS_PER_COLUMN, _WIDEST = 4.5, 400
_PICTURE_SIDE = 1600  # pixels
_HYPHENS = {2: "-", 0xFFFE: "-"}  # as PDFium gives one at the end of a line
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe


class Pdf(NamedTuple):
    text: str
    pages: int
    scan: bool


class _Letter(NamedTuple):
    """Placed as its reader sees it, however the page or the text is turned."""

    text: str
    start: float
    end: float
    height: float
    size: float
    after_a_space: bool


def read(data: bytes, name: str) -> Pdf:
    with opened(data, name) as document:
        pages = list(map(_page, document))
    pages = pages if any(pages) else [SCANNED_PAGE] * len(pages)
    text = "\n\n".join(f"[page {number}]\n{x}" for number, x in enumerate(pages, start=1))
    return Pdf(text, len(pages), bool(scanned_pages(text)))


def parts(data: bytes, name: str, size: int) -> list[bytes]:
    """A PDF for every `size` pages."""
    found = []
    with opened(data, name) as document:
        for first in range(0, len(document), size):
            with contextlib.closing(pypdfium2.PdfDocument.new()) as part:
                part.import_pages(document, list(range(first, min(first + size, len(document)))))
                part.save(saved := io.BytesIO())
                found.append(saved.getvalue())
    return found


def pictures(data: bytes, name: str, places: Iterable[int]) -> list[bytes]:
    """A JPEG of each of these pages, counted from 0."""
    found = []
    with opened(data, name) as document:
        for page in map(document.get_page, places):
            picture = page.render(_PICTURE_SIDE / max(page.get_size())).to_pil().convert("RGB")
            picture.save(saved := io.BytesIO(), "JPEG", quality=85)
            found.append(saved.getvalue())
            page.close()
    return found


@contextlib.contextmanager
def opened(data: bytes, name: str) -> Iterator[Any]:
    try:
        with _ONE_AT_A_TIME, contextlib.closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise UsageError(f"{name} is over the limit of {MAX_PAGES} pages. Split it.")
            document.init_forms()
            yield document
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise UsageError(f"{name} is encrypted. Save a copy with no password.") from None
        raise UsageError(f"{name} is damaged, or no PDF.") from None


def _page(page: Any) -> str:
    with contextlib.closing(page):
        layer = page.get_textpage()
        count = layer.count_chars()
        unmapped = sum(raw.FPDFText_HasUnicodeMapError(layer, at) == 1 for at in range(count))
        if unmapped > count / 3:  # its font does not say which letters its shapes are
            return SCANNED_PAGE
        fields = (f"{name}: {value}" for name, value in filled_fields(page))
        lines = [_laid_out(list(_letters(layer))), *fields, *_typed_notes(page)]
        text = "\n".join(lines).strip("\n")
        boxes = [x.get_bounds() for x in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
        area = sum((x[2] - x[0]) * (x[3] - x[1]) for x in boxes)
        share = area / max(math.prod(page.get_size()), 1)
        if _is_a_scan(layer, text, boxes, share):
            return f"{SCANNED_PAGE}\n{text}".strip()
        return f"{text}\n{PICTURE}" if share > _LEAST_PICTURE else text


def _is_a_scan(layer: Any, text: str, boxes: list[Any], share: float) -> bool:
    """Pictures cover these `boxes`, which are this `share` of the page."""
    if (letters := len("".join(text.split()))) < _FEWEST_CHARACTERS:
        return bool(share > (0.25 if letters else 0))
    # Text over the picture has been recognised in it, or has it as a background.
    return bool(share > 0.6 and sum(len(layer.get_text_bounded(*x)) for x in boxes) < letters / 2)


def _letters(layer: Any) -> Iterator[_Letter]:
    box, after_a_space = raw.FS_RECTF(), False
    for at in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, at)
        text = _HYPHENS.get(code) or (chr(code) if 0 < code <= 0x10FFFF else " ")
        if text.isspace() or not raw.FPDFText_GetLooseCharBox(layer, at, box):
            after_a_space = True
            continue
        turns = round(raw.FPDFText_GetCharAngle(layer, at) / (math.pi / 2)) % 4
        left, bottom, right, top = box.left, box.bottom, box.right, box.top
        for _ in range(turns):
            left, bottom, right, top = -top, left, -bottom, right
        yield _Letter(text, left, right, (top + bottom) / 2, top - bottom, after_a_space)
        after_a_space = False


def _laid_out(letters: list[_Letter]) -> str:
    """A wide gap is kept as spaces, so that a number stays under its heading."""
    margin = min((letter.start for letter in letters), default=0)
    lines: list[str] = []
    for before, letter in zip([None, *letters], letters, strict=False):
        column = min(int((letter.start - margin) / _POINTS_PER_COLUMN), _WIDEST)
        size = max(letter.size, before.size) if before else 0
        if not before or abs(letter.height - before.height) > 0.6 * size:
            lines.append(" " * column)
        elif letter.start - before.end > size:
            lines[-1] = f"{lines[-1]}  ".ljust(column)
        elif letter.after_a_space or letter.end < before.start - size:
            lines[-1] += " "
        lines[-1] += letter.text
    # PDFium gives a character beyond U+FFFF as two halves.
    return "\n".join(lines).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def filled_fields(page: Any) -> Iterator[tuple[str, str]]:
    """What was typed into a form is no part of the page's text."""
    for field in _annotations(page) if page.formenv else ():
        if value := _fetched(raw.FPDFAnnot_GetFormFieldValue, page.formenv, field):
            yield _fetched(raw.FPDFAnnot_GetFormFieldName, page.formenv, field), value


def _typed_notes(page: Any) -> Iterator[str]:
    """Nor is what was typed onto the page with a viewer's text tool."""
    for note in _annotations(page):
        is_hidden = raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_FREETEXT and not is_hidden:
            yield _fetched(raw.FPDFAnnot_GetStringValue, note, b"Contents").replace("\r", "\n")


def _annotations(page: Any) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        yield (annotation := raw.FPDFPage_GetAnnot(page, index))
        raw.FPDFPage_CloseAnnot(annotation)


def _fetched(get: Any, *of: Any) -> str:
    buffer = ctypes.create_string_buffer(size := get(*of, None, 0))
    get(*of, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0")
