"""A plan is the work that a command would do. A dry run prices it, and the runner does it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ladder.domain.budgets import CommandBudget
from ladder.domain.jobs import Proposal, Submission
from ladder.domain.records import Chain
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.escalation import LEARNED
from ladder.provider_registry.registry import Lane

DEFAULT_JOBS, MAX_JOBS = 8, 512


@dataclass(frozen=True)
class RunOptions:
    """What holds for all the work of one command. A dry run makes them too, so it refuses alike."""

    budget: CommandBudget = field(default_factory=lambda: CommandBudget(None))
    jobs: int = 1
    auto_climb: bool = False
    provider_batch: bool = False
    retry_halted: bool = False
    stop_after_rejections: int | None = 0  # None takes the policy's
    is_in_stages: bool = False  # so what one stage lacks is not the budget that the command needs

    def __post_init__(self) -> None:
        if isinstance(self.auto_climb, str):  # as from a setting, where "false" would approve
            raise UsageError("auto_climb should be True or False.")
        if self.auto_climb and self.provider_batch:
            raise UsageError(
                "--auto-climb cannot go with --provider-batch, whose answers come after this "
                "command has ended. Collect them, and then `promote --all --provider-batch`."
            )
        if self.auto_climb and self.budget.cap is None:
            raise UsageError("--auto-climb is an approval to spend. Give its limit: --budget USD.")
        if not (isinstance(self.jobs, int) and 1 <= self.jobs <= MAX_JOBS):
            raise UsageError(f"--jobs should be a whole number from 1 to {MAX_JOBS}.")
        require_count(self.stop_after_rejections, "--stop-after-rejections", least=0)


def require_count(value: int | None, flag: str, least: int = 1) -> None:
    if value is not None and not (isinstance(value, int) and least <= value <= 10**9):
        raise UsageError(f"{flag} should be a whole number, {least} or more.")


class Rules(NamedTuple):
    """How one piece of work goes through the attempt loop."""

    lane: Lane | None = None  # only this one is asked, in place of the tier's
    on_ladder: bool = True  # if not, there is one attempt, and nothing is staged or written
    retries: bool = True
    checks: Literal["all", "free", "none"] = "all"
    batched: bool = False  # the call goes into a provider's batch
    waits: bool = True  # for a lane that is slow or throttled
    waiver: str | None = None  # why `--min-confidence` and `--agree` do not apply


USUAL = Rules()
Amend = Callable[[Task], Task]


class ReadyBundle(NamedTuple):
    """A bundle that could be promoted now, with its task as the operator left it."""

    id: str
    path: Path
    task: Task
    quote: int
    tier: str
    batch: str
    amend: Amend | None


class Ask(NamedTuple):
    """Buy an answer: start a chain, or take an unfinished `chain` further."""

    submission: Submission
    chain: Chain | None = None
    rules: Rules = USUAL
    row: str | None = None  # its columns, for a row that is in no stored job
    answer: str | None = None  # work that was done elsewhere, so that only its checks are paid for
    retry_halted: bool = False
    proposal: Proposal | None = None  # if it passes the checks, no model is asked

    @property
    def tier(self) -> str:
        tier = self.chain.last_run.tier if self.chain else LEARNED
        return self.submission.tier if tier == LEARNED else tier


class Promote(NamedTuple):
    """Buy an answer one tier up."""

    bundle: ReadyBundle
    approval: str
    rules: Rules = USUAL
    was_named: bool = False  # so the operator should hear if another command got there first


class Recheck(NamedTuple):
    """Judge a stored answer again, by its checks with `new` ones among them."""

    id: str
    new: Mapping[str, Any]
    onto: str | None = None
    of_batch: bool = False
    worst_case: int | None = None  # None if no check makes a call


class Decide(NamedTuple):
    """Record a person's verdict. No reason is an acceptance."""

    id: str
    reason: str | None
    new: Mapping[str, Any]


class Reuse(NamedTuple):
    """Buy no answer. Bring the chain up to date with the `submission`, if any, and report it."""

    chain: Chain
    submission: Submission | None = None


class Routine(NamedTuple):
    """Work that a part of the runner sets for itself, such as taking in a provider's result."""

    work: Callable[[], Any]


Work = Ask | Promote | Recheck | Decide | Reuse | Routine


class Plan:
    """Making one validates everything, and sends and stores nothing."""

    def __init__(self, options: RunOptions, work: Sequence[Work] = (), batch: str = "") -> None:
        self.options, self.batch, self._work = options, batch, work
        self.size = len(work)
        self.mode: str | None = None
        self.remarks: list[str] = []  # for the summary
        self.may_share_prefixes = True
        self.baseline = False

    @property
    def many(self) -> bool:
        return self.size != 1 or bool(self.batch) or self.options.provider_batch

    def work(self) -> Iterable[tuple[int, Work]]:
        """In the order to start it, each with its place among the results."""
        return enumerate(self._work)

    def asks(self) -> Iterator[Ask]:
        return (work for _, work in self.work() if isinstance(work, Ask))

    def data_at(self, place: int) -> str | None:
        """The columns of the row at this place, before they are stored."""
        return None

    def pin(self) -> None:
        """Fix the trees that its repository work starts from."""

    def skip(self, keys: Sequence[str | None], why: str) -> None:
        """`--baseline` found that these tasks have nothing to do."""
        raise UsageError(f"nothing was bought, because {why}.")

    def commit(self) -> None:
        """Store what must be known before the work starts."""
