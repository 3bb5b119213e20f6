"""Watches an operation that runs tasks: signals, progress, results on stdout, and the exit code."""

import signal
import sys
from types import FrameType
from typing import TYPE_CHECKING, Any, Self

from ladder.cli import messages, terminal
from ladder.cli.context import Context
from ladder.domain.records import Status
from ladder.errors import IncompleteRun, LadderError

if TYPE_CHECKING:
    from ladder.operations.events import Event
    from ladder.reports.results import Result
    from ladder.reports.summary import Summary

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Watch:
    """Call the operation inside the `with` block, and return `exit_code` after it."""

    def __init__(self, context: Context, *, print_results: bool = True) -> None:
        self._context, self._print_results = context, print_results
        self.summary: Summary | None = None
        self._only: Event | None = None
        self._handlers: dict[signal.Signals, Any] = {}
        self._signal = self._error_code = 0
        self._gave_up = False

    def __enter__(self) -> Self:
        self._context.on_run_event = self._on_event
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        self._context.on_run_event = None
        if isinstance(error, IncompleteRun):  # its messages have been printed as they came
            self._error_code, error = error.exit_code, None
        if error or not (self._print_results and self.summary):
            return error is None
        if self.summary.many:
            messages.summary(self._context, self.summary)
        elif self._only and self._only.result and self._only.explain:
            # A single result is printed last, once the live line is out of its way.
            self._print(self._only.result)
            messages.outcome(self._context, self._only.result, self._only.explain())
        return True

    @property
    def stop_code(self) -> int:
        """A fault or a signal, which outranks how the tasks ended."""
        return 1 if self._error_code == 1 else 128 + self._signal if self._signal else 0

    @property
    def exit_code(self) -> int:
        return self.stop_code or max(
            self._error_code, self.summary.exit_code if self.summary else 0
        )

    def _on_event(self, event: "Event") -> None:
        if event.kind == "started" and event.summary:
            self.summary = event.summary
            self._start(event.summary)
        elif event.kind == "finished":
            self._finish()
        elif not (self.summary and self.summary.many):
            self._only = event
        elif self._print_results and event.result and event.explain:
            if event.result.status == Status.UNMET and not self._gave_up:
                self._gave_up = True
                self._context.tell(messages.give_up_line(event.result, event.explain()))
            # Thousands of answers would only scroll past a person.
            if self._context.json or not terminal.is_terminal(sys.stdout):
                self._print(event.result)

    def _start(self, summary: "Summary") -> None:
        context = self._context
        heeded = [each for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
        self._handlers = {each: signal.signal(each, self._on_signal) for each in heeded}
        crowded = summary.many and context.json and terminal.is_terminal(sys.stdout)
        if terminal.is_terminal(sys.stderr) and not (context.common.quiet or crowded):
            from ladder.cli.progress import Display

            context.display = Display(summary)

    def _finish(self) -> None:
        if display := self._context.display:
            self._context.display = None
            display.close()
        for each, handler in self._handlers.items():
            signal.signal(each, handler)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        """The first signal stops the run and records what happened. A second one kills."""
        self._signal = number
        self._context.ladder.stop()
        signal.signal(number, signal.SIG_DFL)

    def _print(self, result: "Result") -> None:
        try:
            if self._context.json:
                self._context.print_json(result.to_dict())
            elif answer := result.answer:
                terminal.write(answer if answer.endswith("\n") else answer + "\n")
        except OSError as error:
            again = self._context.command("show", result.id or "", "--answer")
            message = f"cannot write to stdout: {error.strerror}. The answer is kept: {again}"
            raise LadderError(message) from None
