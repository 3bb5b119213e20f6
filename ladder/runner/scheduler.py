"""Runs tasks on worker threads, and hands their results on, in input order or as they finish."""

import queue
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from ladder.runner.loop import Steps
from ladder.support.stop import Stop

Done = TypeVar("Done")
# Tasks queued for each worker, so that none idles while the calling thread is printing.
_AHEAD = 3


class Scheduler(Generic[Done]):
    """After an error no task starts, but those in flight finish, since they have been paid for."""

    def __init__(
        self, emit: Callable[[Done], None], stop: Stop, workers: int, in_order: bool
    ) -> None:
        self._in_order = in_order
        self._emit, self._stop, self._workers = emit, stop, workers
        self._pool = ThreadPoolExecutor(workers, thread_name_prefix="ladder")
        self._tasks: dict[int, Steps[Done | None]] = {}
        self._in_flight: dict[Future[None], int] = {}
        self._finished: queue.SimpleQueue[Future[None]] = queue.SimpleQueue()
        self._waiting: dict[int, Callable[[], bool]] = {}
        self._results: dict[int, Done | None] = {}
        self._aside: set[int] = set()
        self._due = 0
        self._error: BaseException | None = None

    def run(self, tasks: Iterable[tuple[int, Steps[Done | None]]]) -> None:
        """Each task comes with its place in the input. They start in the order given."""
        try:
            for place, task in tasks:
                if self._stop.requested:
                    break
                self._tasks[place] = task
                self._submit(place, is_start=True)
                while len(self._in_flight) >= self._workers * _AHEAD:
                    self._collect_one()
            while self._in_flight or self._aside:
                self._collect_one()
        except BaseException as error:
            self._fail(error)
        self._shut_down()
        if self._error:
            raise self._error
        for place in sorted(self._results):  # those behind a task that never started
            self._hand_on(place)

    def _submit(self, place: int, is_start: bool) -> None:
        future = self._pool.submit(self._step, place, is_start)
        self._in_flight[future] = place
        future.add_done_callback(self._finished.put)

    def _step(self, place: int, is_start: bool) -> None:
        """On a worker: runs a task until it ends or steps aside."""
        try:
            if is_start and self._stop.requested:
                raise StopIteration
            self._waiting[place] = next(self._tasks[place])
        except StopIteration as ended:
            self._results[place] = ended.value
        except BaseException as error:
            self._results[place] = None
            self._fail(error)

    def _collect_one(self) -> None:
        idle = not self._in_flight
        for place in sorted(self._aside):
            if idle or self._waiting[place]():
                self._aside.remove(place)
                del self._waiting[place]
                self._submit(place, is_start=False)
        place = self._in_flight.pop(self._finished.get())
        if place in self._waiting:
            self._aside.add(place)
        else:
            del self._tasks[place]
            if not self._in_order:
                self._hand_on(place)
        while self._in_order and self._due in self._results:
            self._due += 1
            self._hand_on(self._due - 1)

    def _hand_on(self, place: int) -> None:
        if (done := self._results.pop(place)) is not None:
            self._emit(done)

    def _fail(self, error: BaseException) -> None:
        self._error = self._error or error
        self._stop.request() if isinstance(error, KeyboardInterrupt) else self._stop.drain()

    def _shut_down(self) -> None:
        """Waits for the workers even through another Ctrl-C: they have calls to record."""
        while True:
            try:
                self._pool.shutdown()
                break
            except KeyboardInterrupt as interrupt:
                self._fail(interrupt)
        while self._waiting:  # each now sees the stop, and ends as interrupted
            self._step(self._waiting.popitem()[0], is_start=False)
