"""Runs tasks on worker threads, and hands their results on in input order."""

import queue
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from ladder.support.stop import Stop

Item = TypeVar("Item")
Done = TypeVar("Done")
# Items queued for each worker, so that none idles while the calling thread is printing.
_AHEAD = 3


class Scheduler(Generic[Item, Done]):
    """After an error no task starts, but those in flight finish, since they have been paid for."""

    def __init__(
        self, work: Callable[[Item], Done | None], emit: Callable[[Done], None], stop: Stop
    ) -> None:
        self._work, self._emit, self._stop = work, emit, stop
        self._finished: queue.SimpleQueue[Future[Done | None]] = queue.SimpleQueue()
        self._places: dict[Future[Done | None], int] = {}
        self._early: dict[int, Done | None] = {}
        self._due = 0
        self._error: BaseException | None = None

    def run(self, items: Iterable[Item], workers: int) -> None:
        pool = ThreadPoolExecutor(workers, thread_name_prefix="ladder")
        try:
            for place, item in enumerate(items):
                if self._halted:
                    break
                future = pool.submit(self._start, item)
                self._places[future] = place
                future.add_done_callback(self._finished.put)
                if len(self._places) >= workers * _AHEAD:
                    self._collect_one()
            while self._places:
                self._collect_one()
        except BaseException as error:
            self._fail(error)
        self._shut_down(pool)
        if self._error:
            raise self._error

    @property
    def _halted(self) -> bool:
        return self._error is not None or self._stop.requested

    def _start(self, item: Item) -> Done | None:
        try:
            return None if self._halted else self._work(item)
        except BaseException as error:
            self._fail(error)
            return None

    def _collect_one(self) -> None:
        future = self._finished.get()
        self._early[self._places.pop(future)] = future.result()
        while self._due in self._early:
            done = self._early.pop(self._due)
            self._due += 1
            if done is not None:
                self._emit(done)

    def _fail(self, error: BaseException) -> None:
        self._error = self._error or error
        if isinstance(error, KeyboardInterrupt):
            self._stop.request()

    def _shut_down(self, pool: ThreadPoolExecutor) -> None:
        """Waits for the workers even through another Ctrl-C: they have calls to record."""
        while True:
            try:
                return pool.shutdown()
            except KeyboardInterrupt as interrupt:
                self._fail(interrupt)
