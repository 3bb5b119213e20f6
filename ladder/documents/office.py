"""Word files, presentations, e-books and the like as text. anydoc does the reading."""

import contextlib
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import anydoc

from ladder.documents.archives import require_small_archive
from ladder.errors import UsageError

# Markdown that a reader of the page does not see, and that would keep a value from being found.
_MATHS_OR_MARKUP = re.compile(r"(?s)(\$\$.*?\$\$|\$[^$\n]+\$)|\\([^\w\s]|_)|\*\*|\\(?=\n)")
_SLIDE = re.compile(rb"<\w+:sldId\s[^>]*:id=[^>]*/>")


def text_of(data: bytes, name: str, suffix: str) -> str:
    if suffix == ".docx" or data.startswith(b"PK"):
        require_small_archive(io.BytesIO(data), name)
    if suffix == ".docx":
        from ladder.documents.word import with_everything_in_words

        data = with_everything_in_words(data, name)
    with _translated(name):
        if (format := _format(data, suffix)) == "pptx":
            slides = enumerate(_each_slide(data), start=1)
            return "\n".join(f"[page {n}]\n{_plain(slide, format)}" for n, slide in slides)
        return _plain(data, format)


def sheets_of(data: bytes, name: str, suffix: str) -> dict[str, list[list[str]]]:
    """By title, the rows of each visible sheet, with every cell as it is shown."""
    if data.startswith(b"PK"):
        require_small_archive(io.BytesIO(data), name)
    sheets, title = {}, "Sheet1"
    with _translated(name):
        for block in anydoc.to_document(data, _format(data, suffix)).blocks:
            if block.table:
                sheets[title] = _rows(block.table.grid)
            else:
                title = _words([block])
    return sheets


def _rows(grid: Sequence[Sequence[Any]]) -> list[list[str]]:
    def shown(slot: Any, column: int) -> str:
        """A cell that is merged downwards is each row's."""
        cell = slot.cell or (slot.origin_col == column and grid[slot.origin_row][column].cell)
        return _words(cell.blocks) if cell else ""

    return [[shown(slot, column) for column, slot in enumerate(row)] for row in grid]


def _words(blocks: Sequence[Any]) -> str:
    def text(inline: Any) -> str:
        return (
            "\n"
            if inline.kind == "line_break"
            else inline.text or "".join(map(text, inline.content or ()))
        )

    return "\n".join("".join(map(text, block.content or ())) for block in blocks)


def _plain(data: bytes, format: Any) -> str:
    # Any other `ocr` would upload the file to the library's makers.
    text = anydoc.to_markdown_bytes(data, format, ocr="reject")
    return _MATHS_OR_MARKUP.sub(lambda found: found[1] or found[2] or "", text)


def _each_slide(data: bytes) -> Iterator[bytes]:
    """The presentation with one slide at a time, since the library marks no slide's start."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {x: b"" if "/media/" in x else archive.read(x) for x in archive.namelist()}
    index = parts.pop("ppt/presentation.xml")
    for own in _SLIDE.findall(index):
        with zipfile.ZipFile(alone := io.BytesIO(), "w") as archive:
            start, *_, end = _SLIDE.split(index)
            archive.writestr("ppt/presentation.xml", start + own + end)
            for path, content in parts.items():
                archive.writestr(path, content)
        yield alone.getvalue()


@contextlib.contextmanager
def _translated(name: str) -> Iterator[None]:
    try:
        yield
    except anydoc.EncryptedError:
        raise UsageError(f"{name} is encrypted. Save a copy with no password.") from None
    except anydoc.ResourceLimitError as error:
        raise UsageError(f"{name} is too large to read ({error}). Split it.") from None
    except (anydoc.ConvertError, zipfile.BadZipFile, KeyError) as error:
        raise UsageError(f"{name} is damaged ({error}).") from None


def _format(data: bytes, suffix: str) -> Any:
    """A `.doc` is often RTF or docx inside."""
    return anydoc.format_from_bytes(data) or anydoc.format_from_extension(suffix)
