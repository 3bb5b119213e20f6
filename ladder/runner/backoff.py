"""How long to wait for a lane that pushed back, before going sideways. Pure but for the jitter."""

import random
from dataclasses import dataclass

from ladder.escalation import Failure
from ladder.lanes.messages import Reply

_FIRST_S = 0.5
_LONGEST_S = 8
# Throttling passes with time, but a lane that has failed four times seldom works the fifth.
_TRIES_WHEN_DOWN = 4
_JITTER = random.SystemRandom()  # leaves the calling program's seeded sequence alone


@dataclass(eq=False, repr=False)
class Backoff:
    """The first two fields are the most seconds to wait in all."""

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
