import time

import pytest

from tests.support.operator import SMALL, finish
from tests.support.server import Answer, Held, drip

# The usual question reserves $0.00205 on `small`: 50 bytes in, and 1,000 tokens out.


@pytest.mark.parametrize("limit", ["daily_usd", "monthly_usd"])
def test_a_refusal_gives_the_limit_the_spent_the_held_and_the_needed(ladder, server, limit):
    ladder.configure(budget={limit: 0.004})
    server.on("small", "Paris", held := Held())
    ladder.ask()
    other = ladder.start("dispatch", "Capital of France?")
    held.wait()
    (reason,) = ladder.ask(code=6)["reasons"]
    held.go.set()
    assert (
        f"the limit of budget.{limit} is $0.004, with $0.00012 spent and $0.00205 held; "
        "the next call needed $0.00205"
    ) in reason
    assert (finish(other).code, server.models) == (0, ["small", "small"])


def test_a_chains_budget_counts_what_earlier_commands_spent(ladder, server):
    ladder.configure(budget={"per_chain_usd": 0.012})
    server.on("small", Answer("Lyon", tokens=(50, 900)))
    bundle = ladder.ask(code=3)["staged"]["id"]
    assert "per_chain_usd" in ladder.json("promote", bundle, code=6)["reasons"][0]
    assert ladder.ask("--tier", "medium")["status"] == "accepted"


def test_yesterdays_spend_is_not_todays(ladder):
    ladder.configure(budget={"daily_usd": 0.0021})
    ladder.ask()
    ladder.ask(code=6)
    ladder.sql("UPDATE days SET day = ?", time.strftime("%F", time.gmtime(time.time() - 86_400)))
    assert ladder.ask()["status"] == "accepted"


def test_a_bill_past_the_reservation_is_recorded_and_a_free_lane_still_runs(ladder, server):
    ladder.configure(budget={"daily_usd": 1})
    server.on("small", Answer("Paris", cost=3), "Paris")
    ran = ladder("dispatch", "Capital?", "--json", "-q")
    assert (ran.rows[0]["cost_usd"], "billed $3.00, past its reservation" in ran.err) == (3, True)
    ladder.configure_model("small", cost_input_per_mtok=0, cost_output_per_mtok=0)
    assert ladder.ask("--budget", 0)["cost_usd"] == 0


def test_a_timeout_is_charged_its_worst_case_and_marked(ladder, server):
    server.on("small", drip, "Paris")
    calls = ladder.ask("--timeout", 1)["calls"]
    charged = [(call["outcome"], call["cost_usd"], call["cost_estimated"]) for call in calls]
    assert charged == [("timeout", 0.00205, True), ("answered", SMALL, False)]
    assert ladder.sql("SELECT sum(spent), sum(held) FROM days") == [(2_170_000, 0)]
    assert ladder.sql("SELECT prices FROM calls")[1][0].startswith("input=1 cached=1")
