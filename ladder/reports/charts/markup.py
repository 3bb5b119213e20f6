"""Elements whose text and attributes are always escaped, so that a name stays a name."""

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999")
GRID, INK = "#dddddd", "#333333"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f]")


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """An underscore in an attribute's name stands for a hyphen."""
    spelled = (
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"'
        for key, value in attributes.items()
    )
    inner = "".join(each if isinstance(each, Markup) else _escaped(each) for each in children)
    return Markup(f"<{name}{''.join(spelled)}>{inner}</{name}>")


def svg(width: int, height: int, label: str, parts: Iterable[Markup]) -> Markup:
    return tag(
        "svg",
        tag("rect", width=width, height=height, fill="white"),
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=label,
        font_family="system-ui, sans-serif",
        font_size=12,
        fill=INK,
    )


def text(x: float, y: float, words: object, anchor: str = "start", **attributes: object) -> Markup:
    return tag("text", words, x=x, y=y, text_anchor=anchor, **attributes)


def rule(x1: float, y1: float, x2: float, y2: float) -> Markup:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=GRID)


def box(x: float, y: float, width: float, height: float, colour: str, hint: str) -> Markup:
    return tag("rect", tag("title", hint), x=x, y=y, width=width, height=height, fill=colour)


def legend(x: float, y: float, entries: Iterable[tuple[str, str]]) -> list[Markup]:
    parts = []
    for name, colour in entries:
        parts += [box(x, y - 10, 11, 11, colour, name), text(x + 16, y, name)]
        x += 32 + 6.5 * len(name)
    return parts


def _escaped(value: object) -> str:
    return escape(f"{value:.1f}" if isinstance(value, float) else _NOT_XML.sub("", str(value)))
