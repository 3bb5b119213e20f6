"""Replays recorded answers as a nightly job, with a standing claim and every call paid for."""

import csv
import random
import runpy
import tempfile
from pathlib import Path
from statistics import fmean, median

from ladder import Ladder
from ladder.calibration.one_sample import Target
from ladder.calibration.ranking import Signals, doubt_of
from ladder.calibration.standing import Gate
from tests.benchmarks.recorded import SET_UPS, UNPARSED, play_back, recorded, two_rungs
from tests.support.operator import Operator
from tests.support.server import Answer, Server
from tests.support.streams import NIGHT, Recorded, simulate

LONG = 30_000


def _nights(server, rows, truth, match, second=False, logprobs=False, **job):
    """The saving, and whether the claim was ever false. `truth` has each row's top answer."""
    random.Random(0).shuffle(rows)
    with tempfile.TemporaryDirectory() as home:
        operator = Operator(Path(home), server.url)
        two_rungs(operator, second, logprobs)
        with Ladder(operator.registry, operator.state) as ladder:
            differ, was_false = 0, False
            for start in range(0, len(rows), NIGHT):
                night = rows[start : start + NIGHT]
                results = ladder.batch(night, key="t", append=True, **job)
                ladder.calibrate("t", match=match, standing=True, budget=1e6, auto_climb=True)
                for row in (ladder.show(each.id).result for each in results):
                    theirs = truth[row.key].text.casefold()
                    differ += row.answer is not None and row.answer.casefold() != theirs
                was_false |= differ > Target(match, 0.95).mismatches_allowed(start + len(night))
                server.seen.clear()
            spent = ladder.report().to_dict()["spend_usd"]["total"]
    return 1 - spent / sum(answer.cost for answer in truth.values()), was_false


def table_as_stream(folder, name, match):
    set_up = SET_UPS[name]
    answers = recorded(folder, name)
    truth = {task: x for (task, model, n), x in answers.items() if (model, n) == ("large", 0)}
    rows = [{"key": task, "prompt": task} for task in truth]
    with Server() as server:
        play_back(server, answers)
        job = set_up.signal | set_up.check(answers)
        return _nights(server, rows, truth, match, bool(set_up.second), not set_up.agree, **job)


def texts_as_stream(folder, name, match):
    with (folder / "texts" / f"{name}.csv").open(newline="", encoding="utf-8") as file:
        table = list(csv.DictReader(file))

    def answer(row, model):
        return Answer(row[model] or UNPARSED, cost=float(row[f"{model}_cost"]))

    # A row's number travels in the system text, which the student is not shown.
    def reply(seen, model):
        return answer(table[int(seen.body["messages"][0]["content"].split()[0])], model)

    rows = [{"key": str(n), "prompt": x["text"], "system": str(n)} for n, x in enumerate(table)]
    truth = {str(n): answer(row, "top") for n, row in enumerate(table)}
    labels = sorted({row["top"] for row in table} - {""})
    with Server() as server:
        server.on("small", lambda seen: reply(seen, "cheap"))
        server.on("large", lambda seen: reply(seen, "top"))
        return _nights(server, rows, truth, match, choices=labels)


def _pure_rows(folder, name):
    set_up, answers = SET_UPS[name], recorded(folder, name)
    has_labels = "choices" in set_up.check(answers)
    for task in dict.fromkeys(task for task, _, _ in answers):
        cheap, top = answers[task, "small", 0], answers[task, "large", 0]
        asked = [("middle", 0)] if set_up.second else [("small", n) for n in range(1, set_up.agree)]
        others = [answers[task, *each] for each in asked]
        agreed = [other.text == cheap.text for other in others]
        doubt = 1 - 2 * fmean(agreed) if agreed else doubt_of(cheap.confidence or 0)
        signals = Signals(doubt, {"": cheap.text} if has_labels else {})
        cost = sum(each.cost for each in (cheap, *others))
        yield Recorded(signals, cheap.text != top.text, cost, top.cost, cheap.text == UNPARSED)


def _checked_gate(folder):
    """A gate that must always agree with the method's reference, if the folder has that."""
    if not (path := folder / "standing_reference.py").exists():
        return Gate
    accounts = runpy.run_path(path)["Accounts"](0.05)

    class Checked(Gate):
        def admit(self, rows):
            super().admit(rows)
            accounts.close(self.least)
            assert (self.bound, self.is_open) == (
                accounts.bound(),
                accounts.rules_out(self.allowance + 1),
            )

        def caught(self, chance):
            super().caught(chance)
            accounts.caught(chance)

    return Checked


def table_drawn_out(folder, name, match, draws):
    """The saving, how many runs were ever false, false alarms, and rows until drift is reported."""
    chance, rows, target = random.Random(0), list(_pure_rows(folder, name)), Target(match, 0.95)
    runs = [
        simulate(chance.choices(rows, k=LONG), target, chance, _checked_gate(folder))
        for _ in range(draws)
    ]
    drifting = []
    for _ in range(draws):
        later = chance.choices(rows, k=3000)
        spoilt = [row._replace(differs=row.differs or chance.random() < 0.4) for row in later]
        drifting.append(simulate(chance.choices(rows, k=3000) + spoilt, target, chance))
    noticed = [next((at - 3000 for at in run.alarms if at > 3000), LONG) for run in drifting]
    return (
        fmean(run.saving for run in runs),
        sum(run.was_ever_false for run in runs + drifting),
        sum(len(run.alarms) for run in runs),
        median(noticed),
    )
