"""One dispatch while a run holds its chain, and what one attempt at it came to."""

from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from ladder.domain.budgets import Limit, Refusal
from ladder.domain.records import Attempt, Chain, Dispatch
from ladder.domain.task import Task
from ladder.escalation import Action, ClimbLimits, last_action, next_action
from ladder.lanes.messages import Reply
from ladder.plans import quotes
from ladder.plans.plan import USUAL, Rules
from ladder.provider_registry.registry import Registry, Tier

KEPT = "calibrate ranked the answer among those that it keeps"
_IMPATIENT = {"max_wait_s": 0, "timeout_s": 120}


class AttemptResult(NamedTuple):
    failure: str | None
    reasons: tuple[str, ...]
    attempt: Attempt | None = None
    refusal: Refusal | None = None  # a call did not fit a budget, so there is no verdict
    needs_more_room: bool = False  # a label was cut off at its small cap, which is nobody's fault


class ActiveDispatch:
    def __init__(
        self,
        registry: Registry,
        chain: Chain,
        dispatch: Dispatch,
        rules: Rules = USUAL,
        *,
        row: str | None = None,
        reply: Reply | None = None,
    ) -> None:
        """`row` is its columns, if no stored job has them. `reply` came in a provider's batch."""
        self._registry, self.chain, self.dispatch = registry, chain, dispatch
        self.rules, self.row, self.reply = rules, row, reply
        self.policy = registry.policy(chain.mode)
        if not rules.waits:
            self.policy = self.policy.model_copy(update=_IMPATIENT)
        self.tier = tier = registry.tiers.get(dispatch.tier)
        if rules.lane:
            self.tier = (tier or Tier(dispatch.tier, Decimal(0), rules.lane)).only(rules.lane)
        elif tier and (rules.batched or dispatch.reference):
            self.tier = tier.only(tier.primary.in_batches if rules.batched else tier.primary)
        self._start, self._calls_before = chain.position(dispatch), len(chain.calls)

    @property
    def task(self) -> Task:
        return self.dispatch.task

    @property
    def limits(self) -> ClimbLimits:
        """They follow the task, whose checks `verify` may change."""
        return self._registry.rules(self.policy, self.task)

    @property
    def waiver(self) -> str | None:
        """Why `--min-confidence` and `--agree` do not apply."""
        if self.dispatch.reference:
            return "this is the calibration's reference"
        if not self.task.asks_certainty:
            return None
        if self._registry.is_top(self.dispatch.tier, self.task):
            return "this is the top of the climb, with nobody above to ask"
        is_kept = self.chain.covered and self.chain.noted(self.dispatch, "calibrated")
        return self.rules.waiver or (KEPT if is_kept else None)

    def unreadable_on(self, tier: Tier) -> tuple[str, ...]:
        lane, files = self._registry.first_lane(tier, self.task), self.task.files
        unread = () if self.reply else lane.cannot_read(files)
        return tuple(f"{lane.name} cannot read {file.path}" for file in unread)

    def next_action(self, failure: str | None, in_run: int = 0, *, retry: bool = True) -> Action:
        if self.dispatch.reference or not self.rules.on_ladder:
            return last_action(failure, "the reference" if self.dispatch.reference else "it")
        position = self.chain.position(self.dispatch, in_run)
        return next_action(position, failure, self.limits, retry=retry and self.rules.retries)

    def note(self, kind: str, detail: str = "", who: str | None = None) -> None:
        self.chain.note(self.dispatch, kind, detail, who)

    def quote_limit(self) -> Limit | None:
        """The quote assumed one paid call per lane and attempt.

        After a paid call has failed, further calls must be checked against it.
        """
        calls = self.chain.calls[self._calls_before :]
        if not (self.rules.on_ladder and any(call.cost and call.could_not_run for call in calls)):
            return None
        return Limit("this dispatch's quote", self._quote, sum(call.cost for call in calls))

    @cached_property
    def _quote(self) -> int:
        once = self.dispatch.reference
        return quotes.of_dispatch(self._registry, self.policy, self.task, self._start, once=once)
