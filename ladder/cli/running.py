"""Runs a command's tasks: signals, progress, results on stdout, and the exit code."""

import contextlib
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import TypeVar

from ladder import results
from ladder.cli import telling, terminal
from ladder.cli.context import Context
from ladder.cli.tally import Tally
from ladder.errors import LadderError, Stopped, UsageError
from ladder.pool import Pool
from ladder.records import Chain, Dispatch, Status
from ladder.results import Result
from ladder.run import Run, Terms

Item = TypeVar("Item")
Outcome = tuple[Chain, Dispatch]
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Runner:
    def __init__(self, context: Context, terms: Terms) -> None:
        self._context, self._began = context, time.time()
        self.run = Run(context.registry, context.state_to_write(), context, terms)
        self.tally = Tally(terms.tasks)
        self._refused = 0
        self._signal = 0

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *error: object) -> None:
        self.run.close()

    @property
    def stop_code(self) -> int:
        """A fault or a signal, which outranks how the tasks ended."""
        return 1 if self.run.faulty else 128 + self._signal if self._signal else 0

    @property
    def exit_code(self) -> int:
        return self.stop_code or max(self.tally.exit_code, self._refused)

    def deliver(self, items: Sequence[Item], work: Callable[[Item], Outcome], jobs: int) -> int:
        """Run every item, print its result, and say how it all went."""
        if self.run.many:
            self.each(items, work, jobs, self._print_one_of_many)
            telling.summary(self._context, self.run, self.tally)
            return self.exit_code
        # One result is printed last, once the live line is out of its way.
        outcomes: list[Outcome] = []
        self.each(items, work, 1, outcomes.append)
        for chain, dispatch in outcomes:
            result = results.result(self.run.state, chain, dispatch)
            self._print(result)
            telling.outcome(self._context, chain, result, self._is_reused(chain))
        return self.exit_code

    def each(
        self,
        items: Sequence[Item],
        work: Callable[[Item], Outcome],
        jobs: int,
        emit: Callable[[Outcome], None],
    ) -> None:
        def tallied(item: Item) -> Outcome | None:
            try:
                chain, dispatch = work(item)
            except Stopped:
                return None
            except UsageError as error:
                if not self.run.many:
                    raise
                # The other tasks are sound, and some may be paid for already.
                self._refused = error.exit_code
                self._context.tell(f"error: {error}")
                return None
            self._count(chain, dispatch)
            return chain, dispatch

        pool = Pool(tallied, items, self.run.stop)
        workers = self.run.traffic.workers_for(jobs)
        with self._signals(), self._display(), pool.running(workers) as outcomes:
            for outcome in filter(None, outcomes):
                self.run.wait_until_saved(outcome[0])
                emit(outcome)

    def _count(self, chain: Chain, dispatch: Dispatch) -> None:
        status, reused = results.status_of(chain, dispatch), self._is_reused(chain)
        quote = chain.waiting.quote if chain.waiting and status == Status.STAGED else 0
        self.tally.batches.add(chain.batch)
        first = self.tally.add(status, next(iter(dispatch.reasons), ""), quote, reused)
        if first and self.run.many and status == Status.UNMET and chain.kind == "task":
            self._context.tell(telling.give_up_line(chain, dispatch))

    def _is_reused(self, chain: Chain) -> bool:
        times = [chain.created_at, *(note.at for note in chain.notes)]
        return max(times) < self._began

    def _print_one_of_many(self, outcome: Outcome) -> None:
        # Thousands of answers would only scroll past a person.
        if self._context.json or not terminal.is_terminal(sys.stdout):
            self._print(results.result(self.run.state, *outcome))

    def _print(self, result: Result) -> None:
        try:
            if self._context.json:
                self._context.print_json(result)
            elif answer := result["answer"]:
                terminal.write(answer if answer.endswith("\n") else answer + "\n")
        except OSError as error:
            again = self._context.command("show", result["id"], "--answer")
            message = f"cannot write to stdout: {error.strerror}. The answer is kept: {again}"
            raise LadderError(message) from None

    @contextlib.contextmanager
    def _signals(self) -> Iterator[None]:
        """The first signal closes the books in good order. A second one kills."""

        def stop(number: int, frame: FrameType | None) -> None:
            self._signal = number
            self.run.stop.set()
            signal.signal(number, signal.SIG_DFL)

        heeded = [each for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
        before = {each: signal.signal(each, stop) for each in heeded}
        try:
            yield
        finally:
            for each, handler in before.items():
                signal.signal(each, handler)

    @contextlib.contextmanager
    def _display(self) -> Iterator[None]:
        context = self._context
        crowded = self.run.many and context.json and terminal.is_terminal(sys.stdout)
        if context.common.quiet or crowded or not terminal.is_terminal(sys.stderr):
            yield
            return
        from ladder.cli.progress import Display

        context.display = Display(self.tally, lambda: self.run.purse.spent)
        try:
            yield
        finally:
            context.display.close()
            context.display = None
