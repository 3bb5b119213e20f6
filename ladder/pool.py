"""Runs tasks on threads, and hands their results on in input order."""

import threading
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")


class Pool(Generic[Item, Done]):
    """After an error no task starts, but those in flight finish: they have been paid for."""

    def __init__(
        self,
        work: Callable[[Item], Done | None],
        emit: Callable[[Done], None],
        stop: threading.Event,
    ) -> None:
        self._work, self._emit, self._stop = work, emit, stop
        self._taking, self._emitting = threading.Lock(), threading.Lock()
        self._taken = self._emitted = 0
        self._finished: dict[int, Done | None] = {}
        self._errors: list[BaseException] = []

    def run(self, items: Sequence[Item], jobs: int) -> None:
        count = min(jobs, len(items))
        threads = [
            threading.Thread(target=self._serve, args=(items,), daemon=True) for _ in range(count)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        if self._errors:
            raise self._errors[0]

    def _serve(self, items: Sequence[Item]) -> None:
        try:
            while (index := self._take(len(items))) is not None:
                done = self._work(items[index])
                with self._emitting:
                    self._finished[index] = done
                    while self._emitted in self._finished:
                        if (ready := self._finished.pop(self._emitted)) is not None:
                            self._emit(ready)
                        self._emitted += 1
        except BaseException as error:
            self._errors.append(error)

    def _take(self, total: int) -> int | None:
        with self._taking:
            if self._errors or self._stop.is_set() or self._taken == total:
                return None
            self._taken += 1
            return self._taken - 1
