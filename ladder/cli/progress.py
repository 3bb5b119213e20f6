"""What moves on a terminal while work runs: one live line, or a bar for many tasks."""

import time
from functools import partial

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ladder.cli.terminal import escaped
from ladder.domain.money import dollars
from ladder.reports.summary import Summary

_ANSWER_LINES, _ANSWER_CHARACTERS = 10, 4000


class Display:
    def __init__(self, tally: Summary | None) -> None:
        self.doing, self._started = "starting", time.monotonic()
        self.answer = ""  # the end of what is being streamed
        self.share: tuple[int, int] | None = None  # done and total, of work that a provider has
        self._spinner, self._console = Spinner("dots"), Console(stderr=True)
        self._live = Live(
            console=self._console,
            get_renderable=partial(self._bar, tally) if tally and tally.total > 1 else self._line,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def print(self, text: str) -> None:
        self._live.console.print(Text(text), soft_wrap=True)

    def add_to_answer(self, text: str) -> None:
        self.answer = (self.answer + text)[-_ANSWER_CHARACTERS:]

    def close(self) -> None:
        self._live.stop()

    def _line(self) -> RenderableType:
        elapsed = _clock(time.monotonic() - self._started)
        self._spinner.update(text=Text.assemble(escaped(self.doing), (f"  {elapsed}", "dim")))
        if self.share:
            done, total = self.share
            return Group(_bar_beside(f"{done:,}/{total:,}", done, total), self._spinner)
        if not self.answer:
            return self._spinner
        # What has scrolled off the screen could not be wiped afterwards.
        most = max(1, min(_ANSWER_LINES, self._console.height - 3))
        lines = Text(escaped(self.answer), "dim").wrap(self._console, self._console.width)
        return Group(*list(lines)[-most:], self._spinner)

    def _bar(self, tally: Summary) -> RenderableType:
        elapsed = time.monotonic() - self._started
        # Tasks that an earlier run finished take no time, and would flatter the estimate.
        ran = tally.done - tally.reused
        left = _clock(elapsed / ran * (tally.total - tally.done)) if ran else "?"
        figures = (
            f"{tally.done:,}/{tally.total:,}  {dollars(tally.budget.spent)} spent  {left} left"
        )
        row = _bar_beside(figures, tally.done, tally.total)
        return Group(row, Text(tally.counts or escaped(self.doing), "dim"))


def _bar_beside(figures: str, done: int, total: int) -> Table:
    row = Table.grid(padding=(0, 2))
    row.add_row(ProgressBar(total, done, width=30), Text(figures))
    return row


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
