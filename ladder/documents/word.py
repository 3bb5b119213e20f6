"""Rewrites a docx so that what anydoc would drop is there as plain words."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Mapping
from typing import Any

from lxml import etree

from ladder.documents.marks import PICTURE, SCANNED_PAGE
from ladder.errors import UsageError

# The Symbol font puts Greek on the Latin letters, and signs on some of the other codes.
_GREEK = (
    "alpha beta chi delta epsilon phi gamma eta iota phi kappa lamda mu nu omicron pi theta rho "
    "sigma tau upsilon pi omega xi psi zeta"
)
_SYMBOL = {
    first + at: unicodedata.lookup(f"greek {case} letter {letter}")
    for first, case in ((0x41, "capital"), (0x61, "small"))
    for at, letter in enumerate(_GREEK.split())
} | {0x6D: "µ", 0xA3: "≤", 0xB0: "°", 0xB1: "±", 0xB3: "≥", 0xB7: "•", 0xB9: "≠", 0xBB: "≈"}
_SYMBOL |= {0xA5: "∞", 0xAE: "→", 0xB4: "\N{MULTIPLICATION SIGN}", 0xB8: "÷", 0xD6: "√"}
_WINGDINGS = {0xFC: "✓", 0xFB: "✗", 0xFE: "☒", 0xFD: "☒", 0x78: "☒", 0xA8: "☐", 0x6F: "☐"}
_UNKNOWN = "[a symbol, not shown]"
_MUCH_OF_A_PAGE = 2e13  # in Word's units of area
_WITH_TEXT = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_PARSER = etree.XMLParser(resolve_entities=False)


def with_everything_in_words(data: bytes, name: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = {each: archive.read(each) for each in archive.namelist()}
        comments = _comments(parts.get("word/comments.xml"))
        for path in filter(_WITH_TEXT.fullmatch, list(parts)):
            root = etree.fromstring(parts[path], _PARSER)
            if (body := root.find("{*}body")) is not None:
                body[:0] = _margins(parts, "header")
                body.extend(_margins(parts, "footer"))
            _put_in_words(root, comments)
            parts[path] = etree.tostring(root)
    except Exception as error:  # the zip and the XML each have their own
        raise UsageError(f"{name} is damaged ({error}).") from None
    with zipfile.ZipFile(rewritten := io.BytesIO(), "w") as archive:
        for path, content in parts.items():
            archive.writestr(path, content)
    return rewritten.getvalue()


def _put_in_words(root: Any, comments: Mapping[str | None, str]) -> None:
    for run in list(root.iter("{*}r")):
        if run.tag != _tag(root, "r"):  # an equation has runs of its own
            continue
        if _setting(run, "vanish"):
            run.getparent().remove(run)
            continue
        is_symbol = _value(run.find("{*}rPr/{*}rFonts"), "ascii") == "Symbol"
        mark = "^" if _setting(run, "vertAlign") == "superscript" else ""
        for text in run.findall("{*}t"):
            words = text.text or ""
            words = "".join(_in_font("Symbol", ord(x)) for x in words) if is_symbol else words
            text.text, mark = mark + words, ""
        for child in list(run):
            if words := _words_for(child, comments):
                text = etree.Element(_tag(root, "t"))
                text.text = words
                text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
                child.addprevious(text)
                if child.find(".//{*}txbxContent") is None and not child.tag.endswith("fldChar"):
                    run.remove(child)


def _words_for(element: Any, comments: Mapping[str | None, str]) -> str | None:
    kind = str(element.tag).rpartition("}")[2]
    if kind == "sym":
        return _in_font(_value(element, "font"), int(_value(element, "char") or "0", 16))
    if kind == "commentReference":
        return f" [comment: {comments.get(_value(element, 'id'), '')}]"
    if kind == "fldChar":
        return _form_value(element)
    if any(element.find(f".//{{*}}{x}") is not None for x in ("blip", "imagedata", "chart")):
        size = element.find(".//{*}extent")
        area = 0 if size is None else int(size.get("cx", 0)) * int(size.get("cy", 0))
        return SCANNED_PAGE if area > _MUCH_OF_A_PAGE else PICTURE
    return None


def _form_value(field: Any) -> str | None:
    """An old-style form keeps a tick or a choice in its settings, and not in its text."""
    if (box := field.find("{*}ffData/{*}checkBox")) is not None:
        state = next(
            (x for x in (box.find("{*}checked"), box.find("{*}default")) if x is not None), None
        )
        return "☒" if _switch(state) else "☐"
    if (menu := field.find("{*}ffData/{*}ddList")) is not None:
        chosen = int(_value(menu.find("{*}result")) or _value(menu.find("{*}default")) or 0)
        return next(map(_value, menu.findall("{*}listEntry")[chosen:]), None)
    return None


def _in_font(font: str | None, code: int) -> str:
    """Word moves such a font's codes up by F000."""
    code = code - 0xF000 if 0xF000 <= code <= 0xF0FF else code
    if font == "Symbol":
        return _SYMBOL.get(code) or (chr(code) if code < 0x40 or code > 0xFF else _UNKNOWN)
    return _WINGDINGS.get(code, _UNKNOWN) if font == "Wingdings" else _UNKNOWN


def _comments(part: bytes | None) -> dict[str | None, str]:
    comments = etree.fromstring(part, _PARSER) if part else ()
    return {_value(x, "id"): " ".join(map(_text, x.iter("{*}p"))) for x in comments}


def _margins(parts: Mapping[str, bytes], kind: str) -> list[Any]:
    """The paragraphs of every header, or of every footer, each only once."""
    roots = (
        etree.fromstring(parts[x], _PARSER)
        for x in parts
        if re.fullmatch(rf"word/{kind}\d*\.xml", x)
    )
    return [block for text, root in {_text(x): x for x in roots}.items() if text for block in root]


def _text(element: Any) -> str:
    return "".join(each.text or "" for each in element.iter("{*}t"))


def _tag(root: Any, name: str) -> str:
    """The Strict format has a namespace of its own."""
    return f"{root.tag.partition('}')[0]}}}{name}"


def _setting(run: Any, name: str) -> str | None:
    return _switch(run.find(f"{{*}}rPr/{{*}}{name}"))


def _switch(element: Any) -> str | None:
    """None if it is absent or switched off."""
    value = None if element is None else _value(element) or "true"
    return None if value in ("0", "false", "off") else value


def _value(element: Any, name: str = "val") -> str | None:
    attributes = () if element is None else element.attrib.items()
    return next((value for key, value in attributes if key.endswith(f"}}{name}")), None)
