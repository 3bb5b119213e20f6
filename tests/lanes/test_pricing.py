from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder.domain.money import dollars, to_usd
from ladder.lanes import pricing
from ladder.lanes.messages import Reply, Usage
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Key, Lane
from ladder.provider_registry.schema import Model, Provider
from tests.support.operator import prices

MODEL = prices(
    2,
    10,
    cost_cached_input_per_mtok=0.2,
    cost_cache_write_per_mtok=2.5,
    cost_cache_write_1h_per_mtok=4,
    long_prompt=prices(6, 15, above_tokens=2_000_000),
    off_peak={"multiplier": 0.5, "peak_hours_utc": "22:00-02:00", "peak_days": ["mon"]},
)
LANE = Lane("acme", "one", Provider(protocol="openai"), Model(**MODEL), Key(), None)
REQUEST = Request("x" * 3968, None, 100, 60)
M = 1_000_000


def at(day, hour, minute=0):
    return datetime(2027, 2, day, hour, minute, tzinfo=UTC).timestamp()  # the 1st is a Monday


PEAK = at(1, 23)


def cost(reply, started=PEAK, ended=PEAK):
    return to_usd(pricing.charge(LANE, REQUEST, reply, 7 * M, started, ended).cost)


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        (Usage(M, M), 12),
        (Usage(M, cached=M), 0.2),
        (Usage(M, written=M), 2.5),
        (Usage(M, written=M, written_1h=M // 2), 3.25),
        (Usage(3 * M, M), 33),
    ],
)
def test_each_kind_of_token_has_its_own_rate(usage, usd):
    assert cost(Reply(usage=usage)) == usd


def test_off_peak_applies_only_to_a_call_that_lies_wholly_in_it():
    reply = Reply(usage=Usage(M))
    assert cost(reply, at(1, 12), at(1, 13)) == cost(reply, at(2, 23), at(2, 23)) == 1
    assert cost(reply, at(1, 21, 59), at(1, 22, 1)) == cost(reply, at(1, 1), at(1, 1)) == 2


def test_a_reported_cost_is_preferred():
    assert cost(Reply(usage=Usage(M), cost_usd=0.5)) == 0.5


def test_what_may_have_been_billed_is_estimated_and_never_zero():
    assert cost(Reply(text="x" * 40, unreported="seen")) == (1000 * 2 + 10 * 10) / M
    assert cost(Reply(unreported="all")) == 0.007
    assert pricing.charge(LANE, REQUEST, Reply(unreported="seen"), 0, PEAK, PEAK).estimated


@given(st.integers(1, 4 * M), st.integers(1, M), st.lists(st.floats(0, 1), min_size=4, max_size=4))
def test_a_reservation_covers_any_honest_bill(size, cap, shares):
    tokens = int(size * shares[0])
    cached = int(tokens * shares[1])
    written = int((tokens - cached) * shares[2])
    usage = Usage(tokens, cap, cached, written, int(written * shares[3]))
    assert cost(Reply(usage=usage)) <= to_usd(pricing.worst_case(LANE, size, cap))


def test_tiny_sums_are_not_shown_as_nothing():
    shown = [dollars(amount) for amount in (0, 1, 123_456, 5 * 10**9, 12345 * 10**8)]
    assert shown == ["$0.00", "$0.000000001", "$0.000123", "$5.00", "$1,234.50"]
