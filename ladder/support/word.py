"""A docx file as text: headers, paragraphs, tables, text boxes and notes, with changes accepted."""

import io
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml

from ladder.errors import UsageError
from ladder.support.archives import require_small_archive

_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted text, formatting, and the copy of a text box that is kept for older programs.
_SKIPPED = ("del", "moveFrom", "pPr", "Fallback")


def text_of(data: bytes, name: str) -> str:
    require_small_archive(io.BytesIO(data), name)
    try:
        document = docx.Document(io.BytesIO(data))
        links = [x for x in document.part.rels.values() if not x.is_external]

        def parts(*kinds: str) -> list[Any]:
            return [parse_xml(x.target_part.blob) for x in links if x.reltype.endswith(kinds)]

        roots = [*parts("/header"), document.element.body, *parts("notes", "/footer")]
        texts = dict.fromkeys("".join(_pieces(root)).strip() for root in roots)
    except Exception as error:  # the zip, the XML and the library each have their own
        raise UsageError(f"{name} is damaged ({error}).") from None
    text = "\n\n".join(filter(None, texts))
    if not text and any(x.reltype.endswith("/image") for x in links):
        raise UsageError(f"{name} holds only pictures. Save it as a PDF.")
    return text + "\n"


def _pieces(element: Any) -> Iterator[str]:
    # The library's own `paragraphs` leaves out tracked insertions, form fields and text boxes.
    for child in element:
        kind = str(child.tag).rpartition("}")[2]
        if kind == "t":
            yield child.text or ""
        elif kind in _SPACES:
            yield _SPACES[kind]
        elif kind == "tr":
            yield "|" + "".join(_pieces(child)) + "\n"
        elif kind == "tc":
            yield f" {' '.join(''.join(_pieces(child)).split())} |"
        elif kind not in _SKIPPED:
            yield from _pieces(child)
            yield "\n" * (kind in ("p", "tbl"))
