"""What the loop's steps hand to each other."""

from functools import cached_property
from typing import NamedTuple

from ladder.domain.budgets import Limit, Refusal
from ladder.domain.records import Attempt, Chain, Dispatch
from ladder.domain.task import Task
from ladder.escalation import Action, ClimbLimits, next_action, reference_action
from ladder.lanes.messages import Reply
from ladder.plans import quotes
from ladder.provider_registry.registry import Registry, Tier

TOP_WAIVER = "this is the top of the climb, with nobody above to ask"


class RunOptions(NamedTuple):
    """What holds for every task of one command."""

    tasks: int = 1
    batch: str = ""
    jobs: int = 1
    has_budget: bool = False
    auto_climb: bool = False
    retry_halted: bool = False
    stop_after_rejections: int = 0
    provider_batch: bool = False
    collecting: bool = False

    @property
    def many(self) -> bool:
        return self.tasks > 1 or bool(self.batch) or self.provider_batch or self.collecting


class AttemptResult(NamedTuple):
    failure: str | None
    reasons: tuple[str, ...]
    attempt: Attempt | None = None
    refusal: Refusal | None = None  # a call did not fit a budget, so there is no verdict


class ActiveDispatch:
    """One dispatch, while a run holds its chain."""

    def __init__(self, registry: Registry, chain: Chain, dispatch: Dispatch) -> None:
        self._registry, self.chain, self.dispatch = registry, chain, dispatch
        self.policy = registry.policy(chain.mode)
        self.tier = registry.tiers.get(dispatch.tier)
        if self.tier and dispatch.reference:
            self.tier = self.tier.only(self.tier.primary)
        self.collected: Reply | None = None  # from a provider's batch, so no call is to be made
        self.may_pay = True  # for checks that make calls
        self.is_checked = True  # false for a probe, which no review demand is about
        self.row: str | None = None  # its input row, where the ledger does not have that
        self.waiver: str | None = None  # why `--min-confidence` and `--agree` do not apply
        if dispatch.reference:
            self.waiver = "this is the calibration's reference"
        elif dispatch.task.asks_certainty and registry.is_top(dispatch.tier, dispatch.task):
            self.waiver = TOP_WAIVER
        self._start, self._calls_before = chain.position(dispatch), len(chain.calls)
        self._attempts_before = len(chain.attempts)

    @property
    def task(self) -> Task:
        return self.dispatch.task

    @property
    def rules(self) -> ClimbLimits:
        """They follow the task, whose checks `verify` may change."""
        return self._registry.rules(self.policy, self.task)

    def unreadable_on(self, tier: Tier) -> tuple[str, ...]:
        lane, files = self._registry.first_lane(tier, self.task), self.task.files
        unread = () if self.collected else lane.cannot_read(files)
        return tuple(f"{lane.name} cannot read {file.path}" for file in unread)

    def next_action(self, failure: str | None, in_run: int = 0, *, retry: bool = True) -> Action:
        if self.dispatch.reference:
            return reference_action(failure)
        position = self.chain.position(self.dispatch, in_run)
        return next_action(position, failure, self.rules, retry=retry)

    def note(self, kind: str, detail: str = "", who: str | None = None) -> None:
        self.chain.note(self.dispatch, kind, detail, who)

    def made(self, attempt: Attempt) -> bool:
        """Whether the attempt is new, and not one that was stored before this job began."""
        return attempt in self.chain.attempts[self._attempts_before :]

    def quote_limit(self) -> Limit | None:
        """The quote assumed one paid call per lane and attempt.

        After a paid call has failed, further calls must be checked against it.
        """
        calls = self.chain.calls[self._calls_before :]
        if not any(call.cost and call.could_not_run for call in calls):
            return None
        return Limit("this dispatch's quote", self._quote, sum(call.cost for call in calls))

    @cached_property
    def _quote(self) -> int:
        once = self.dispatch.reference
        return quotes.of_dispatch(self._registry, self.policy, self.task, self._start, once=once)
