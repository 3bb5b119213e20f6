"""A job file is edited, corrected and killed at random. In the end only the corrections show."""

import json
import random
import re

from tests.stress.kills import killed
from tests.support.operator import Operator
from tests.support.support_job import TEAMS, SupportJob, answer


def by_version(seen):
    """Each version of the first prompt gives other teams, and one row always needs a climb."""
    if not (found := re.match(r"Classify v(\d): Ticket (\d+)", seen.prompt)):
        return answer(seen)
    version, number = map(int, found.groups())
    if number == 4 and seen.model == "small":
        return "no idea"
    return json.dumps({"team": TEAMS[(number + version * (number % 2)) % 3], "urgent": False})


def started(ladder, server):
    job = SupportJob(ladder, server)
    for model in ("small", "middle"):
        server.on(model, by_version)
    job.edit(triage={"prompt": "Classify v0: {{text}}"}, title={"prompt": "Title: {{reply}}"})
    return job


def finish(job):
    job.run(code=None)
    job.ladder("promote", "--all", "--batch", "support", "--budget", 9)
    job.run()


def shown(job):
    return [{x: cell for x, cell in row.items() if x[:7] != "ladder_"} for row in job.table()]


def random_job_history(ladder, server, steps, seed=0, kills=True):
    chance, job = random.Random(seed), started(ladder, server)
    teams, replies, numbers = {}, {}, list(range(6))
    job.run(code=3)
    for count in range(steps):
        row = chance.choice(job.table())
        match chance.choice(["triage", "reply", "rows", "team", "text", "run", "kill", "kill"]):
            case "triage":
                job.edit(triage={"prompt": f"Classify v{chance.randrange(3)}: {{{{text}}}}"})
            case "reply":
                prompt = f"Reply {chance.randrange(3)} as {{{{triage.team}}}}: {{{{text}}}}"
                job.edit(
                    reply={"prompt": prompt, "where": {"triage.team": chance.sample(TEAMS, 2)}}
                )
            case "rows":
                job.tickets(numbers := chance.sample(range(9), chance.randint(5, 9)))
            case "team" if row["triage.status"] in ("accepted", "staged"):
                teams[row["id"]] = chance.choice(TEAMS)
                job.move(row["id"], teams[row["id"]])
            case "text" if row["reply.status"] == "accepted":
                replies[row["id"], row["triage.team"]] = f"Mine {count}"
                job.correct("reply", row["id"], f"Mine {count}")
            case "kill" if kills:
                killed(ladder, ("run", "job/support.yaml"), chance, within=0.2)
            case _:
                job.run(*chance.choice([(), ("--limit", 2), ("--step", "reply")]), code=None)
    finish(job)

    clean = started(Operator(ladder.home / "clean", server.url, in_process=True), server)
    clean.edit(**job.steps)
    clean.tickets(numbers)
    finish(clean)
    for key in teams.keys() & map(str, numbers):
        clean.move(key, teams[key])
    finish(clean)
    for row in clean.table():
        if row["reply"] and (text := replies.get((row["id"], row["triage.team"]))):
            clean.correct("reply", row["id"], text)
    finish(clean)
    assert shown(job) == shown(clean)
    return f"after {steps} random edits, corrections and kills, the table was that of a clean run"
