"""HTML as the text that a browser would show."""

import re
from html.parser import HTMLParser

_BLOCKS = re.compile(r"p|br|hr|div|tr|li|d[td]|h\d|table|section|article|pre|blockquote|title")
_MARKS = {"td": " | ", "th": " | ", "sup": "^", "s": "~~", "del": "~~", "strike": "~~"}


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._keeps_spaces = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._keeps_spaces |= tag == "pre"
        self.pieces.append("\n" if _BLOCKS.fullmatch(tag) else _MARKS.get(tag, ""))
        given = dict(attrs)
        if tag == "input" and given.get("type") in ("checkbox", "radio"):
            self.pieces.append("☒" if "checked" in given else "☐")
        elif tag == "input" and given.get("type") not in ("hidden", "password"):
            self.pieces.append(given.get("value") or "")
        elif tag == "img" and given.get("alt"):
            self.pieces.append(f"[a picture: {given['alt']}]")

    def handle_endtag(self, tag: str) -> None:
        self._keeps_spaces &= tag != "pre"
        self.pieces.append("\n" if _BLOCKS.fullmatch(tag) else "~~" * (_MARKS.get(tag) == "~~"))

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.pieces.append(data if self._keeps_spaces else re.sub(r"\s+", " ", data))


def text_of(markup: str) -> str:
    (reader := _Reader()).feed(markup)
    reader.close()
    return re.sub(r" *\n(?: *\n)* ?", "\n", "".join(reader.pieces)).strip() + "\n"
