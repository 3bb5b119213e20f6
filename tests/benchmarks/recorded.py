"""Tables of answers that real models gave, and a server that plays them back."""

import csv
from collections import Counter
from typing import NamedTuple

from tests.support.server import Answer

UNPARSED = "(unparsed)"


class SetUp(NamedTuple):
    cheap: str
    reference: str
    second: str | None = None
    agree: int = 0  # with none, the signal is logprobs
    wrong_answers_differ: bool = False  # the table says only whether an answer was right
    is_labelling: bool = False

    @property
    def signal(self):
        return {"agree": self.agree} if self.agree else {"min_confidence": 0}

    def check(self, answers):
        """Only real labels are given as labels: `right` and `wrong` would give the truth away."""
        if self.is_labelling:
            return {"choices": sorted({answer.text for answer in answers.values()} - {UNPARSED})}
        return {"not_contains": UNPARSED}


SET_UPS = {
    "toxicity": SetUp("gpt-4.1-nano", "gpt-4.1", "gpt-4o-mini", 2, is_labelling=True),
    "policy": SetUp("gpt-4o-mini", "gpt-4.1", "gpt-4.1-nano", 2, is_labelling=True),
    "gsm8k": SetUp("gpt-4o-mini", "gpt-4o", "gemini-1.5-flash", 2),
    "math5": SetUp("gpt-4o-mini", "gpt-4o", "gemini-1.5-flash", 2),
    "numbers": SetUp("gpt-4o-mini", "gpt-4o-0513", "gemini-1.5-flash", 2),
    "cruxeval": SetUp("gpt-3.5-0613@t0.8", "gpt-4@t0.2", None, 3),
    "winogrande": SetUp("gpt-3.5", "gpt-4-turbo"),
    "arc": SetUp("gpt-3.5", "gpt-4-turbo", wrong_answers_differ=True),
    "mmlu": SetUp("gpt-3.5", "gpt-4-turbo", wrong_answers_differ=True),
}
TUNED_ON = ("toxicity", "gsm8k", "cruxeval", "mmlu")


def recorded(folder, name):
    """By task, the scripted server's name for the model, and sample."""
    set_up, answers = SET_UPS[name], {}
    names = {set_up.cheap: "small", set_up.reference: "large", set_up.second: "middle"}
    with (folder / f"{name}.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if model := names.get(row["model"]):
                text = row["answer"] or UNPARSED
                text += f"-{model}" * (set_up.wrong_answers_differ and text == "wrong")
                confidence = float(row["confidence"]) if row["confidence"] else None
                answer = Answer(text, cost=float(row["cost_usd"]), confidence=confidence)
                answers[row["task"], model, int(row["sample"])] = answer
    return answers


def play_back(server, answers):
    calls = Counter()

    def reply(seen):
        name = (seen.prompt.split("\n")[0], seen.model)
        calls[name] += seen.model == "small"
        return answers[(*name, max(0, calls[name] - 1))]

    for model in ("small", "middle", "large"):
        server.on(model, reply)


def two_rungs(ladder, has_second, logprobs):
    second = {"provider": "acme", "model": "middle"} if has_second else None
    tiers = {"fast": {"fallback": ..., "second_opinion": second}, "medium": ...}
    routing = {"tier_map": tiers, "escalation_order": ["fast", "heavy"]}
    policy = {"retries_per_tier": 0, "stop_after_rejections": 0}
    ladder.configure(routing=routing, policy=policy, providers={"acme": {"api_key_env": ...}})
    ladder.configure_model("small", supports_logprobs=logprobs)
