"""What a call may cost before it is sent, and what it did cost. Pure."""

import math
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple, get_args

from ladder.domain.money import MAX_USD, PER_USD, from_usd
from ladder.lanes.messages import Reply, Usage
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import Day, Level, Model, OffPeak, Prices

THINKING_TOKENS = 200  # before a short answer
_BYTES_PER_TOKEN, _TOKENS_PER_PAGE = 4, 1200


class Rates(NamedTuple):
    """US dollars per million tokens."""

    input: Decimal
    cached: Decimal
    write: Decimal
    write_1h: Decimal
    output: Decimal

    def cost(self, usage: Usage) -> int:
        hour = min(usage.written_1h, usage.written)
        fresh = max(0, usage.input - usage.cached - usage.written)
        tokens = (fresh, usage.cached, usage.written - hour, hour, usage.output)
        total = sum(rate * amount for rate, amount in zip(self, tokens, strict=True))
        return min(math.ceil(total * (PER_USD // 1_000_000)), MAX_USD * PER_USD)

    def less(self, discount: Decimal) -> "Rates":
        return Rates(*(rate * (1 - discount) for rate in self)) if discount else self

    def __str__(self) -> str:
        return " ".join(f"{name}={rate}" for name, rate in zip(self._fields, self, strict=True))


class Charge(NamedTuple):
    cost: int
    usage: Usage
    estimated: bool
    prices: str
    cache_saved: int = 0


def likely_tokens(size: int) -> int:
    return math.ceil(size / _BYTES_PER_TOKEN)


def likely_input(size: int, pages: int) -> int:
    return likely_tokens(size) + pages * _TOKENS_PER_PAGE


def likely_output(lane: Lane, effort: Level | None, elsewhere: float) -> float:
    """Going by what another lane wrote for such a task, which may not have thought first."""
    adds_thinking = lane.thinks(effort) and elsewhere < THINKING_TOKENS / 4
    return elsewhere + THINKING_TOKENS * adds_thinking


def output_cap(lane: Lane, wanted: int) -> int:
    return min(wanted, lane.model.max_tokens or wanted)


def rates(model: Model, input_tokens: int, *times: float) -> Rates:
    """Peak rates, unless every one of `times` is off-peak."""
    long = model.long_prompt
    prices: Prices = long if long and input_tokens > long.above_tokens else model
    plain = prices.cost_input_per_mtok
    write = _first(prices.cost_cache_write_per_mtok, plain)
    found = Rates(
        plain,
        _first(prices.cost_cached_input_per_mtok, plain),
        write,
        _first(prices.cost_cache_write_1h_per_mtok, write),
        prices.cost_output_per_mtok,
    )
    if times and model.off_peak and not any(_is_peak(model.off_peak, at) for at in times):
        return Rates(*(rate * model.off_peak.multiplier for rate in found))
    return found


def worst_case(lane: Lane, size: int, max_tokens: int) -> int:
    """Every input byte as a token and the whole output cap, at the highest rates that can apply."""
    if lane.provider.protocol == "command" and lane.model.max_cost_per_call_usd is not None:
        return from_usd(lane.model.max_cost_per_call_usd)
    usage = Usage(size, output_cap(lane, max_tokens))
    sizes = (0, size) if lane.model.long_prompt else (0,)
    bands = (rates(lane.model, each).less(lane.discount) for each in sizes)
    return max(band._replace(input=max(band[:4])).cost(usage) for band in bands)


def charge(
    lane: Lane, request: Request, reply: Reply, reserved: int, started: float, ended: float
) -> Charge:
    usage = reply.usage or Usage()
    if reply.unreported == "seen":
        seen = likely_tokens(len(reply.text.encode()) + reply.reasoning_size)
        usage = Usage(
            usage.input or likely_tokens(request.size),
            max(usage.output, min(seen, output_cap(lane, request.max_tokens))),
            usage.cached,
            usage.written,
            usage.written_1h,
        )
    # Which end of a call sets its rate is not documented, so the dearer one does.
    applied = rates(lane.model, usage.input, started, ended).less(lane.discount)
    uncached = Usage(usage.input, usage.output)
    saved = applied.cost(uncached) - applied.cost(usage) if usage != uncached else 0
    if reply.cost_usd is not None and reply.unreported != "all":
        return Charge(from_usd(min(reply.cost_usd, MAX_USD)), usage, False, "reported", saved)
    cost = applied.cost(usage)
    if reply.unreported == "all":
        cost = max(cost, reserved, from_usd(min(reply.cost_usd or 0, MAX_USD)))
    return Charge(cost, usage, reply.unreported != "nothing", str(applied), saved)


def _first(price: Decimal | None, default: Decimal) -> Decimal:
    return default if price is None else price


def _is_peak(off_peak: OffPeak, at: float) -> bool:
    moment = datetime.fromtimestamp(at, UTC)
    if get_args(Day)[moment.weekday()] not in off_peak.peak_days:
        return False
    clock = f"{moment:%H:%M}"
    spans = (span.split("-") for span in off_peak.peak_hours_utc)
    return any(
        start <= clock < end if start < end else not end <= clock < start for start, end in spans
    )
