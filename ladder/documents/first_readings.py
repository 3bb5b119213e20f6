"""Files as 0.2.0 read them. None of this text is sent.

The keys that 0.2.0 stored were made from it, so it is how such a row is recognised and not bought
again. It must never change.
"""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ladder.domain.attachments import Attachment
from ladder.support.files import decoded

_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted text, formatting, and the copy of a text box that is kept for older programs.
_SKIPPED = ("del", "moveFrom", "pPr", "Fallback")
_PICTURE = "[a picture, not shown]"
_LAYOUT = re.compile(r"(?m)^\[page \d+\]$|<br>|[\s|#*\\\x02-]")


def as_first_read(file: Attachment, encoding: str | None) -> Attachment:
    """The file as it is, if 0.2.0 read it in the same way or could not read it."""
    path = Path(file.path).expanduser()
    with contextlib.suppress(Exception):  # each library has its own, and 0.2.0 refused the file
        if file.original and file.original.kind == "pdf":
            return file.model_copy(update={"content": _of_pdf(path)})
        if file.source_sha256 and not file.original:
            is_docx = path.suffix.lower() == ".docx"
            text = _of_docx(path) if is_docx else decoded(path.read_bytes(), "", 2**62, encoding)
            return Attachment(path=file.path, content=text)
    return file


def differs(first: str, now: str) -> bool:
    """Other than in layout, and in the marks for pages and pictures."""
    first, now = first.replace(_PICTURE, ""), now.replace(_PICTURE, "")
    return _LAYOUT.sub("", first) != _LAYOUT.sub("", now)


def _of_pdf(path: Path) -> str:
    from ladder.documents import pdfs

    with pdfs.opened(path.read_bytes(), path.name) as document:
        pages = (
            page.get_textpage().get_text_bounded().replace("\r\n", "\n")
            + "".join(f"\n{name}: {value}" for name, value in pdfs.filled_fields(page))
            for page in document
        )
        return "\n\n".join(pages).strip()


def _of_docx(path: Path) -> str:
    import docx
    from docx.oxml import parse_xml

    document = docx.Document(str(path))
    links = [x for x in document.part.rels.values() if not x.is_external]

    def parts(*kinds: str) -> list[Any]:
        return [parse_xml(x.target_part.blob) for x in links if x.reltype.endswith(kinds)]

    roots = [*parts("/header"), document.element.body, *parts("notes", "/footer")]
    texts = dict.fromkeys("".join(_pieces(root)).strip() for root in roots)
    return "\n\n".join(filter(None, texts)) + "\n"


def _pieces(element: Any) -> Iterator[str]:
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
