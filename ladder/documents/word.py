"""A docx file as text: headers, paragraphs, tables, text boxes and notes, with changes accepted."""

import io
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml

from ladder.documents.archives import require_small_archive
from ladder.errors import UsageError

_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted text, formatting, and the copy of a text box that is kept for older programs.
_SKIPPED = ("del", "moveFrom", "pPr", "Fallback")


_PICTURE = "[a picture, not shown]"
# A quarter of a page, in Word's units, beside only a line or two of text: that is a pasted scan.
_LARGE_AREA, _FEWEST_CHARACTERS = 2e13, 200


def text_of(data: bytes, name: str) -> str:
    require_small_archive(io.BytesIO(data), name)
    try:
        document = docx.Document(io.BytesIO(data))
        links = [x for x in document.part.rels.values() if not x.is_external]

        def parts(*kinds: str) -> list[Any]:
            return [parse_xml(x.target_part.blob) for x in links if x.reltype.endswith(kinds)]

        roots = [*parts("/header"), document.element.body, *parts("notes", "/footer")]
        texts = dict.fromkeys("".join(_pieces(root)).strip() for root in roots)
        sizes = document.element.body.findall(".//{*}extent")
        area = sum(int(each.get("cx", 0)) * int(each.get("cy", 0)) for each in sizes)
    except Exception as error:  # the zip, the XML and the library each have their own
        raise UsageError(f"{name} is damaged ({error}).") from None
    text = "\n\n".join(filter(None, texts))
    words = text.replace(_PICTURE, "").strip()
    if _PICTURE in text and len(words) < (_FEWEST_CHARACTERS if area > _LARGE_AREA else 1):
        raise UsageError(f"{name} is mostly pictures, which its text would lack. Save it as a PDF.")
    return text + "\n"


def _pieces(element: Any) -> Iterator[str]:
    # The library's own `paragraphs` leaves out tracked insertions, form fields and text boxes.
    for child in element:
        kind = str(child.tag).rpartition("}")[2]
        if kind == "t":
            yield child.text or ""
        elif kind in _SPACES:
            yield _SPACES[kind]
        elif kind == "r":
            yield _run(child)
        elif kind in ("blip", "imagedata"):
            yield _PICTURE
        elif kind == "pPr" and child.find("{*}numPr") is not None:
            yield "- "
        elif kind == "tr":
            yield "|" + "".join(_pieces(child)) + "\n"
        elif kind == "tc":
            yield f" {' '.join(''.join(_pieces(child)).split())} |"
            yield " |" * (min(int(_setting(child, "tcPr", "gridSpan") or 1), 63) - 1)
        elif kind not in _SKIPPED:
            yield from _pieces(child)
            yield "\n" * (kind in ("p", "tbl"))


def _run(run: Any) -> str:
    """Without these marks, a struck 500 beside 450 would read as 500450, and 10 squared as 102."""
    text = "".join(_pieces(run))
    if not text.strip() or _setting(run, "rPr", "vanish"):
        return text if text.isspace() else ""
    if _setting(run, "rPr", "strike") or _setting(run, "rPr", "dstrike"):
        return f"~~{text}~~"
    return f"^{text}" if _setting(run, "rPr", "vertAlign") == "superscript" else text


def _setting(element: Any, group: str, name: str) -> str | None:
    """None if it is absent or switched off."""
    found = element.find(f"{{*}}{group}/{{*}}{name}")
    value = None if found is None else next(iter(found.attrib.values()), "true")
    return None if value in ("0", "false", "off") else value
