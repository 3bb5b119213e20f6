"""A job whose step learns. A ticket's words give its team away."""

import json

from tests.support.nights import TEAMS, number, truth

WORDS = {
    "billing": "refund invoice charged twice",
    "bug": "crash freezes error screen",
    "account": "password locked login email",
}


class LearningJob:
    def __init__(self, ladder, server, **step):
        self.ladder, self.server, self.sent = ladder, server, 0
        self.step = {"name": "team", "prompt": "Which team? {{text}}", "choices": list(TEAMS)}
        self.step |= {"match": 0.8, "learn": "words"} | step
        self.later = []
        for model in ("small", "middle", "large"):
            server.on(model, lambda seen: truth(number(seen)))

    def write(self, count):
        numbers, self.sent = range(self.sent, self.sent + count), self.sent + count
        self.ladder.batch({"id": n, "text": f"Ticket {n} {WORDS[truth(n)]}"} for n in numbers)
        steps = [{x: value for x, value in self.step.items() if value is not None}, *self.later]
        job = {"batch": "tasks.jsonl", "id_column": "id", "append": True, "steps": steps}
        self.ladder.write("job.json", json.dumps(job | {"output": "out.jsonl"}))

    def night(self, count, *more, code=0, budget=9):
        """Returns the numbers of the tickets that the cheap model was asked about."""
        self.write(count)
        self.server.seen.clear()
        self.ran = self.ladder("run", "job.json", "--budget", budget, "--json", *more, code=code)
        return {number(x) for x in self.server.seen if x.model == "small" and "team?" in x.prompt}

    def results(self):
        return self.ladder.rows("results", "job/team")

    def learned(self):
        return [row for row in self.results() if row["tier"] == "learned"]
