"""Recorded answers with their gold labels, which stand in for a person."""

import csv
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

from ladder import Ladder
from tests.benchmarks.recorded import play_back, recorded, two_rungs
from tests.support.operator import Operator
from tests.support.server import Server

TABLES = ("toxicity", "policy")  # the others record only whether an answer was right


def _gold(folder, name):
    with (folder / f"{name}.csv").open(newline="") as file:
        return {row["task"]: row["gold"] for row in csv.DictReader(file)}


def trial_equals_a_count(folder, name):
    answers, gold = recorded(folder, name), _gold(folder, name)
    with Server() as server, tempfile.TemporaryDirectory() as home:
        play_back(server, answers)
        two_rungs(operator := Operator(Path(home), server.url), False, False)
        with Ladder(operator.registry, operator.state) as ladder:
            rows = [{"task": task, "gold": label} for task, label in gold.items()]
            cells = ladder.trial(rows, "{{task}}", gold="gold", budget=1e6).cells
    counts = [
        sum(answers[x, model, 0].text == gold[x] for x in gold) for model in ("small", "large")
    ]
    return [cell.accuracy for cell in cells] == [count / len(gold) for count in counts]


def with_a_person(folder, name, match, draws):
    """For each draw: the share of rows spared, whether the claim was false, and for each label
    whether its interval covered the truth. The table's top model gives the answers.
    """
    answers, gold, found = recorded(folder, name), _gold(folder, name), []
    with Server() as server, tempfile.TemporaryDirectory() as home:
        server.on("small", lambda seen: answers[seen.prompt.split("\n")[0], "large", 0])
        two_rungs(operator := Operator(Path(home), server.url), False, True)
        has_logprobs = any(x.confidence for (_, model, _), x in answers.items() if model == "large")
        with Ladder(operator.registry, operator.state) as ladder:
            rows = ({"key": task, "prompt": task} for task in gold)
            signal = {"min_confidence": 0} if has_logprobs else {}
            ladder.batch(rows, key="t", keep=False, choices=sorted(set(gold.values())), **signal)
        for draw in range(draws):
            state = shutil.copytree(operator.state, Path(home, f"draw{draw}"))
            with Ladder(operator.registry, state) as ladder:
                found.append(_review_until_certified(ladder, gold, match, draw % 2 == 1, state))
    return found


def _review_until_certified(ladder, gold, match, standing, folder):
    judged = 0
    while True:
        ladder.calibrate("t", match=match, reference="person", standing=standing, budget=1e6)
        if not (rows := list(ladder.table("t", review=True))):
            break
        lines = (json.dumps(x | {"ladder_ok": "yes", "answer": gold[x["key"]]}) for x in rows)
        (sheet := folder / "review.jsonl").write_text("\n".join(lines))
        judged += len(ladder.verify_table(sheet))
    right = fmean(row.answer == gold[row.key] for row in ladder.results("t"))
    truth = Counter(gold.values())
    covered = [
        each.interval[0] - 1e-9 <= truth[each.label] / len(gold) <= each.interval[1] + 1e-9
        for each in ladder.report(batch="t").overview.shares
    ]
    return 1 - judged / len(gold), right < match, covered


def show(pool, folder, draws, matches):
    print("With gold labels for a person: rows spared by one sample, and by a standing claim")
    work = {
        (x, m): pool.submit(with_a_person, folder, x, m, 2 * draws) for x in TABLES for m in matches
    }
    runs = []
    for (name, match), future in work.items():
        runs += (found := future.result())
        spared = [fmean(x[0] for x in found[at::2]) for at in (0, 1)]
        print(f"  {name:<12}{match}: {spared[0]:6.1%} /{spared[1]:6.1%}", flush=True)
    covered = [each for run in runs for each in run[2]]
    print(f"  the claim was false in {sum(x[1] for x in runs)} of {len(runs)} runs")
    print(
        f"  {sum(covered)} of {len(covered)} intervals of a share covered the truth; at least 93%"
    )
    same = list(pool.map(trial_equals_a_count, [folder] * len(TABLES), TABLES))
    print(f"  `trial` equalled a direct count on {sum(same)} of {len(same)} tables")
