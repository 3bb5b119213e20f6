"""Pace: how many calls are in flight to each lane, and how long to wait when one pushes back."""

import contextlib
import math
import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ladder.escalation import Failure
from ladder.lanes.drivers import driver_type
from ladder.lanes.messages import Reply
from ladder.provider_registry.registry import Lane
from ladder.support.stop import Stop

_MANY_JOBS = 16
_FIRST_S, _LONGEST_S = 0.5, 8
# Throttling passes with time, but a lane that has failed four times seldom works the fifth.
_TRIES_WHEN_DOWN = 4
_JITTER = random.SystemRandom()  # leaves the calling program's seeded sequence alone


@dataclass(eq=False, repr=False)
class _Flow:
    in_flight: int = 0
    width: float = math.inf
    not_before: float = 0
    answers: int = 0


class Concurrency:
    def __init__(self, jobs: int, stop: Stop) -> None:
        self._stop = stop
        self._changed = threading.Condition()
        self._flows: defaultdict[str, _Flow] = defaultdict(_Flow)
        self._by_provider: Counter[str] = Counter()
        self.in_flight = threading.Semaphore(jobs)
        # Many workers finish in bunches and then queue for the ledger. A few spare ones, whose
        # reservations are already on disk, keep `jobs` calls in flight meanwhile.
        self.workers = jobs + (jobs // 4 if jobs >= _MANY_JOBS else 0)

    @contextlib.contextmanager
    def slot(self, lane: Lane) -> Iterator[None]:
        """Waiting happens here and not in the driver, so that it does not use up the deadline."""
        serial = driver_type(lane.provider.protocol).one_call_at_a_time
        cap = 1 if serial else lane.provider.max_concurrency or math.inf
        with self._changed:
            flow = self._flows[lane.name]
            while not self._stop.requested and (
                self._by_provider[lane.provider_name] >= cap
                or flow.in_flight + 1 > flow.width
                or time.monotonic() < flow.not_before
            ):
                self._changed.wait(0.1)
            flow.in_flight += 1
            self._by_provider[lane.provider_name] += 1
        try:
            yield
        finally:
            with self._changed:
                flow.in_flight -= 1
                self._by_provider[lane.provider_name] -= 1
                self._changed.notify_all()

    def answered(self, lane: Lane) -> None:
        with self._changed:
            flow = self._flows[lane.name]
            flow.answers += 1
            flow.width += 1 / flow.width

    def answers(self, lane: Lane) -> int:
        with self._changed:
            return self._flows[lane.name].answers

    def throttled(self, lane: Lane, pause: float) -> None:
        """Halve the calls allowed at once. That grows back by one for each round of answers."""
        with self._changed:
            flow = self._flows[lane.name]
            flow.width = max(1, min(flow.width, flow.in_flight + 1) / 2)
            flow.not_before = max(flow.not_before, time.monotonic() + pause)


@dataclass(eq=False, repr=False)
class Backoff:
    """The first two fields are the most seconds to wait in all, before going sideways."""

    when_down: float
    when_throttled: float
    waited: float = 0
    tries: int = 0

    def next_wait(self, reply: Reply) -> float | None:
        """None when it is time to go sideways."""
        self.tries += 1
        throttled = reply.failure == Failure.RATE_LIMITED
        down = reply.failure == Failure.LANE_DOWN and self.tries < _TRIES_WHEN_DOWN
        if reply.scope != "passing" or not (throttled or down):
            return None
        wait = min(_FIRST_S * 2 ** min(self.tries - 1, 10), _LONGEST_S) * _JITTER.uniform(0.5, 1)
        wait = reply.retry_after or wait
        if self.waited + wait > (self.when_throttled if throttled else self.when_down):
            return None
        # Count a minimum, or a server that asks for a millisecond could keep us here for ever.
        self.waited += max(wait, _FIRST_S / 2)
        return wait

    def reset(self) -> None:
        self.waited = self.tries = 0
