"""A job of two steps: tickets are classified, and those of two teams get a reply."""

import json
import re

import yaml

from tests.support.operator import merged

TEAMS = ["billing", "bug", "account"]
SCHEMA = {
    "type": "object",
    "required": ["team", "urgent"],
    "properties": {"team": {"enum": TEAMS}, "urgent": {"type": "boolean"}},
}
STEPS = {
    "triage": {"prompt": "Classify: {{text}}", "schema": "triage.json"},
    "reply": {
        "where": {"triage.team": ["billing", "account"]},
        "prompt": "Reply to this {{triage.team}} ticket: {{text}}",
        "not_contains": "refund",
    },
}


def answer(seen):
    """A reply repeats its prompt, so that a test can see what it was made from."""
    question = seen.prompt.split("\n")[0]
    if "Classify" not in question:
        return f"Re: {question}"
    number = int(re.search(r"Ticket (\d+)", question)[1])
    return json.dumps({"team": TEAMS[number % 3], "urgent": number % 2 == 0})


class SupportJob:
    def __init__(self, ladder, server, rows=6):
        self.ladder, self.server = ladder, server
        self.steps, self.top = STEPS, {"batch": "tickets.csv", "id_column": "id"}
        for model in ("small", "middle", "large"):
            server.on(model, answer)
        ladder.write("job/triage.json", json.dumps(SCHEMA))
        self.tickets(range(rows))
        self.edit()

    def tickets(self, numbers):
        lines = "".join(f"{n},Ticket {n}\n" for n in numbers)
        self.ladder.write("job/tickets.csv", f"id,text\n{lines}")

    def edit(self, top=None, **steps):
        self.top, self.steps = merged(self.top, top or {}), merged(self.steps, steps)
        listed = [{"name": name} | step for name, step in self.steps.items()]
        text = yaml.safe_dump(self.top | {"steps": listed}, sort_keys=False)
        self.ladder.write("job/support.yaml", text)

    def run(self, *more, code=0):
        """Returns the prompts that it sent."""
        before = len(self.server.seen)
        self.result = self.ladder.json("run", "job/support.yaml", *more, code=code)
        return sorted(seen.prompt.split("\n")[0] for seen in self.server.seen[before:])

    def table(self):
        return self.ladder.rows("results", "support", "--table")

    def column(self, name):
        return [row[name] for row in self.table()]

    def correct(self, step, key, text):
        rows = self.ladder.rows("results", f"support/{step}")
        self.ladder("verify", next(x["id"] for x in rows if x["key"] == str(key)), "--set", text)

    def move(self, key, team):
        self.correct("triage", key, json.dumps({"team": team, "urgent": False}))
