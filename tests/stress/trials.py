"""Races and kills against a loopback server. `make stress` runs them at full size."""

import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.stress.histories import dry_runs_agree, random_history
from tests.stress.job_histories import random_job_history
from tests.stress.kills import killed
from tests.stress.mixtures import random_commands
from tests.support.batch_service import use_batches
from tests.support.nights import Nights
from tests.support.operator import SMALL, Operator, eventually, finish
from tests.support.server import Answer, Server


def task_of(text):
    return re.search(r"Task \d+", text)[0]


def racing_promotions(ladder, server, bundles, racers):
    server.on("small", "Lyon")
    tasks = ladder.batch({"prompt": f"Task {n}", "equals": "Paris"} for n in range(bundles))
    ladder("dispatch", "--batch", tasks, code=3)
    for bundle in ladder.bundles():
        ended = [
            finish(each)
            for each in [ladder.anywhere().start("promote", bundle) for _ in range(racers)]
        ]
        assert sorted(ran.code for ran in ended) == [0, *[2] * (racers - 1)]
        assert all("(pid " in ran.err for ran in ended if ran.code)
    sent = Counter(task_of(seen.prompt) for seen in server.seen if seen.model == "middle")
    twice = sum(count > 1 for count in sent.values())
    assert (len(sent), twice) == (bundles, 0)
    return f"{racers} processes raced for each of {bundles} bundles: {len(sent)} ran, {twice} twice"


def unrecorded(ladder, server):
    ladder("queue")
    recorded = ladder.sql(
        "SELECT body, model FROM calls JOIN tasks USING (chain_id) WHERE tasks.seq = 0"
    )
    sent = Counter((task_of(seen.prompt), seen.model) for seen in server.seen)
    return sent - Counter((task_of(body), model) for body, model in recorded)


def batch_kills(ladder, server, kills, seed=0):
    """Half of each batch climbs. Its dispatch and its promotion are killed until both finish."""
    server.on("small", lambda seen: "Lyon" if task_of(seen.prompt)[-1] in "13579" else "Paris")
    chance, landed, rows = random.Random(seed), 0, 0
    ladder("dispatch", "Task 0")
    while landed < kills:
        numbers, rows = range(rows + 1, rows + 41), rows + 40
        tasks = ladder.batch({"prompt": f"Task {n}", "equals": "Paris"} for n in numbers)
        dispatch = ("dispatch", "--batch", tasks, "--key", f"b{rows}")
        for words in (dispatch, ("promote", "--all", "--budget", 1000)):
            while killed(ladder.anywhere(), words, chance, within=0.3).code not in (0, 3):
                landed += 1
        left = [x for x in ladder.rows("results", f"b{rows}") if x["status"] != "accepted"]
        assert not left, ladder.json("show", left[0]["id"])
    lost = unrecorded(ladder, server)
    ((accepted,),) = ladder.sql("SELECT count(*) FROM dispatches WHERE status = 'accepted'")
    assert (lost.total(), accepted, ladder.bundles()) == (0, rows, []), (lost, accepted, rows)
    assert ladder.sql("SELECT sum(held) FROM days") == [(0,)]
    return (
        f"{landed} kills of batches and promotions: {lost.total()} of {len(server.seen)} requests "
        f"missing from the ledger; {accepted} of {rows} chains went on to be accepted"
    )


def provider_batch_kills(ladder, server, kills, seed=0):
    """Small batches, in each protocol by turns, whose submit and collect are killed."""
    chance, landed, rows = random.Random(seed), 0, 0
    ladder("dispatch", "Task 0")
    while landed < kills:
        service = use_batches(
            ladder, server, ("openai", "anthropic")[rows // 12 % 2], max_requests=5
        )
        service.ends_at_once, numbers, rows = True, range(rows + 1, rows + 13), rows + 12
        tasks = ladder.batch({"prompt": f"Task {n}", "equals": "Paris"} for n in numbers)
        submit = ("dispatch", "--batch", tasks, "--key", f"b{rows}", "--provider-batch")
        code = None
        while code != 0 or len(server.seen) <= rows:
            code = killed(ladder, chance.choice([submit, ("collect",)]), chance, 0.4, service).code
            landed += code not in (0, 3, 5)
            # In place of the two minutes after which an unlisted batch was surely never made.
            ladder.sql(
                "UPDATE provider_batches SET sent_at = sent_at - 120 WHERE stage = 'sending'"
            )
        ladder(*submit)
        assert not service.files
    twice = sum(count > 1 for count in Counter(task_of(x.prompt) for x in server.seen).values())
    ((accepted,),) = ladder.sql("SELECT count(*) FROM dispatches WHERE status = 'accepted'")
    ((spent, held),) = ladder.sql("SELECT sum(spent), sum(held) FROM days")
    bill = round((SMALL + (len(server.seen) - 1) * SMALL / 2) * 1e9)
    assert (found := (twice, accepted, spent, held)) == (0, rows, bill, 0), (found, rows, bill)
    return (
        f"{landed} kills of submit and collect: {twice} of {rows} requests billed twice, "
        f"{rows - accepted} lost; the ledger has ${spent / 1e9:.5f} and the server "
        f"${bill / 1e9:.5f}"
    )


def nightly_kills(ladder, server, kills, seed=0):
    """Each night's `calibrate` is killed until it finishes, and the coins are read after each."""
    nights, chance, landed, coins = Nights(ladder, server), random.Random(seed), 0, set()
    while landed < kills:
        nights.arrive(60)
        code = None
        while code != 0:
            code = killed(ladder, nights.calibration("--auto-climb", "-j", 2), chance, 0.4).code
            landed += code != 0
            before, coins = coins, nights.coins()
            assert before <= coins, "a coin was lost, or drawn again"
    rows, (claim,) = nights.results(), nights.claims()
    assert len(rows) == len(coins) == claim["rows"] and all(row["covered"] for row in rows)
    query = "SELECT key, coin < chance FROM claim_rows JOIN chains ON id = chain_id"
    drawn = {int(key) for key, is_drawn in ladder.sql(query) if is_drawn}
    sent_up = {int(row["key"]) for row in rows if row["tier"] == "heavy"}
    assert drawn <= sent_up == nights.asked().keys() and claim["state"] == "holds"
    return (
        f"{landed} kills during {len(rows) // 60} nights: none of {len(coins)} coins was lost or "
        f"drawn twice, and the reference answered all {len(drawn)} rows that they picked"
    )


def random_kills(ladder, server, kills, seed=0):
    ladder.configure(policy={"max_total_attempts": 1000, "cost_ceiling_multiple": None})
    server.on("small", "Lyon")
    chance, landed, tasks = random.Random(seed), 0, 0

    def keyed(task):
        return "dispatch", f"Task {task}", "--key", task, "--check", "grep -q Paris"

    def next_step(task):
        """As the ledger stands, unrepaired, so that the next victim does the repairing."""
        query = "SELECT d.id FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id "
        staged = ladder.sql(query + "WHERE bundle = 'staged' AND key = ?", str(task))
        return ("promote", staged[0][0]) if staged else keyed(task)

    ladder(*keyed(0), code=3)
    while landed < kills:
        ran = killed(ladder, next_step(tasks), chance)
        landed += ran.code not in (0, 3)
        tasks += ran.code == 0 or chance.random() < 0.2

    lost, requests = unrecorded(ladder, server), len(server.seen)
    for task in range(tasks + 1):
        ladder(*keyed(task), code=None)
    ladder("promote", "--all", "--budget", 100)
    ((accepted,),) = ladder.sql("SELECT count(*) FROM dispatches WHERE status = 'accepted'")
    assert (lost.total(), accepted, ladder.bundles()) == (0, tasks + 1, [])
    assert ladder.sql("SELECT sum(held) FROM days") == [(0,)]
    return (
        f"{kills} kills: {lost.total()} of {requests} requests missing from the ledger; "
        f"{accepted} of {tasks + 1} chains went on to be accepted"
    )


def crowded_budget(ladder, server, processes):
    """Each call bills nearly all that it reserved, and stays in flight while the others start."""
    price, budget = 0.00203, round(0.00055 * processes, 6)
    ladder.configure(budget={"daily_usd": budget})
    server.on("small", lambda seen: time.sleep(0.3) or Answer("Paris", tokens=(30, 1000)))
    running = [ladder.anywhere().start("dispatch", f"Task {n}") for n in range(processes)]
    codes = Counter(finish(each).code for each in running)
    billed = len(server.seen) * price
    assert budget - 2 * price < billed <= budget
    assert codes == {0: len(server.seen), 6: processes - len(server.seen)}
    return f"{processes} processes against a daily budget of ${budget}: ${billed:.5f} billed"


def first_use(ladder, server, processes, dispatches):
    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(lambda n: ladder.anywhere()("dispatch", f"Task {n}"), range(dispatches)))
    ((recorded,),) = ladder.sql("SELECT count(*) FROM calls WHERE outcome = 'answered'")
    assert recorded == len(server.seen) == dispatches
    return (
        f"{processes} processes made {dispatches} dispatches on a new folder: {recorded} recorded"
    )


def restarts(ladder, server, postgres, times, jobs=4):
    """The server crashes each time that a batch has made another 30 calls."""
    rows = 40 * (times + 1)
    tasks = ladder.batch({"prompt": f"Task {n}", "equals": "Paris"} for n in range(rows))
    words = ("dispatch", "--batch", tasks, "--key", "b", "-j", jobs)
    for number in range(1, times + 1):
        back = threading.Event()
        server.on(
            "small",
            lambda seen, n=number, back=back: (
                (len(server.seen) < 30 * n or back.wait(60)) and "Paris"
            ),
        )
        running = ladder.anywhere().start(*words)
        eventually(lambda n=number: len(server.seen) >= 30 * n)
        postgres.restart()
        back.set()
        assert finish(running).code == 1
    ladder.anywhere()(*words)
    again, lost = len(server.seen) - rows, unrecorded(ladder, server).total()
    ((billed,),) = ladder.sql("SELECT sum(cost) FROM calls WHERE outcome = 'answered'")
    assert again <= 2 * jobs * times and billed == round(len(server.seen) * SMALL * 1e9)
    return (
        f"{times} restarts of the server during {rows} rows at -j {jobs}: {again} calls were made "
        f"again, and of {len(server.seen)} requests there are {lost} missing from the ledger"
    )


def cut_off(ladder, server):
    """Another host finishes the task, and only then does the first one's answer come."""
    from tests.support.postgres import Relay

    released, other = threading.Event(), ladder.anywhere()
    server.on("small", lambda seen: released.wait(60) and "Lyon", "Paris")
    with Relay(ladder.ledger) as relay:
        running = ladder.start("dispatch", "Task 1", "--key", "k", "--ledger", relay.url)
        eventually(lambda: server.seen)
        relay.cut()
        eventually(lambda: other.json("show", "k")["status"] == "halted")
        other("dispatch", "Task 1", "--key", "k")
        released.set()
        ran = finish(running)
    result = other.json("show", "k")
    assert (ran.code, ran.out, result["answer"]) == (1, "", "Paris")
    assert ladder.sql("SELECT spent, held, estimated FROM days") == [(2 * SMALL * 1e9, 0, 0)]
    return "a client that was cut off in mid-call changed no answer, and recorded its true cost"


def run(trials, postgres=None):
    for trial, *size in trials:
        name = trial.__name__ + "_on_postgres" * bool(postgres)
        if sys.argv[1:] and not {name, postgres and "postgres"} & {*sys.argv}:
            continue
        with Server() as server, tempfile.TemporaryDirectory() as home:
            # Racers and victims are always real processes.
            url = postgres and postgres.new_database()
            ladder = Operator(Path(home), server.url, trial is not first_use, url)
            print("On PostgreSQL, " * bool(postgres) + trial(ladder, server, *size), flush=True)


if __name__ == "__main__":
    from tests.support.postgres import Postgres

    on_both = [
        (first_use, 8, 200),
        (crowded_budget, 32),
        (batch_kills, 1000),
        (racing_promotions, 100, 16),
    ]
    histories = [
        (random_commands, 500),
        (random_history, 200),
        (dry_runs_agree, 200),
        (random_job_history, 300),
    ]
    run(
        [
            *histories,
            (nightly_kills, 1000),
            (random_kills, 300),
            (provider_batch_kills, 300),
            *on_both,
        ]
    )
    with Postgres() as postgres:
        run([(cut_off,), (restarts, postgres, 10), *on_both], postgres)
