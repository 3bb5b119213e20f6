from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder.escalation import (
    TABLE,
    ClimbLimits,
    Failure,
    Position,
    forecast,
    most_attempts,
    next_action,
)

COSTS = {"fast": Decimal(1), "medium": Decimal(5), "heavy": Decimal(20), "aside": Decimal(9)}


def rules(retries=1, most=4, multiple=4, costs=COSTS):
    return ClimbLimits(
        ("fast", "medium", "heavy"), costs, retries, most, multiple and Decimal(multiple)
    )


@pytest.mark.parametrize(
    ("start", "policy", "attempts", "ending"),
    [
        ("fast", rules(), "fast fast medium", "cost ceiling exceeded"),
        ("medium", rules(multiple=6), "medium medium heavy heavy", "max total attempts"),
        ("fast", rules(retries=0, multiple=100), "fast medium heavy", "no higher tier"),
        ("aside", rules(), "aside aside", "no higher tier"),
        # The ceiling is measured from the first paid attempt.
        ("fast", rules(most=9, costs=COSTS | {"fast": 0}), "fast fast medium medium heavy", None),
    ],
)
def test_where_a_run_of_rejections_goes(start, policy, attempts, ending):
    expected = (attempts.split(), ending or "cost ceiling exceeded")
    assert forecast(Position(start), policy) == expected


def test_every_class_has_its_own_row():
    roomy, found = rules(retries=3, most=99, multiple=None), {}
    for failure in Failure:
        attempts = forecast(Position("fast"), roomy, failure).attempts
        row = (TABLE[failure].sideways, attempts.count("fast") - 1, "medium" in attempts)
        found.setdefault(row, []).append(failure)
    assert {row: " ".join(failures) for row, failures in found.items()} == {
        (False, 3, True): "verification_failed",
        (False, 1, True): "timeout empty_completion no_verdict",
        (
            False,
            0,
            True,
        ): (
            "uncertain model_error truncated context_overflow unsupported_input "
            "completion_without_execution"
        ),
        (True, 0, True): "credit_exhausted",
        (True, 0, False): "auth_rejected tool_missing rate_limited lane_down",
        (False, 0, False): "refused bad_request unverifiable interrupted unknown",
    }


def test_a_class_outside_the_table_raises():
    with pytest.raises(ValueError, match="refusing to guess a climb"):
        next_action(Position("fast"), "gremlins", rules())


def test_the_hard_cap_ends_a_run_that_the_policy_would_not():
    position = Position("fast", (Decimal(1),), in_dispatch=1, in_run=6)
    assert next_action(position, Failure.TIMEOUT, rules())[:2] == ("give_up", "iteration cap")


@st.composite
def any_rules(draw):
    costs = sorted(draw(st.sets(st.integers(0, 1000), min_size=1, max_size=6)))
    tiers = {f"t{at}": Decimal(cost) for at, cost in enumerate(costs)}
    order = sorted(draw(st.sets(st.sampled_from(list(tiers)), min_size=1)))
    multiple = draw(st.none() | st.integers(0, 500).map(Decimal))
    return ClimbLimits(order, tiers, draw(st.integers(0, 5)), draw(st.integers(1, 10**6)), multiple)


CLIMBING = st.sampled_from([failure for failure in Failure if TABLE[failure].climbs])


@given(any_rules(), st.data())
@pytest.mark.slow
def test_any_policy_ends_climbs_one_step_and_accepts_only_a_pass(policy, data):
    position = Position(data.draw(st.sampled_from(policy.order)))
    longest = most_attempts(position, policy)
    for _ in range(len(policy.order) * (max(policy.retries_per_tier, 1) + 1)):
        failure = data.draw(CLIMBING | CLIMBING | st.sampled_from([None, *Failure]))
        position = position.after_attempt(policy)
        action = next_action(position, failure, policy)
        assert (action.kind == "accept") == (failure is None)
        assert position.in_dispatch <= longest  # so a quote covers every attempt
        assert len(position.costs) <= policy.max_total_attempts
        if action.kind == "escalate":
            assert policy.order.index(action.tier) == policy.order.index(position.tier) + 1
            position = position.on(action.tier)
            longest = most_attempts(position, policy)
        elif action.kind != "retry":
            return
    pytest.fail("the run did not end")
