"""Kills a command at a random moment of its work."""

import signal
import time

from tests.support.operator import finish


def killed(ladder, words, chance, within=0.15, service=None):
    """With a batch `service`, it may also die just as one of its requests has taken effect."""
    owners = ladder.state / "owners"
    before, victim = set(owners.glob("*")), ladder.start(*words)
    if service:
        service.before_replying = lambda: chance.random() < 0.15 and victim.kill()
    # Counted from the moment that it opens the books; a kill during imports would test nothing.
    while victim.poll() is None and set(owners.glob("*")) <= before:
        time.sleep(0.001)
    time.sleep(chance.uniform(0, within))
    victim.send_signal(chance.choice([signal.SIGKILL] * 3 + [signal.SIGTERM]))
    ran = finish(victim)
    assert ran.code in (0, 3, 5, -signal.SIGKILL, -signal.SIGTERM, 128 + signal.SIGTERM), ran
    return ran
