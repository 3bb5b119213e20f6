"""Replays the tables of texts through `ladder run`, in nights of 100, with a step that learns."""

import csv
import json
import random
import tempfile
from functools import partial
from pathlib import Path
from statistics import fmean

from ladder import Ladder
from ladder.calibration.one_sample import Target
from tests.benchmarks.recorded import UNPARSED, two_rungs
from tests.support.operator import Operator
from tests.support.server import Answer, Server
from tests.support.streams import NIGHT

TARGETS = {"policy": (32, 48), "finance": (45, 61)}


def replay(folder, name, match, learn, seed, meaning_changes=False):
    """The saving, whether the claim was ever false, and the saving on the last third.

    If the meaning changes, each of the reference's labels becomes the next one from half way.
    """
    with (folder / "texts" / f"{name}.csv").open(newline="", encoding="utf-8") as file:
        table = list(csv.DictReader(file))
    random.Random(seed).shuffle(table)
    labels = sorted({row["top"] for row in table} - {""})
    for row in table[len(table) // 2 :] if meaning_changes else ():
        row["top"] = row["top"] and labels[labels.index(row["top"]) - 1]

    # A row's number travels in its system text, as marks which give the student no word.
    def reply(model, seen):
        marks = seen.body["messages"][0]["content"].split()[0]
        row = table[int(marks.replace(".", "0").replace(",", "1"), 2)]
        return Answer(row[model] or UNPARSED, cost=float(row[f"{model}_cost"]))

    step = {"name": "s", "prompt": "{{text}}", "system": "{{marks}}", "choices": labels}
    job = {"batch": "tasks.jsonl", "id_column": "id", "append": True}
    with Server() as server, tempfile.TemporaryDirectory() as home:
        server.on("small", partial(reply, "cheap"))
        server.on("large", partial(reply, "top"))
        two_rungs(operator := Operator(Path(home), server.url), False, False)
        file = operator.write(
            "t.json", json.dumps(job | {"steps": [step | {"match": match, "learn": learn}]})
        )
        with Ladder(operator.registry, operator.state) as ladder:
            for start in range(0, len(table), NIGHT):
                operator.batch(
                    {
                        "id": n,
                        "text": x["text"],
                        "marks": f"{n:b}".replace("0", ".").replace("1", ","),
                    }
                    for n, x in enumerate(table[start : start + NIGHT], start)
                )
                ladder.run(file, budget=1e6, auto_climb=True)
                server.seen.clear()
            results = ladder.results("t/s")
    differs = [x.answer not in (None, row["top"]) for x, row in zip(results, table, strict=True)]
    ends = (*range(NIGHT, len(table), NIGHT), len(table))
    was_false = any(sum(differs[:n]) > Target(match, 0.95).mismatches_allowed(n) for n in ends)

    def saving(start):
        alone = sum(float(row["top_cost"]) for row in table[start:])
        return 1 - sum(x.chain_cost_usd for x in results[start:]) / alone

    return saving(0), was_false, saving(2 * len(table) // 3)


def show(pool, folder, draws, matches, line):
    def start(name, match, learn, *more):
        return [
            pool.submit(replay, folder, name, match, learn, seed, *more) for seed in range(draws)
        ]

    work = {
        (x, learn): [start(x, m, learn) for m in matches]
        for learn in (True, "words")
        for x in TARGETS
    }
    changed = [
        run
        for m in matches
        for learn in (True, "words")
        for run in start("finance", m, learn, True)
    ]
    for (name, learn), futures in work.items():
        runs = [[future.result() for future in each] for each in futures]
        print(f"{name}, with learn: {learn}")
        line(
            "all rows",
            [fmean(x[0] for x in each) for each in runs],
            TARGETS[name] * (learn is True),
        )
        line("last third", [fmean(x[2] for x in each) for each in runs])
        print(f"  the claim was false in {sum(x[1] for y in runs for x in y)} of {2 * draws} runs")
    false = sum(future.result()[1] for future in changed)
    print(f"With the meaning changed half way, it was false in {false} of {len(changed)} runs")
