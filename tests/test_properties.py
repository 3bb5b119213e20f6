"""The promises, under any policy and any run of replies, with a real ledger and server."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ladder import Ladder
from tests.support.operator import Operator
from tests.support.server import Answer, Server

LANES = {"fast": ["small", "mini"], "medium": ["middle"], "heavy": ["large"]}
ORDER = list(LANES)
RAN = ["Paris", "Lyon", "Lyon", "Lyon", "", Answer("Paris", truncated=True)]
REPLIES = st.lists(st.sampled_from([*RAN, 400, 401, 402, 418, 429, 503]), min_size=1, max_size=4)
POLICIES = st.fixed_dictionaries(
    {
        "retries_per_tier": st.integers(0, 2),
        "max_total_attempts": st.sampled_from([9, 4, 2]),
        "cost_ceiling_multiple": st.sampled_from([None, 4, 20]),
    }
)
SCRIPTS = st.fixed_dictionaries(dict.fromkeys(("small", "mini", "middle", "large"), REPLIES))


@pytest.mark.slow
def test_nothing_climbs_by_itself_and_only_a_pass_is_accepted():
    promotions = []

    @settings(max_examples=80)
    @given(POLICIES, SCRIPTS)
    def holds(policy, scripts):
        promotions.append(promote_to_the_end(policy, scripts))

    holds()
    assert sum(promotions) >= 10, "too few promotions to say anything of their quotes"


def promote_to_the_end(policy, scripts):
    with Server() as server, tempfile.TemporaryDirectory() as home:
        for model, replies in scripts.items():
            server.on(model, *replies)
        operator = Operator(Path(home), server.url)
        keyless = {"api_key_env": ...}
        operator.configure(policy=policy, providers={"acme": keyless, "other": keyless})
        with Ladder(operator.registry, operator.state) as ladder:
            result = ladder.dispatch("Capital of France?", equals="Paris")
            for tier in ORDER:
                receipt = ladder.show(result.id)
                chain, step = receipt.chain, receipt.dispatch
                assert step.tier == tier
                assert set(server.models) <= set(LANES[tier])
                assert [(call.tier, call.model) for call in chain.calls_of(step)] == [
                    (tier, model) for model in server.models
                ]
                if step.status != "staged":
                    break
                server.seen.clear()
                (result,) = ladder.promote(result.staged.id)

    answers = [attempt.text for attempt in chain.attempts if attempt.failure != "truncated"]
    assert step.status != "staged"
    assert (step.status == "accepted") == ("Paris" in answers)
    assert len(chain.position(step).costs) <= policy["max_total_attempts"]
    for followup in chain.dispatches[1:]:
        assert sum(call.cost for call in chain.calls_of(followup)) <= followup.quote
    return len(chain.dispatches) - 1
