"""Tables and trees. Every cell is plain text, so nothing in it is read as markup."""

import io
import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ladder.cli import terminal
from ladder.domain.money import dollars

if TYPE_CHECKING:
    from ladder.reports.overview import Night

_LATEST_NIGHTS = 14
_STYLES = {
    "green": ("accepted", "passed", "answered", "ready", "same"),
    "yellow": ("staged", "needs_review", "pending", "unverified", "cooling", "over_budget"),
    "red": ("unmet", "halted", "unavailable", "failed", "drifted", "retired"),
}
_COLOURS = {word: colour for colour, words in _STYLES.items() for word in words}
# A program or a log file is better served by long lines than by wrapped ones.
_UNWRAPPED = 4000


def plain(text: object, style: str = "") -> Text:
    return Text(terminal.escaped(str(text)), style)


def status(word: object) -> Text:
    return plain(word, _COLOURS.get(str(word), ""))


def when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime(at))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A header that starts with > is set to the right. One that ends in * is the one to wrap."""
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        grid.add_column(
            header.strip(">*"),
            justify="right" if header.startswith(">") else "left",
            no_wrap=not header.endswith("*"),
            overflow="fold",
        )
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return grid


def show(*parts: RenderableType) -> None:
    live, page = terminal.is_terminal(sys.stdout), io.StringIO()
    width = shutil.get_terminal_size().columns if live else _UNWRAPPED
    console = Console(file=page, force_terminal=live, width=width)
    for part in parts:
        console.print(plain(part) if isinstance(part, str) else part)
    lines = page.getvalue().removesuffix("\n").split("\n")
    terminal.write_styled("".join(f"{line.rstrip()}\n" for line in lines))


def nights(title: str, found: Sequence["Night"]) -> Table:
    """The latest days of a batch, with the share of their rows that each kind of answerer gave."""
    found = found[-_LATEST_NIGHTS:]
    who = [name for name in found[0].answered_by if any(x.answered_by[name] for x in found)]
    rows = (
        (
            x.day,
            f"{x.rows:,}",
            dollars(1000 * x.cost / x.rows),
            f"{x.agreed:,} of {x.audits:,}" if x.audits else "-",
            *(f"{x.answered_by[name] / x.rows:.0%}" for name in who),
        )
        for x in found
    )
    return table((title, ">rows", ">per 1,000", ">audits agreed", *(f">{x}" for x in who)), rows)
