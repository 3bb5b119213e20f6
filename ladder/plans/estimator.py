"""What work will probably cost: by the batch's own bills if it has any, else by the task's form."""

import json
import re
from statistics import fmean
from typing import NamedTuple

from ladder.domain import answer_cells
from ladder.domain.records import Call
from ladder.domain.task import Task
from ladder.jobs import prompts
from ladder.lanes import pricing
from ladder.lanes.drivers import worst_case
from ladder.lanes.messages import Usage
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane, Registry, Tier
from ladder.store.store import Store
from ladder.support.plural import counted

_OPEN_ENDED_TOKENS = 500  # a few paragraphs
_THINKING_TOKENS = 300
_TOKENS_PER_FIELD, _FIELDS_PER_LIST = 12, 10
_TOKENS_PER_PAGE = 1200
_ROWS_LOOKED_AT = 200


class _UsageHistory(NamedTuple):
    rows: int
    input_ratio: float  # tokens that were billed, for each that we would have guessed
    output: float
    factor: float  # for retries, checks that make calls, the cache and the time of day


class CostEstimator:
    def __init__(self, registry: Registry, store: Store, provider_batch: bool = False) -> None:
        self._provider_batch = provider_batch
        self._registry, self._store = registry, store
        self._histories: dict[tuple[str, str], _UsageHistory | None] = {}
        self._usual: dict[tuple[str, str], float | None] = {}
        self.basis = "one attempt each"

    def cost(self, task: Task, tier: Tier, batch: str = "") -> int:
        discount = tier.primary.in_batches.discount if self._provider_batch else 0
        return round(self._at_full_price(task, tier, batch) * (1 - discount))

    def _at_full_price(self, task: Task, tier: Tier, batch: str) -> int:
        lane = self._registry.first_lane(tier, task)
        if lane.cannot_read(task.files):
            return 0
        request = self._request(task, lane)
        if (batch, tier.name) not in self._histories:
            self._histories[batch, tier.name] = self._history(batch, tier) if batch else None
        if history := self._histories[batch, tier.name]:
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
            thinks = lane.model.thinks and lane.effort_for(task.effort) != "none"
            return by_form + _THINKING_TOKENS * bool(thinks)
        if (alike := (lane.name, task.task_class)) not in self._usual:
            self._usual[alike] = self._store.evidence.usual_output(*alike)
        return self._usual[alike] or _OPEN_ENDED_TOKENS

    def _history(self, batch: str, tier: Tier) -> _UsageHistory | None:
        """If none of its rows has run on this tier, the tokens of another are taken."""
        here: list[tuple[int, Call, int]] = []
        elsewhere: list[tuple[int, Call, int]] = []
        for chain in self._store.chains(self._store.batches.latest(batch, _ROWS_LOOKED_AT)):
            for dispatch in chain.dispatches:
                calls = chain.calls_of(dispatch)
                if first := next((x for x in calls if x.outcome == "answered"), None):
                    guess = _input(self._request(dispatch.task, tier.primary))
                    billed = sum(x.cost for x in calls if not x.estimated or x is first)
                    if first.batched and tier.primary.provider.batch_api:
                        billed = round(billed / (1 - tier.primary.in_batches.discount))
                    seen = (guess, first, billed)
                    (here if dispatch.tier == tier.name else elsewhere).append(seen)
        if len(here) > 1 and any(call.cached_input_tokens for _, call, _ in here):
            here = [row for row in here if row[1].cached_input_tokens]  # the cache is warmed once
        if not (rows := here or elsewhere):
            return None
        listed = sum(_price(tier.primary, x.input_tokens, x.output_tokens) for _, x, _ in rows)
        return _UsageHistory(
            len(rows),
            sum(call.input_tokens for _, call, _ in rows) / sum(guess for guess, _, _ in rows),
            fmean(call.output_tokens for _, call, _ in rows),
            sum(cost for *_, cost in rows) / listed if here and listed else 1,
        )


def _price(lane: Lane, tokens_in: float, tokens_out: float) -> int:
    usage = Usage(round(tokens_in), round(tokens_out))
    return pricing.rates(lane.model, usage.input).cost(usage)


def _input(request: Request) -> int:
    pages = sum(original.pages for original in request.originals)
    return pricing.likely_tokens(request.size) + pages * _TOKENS_PER_PAGE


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
