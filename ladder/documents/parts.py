"""Cuts a document into parts, and makes pictures of the pages that need sight."""

import hashlib
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ladder.documents import marks
from ladder.domain.attachments import Attachment, Original


class Part(NamedTuple):
    file: Attachment
    pages: str | None = None  # such as 11-20, counted in the whole file
    number: int | None = None  # for a text that has no pages

    @property
    def suffix(self) -> str:
        """What follows the file's path in the part's key."""
        return f"#pages={self.pages}" if self.pages else f"#part={self.number}" * bool(self.number)


def split(file: Attachment, pages: int | None, characters: int | None) -> list[Part]:
    is_converted = file.original or file.source_sha256
    if pages and is_converted and (by_number := marks.pages_of(file.content)):
        return list(_by_pages(file, by_number, pages))
    if not characters or file.original or len(file.content) <= characters:
        return [Part(file)]
    texts = enumerate(_by_characters(file.content, characters), start=1)
    return [Part(Attachment(path=f"{file.path} (part {n})", content=x), number=n) for n, x in texts]


def _by_pages(file: Attachment, by_number: dict[int, str], size: int) -> Iterator[Part]:
    numbers, originals = list(by_number), []
    if file.original:
        from ladder.documents import pdfs

        originals = pdfs.parts(file.original.read(), file.path, size)
    for at, start in enumerate(range(0, len(numbers), size)):
        own = numbers[start : start + size]
        span = "-".join(map(str, dict.fromkeys((own[0], own[-1]))))
        text, original = "".join(map(by_number.__getitem__, own)).rstrip(), None
        if originals:
            scan = bool(marks.scanned_pages(text))
            original = _held(originals[at], "application/pdf", pages=len(own), scan=scan)
        # A part's own bytes differ each time that it is cut, so it is known by the file's.
        source = hashlib.sha256(f"{file.identity[1]} {span}".encode()).hexdigest()
        name = f"{file.path} (pages {span})"
        yield Part(
            Attachment(path=name, content=text, original=original, source_sha256=source), span
        )


def _by_characters(text: str, most: int) -> Iterator[str]:
    """Between paragraphs; a paragraph that is too long, between lines or else between words."""
    start = 0
    while len(text) - start > most:
        ends = (text.rfind(gap, start + 1, start + most + len(gap)) for gap in ("\n\n", "\n", " "))
        end = next((each for each in ends if each > 0), start + most)
        if piece := text[start:end].strip():
            yield piece
        start = end
    if piece := text[start:].strip():
        yield piece


def with_pictures(file: Attachment) -> list[Attachment]:
    """For a lane that takes images but no PDF: the text, and then each scanned page."""
    from ladder.documents import pdfs

    assert file.original
    numbers, scanned = list(marks.pages_of(file.content)), marks.scanned_pages(file.content)
    places = [numbers.index(int(x)) for x in scanned] or list(range(file.original.pages))
    pictures = pdfs.pictures(file.original.read(), file.path, places)
    text = file.content.replace(marks.SCANNED_PAGE, "[a scanned page, whose picture follows]")
    return [
        Attachment(path=file.label, content=text),
        *(
            Attachment(
                path=f"{file.label}, page {at + (numbers or [1])[0]}",
                original=_held(x, "image/jpeg"),
            )
            for at, x in zip(places, pictures, strict=True)
        ),
    ]


def _held(data: bytes, media_type: str, **facts: object) -> Original:
    described = {"sha256": hashlib.sha256(data).hexdigest(), "media_type": media_type}
    return Original.model_validate(described | facts).read_from(partial(bytes, data))
