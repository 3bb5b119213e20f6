"""What a plan will probably cost, beside the most that it can. Every quote comes from here.

The likely cost goes by the batch's own bills if it has any, and otherwise by the answer's form.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from ladder.domain import answer_cells
from ladder.domain.jobs import Submission
from ladder.domain.money import dollars
from ladder.domain.records import Call
from ladder.domain.task import Task
from ladder.escalation import Position
from ladder.jobs import prompts
from ladder.lanes import pricing
from ladder.lanes.drivers import worst_case
from ladder.lanes.messages import Usage
from ladder.lanes.request import Request
from ladder.plans import quotes
from ladder.plans.plan import Ask, Plan, Promote, Recheck, Reuse
from ladder.provider_registry.registry import Lane, Registry, Tier
from ladder.store.store import Store
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.store.listings import StagedRow

_OPEN_ENDED_TOKENS = 500  # a few paragraphs
_VERDICT_TOKENS = 300
_TOKENS_PER_FIELD, _FIELDS_PER_LIST = 12, 10
_ROWS_LOOKED_AT, _BUNDLES_LOOKED_AT = 200, 20


class _UsageHistory(NamedTuple):
    rows: int
    input_ratio: float  # tokens that were billed, for each that we would have guessed
    output: float
    factor: float  # for retries, checks that make calls, the cache and the time of day


@dataclass
class Quote:
    count: int = 0  # of the tasks that buy an answer
    likely: int = 0
    worst: int = 0  # if nothing is promoted
    worst_with_climbs: int = 0
    basis: str = "one attempt each"
    classes: Counter[str] = field(default_factory=Counter)
    first_on_tier: dict[str, quotes.ChainQuote] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"likely {dollars(self.likely)}, at most {dollars(self.worst)}"


class CostEstimator:
    def __init__(self, registry: Registry, store: Store) -> None:
        self._registry, self._store = registry, store
        self._histories: dict[tuple[str, str, str], _UsageHistory | None] = {}
        self._usual: dict[tuple[str, str], float | None] = {}
        self.basis = Quote.basis

    def quote(self, plan: Plan) -> Quote:
        quote, tiers = Quote(), self._registry.tiers
        for _, work in plan.work():
            likely = worst = climbs = 0
            match work:
                case Ask(submission, rules=rules):
                    task, found = submission.task, self.of_chain(work)
                    tier = tiers.get(found.tier) or Tier(found.tier, Decimal(0), rules.lane)  # type: ignore[arg-type]
                    likely = self.likely(task, tier, plan.batch, rules.batched)
                    worst, climbs = found.dispatch, found.chain - found.dispatch
                    quote.first_on_tier.setdefault(found.tier, found)
                case Promote(bundle, rules=rules):
                    likely = self.likely(
                        bundle.task, tiers[bundle.tier], bundle.batch, rules.batched
                    )
                    worst = bundle.quote
                case Recheck(worst_case=int(worst)):
                    likely = self._of_checks(self._store.find(work.id).dispatch.task)
                case Reuse(chain, Submission(task)) if chain.stale:
                    policy, on = self._registry.policy(chain.mode), tiers.get(chain.last_run.tier)
                    worst = quotes.of_checks(self._registry, policy, task, on) or 0
                    likely = self._of_checks(task)
            if isinstance(work, Ask | Reuse) and work.submission:
                quote.classes[work.submission.task.task_class] += 1
            quote.count += isinstance(work, Ask | Promote)
            quote.likely += min(likely, worst)
            quote.worst = quote.worst + worst
            quote.worst_with_climbs = quote.worst_with_climbs + worst + climbs
        quote.basis = self.basis
        return quote

    def of_chain(self, ask: Ask) -> quotes.ChainQuote:
        registry, (submission, chain, rules, *_) = self._registry, ask
        task, policy = submission.task, registry.policy(submission.mode)
        if rules.lane:
            alone = Tier(submission.tier, Decimal(0), rules.lane)
            once = quotes.of_attempt(registry, policy, task, alone, feedback=False)
            return quotes.ChainQuote(alone.name, [alone.name], None, once, once)
        resumes = chain and ask.tier in registry.tiers
        position = (
            chain.position(chain.last_run) if chain and resumes else Position(submission.tier)
        )
        quote = quotes.of_chain(registry, policy, task, position)
        if not rules.batched:
            return quote
        # One discounted attempt takes the place of those on its first tier.
        reasons = prompts.latest_reasons(chain, chain.last_run) if chain else ()
        once = quotes.of_batched(policy, task, registry.tiers[quote.tier], reasons)
        attempts = [quote.tier, *(name for name in quote.attempts if name != quote.tier)]
        return quote._replace(
            attempts=attempts, dispatch=once, chain=quote.chain - quote.dispatch + once
        )

    def of_audit(self, asked: Submission, batch: str, batched: bool) -> tuple[int, int]:
        """The likely and the worst cost of one answer from its tier, as a claim's reference."""
        registry, task = self._registry, asked.task.without_certainty()
        tier, policy = registry.tiers[asked.tier], registry.policy(asked.mode)
        alone = tier.only(tier.primary.in_batches if batched else tier.primary)
        worst = quotes.of_attempt(registry, policy, task, alone, feedback=False)
        return self.likely(task, tier, batch, batched), worst

    def of_staged(self, rows: Sequence["StagedRow"]) -> Iterator[int]:
        """The likely cost of each. In a large group, the mean of some stands for the rest."""
        groups: defaultdict[tuple[str, str], list[StagedRow]] = defaultdict(list)
        for row in rows:
            groups[row.batch, row.tier_to].append(row)
        own: dict[str, int] = {}
        means: dict[tuple[str, str], int] = {}
        for (batch, name), group in groups.items():
            some = group[:: len(group) // _BUNDLES_LOOKED_AT + 1]
            tier = self._registry.tiers.get(name)
            for row, chain in zip(
                some, self._store.chains([x.chain_id for x in some]), strict=True
            ):
                own[row.id] = (
                    self.likely(chain.dispatch(row.id).task, tier, batch) if tier else row.quote
                )
            means[batch, name] = round(fmean(own[row.id] for row in some))
        return (min(own.get(x.id, means[x.batch, x.tier_to]), x.quote) for x in rows)

    def likely(self, task: Task, tier: Tier, batch: str = "", batched: bool = False) -> int:
        discount = tier.primary.in_batches.discount if batched else 0
        return round(self._at_full_price(task, tier, batch) * (1 - discount))

    def _of_checks(self, task: Task) -> int:
        """The grader reads the task and its answer, and gives a sentence for each criterion."""
        tiers, grader = self._registry.tiers, self._registry.file.routing.grader
        lane, cost = tiers[self._registry.order[0]].primary, 0
        tokens = _input(self._request(task, lane))
        if task.agree:
            cost += _price(lane, tokens, self._output(task, lane)) * (task.agree - 1)
        if task.rubric and grader:
            cost += _price(tiers[grader].primary, tokens + _OPEN_ENDED_TOKENS, _VERDICT_TOKENS)
        return cost

    def _at_full_price(self, task: Task, tier: Tier, batch: str) -> int:
        lane = self._registry.first_lane(tier, task)
        if lane.cannot_read(task.files):
            return 0
        request = self._request(task, lane)
        if (place := (batch, tier.name, tier.primary.name)) not in self._histories:
            self._histories[place] = self._history(batch, tier, task) if batch else None
        if (history := self._histories[place]) and history.input_ratio:
            self.basis = f"going by {counted(history.rows, 'row')} that the batch has run"
            return round(
                _price(lane, _input(request) * history.input_ratio, history.output) * history.factor
            )
        if lane.provider.protocol == "command":
            return worst_case(lane, request)
        output = min(request.max_tokens, self._output(task, lane))
        self.basis = f"one attempt each, of {output:.0f} tokens out"
        answers = 1 if self._registry.is_top(tier.name, task) else task.agree or 1
        return _price(lane, _input(request), output) * answers

    def _request(self, task: Task, lane: Lane) -> Request:
        return prompts.request(task, self._registry.file.policy).fitted(lane)

    def _output(self, task: Task, lane: Lane) -> float:
        if (by_form := _by_form(task)) is not None:
            return by_form + pricing.THINKING_TOKENS * lane.thinks(task.effort)
        if (alike := (lane.name, task.task_class)) not in self._usual:
            self._usual[alike] = self._store.evidence.usual_output(*alike)
        return self._usual[alike] or _OPEN_ENDED_TOKENS

    def _history(self, batch: str, tier: Tier, task: Task) -> _UsageHistory | None:
        """If none of its rows has run on this tier, the tokens of another are taken."""
        here: list[tuple[int, Call, int]] = []
        elsewhere: list[tuple[int, Call, int]] = []
        for chain in self._store.chains(self._store.rows.recent_chains(batch, _ROWS_LOOKED_AT)):
            for dispatch in chain.dispatches:
                calls = chain.calls_of(dispatch)
                if first := next((x for x in calls if x.outcome == "answered"), None):
                    guess = _input(self._request(dispatch.task, tier.primary))
                    billed = sum(x.cost for x in calls if not x.estimated or x is first)
                    if first.batched and tier.primary.provider.batch_api:
                        billed = round(billed / (1 - tier.primary.in_batches.discount))
                    seen = (guess, first, billed)
                    # A trial runs all of its lanes under one name.
                    is_its_lane = (
                        tier.name in self._registry.tiers or first.lane == tier.primary.name
                    )
                    is_here = dispatch.tier == tier.name and is_its_lane
                    (here if is_here else elsewhere).append(seen)
        if len(here) > 1 and any(call.cached_input_tokens for _, call, _ in here):
            here = [row for row in here if row[1].cached_input_tokens]  # the cache is warmed once
        if not (rows := here or elsewhere):
            return None
        listed = sum(_price(tier.primary, x.input_tokens, x.output_tokens) for _, x, _ in rows)
        output = fmean(call.output_tokens for _, call, _ in rows)
        return _UsageHistory(
            len(rows),
            sum(call.input_tokens for _, call, _ in rows) / sum(guess for guess, _, _ in rows),
            output if here else pricing.likely_output(tier.primary, task.effort, output),
            sum(cost for *_, cost in rows) / listed if here and listed else 1,
        )


def _price(lane: Lane, tokens_in: float, tokens_out: float) -> int:
    usage = Usage(round(tokens_in), round(tokens_out))
    return pricing.rates(lane.model, usage.input).cost(usage)


def _input(request: Request) -> int:
    pages = sum(original.pages for original in request.originals)
    return pricing.likely_input(request.size, pages)


def _by_form(task: Task) -> int | None:
    """The tokens of an answer that could pass the checks, where those bound it."""
    # A pattern that is tied to both ends, with nothing repeated, is longer than any of its matches.
    bounded = [
        x for x in task.regex if re.fullmatch(r"(\(\?\w+\))?\^[^*+{]*\$", x.replace(r"\s*", ""))
    ]
    if texts := task.choices or task.equals or [max(x.split("|"), key=len) for x in bounded]:
        return pricing.likely_tokens(max(map(len, texts))) + 2
    fields = answer_cells.schema_fields(task).values()
    sizes = (_FIELDS_PER_LIST if '"array"' in json.dumps(rule) else 1 for rule in fields)
    return sum(sizes) * _TOKENS_PER_FIELD or None
