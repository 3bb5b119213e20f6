"""Puts the student's answer in place of a cheap model's, before a claim freezes the row."""

import contextlib
from collections.abc import Iterable
from functools import partial

from ladder.domain import transitions
from ladder.domain.jobs import Proposal
from ladder.domain.records import DELIVERED, Chain, Outcome
from ladder.errors import UsageError
from ladder.plans.plan import Routine
from ladder.runner.runner import Runner


def overrule_all(runner: Runner, proposals: Iterable[tuple[Chain, Proposal]]) -> None:
    runner.run_part([Routine(partial(_overrule, runner, *each)) for each in proposals])


def _overrule(runner: Runner, planned: Chain, proposal: Proposal) -> Outcome:
    with contextlib.suppress(UsageError), runner.holding(planned.last_run.id) as active:
        chain, status = active.chain, active.dispatch.status
        if status in DELIVERED and not chain.decided_by_operator:  # as it was when this was planned
            attempt = transitions.add_proposal(chain, proposal)
            result = runner.loop.checker.recheck(active, attempt)
            if result.failure or result.refusal:
                transitions.drop_proposal(attempt)
                active.dispatch.status = status
            else:
                transitions.hold_proposal(chain, active.dispatch)
    return runner.services.store.reloaded(planned).outcome
