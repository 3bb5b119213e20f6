"""The promise itself, under random commands with random checks.

A result is `accepted` only if its stored answer passes every check now in force, of which there
is at least one, or its receipt names the operator. The checks are judged again here by other code.
"""

import contextlib
import json
import random
import re
from collections import Counter

import pytest

from ladder import LadderError
from tests.support.operator import edit_bundle
from tests.support.server import Answer

REPLIES = ["Paris", "Lyon", "Lyon", '{"city": "Paris"}', "<think>Paris?</think>Nice", "", 503]
RULES = {
    "equals": (["Paris", "Lyon", "Nice"], lambda rule, text: text.strip() == rule),
    "contains": (["Par", "city", "y"], lambda rule, text: rule in text),
    "not_contains": (["Lyon", "P"], lambda rule, text: rule not in text),
    "regex": (["^P", r"\d"], lambda rule, text: re.search(rule, text)),
    "schema": ([{"type": "object"}], lambda rule, text: text.startswith("{")),
    "check": (["grep -q i", "exit 127"], lambda rule, text: rule != "exit 127" and "i" in text),
    "choices": (["Paris,Nice"], lambda rule, text: text in rule),
    "agree": ([2], None),  # judged in `why_accepted`, from the calls
    "file_exists": (["gone.txt"], lambda rule, text: False),
    "protect": (["x"], None),  # it can reject, but passes nothing
}


def some_checks(chance):
    names = chance.sample(sorted(RULES), chance.choice([0, 1, 1, 1, 2]))
    return {name: chance.choice([*RULES[name][0] * 4, None]) for name in names}


def one_command(api, chance, start, name):
    checks, staged = some_checks(chance), api.show(name).result.staged
    commands = [
        start,
        *[lambda: api.verify(name, **checks)] * 4,
        lambda: api.verify(name, reject="no", **checks),
        lambda: api.stage(name, force=True, to="heavy"),
    ]
    commands += [lambda: api.verify(name, accept=True)] * (chance.random() < 0.3)
    if staged:
        edits = {"equals": ..., **checks}
        commands += [lambda: api.promote(staged.id)] * 2
        commands += [lambda: api.discard(staged.id), lambda: edit_bundle(staged.path, task=edits)]
    with contextlib.suppress(LadderError):
        chance.choice(commands)()


def why_accepted(receipt):
    present = receipt.chain.result_dispatch
    verdicts = [
        note
        for note in receipt.chain.notes
        if note.dispatch_id == present.id and note.kind in ("accepted", "rejected")
    ]
    if verdicts and verdicts[-1].kind == "accepted" and verdicts[-1].who:
        return "operator"
    passes = [
        bool(judge(rule, receipt.result.answer))
        for name, rules in present.task.checks.items()
        if (judge := RULES[name][1])
        for rule in rules
    ]
    # The top rung's waiver. The only other is calibrate's, which tests/operations covers.
    waived = present.tier == "heavy" and receipt.chain.noted(present, "waived")
    if present.task.agree and not waived:
        passes.append(any(x.role == "opinion" for x in receipt.chain.calls_of(present)))
    assert passes and all(passes), json.dumps(receipt.to_dict(), indent=1)
    return "checks"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_accepted_means_checked_or_the_operators_word(api, ladder, server, seed):
    chance, seen = random.Random(seed), Counter()
    ladder.configure(policy={"max_total_attempts": 9, "cost_ceiling_multiple": None})
    for model in ("small", "mini", "middle", "large"):
        server.on(model, lambda _: chance.choice([*REPLIES, Answer("Paris", truncated=True)]))
    for key in range(40):
        checks = some_checks(chance)

        def start(key=key, checks=checks):
            return api.dispatch("Capital of France?", key=key, **checks)

        with contextlib.suppress(LadderError):
            name = start().id
            for _ in range(8):
                one_command(api, chance, start, name)
                receipt = api.show(name)
                name = receipt.chain.last_run.id
                if receipt.result.status == "accepted":
                    seen[why_accepted(receipt)] += 1
        api.lanes(clear=True)
    assert seen["checks"] >= 20 and seen["operator"], seen
