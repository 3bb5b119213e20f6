"""An operator who does anything to one key, beside a plain model of what must then be true."""

import json
import random
import re
from collections import Counter

from tests.support.options import commands_with
from tests.support.server import Answer, Held

LABELS = ("billing", "bug", "account")
PROMPTS = ("Team of {{text}}?", "Which team? {{text}}", "Label {{text}}.")


def label_of(prompt, model):
    """The cheap model gives no label for one text in seven, and a wrong one for one in five."""
    n = int(re.search(r"text (\d+)", prompt)[1])
    if model == "small" and n % 7 == 0:
        return "no idea"
    return LABELS[(n + (model == "small" and n % 5 == 0)) % 3]


class History:
    def __init__(self, ladder, server, seed):
        self.ladder, self.server, self.chance = ladder, server, random.Random(seed)
        ladder.configure(policy={"retries_per_tier": 0, "cost_ceiling_multiple": None})
        ladder.configure(routing={"escalation_order": ["fast", "heavy"]})
        ladder.configure_model("small", supports_logprobs=True)
        self.serve()
        self.prompt, self.has_ids, self.made = PROMPTS[0], self.chance.random() < 0.5, 24
        self.rows = {f"r{n}": f"text {n}" for n in range(self.made)}
        self.removed, self.corrections, self.may_repeat, self.log = {}, {}, Counter(), []
        self.dispatch()

    def serve(self, *first):
        def answer(seen):
            # Not from `self.chance`: how many calls are made must not change what is done next.
            confidence = random.Random(seen.prompt).random()
            return Answer(label_of(seen.prompt, seen.model), confidence=confidence)

        for model in ("small", "large"):
            self.server.on(model, *first, answer)

    def words(self):
        rows = self.ladder.batch({"name": name, "text": text} for name, text in self.rows.items())
        given = ("--batch", rows, "--choices", ",".join(LABELS), "--key", "k")
        return "dispatch", self.prompt, *given, *("--id-column", "name") * self.has_ids

    def run(self, *words):
        ran = self.ladder(*words, code=None)
        self.log.append((words[0], ran.code, ran.err[-300:]))
        assert ran.code in (0, 2, 3, 4), self.log
        return ran

    def dispatch(self):
        assert self.run(*self.words()).code != 2, self.log

    def new_text(self):
        self.made += 1
        return f"text {self.made}"

    def table(self):
        return dict(zip(self.rows, self.ladder.rows("results", "k"), strict=True))

    def change_input(self):
        name = self.chance.choice(list(self.rows))
        change = self.chance.choice(["prompt", "edit", "add", "remove", "restore", "sort", "ids"])
        self.log.append(change)
        if change == "prompt":
            self.prompt = self.chance.choice(PROMPTS)
        elif change == "edit":
            self.rows[name] = self.new_text()
        elif change == "add":
            self.rows |= {f"r{self.made + 1}": self.new_text() for _ in range(4)}
        elif change == "remove":
            self.removed[name] = self.rows.pop(name)
        elif change == "restore":
            self.rows, self.removed = self.rows | self.removed, {}
        elif change == "sort":
            self.rows = dict(self.chance.sample(list(self.rows.items()), len(self.rows)))
        else:
            self.has_ids = True

    def edit(self):
        self.change_input()
        self.dispatch()

    def correct(self):
        name, row = self.chance.choice(list(self.table().items()))
        label = self.chance.choice([x for x in LABELS if x != row["answer"]])
        if not row["pruned"]:
            assert self.run("verify", row["id"], "--set", label).code == 0, self.log
            self.corrections[name, self.rows[name]] = label

    def calibration(self):
        standing = ("--standing",) * (self.chance.random() < 0.5)
        return "calibrate", "k", "--match", 0.5, "--budget", 9, *standing

    def calibrate(self):
        self.run(*self.calibration())

    def promote(self):
        self.run("promote", "--all", "--budget", 9)

    def prune(self):
        """As in a nightly job: rows that are still listed stay, and all that has left goes."""
        self.ladder.age(days=40)
        self.dispatch()
        self.run("prune", "--older-than", "30d")
        current = {self.prompt.replace("{{text}}", text) for text in self.rows.values()}
        self.may_repeat += Counter(x for x in self.bought() if x[1] not in current)

    def kill(self):
        """While a call is out."""
        words = self.chance.choice([None, self.calibration(), ("promote", "--all", "--budget", 9)])
        if not words:
            self.change_input()
        self.serve(held := Held())
        before, victim = len(self.server.seen), self.ladder.start(*(words or self.words()), "-j", 1)
        while victim.poll() is None and not held.has_arrived():
            pass
        victim.kill()
        victim.communicate()
        self.may_repeat += Counter(map(_request, self.server.seen[before:][-1:]))
        self.log.append(("killed", words))
        held.go.set()
        self.serve()
        self.dispatch()

    def bought(self):
        return Counter(map(_request, self.server.seen))

    def step(self):
        steps = [*[self.edit] * 4, *[self.correct, self.calibrate] * 2, self.promote, self.prune]
        self.chance.choice([*steps, self.kill])()

    def require_the_promises(self):
        table = self.table()
        for name, row in table.items():
            expected = self.corrections.get((name, self.rows[name]))
            model = {"fast": "small", "heavy": "large"}[row["tier"]]
            if expected or row["answer"]:
                assert row["answer"] == (expected or label_of(self.rows[name], model)), self.log
        twice = self.bought() - Counter(self.bought().keys()) - self.may_repeat
        assert not twice, (twice, self.log)
        self.require_true_claims(table)

    def require_true_claims(self, table):
        """A claim may be unlucky, but its counts must be those of `results`."""
        report = self.ladder.json("report", "--since", "all")
        claims = [claim for claim in report["calibrations"] if claim["match"]]
        in_results = sum(x["rows"] - _count(r"counts (\d+) answer", x) for x in claims)
        covered = {name: row for name, row in table.items() if row["covered"]}
        assert len(covered) <= in_results <= len(table), (claims, covered.keys())
        if in_results == len(covered):
            by_hand = sum((name, self.rows[name]) in self.corrections for name in covered)
            assert sum(_count(r"person \((\d+) row", x) for x in claims) == by_hand, self.log
            unanswered = sum(row["answer"] is None for row in covered.values())
            assert sum(x["staged"] + x["exceptions"] for x in claims) >= unanswered, self.log
        assert not any(x["state"] == "holds" and x["staged"] for x in claims), self.log


def _request(seen):
    return seen.model, seen.prompt.partition("\n")[0]


def _count(pattern, claim):
    return sum(map(int, re.findall(pattern, claim["claim"])))


def random_history(ladder, server, steps, seed=0):
    history = History(ladder, server, seed)
    for _ in range(steps):
        history.step()
        history.require_the_promises()
    return f"{steps} random changes to one key: the promises held after each"


def dry_runs_agree(ladder, server, steps, seed=0):
    history, seen = History(ladder, server, seed), Counter()
    chance = history.chance

    def some(*flags):
        """The first round has none, so that every command is seen to work."""
        rate = 0.2 * (step >= len(makers))
        return [word for flag in flags if chance.random() < rate for word in flag.split()]

    def dispatch():
        history.change_input()
        flags = ("--limit 2", "--append", "--ask-again", "--auto-climb", "--tier heavy -o x.docx")
        return *history.words(), *some(*flags, "--provider-batch --auto-climb")

    def trial():
        flags = some("--lane nobody", "--sample 0", "-o tasks.jsonl", "--lane small")
        return "trial", *history.words()[1:-2][:5], "--budget", 9, "--sample", 2, *flags

    def promote():
        flags = some("--batch k", "--batch other", "--to medium", "--max-tokens 0", "--onto HEAD")
        return "promote", "--all", "--budget", 9, *flags

    def calibrate():
        return *history.calibration(), *some("--sample 5", "--reference nowhere", "--compare a")

    def prune():
        ladder.age(days=chance.choice([0, 0, 40]))
        return "prune", "--older-than", *(some("soon") or ["30d"])

    def run():
        only = {"name": "s", "prompt": "".join(["{{text}}", *some("{{nothing}}")])}
        ladder.write("job.jsonl", '{"text": "text 1"}')
        ladder.write("job.json", json.dumps({"batch": "job.jsonl", "steps": [only]}))
        return "run", "job.json", *some("--step nowhere", "--limit 0", "--auto-climb")

    makers = [dispatch, trial, promote, calibrate, prune, run]
    assert {each.__name__ for each in makers} == set(commands_with("--dry-run"))
    for step in range(steps):
        words = makers[step % len(makers)]()
        before, stored = len(server.seen), ladder.sql("SELECT count(*) FROM dispatches")
        dry = ladder(*words, "--json", "--dry-run", code=None)
        assert (len(server.seen), ladder.sql("SELECT count(*) FROM dispatches")) == (before, stored)
        real = ladder(*words, "--json", code=None)
        assert (dry.code == 2) == (real.code == 2), (words, dry.err, real.err)
        seen[words[0], dry.code == 2] += 1
        if dry.code == 2:
            assert dry.err.splitlines()[-1] == real.err.splitlines()[-1], words
            continue
        (planned,), sent = dry.rows, [x.model for x in server.seen[before:]]
        match words[0]:
            case "dispatch":
                assert planned["to_run"] == len(sent), (words, history.log)
            case "promote":
                assert planned["count"] == len(sent), words
            case "trial":
                assert planned["tasks"] == len(sent) / (len(set(sent)) or 1), words
            case "prune":
                assert planned["chains"] == real.rows[0]["chains"], words
            case "calibrate":
                assert planned["rows"] == real.rows[0]["rows"], (words, planned, real.rows)
    refused = sum(count for (_, is_refused), count in seen.items() if is_refused)
    assert refused and all(seen[each.__name__, False] for each in makers), seen
    return f"{steps} dry runs, of every command that has one, agreed; {refused} were refusals"
