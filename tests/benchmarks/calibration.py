"""Replays tables of recorded answers through dispatch, calibrate and promote."""

import csv
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from tests.support.operator import Operator
from tests.support.server import Answer, Server

MATCHES = (0.95, 0.9)
UNPARSED = "(unparsed)"


class SetUp(NamedTuple):
    cheap: str
    reference: str
    second: str | None = None
    agree: int = 0  # with none, the signal is logprobs
    wrong_answers_differ: bool = False  # the table says only whether an answer was right


SET_UPS = {
    "toxicity": SetUp("gpt-4.1-nano", "gpt-4.1", "gpt-4o-mini", 2),
    "policy": SetUp("gpt-4o-mini", "gpt-4.1", "gpt-4.1-nano", 2),
    "gsm8k": SetUp("gpt-4o-mini", "gpt-4o", "gemini-1.5-flash", 2),
    "math5": SetUp("gpt-4o-mini", "gpt-4o", "gemini-1.5-flash", 2),
    "numbers": SetUp("gpt-4o-mini", "gpt-4o-0513", "gemini-1.5-flash", 2),
    "cruxeval": SetUp("gpt-3.5-0613@t0.8", "gpt-4@t0.2", None, 3),
    "winogrande": SetUp("gpt-3.5", "gpt-4-turbo"),
    "arc": SetUp("gpt-3.5", "gpt-4-turbo", wrong_answers_differ=True),
    "mmlu": SetUp("gpt-3.5", "gpt-4-turbo", wrong_answers_differ=True),
}


def recorded(path, set_up):
    """By task, the scripted server's name for the model, and sample."""
    names = {set_up.cheap: "small", set_up.reference: "large", set_up.second: "middle"}
    answers = {}
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            if model := names.get(row["model"]):
                text = row["answer"] or UNPARSED
                text += f"-{model}" * (set_up.wrong_answers_differ and text == "wrong")
                confidence = float(row["confidence"]) if row["confidence"] else None
                answer = Answer(text, cost=float(row["cost_usd"]), confidence=confidence)
                answers[row["task"], model, int(row["sample"])] = answer
    return answers


def replay(ladder, server, answers, set_up, draws):
    """For each match rate, every draw's saving and the share of rows that did match."""
    calls = Counter()

    def play_back(seen):
        name = (seen.prompt.split("\n")[0], seen.model)
        calls[name] += seen.model == "small"
        return answers[(*name, max(0, calls[name] - 1))]

    for model in ("small", "middle", "large"):
        server.on(model, play_back)
    second = {"provider": "acme", "model": "middle"} if set_up.second else None
    tiers = {"fast": {"fallback": ..., "second_opinion": second}, "medium": ...}
    routing = {"tier_map": tiers, "escalation_order": ["fast", "heavy"]}
    ladder.configure(routing=routing, policy={"retries_per_tier": 0})
    ladder.configure_model("small", supports_logprobs=True)
    truth = {task: x for (task, model, n), x in answers.items() if (model, n) == ("large", 0)}
    signal = ("--agree", set_up.agree) if set_up.agree else ("--min-confidence", 0)
    tasks = ladder.batch({"key": task, "prompt": task, "not_contains": UNPARSED} for task in truth)
    assert ladder("dispatch", "--batch", tasks, "--key", "t", *signal, code=None).code in (0, 3)
    dispatched = shutil.move(ladder.state, ladder.home / "dispatched")
    alone = sum(answer.cost for answer in truth.values())

    def draw(match):
        shutil.rmtree(ladder.state, ignore_errors=True)
        shutil.copytree(dispatched, ladder.state)
        server.seen.clear()
        assert ladder("calibrate", "t", "--match", match, "--budget", 1e6, code=None).code in (0, 3)
        assert ladder("promote", "--all", "--batch", "t", "--budget", 1e6, code=None).code in (0, 4)
        rows = [row for row in ladder.rows("results", "t") if row["answer"]]
        differ = sum(row["answer"].casefold() != truth[row["key"]].text.casefold() for row in rows)
        return 1 - ladder.json("report")["spend_usd"]["total"] / alone, 1 - differ / len(truth)

    return {match: [draw(match) for _ in range(draws)] for match in MATCHES}


def main(folder, draws):
    means = {match: [] for match in MATCHES}
    for name, set_up in SET_UPS.items():
        with Server() as server, tempfile.TemporaryDirectory() as home:
            answers = recorded(folder / f"{name}.csv", set_up)
            found = replay(Operator(Path(home), server.url), server, answers, set_up, draws)
        for match, results in found.items():
            savings, matched = zip(*results, strict=True)
            means[match].append(fmean(savings))
            print(
                f"{name:<11} at {match}: saved {fmean(savings):6.1%}; matched "
                f"{fmean(matched):.1%}, "
                f"and too few in {sum(x < match for x in matched)} of {draws} draws",
                flush=True,
            )
    for match, target in zip(MATCHES, (0.33, 0.49), strict=True):
        verdict = "met" if fmean(means[match]) >= target else "MISSED"
        print(f"mean at {match}: saved {fmean(means[match]):.1%}  target {target:.0%}: {verdict}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
