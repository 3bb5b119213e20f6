"""What `calibrate` saves on recorded answers. Give it their folder, the draws, and any PARTS."""

import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

from ladder import Ladder
from tests.benchmarks import learning, people, streams
from tests.benchmarks.recorded import SET_UPS, TUNED_ON, play_back, recorded, two_rungs
from tests.support.operator import Operator
from tests.support.server import Server

MATCHES = (0.95, 0.9)


def table_as_one_batch(folder, name, draws):
    """For each match rate: the mean saving, and in how many draws too few rows matched."""
    set_up, answers = SET_UPS[name], recorded(folder, name)
    truth = {task: x for (task, model, n), x in answers.items() if (model, n) == ("large", 0)}

    def draw(match):
        state = shutil.copytree(operator.state, Path(home, "draw"))
        server.seen.clear()
        with Ladder(operator.registry, state) as ladder:
            ladder.calibrate("t", match=match, budget=1e6, auto_climb=True)
            rows = [row for row in ladder.results("t") if row.answer]
            spent = ladder.report().to_dict()["spend_usd"]["total"]
        shutil.rmtree(state)
        differ = sum(row.answer.casefold() != truth[row.key].text.casefold() for row in rows)
        return 1 - spent / sum(x.cost for x in truth.values()), 1 - differ / len(truth) < match

    with Server() as server, tempfile.TemporaryDirectory() as home:
        play_back(server, answers)
        two_rungs(operator := Operator(Path(home), server.url), set_up.second, not set_up.agree)
        with Ladder(operator.registry, operator.state) as ladder:
            rows = ({"key": task, "prompt": task} for task in truth)
            ladder.batch(rows, key="t", keep=False, **set_up.signal, **set_up.check(answers))
        found = [[draw(match) for _ in range(draws)] for match in MATCHES]
    return [(fmean(x for x, _ in each), sum(x for _, x in each)) for each in found]


def at_both_matches(replay, folder, name, *more):
    return [replay(folder, name, match, *more) for match in MATCHES]


def line(name, savings, targets=()):
    met = all(100 * x >= target for x, target in zip(savings, targets, strict=False))
    verdict = f"target {targets[0]} / {targets[1]}: {'met' if met else 'MISSED'}" if targets else ""
    print(f"  {name:<12}{savings[0]:7.1%} /{savings[1]:6.1%}  {verdict}", flush=True)


def show(title, futures, runs, targets):
    """Each future gives, for each match rate, the saving and then how many runs were false."""
    print(title)
    found = {name: future.result() for name, future in futures.items()}
    for name, pair in found.items():
        line(name, [each[0] for each in pair], targets.get(name, ()))
    groups = {"tuned on": TUNED_ON, "the others": SET_UPS.keys() - TUNED_ON, "mean": SET_UPS}
    for name, members in groups.items() if "mean" in targets else ():
        means = [fmean(found[x][at][0] for x in members) for at in (0, 1)]
        line(name, means, targets.get(name, ()))
    cells = [each for pair in found.values() for each in pair]
    print(f"  the claim was ever false in {sum(x[1] for x in cells)} of {len(cells) * runs} runs")
    return cells


def main(folder, draws, parts):
    with ProcessPoolExecutor() as pool:

        def start(names, work, *first, more=()):
            return {name: pool.submit(work, *first, folder, name, *more) for name in names}

        if "long" in parts:
            futures = start(SET_UPS, at_both_matches, streams.table_drawn_out, more=[draws])
            cells = show("Drawn out to 30,000 rows", futures, 2 * draws, {"mean": (38, 51)})
            alarms, steady = sum(x[2] for x in cells), len(cells) * draws * streams.LONG
            print(f"  {alarms} false alarms of drift in {steady:,} rows; at most 1 in 30,000")
            waits = ", ".join(f"{x:.0f}" for x in sorted(x[3] for x in cells) if x < streams.LONG)
            print(f"  with 40% of answers spoilt, of {len(cells)} cases, reported after: {waits}")
        if "texts" in parts:
            targets = {"policy": (29, 44), "finance": (37, 54)}
            futures = start(targets, at_both_matches, streams.texts_as_stream)
            show("Texts with no logprobs, as streams", futures, 1, targets)
        if "streams" in parts:
            futures = start(SET_UPS, at_both_matches, streams.table_as_stream)
            show("As streams", futures, 1, {"mean": (22, 37)})
        if "learn" in parts:
            learning.show(pool, folder, draws, MATCHES, line)
        if "people" in parts:
            people.show(pool, folder, draws, MATCHES)
        if "batches" in parts:
            futures = start(SET_UPS, table_as_one_batch, more=[draws])
            show("Each as one batch", futures, draws, {"mean": (36, 50)})


if __name__ == "__main__":
    main(
        Path(sys.argv[1]),
        int(sys.argv[2]),
        sys.argv[3:] or ("long", "texts", "streams", "learn", "people", "batches"),
    )
