"""`trial` and `tune`."""

from itertools import combinations

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ladder.errors import UsageError
from ladder.routing import outcomes
from ladder.routing.outcomes import Outcomes
from ladder.routing.search import MAX_RUNGS, Search

HEADER = "task,task_class,model,passed,cost_usd\n"


def table(count):
    """`small` passes 80%, `middle` is dear and adds nothing, and `large` passes 95%."""
    models = {"small": (5, 0.01), "middle": (5, 0.5), "large": (20, 1)}
    rows = (
        f"t{n},general,{model},{int(n % every != 0)},{cost}\n"
        for n in range(count)
        for model, (every, cost) in models.items()
    )
    return HEADER + "".join(rows)


def test_tune_recommends_a_ladder_that_can_be_pasted_and_reaches_every_rung(ladder):
    path = ladder.write("outcomes.csv", table(200))
    tuned = ladder.json("tune", path, "--plot", "plot.svg")
    assert (tuned["escalation_order"], tuned["baseline"]["model"]) == (["small", "large"], "large")
    assert tuned["pass_rate"] == tuned["baseline"]["pass_rate"] == pytest.approx(0.95, abs=0.02)
    assert tuned["cost_per_task_usd"] == pytest.approx(0.21, abs=0.02)
    assert (tuned["pass_rate_sd"] > 0, tuned["warnings"]) == (True, [])
    assert "middle" in (ladder.folder / "plot.svg").read_text()

    blocks = yaml.safe_load(ladder("tune", path).out)
    assert blocks["routing"]["tier_map"]["large"]["cost_ratio"] == 100
    ladder.configure(routing=..., policy=...)
    ladder.configure(**blocks)
    assert ladder.json("validate-ladder")["paths"]["small"]["attempts"] == ["small", "large"]


def test_tune_makes_the_trade_when_asked_and_says_what_is_lacking(ladder):
    path = ladder.write("outcomes.csv", table(40).replace("small", "tiny"))
    tuned = ladder.json("tune", path, "--min-pass-rate", 0.6)
    assert tuned["escalation_order"] == tuned["missing_models"] == ["tiny"]
    assert "too few" in tuned["warnings"][0]
    assert "together pass 95.0%" in ladder("tune", path, "--min-pass-rate", 0.99, code=2).err


RESULTS = st.lists(st.tuples(st.booleans(), st.integers(1, 50)), min_size=12, max_size=12)


@given(st.lists(RESULTS, min_size=1, max_size=7))
@pytest.mark.slow
def test_the_search_finds_what_trying_every_ladder_finds(models):
    passed, costs = (
        {f"m{n}": [x[at] for x in rows] for n, rows in enumerate(models)} for at in (0, 1)
    )

    def cost(ladder):
        tried = ((x, at, n) for at, x in enumerate(ladder) for n in range(12))
        return sum(costs[x][n] for x, at, n in tried if not any(passed[y][n] for y in ladder[:at]))

    search = Search(Outcomes(list(range(12)), passed, costs))
    top, found = search.best_model(search.everything), search.cheapest(search.everything)
    below = sorted((x for x in costs if cost([x]) < cost([top])), key=lambda x: cost([x]))
    every = ((*rungs, top) for size in range(MAX_RUNGS) for rungs in combinations(below, size))
    assert (found[-1], cost(found)) == (top, min(map(cost, every)))
    assert sum(passed[top]) == max(map(sum, passed.values()))


def test_an_outcome_table_as_a_spreadsheet_saves_it(tmp_path):
    def read(text):
        (tmp_path / "outcomes.csv").write_text(text)
        return outcomes.read(tmp_path / "outcomes.csv")

    saved = table(9).replace(",", ";").replace(".", ",").replace(";1;", ";TRUE;").title()
    assert read("\ufeffResults\n" + saved).costs["Small"] == read(table(9)).costs["small"]
    assert read(table(9) + "extra,general,small,1,0\n").incomplete == 1
    for row, message in (("t,c,m,maybe,1", "Write 1 or 0"), ('t,c,m,1,"1,234"', "ambiguous")):
        with pytest.raises(UsageError, match=f"line 2: .*{message}"):
            read(HEADER + row)


def test_a_trial_tries_each_lane_once_and_writes_the_table(ladder, server):
    server.on("small", "Lyon")
    server.on("large", 503)
    tasks = ladder.batch({"key": f"t{n}", "prompt": "Go", "equals": "Paris"} for n in range(9))
    words = ("trial", "--batch", tasks, "--sample", 4, "--lane", "fast", "--lane", "middle")
    assert "4 tasks on 2 lanes, likely $0.000408, at most $" in ladder(*words, code=2).err
    ladder(*words, "--budget", 1, "-o", "outcomes.csv")
    found = outcomes.read(ladder.folder / "outcomes.csv")
    assert found.passed == {"small": [False] * 4, "middle": [True] * 4}
    assert (found.costs["middle"], len(server.seen), ladder.bundles()) == ([0.0006] * 4, 8, [])
    # An outage is no verdict on a model.
    ran = ladder("trial", "--batch", tasks, "--lane", "large", "--budget", 1, code=5)
    assert ran.out == HEADER


def test_a_trial_overwrites_neither_its_input_nor_a_table_with_nothing(ladder):
    tasks = ladder.batch([{"prompt": "Go", "equals": "A"}])
    earlier = ladder.write("o.csv", table(2))
    words = ("trial", "--batch", tasks, "--budget", 0, "-o")
    assert "would overwrite the input" in ladder(*words, tasks.name, code=2).err
    ladder(*words, earlier, code=6)
    assert earlier.read_text() == table(2)


def test_tune_says_when_the_halves_disagree_on_the_best_model(ladder):
    rows = (f"t{n},x,large,1,0.1\nt{n},x,small,{int(n > 0)},0.001\n" for n in range(200))
    table = ladder.write("tie.csv", HEADER + "".join(rows))
    (warning,) = ladder.json("tune", table)["warnings"]
    assert "another model was the best" in warning
    lines = [line.split() for line in ladder("tune", table).out.splitlines()]
    assert ["#", "large", "all", "tasks", "100.0%", "$0.10"] in lines
    assert ["#", "small", "all", "tasks", "99.5%", "$0.001"] in lines
