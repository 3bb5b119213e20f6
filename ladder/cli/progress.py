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


class Display:
    def __init__(self, tally: Summary | None) -> None:
        self.doing, self._started = "starting", time.monotonic()
        self._spinner = Spinner("dots")
        self._live = Live(
            console=Console(stderr=True),
            get_renderable=partial(self._bar, tally) if tally and tally.total > 1 else self._line,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def print(self, text: str) -> None:
        self._live.console.print(Text(text), soft_wrap=True)

    def close(self) -> None:
        self._live.stop()

    def _line(self) -> RenderableType:
        elapsed = _clock(time.monotonic() - self._started)
        self._spinner.update(text=Text.assemble(escaped(self.doing), (f"  {elapsed}", "dim")))
        return self._spinner

    def _bar(self, tally: Summary) -> RenderableType:
        elapsed = time.monotonic() - self._started
        # Tasks that an earlier run finished take no time, and would flatter the estimate.
        ran = tally.done - tally.reused
        left = _clock(elapsed / ran * (tally.total - tally.done)) if ran else "?"
        row = Table.grid(padding=(0, 2))
        figures = (
            f"{tally.done:,}/{tally.total:,}  {dollars(tally.budget.spent)} spent  {left} left"
        )
        row.add_row(ProgressBar(tally.total, tally.done, width=30), Text(figures))
        return Group(row, Text(tally.counts or escaped(self.doing), "dim"))


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
