"""Runs tasks on threads, and hands their results on in input order."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")


class Pool(Generic[Item, Done]):
    """After an error no task starts, but those in flight finish: they have been paid for."""

    def __init__(
        self, work: Callable[[Item], Done], items: Sequence[Item], stop: threading.Event
    ) -> None:
        self._work, self._items, self._stop = work, items, stop
        self._places, self._taking = iter(range(len(items))), threading.Lock()
        self._finished: queue.SimpleQueue[tuple[int, Done] | None] = queue.SimpleQueue()
        self._errors: list[BaseException] = []

    @contextlib.contextmanager
    def running(self, jobs: int) -> Iterator[Iterator[Done]]:
        count = min(jobs, len(self._items))
        threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(count)]
        for thread in threads:
            thread.start()
        try:
            yield self._in_order(count)
        except BaseException as error:
            self._errors.append(error)
        for thread in threads:
            thread.join()
        if self._errors:
            raise self._errors[0]

    def _in_order(self, threads: int) -> Iterator[Done]:
        early: dict[int, Done] = {}
        due = 0
        for _ in range(threads):
            for place, done in iter(self._finished.get, None):
                early[place] = done
                while due in early:
                    yield early.pop(due)
                    due += 1

    def _serve(self) -> None:
        try:
            while (place := self._take()) is not None:
                self._finished.put((place, self._work(self._items[place])))
        except BaseException as error:
            self._errors.append(error)
        self._finished.put(None)

    def _take(self) -> int | None:
        with self._taking:
            return None if self._errors or self._stop.is_set() else next(self._places, None)
