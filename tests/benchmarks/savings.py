"""Tunes on half of each outcome table, and replays the rest through dispatch and promote."""

import csv
import random
import sys
import tempfile
from pathlib import Path
from statistics import fmean, stdev

from tests.support.operator import Operator, prices
from tests.support.server import Answer, Server

SPLITS = 20


def replay(ladder, server, results, seen, unseen):
    """The pass rate and spend of the tuned ladder, from the ledger, and of the best model."""
    with (ladder.folder / "seen.csv").open("w", newline="") as file:
        rows = ((task, model, *result) for task in seen for model, result in results[task].items())
        csv.writer(file).writerows([("task", "model", "passed", "cost_usd"), *rows])
    tuned = ladder.json("tune", "seen.csv")
    for tier in tuned["routing"]["tier_map"].values():
        tier.update(provider="acme")
    models = {model: prices(0, 100_000) for model in tuned["escalation_order"]}
    ladder.configure(routing=..., providers={"acme": {"models": models}})
    ladder.configure(routing=tuned["routing"], policy=tuned["policy"])

    def play_back(request):
        passed, cost = results[request.prompt.split("\n")[0]][request.model]
        return Answer("passed" if passed else "failed", cost=cost)

    for model in models:
        server.on(model, play_back)
    tasks = ladder.batch({"prompt": task, "equals": "passed"} for task in unseen)
    assert ladder("dispatch", "--batch", tasks, code=None).code in (0, 3, 4)
    while ladder.bundles():
        assert ladder("promote", "--all", "--budget", 1_000_000, code=None).code in (0, 3, 4)
    total = ladder.json("report")["total"]
    assert total["tasks"] == len(unseen)
    passes, costs = zip(
        *(results[task][tuned["baseline"]["model"]] for task in unseen), strict=True
    )
    return total["pass_rate"], fmean(passes), 1 - total["cost_usd"] / sum(costs), len(models)


def measure(path):
    results, chance, figures = {}, random.Random(1), []
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            result = row["passed"].lower() in ("1", "true"), float(row["cost_usd"])
            results.setdefault(row["task"], {})[row["model"]] = result
    for _ in range(SPLITS):
        tasks, half = chance.sample(sorted(results), len(results)), len(results) // 2
        with Server() as server, tempfile.TemporaryDirectory() as home:
            ladder = Operator(Path(home), server.url)
            figures.append(replay(ladder, server, results, tasks[:half], tasks[half:]))
    ours, best, saved, rungs = zip(*figures, strict=True)
    print(
        f"{path.name}: passed {fmean(ours):.1%} (best single model {fmean(best):.1%}), "
        f"saved {fmean(saved):.1%} ± {stdev(saved):.1%}, on {fmean(rungs):.1f} rungs",
        flush=True,
    )


if __name__ == "__main__":
    tables = sorted(Path(sys.argv[1]).glob("*.csv")) if sys.argv[1:] else []
    if not tables:
        sys.exit("Give a folder of outcome tables: make bench-savings OUTCOMES=DIR")
    for table in tables:
        measure(table)
