"""A nightly job of tickets. The cheap model is wrong, and unsure, on every tenth."""

import re
from collections import Counter

from tests.support.server import Answer

TEAMS = {"billing": "a refund", "bug": "a crash", "account": "my password"}


def number(seen):
    return int(re.search(r"Ticket (\d+)", seen.prompt)[1])


def truth(n):
    return list(TEAMS)[n % 3]


def cheap(n):
    return truth(n + 1) if n % 10 == 0 else truth(n)


class Nights:
    def __init__(self, ladder, server):
        self.ladder, self.server, self.sent = ladder, server, 0
        ladder.configure(policy={"max_total_attempts": 1, "cost_ceiling_multiple": 1})
        ladder.configure_model("small", supports_logprobs=True)
        server.on("small", self._cheap)
        server.on("large", lambda seen: truth(number(seen)))

    def _cheap(self, seen):
        n = number(seen)
        return Answer(cheap(n), confidence=0.4 if n % 10 == 0 else 0.999 - n % 7 / 1000)

    def words(self, numbers, prompt="Which team? {{text}}", labels="billing,bug,account", more=""):
        rows = ({"id": n, "text": f"Ticket {n}: about {TEAMS[truth(n)]}{more}"} for n in numbers)
        table = ("--batch", self.ladder.batch(rows), "--id-column", "id")
        return "dispatch", prompt, *table, "--choices", labels, "--key", "tickets"

    def arrive(self, count, *more, code=0, **changes):
        numbers, self.sent = range(self.sent, self.sent + count), self.sent + count
        return self.ladder(*self.words(numbers, **changes), "--append", *more, code=code)

    def calibration(self, *more):
        usual = {"--match": 0.8, "--budget": 9}
        flags = [x for pair in usual.items() if pair[0] not in more for x in pair]
        return "calibrate", "tickets", "--standing", *flags, *more

    def calibrate(self, *more, code=None):
        return self.ladder.json(*self.calibration(*more), code=code)

    def promote(self):
        return self.ladder("promote", "--all", "--batch", "tickets", "--budget", 9)

    def results(self):
        return self.ladder.rows("results", "tickets")

    def claims(self, since="7d"):
        return self.ladder.json("report", "--since", since)["calibrations"]

    def asked(self):
        """How often the reference was asked about each ticket."""
        return Counter(number(seen) for seen in self.server.seen if seen.model == "large")

    def coins(self):
        query = "SELECT chain_id, chance, coin FROM claim_rows WHERE coin IS NOT NULL"
        return set(self.ladder.sql(query))
