"""Watches an operation that runs tasks: signals, progress, results on stdout, and the exit code."""

import signal
import sys
from types import FrameType
from typing import TYPE_CHECKING, Any, Self

import typer

from ladder.cli import messages, terminal
from ladder.cli.context import Context
from ladder.errors import IncompleteRun, LadderError
from ladder.support.plural import counted
from ladder.support.stop import GRACE_S

if TYPE_CHECKING:
    from ladder.reports.events import Event
    from ladder.reports.results import Result
    from ladder.reports.summary import Summary

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _ClosedStdout(LadderError):
    pass


class Watch:
    """Call the operation inside the `with` block, and return `exit_code` after it."""

    def __init__(self, context: Context, *, print_results: bool = True) -> None:
        self._context, self._print_results = context, print_results
        self.summary: Summary | None = None
        self._only: Event | None = None
        self._handlers: dict[signal.Signals, Any] = {}
        self._signal = self._error_code = self._printed = 0
        self._gave_up = False

    def __enter__(self) -> Self:
        self._context.on_run_event = self._on_event
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        self._context.on_run_event = None
        if isinstance(error, IncompleteRun):  # its messages have been printed as they came
            self._error_code, error = error.exit_code, None
        self._context.hide_progress()
        if isinstance(error, _ClosedStdout) and self.summary and self.summary.many:
            raise LadderError(f"{error}\n{self._unfinished(self.summary)}") from None
        if error or not (self._print_results and self.summary):
            if self._error_code and not self._print_results:
                raise typer.Exit(self._error_code)  # the operation gave nothing to show
            return error is None
        if self.summary.many:
            self._warn_of_gaps(self.summary)
            messages.summary(self._context, self.summary)
        elif self._only and self._only.result and self._only.explanation:
            # A single result is printed last, once the live line is out of its way.
            self._print(self._only.result)
            messages.outcome(self._context, self._only.result, self._only.explanation)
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
        elif self._print_results and event.result:
            if (facts := event.explanation) and not self._gave_up:  # only an unmet task has one
                self._gave_up = not facts.reused
                if self._gave_up:
                    self._context.notice(messages.give_up_line(event.result, facts))
            # Thousands of answers would only scroll past a person.
            if self._context.json or not terminal.is_terminal(sys.stdout):
                self._print(event.result)

    def _start(self, summary: "Summary") -> None:
        context = self._context
        heeded = [each for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
        self._handlers = {each: signal.signal(each, self._on_signal) for each in heeded}
        crowded = summary.many and context.json and terminal.is_terminal(sys.stdout)
        context.hide_progress()
        context.may_show_progress = not crowded
        context.show_progress(summary)

    def _finish(self) -> None:
        self._context.hide_progress()
        for each, handler in self._handlers.items():
            signal.signal(each, handler)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        """The first lets calls in flight finish, the second cuts them off, and a third kills."""
        self._context.ladder.stop()
        if self._signal:
            signal.signal(number, signal.SIG_DFL)
        else:
            self._signal = number
            self._context.notice(
                f"stopping: calls in flight get {GRACE_S} seconds to finish and be saved. "
                "A second signal abandons them, and they stay charged."
            )

    def _warn_of_gaps(self, summary: "Summary") -> None:
        """Plain answers cannot be lined up with their rows if some are missing."""
        context, missing = self._context, summary.total - self._printed
        if missing and self._printed and not context.json and summary.batch:
            table = context.command("results", summary.batch, "--table")
            (context.notice if summary.is_news else context.info)(
                f"warning: stdout leaves out {counted(missing, 'row')} with no accepted answer. "
                f"For every row: {table}"
            )

    def _unfinished(self, summary: "Summary") -> str:
        left = summary.total - summary.done + summary.not_started
        rest = f"; --key {summary.batch} runs the rest" if left and summary.batch else ""
        return f"{left:,} of {counted(summary.total, 'row')} did not run{rest}"

    def _print(self, result: "Result") -> None:
        try:
            if self._context.json:
                self._context.print_json(result.to_dict())
            elif result.changed_files and terminal.is_terminal(sys.stdout):
                self._context.info(f"the patch changes {', '.join(result.changed_files)}")
            elif answer := result.answer:
                self._printed += 1
                terminal.write(answer if answer.endswith("\n") else answer + "\n")
        except OSError as error:
            again = self._context.command("show", result.id or "", "--answer")
            message = f"cannot write to stdout: {error.strerror}. The answer is kept: {again}"
            raise _ClosedStdout(message) from None
