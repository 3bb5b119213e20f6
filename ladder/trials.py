"""A trial: one attempt at one task on one lane, with no fallback, retry or climb."""

from decimal import Decimal
from typing import NamedTuple

from ladder import attempts, endings, quotes
from ladder.errors import Stopped
from ladder.orders import Order
from ladder.provider_registry.registry import Lane, Registry, Tier
from ladder.records import Chain, Dispatch
from ladder.run import Job, Run


class Trial(NamedTuple):
    order: Order
    lane: Lane

    @property
    def tier(self) -> Tier:
        return Tier("trial", Decimal(0), self.lane)

    def quote(self, registry: Registry) -> int:
        policy = registry.policy(self.order.mode)
        return quotes.of_attempt(registry, policy, self.order.task, self.tier)


def conduct(run: Run, trial: Trial) -> tuple[Chain, Dispatch]:
    order = Order(trial.order.task, trial.tier.name, mode=trial.order.mode, kind="trial")
    chain, dispatch = order.new_chain(run.registry, "")
    run.hold(chain)
    job = Job(run, chain, dispatch)
    try:
        endings.close(job, attempts.make(job, trial.tier))
    except Stopped:
        endings.interrupt(job)
    run.release(chain)
    return chain, dispatch
