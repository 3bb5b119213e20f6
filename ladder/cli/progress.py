"""What moves on a terminal while work runs: one live line, or a bar for many tasks."""

import time
from collections.abc import Callable

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ladder.cli.tally import Tally
from ladder.cli.terminal import defused
from ladder.money import dollars


class Display:
    def __init__(self, tally: Tally, spent: Callable[[], int]) -> None:
        self._tally, self._spent = tally, spent
        self._doing, self._started = "starting", time.monotonic()
        self._spinner = Spinner("dots")
        self._live = Live(
            console=Console(stderr=True),
            get_renderable=self._bar if tally.total > 1 else self._line,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def working(self, text: str) -> None:
        """With no text it steps aside, for a download that draws a bar of its own."""
        self._doing = text
        if text:
            self._live.start()
        else:
            self._live.stop()

    def print(self, text: str) -> None:
        self._live.console.print(Text(text), soft_wrap=True)

    def close(self) -> None:
        self._live.stop()

    def _line(self) -> RenderableType:
        elapsed = _clock(time.monotonic() - self._started)
        self._spinner.update(text=Text.assemble(defused(self._doing), (f"  {elapsed}", "dim")))
        return self._spinner

    def _bar(self) -> RenderableType:
        tally, elapsed = self._tally, time.monotonic() - self._started
        # Tasks that an earlier run finished take no time, and would flatter the estimate.
        ran = tally.done - tally.reused
        left = _clock(elapsed / ran * (tally.total - tally.done)) if ran else "?"
        row = Table.grid(padding=(0, 2))
        figures = f"{tally.done:,}/{tally.total:,}  {dollars(self._spent())} spent  {left} left"
        row.add_row(ProgressBar(tally.total, tally.done, width=30), Text(figures))
        return Group(row, Text(tally.counts or defused(self._doing), "dim"))


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
