"""Speed and memory, as ratios from one run. `make bench` gives it the path of `llm`."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import openpyxl
from huggingface_hub.constants import HF_HUB_CACHE

from ladder import Ladder
from tests.support import releases
from tests.support.batch_service import use_batches
from tests.support.documents import pdf
from tests.support.learning_job import LearningJob
from tests.support.nights import number, truth
from tests.support.operator import BIN, Operator
from tests.support.server import Server

HERE, LAST = Path(__file__).parent, max(releases.COMMITS)
CITY = '{"type": "object", "properties": {"city": {"enum": ["Paris", "Lyon"]}}}'
ONE = ("dispatch", "What is the capital of France?", "--contains", "Paris")


@contextlib.contextmanager
def serving(delay):
    command = [sys.executable, HERE / "instant_server.py", str(delay)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def measure(ladder, *words, program=None, code=0, cpu=False):
    """The seconds and the peak megabytes of one whole process."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    started = time.perf_counter()
    process = subprocess.Popen(
        [program or ladder.program, *map(str, words)], env=ladder.env, **quiet
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert code in (None, os.waitstatus_to_exitcode(status)), f"{words} ended with status {status}"
    megabyte = 1e6 if sys.platform == "darwin" else 1e3
    seconds = usage.ru_utime + usage.ru_stime if cpu else time.perf_counter() - started
    return seconds, usage.ru_maxrss / megabyte


def side_by_side(rounds, *runs):
    """Medians of alternating runs, so that a busy moment weighs on both sides."""
    return list(map(median, zip(*([run()[0] for run in runs] for _ in range(rounds)), strict=True)))


def verdict(found, target):
    return "" if target is None else f"target {target:g}: {'met' if found <= target else 'MISSED'}"


def row(work, ours, theirs, against, target=None):
    ratio = f"{ours / theirs:5.2f} x {against} ({theirs:.2f} s)"
    print(f"{work:<34}{ours:6.2f} s = {ratio}  {verdict(ours / theirs, target)}", flush=True)


def memory(work, megabytes, target=None):
    print(f"{work:<34}{megabytes:6.0f} MB  {verdict(megabytes, target)}", flush=True)


def batch(ladder, count, *checks, code=0):
    tasks = ladder.batch({"prompt": f"Which city does letter {n} come from?"} for n in range(count))
    return measure(ladder, "dispatch", "--batch", tasks, "-j", 32, *(checks or ONE[2:]), code=code)


def start_up(ladder, last, url, llm):
    model = {"model_id": "small", "model_name": "small", "api_base": f"{url}/v1"}
    ladder.write("extra-openai-models.yaml", json.dumps([model]))
    ladder.env["LLM_USER_PATH"] = str(ladder.folder)
    runs = (
        lambda: measure(ladder, *ONE),
        lambda: measure(last, *ONE),
        lambda: measure(ladder, "-m", "small", ONE[1], program=llm),
    )
    ours, before, theirs = side_by_side(15, *runs)
    row("one dispatch", ours, theirs, "llm", 0.29)
    row(f"  in {LAST}", before, theirs, "llm")
    table = ladder.write("outcomes.csv", made_up_outcomes())
    runs = (lambda: measure(ladder, "tune", table), lambda: measure(ladder, *ONE))
    row("tune, 500 tasks x 31 models", *side_by_side(3, *runs), "one dispatch", 10)


def made_up_outcomes():
    """Dearer models tend to pass more, and a hard task is hard for all."""
    chance, lines = random.Random(0), ["task,model,passed,cost_usd"]
    models = [(0.45 + n / 75 + chance.gauss(0, 0.05), 0.05 * 1.13**n) for n in range(31)]
    for task in range(500):
        hardness = chance.random()
        for n, (skill, price) in enumerate(models):
            passed = hardness + chance.gauss(0, 0.15) < skill
            lines.append(f"t{task},m{n},{passed},{price * chance.uniform(0.5, 1.5):.4f}")
    return "\n".join(lines)


def throughput(ladder, last, url):
    bare = (HERE / "bare_loop.py", f"{url}/v1/chat/completions", 2000)
    schema = '{"type": "object", "required": ["city"]}'
    ours, before, with_schema, theirs = side_by_side(
        3,
        lambda: batch(ladder, 2000),
        lambda: batch(last, 2000),
        lambda: batch(ladder, 2000, "--schema", schema),
        lambda: measure(ladder, *bare, program=sys.executable),
    )
    row("2,000 tasks", ours, theirs, "a bare loop", 1.9)
    row(f"  in {LAST}", before, theirs, "a bare loop")
    row("2,000 tasks, with a schema", with_schema, theirs, "a bare loop")


def letter(number):
    return {"id": number, "text": f"Letter {number} is about order {number % 97}"}


def tickets(ladder, numbers, *more):
    rows = ladder.batch(map(letter, numbers))
    given = ("--batch", rows, "--id-column", "id", "--key", "k", "-j", 32, *more)
    return measure(ladder, "dispatch", "Which city? {{text}}", *given, "--schema", CITY)[0]


def large_job(ladder, name, targets=(None, None)):
    """The reference differs on one row in eight, so thousands of bundles are staged."""
    dispatching = tickets(ladder, range(50_000))
    words = ("calibrate", "k", "--match", 0.9, "--budget", 1000, "-j", 32)
    seconds = measure(ladder, *words, code=3)[0]
    row(f"calibrate, 50,000 rows{name}", seconds, dispatching, "dispatching them", targets[0])
    measure(ladder, "results", "k", "-o", table := ladder.folder / "table.csv", code=None)
    table.write_text(table.read_text().replace("Paris", "Lyon", 500))
    megabytes = measure(ladder, "verify", "--table", table)[1]
    memory(f"verify --table, 50,000{name}", megabytes, targets[1])


def three_steps(ladder):
    ladder.batch(map(letter, range(50_000)), "letters.jsonl")
    steps = [
        {"name": "place", "prompt": "Which city? {{text}}", "schema": json.loads(CITY)},
        {"name": "reply", "prompt": "From {{place.city}}: {{text}}", "contains": "city"},
        {"name": "title", "prompt": "{{id}}: {{reply}}", "where": {"place.city": "Paris"}},
    ]
    job = {"batch": "letters.jsonl", "id_column": "id", "steps": steps, "output": "out.xlsx"}
    words = ("run", ladder.write("job.json", json.dumps(job)), "-j", 32)
    (first, megabytes), (again, _) = measure(ladder, *words), measure(ladder, *words)
    memory("3 steps over 50,000 rows", megabytes, 200)
    row("the same, with nothing to do", again, first, "the first run", 0.1)


def a_year_of_nights(ladder):
    """Five nights around each are run as cron would, and the others in this process."""

    def by_commands(numbers):
        calibrate = ("calibrate", "k", "--match", 0.9, "--standing")
        later = (calibrate, ("promote", "--all", "--batch", "k"))
        first = tickets(ladder, numbers, "--append")
        return first + sum(measure(ladder, *x, "--budget", 9, code=None)[0] for x in later)

    seconds = {}
    with Ladder(ladder.registry, ladder.state) as opened:
        for night in range(1, 368):
            numbers = range(100 * night, 100 * night + 100)
            if min(abs(night - 10), abs(night - 365)) <= 2:
                seconds.setdefault(night > 100, []).append(by_commands(numbers))
                continue
            job = {"key": "k", "id_column": "id", "append": True, "schema": CITY, "keep": False}
            opened.batch(map(letter, numbers), "Which city? {{text}}", **job)
            opened.calibrate("k", match=0.9, standing=True, budget=9, auto_climb=True)
    row("the 365th night of 100 rows", median(seconds[True]), median(seconds[False]), "the 10th", 2)


def an_old_student(home):
    """The CPU time of a night of 300 rows, after 50,000. A tenth of the tickets are ambiguous."""
    with Server() as server, ProcessPoolExecutor(1, get_context("forkserver")) as small:
        job = LearningJob(ladder := Operator(Path(home, "student"), server.url), server, match=0.95)
        server.on("large", lambda seen: truth(number(seen) + (number(seen) % 10 == 0)))
        ladder.env |= {x: value for x, value in os.environ.items() if x.startswith("HF_")}
        ladder.env["HF_HUB_CACHE"] = os.fspath(HF_HUB_CACHE)
        job.night(49_700, "--auto-climb", "-j", 32, budget=1000)
        job.step["learn"] = True
        job.night(300, "--auto-climb")  # which builds the student from the ledger
        job.write(300)
        words = ("run", ladder.folder / "job.json", "--budget", 9, "--auto-climb")
        seconds, megabytes = small.submit(measure, ladder, *words, cpu=True).result()
    print(f"{'300 rows after 50,000, CPU':<34}{seconds:6.2f} s  {verdict(seconds, 30)}")
    memory("300 rows after 50,000", megabytes, 1000)


def large_inputs(ladder):
    def write(count, text):
        with (path := ladder.folder / "large.jsonl").open("w") as file:
            file.writelines(f'{{"prompt": "{n} {text}"}}\n' for n in range(count))
        return "dispatch", "--batch", path, "--dry-run"

    words = write(200_001, "Which city does this letter come from?")
    runs = (lambda: measure(ladder, *words, code=2), lambda: measure(ladder, *ONE))
    row("200,001 rows, refused", *side_by_side(5, *runs), "one dispatch", 10)
    words = write(200_000, "\N{GRINNING FACE}" + "x" * 1250)
    memory("255 MB of rows, checked", measure(ladder, *words)[1], 500)


def large_documents(ladder):
    def pages(count):
        page = "\n".join(
            f"Clause {n}. The buyer pays {n * 37} within thirty days." for n in range(40)
        )
        lines = " ".join(f"({line}) Tj 0 -14 Td" for line in page.splitlines())
        (path := ladder.folder / "long.pdf").write_bytes(
            pdf(*[f"BT /F1 10 Tf 40 700 Td {lines} ET"] * count)
        )
        return measure(
            ladder, "dispatch", "Sum up", "--each", path, "--split-pages", 5, "--dry-run"
        )

    def rows(count):
        page = (book := openpyxl.Workbook(write_only=True)).create_sheet()
        page.append(["id", "text", "amount"])
        for n in range(count):
            page.append([n, f"Which city does letter {n} come from?", n / 4])
        book.save(path := ladder.folder / "long.xlsx")
        return measure(ladder, "dispatch", "{{text}}", "--batch", path, "--dry-run")

    for work, read, size in (
        ("a PDF of 600 pages", pages, 600),
        ("a workbook of 200,000 rows", rows, 200_000),
    ):
        (seconds, megabytes), (tenth, _) = read(size), read(size // 10)
        row(work, seconds, tenth, "a tenth of it", 10)
        memory(work, megabytes, 500)


def large_ledger(small, large):
    seconds, megabytes = zip(*(batch(large, 20_000) for _ in range(5)), strict=True)
    two_thousand = median(batch(small, 2000)[0] for _ in range(3))
    row("20,000 tasks", median(seconds), two_thousand, "2,000 tasks", 11)
    shutil.rmtree(small.state)
    memory("20,000 tasks, peak memory", max(megabytes), 150)
    ids = {
        each: each.json("dispatch", "Go", "--equals", "No", code=3)["id"] for each in (large, small)
    }
    for words, target in ((ONE, 1.2), (("queue",), 1.2), (("show",), 1.2), (("report",), 3)):

        def run(ladder, words=words):
            return measure(ladder, *words, *[ids[ladder]] * (words == ("show",)))

        # These take a fifth of a second, so fewer rounds leave the ratio to chance.
        times = side_by_side(51, lambda: run(large), lambda: run(small))
        row(f"{words[0]}, 100,000 stored", *times, "a small ledger", target)


def provider_batch(live, home):
    """The service does its own work between the two commands.

    They start from a small process, since a child's peak memory counts its parent's.
    """
    live_seconds = batch(live, 50_000)[0]
    with Server() as server, ProcessPoolExecutor(1, get_context("forkserver")) as small:
        ladder = Operator(Path(home, "batched"), server.url)
        ladder.configure(budget={"daily_usd": 1000})
        service = use_batches(ladder, server)
        sent = small.submit(batch, ladder, 50_000, *ONE[2:], "--provider-batch", code=3).result()
        service.end()
        collected = small.submit(measure, ladder, "collect", "-j", 32).result()
        seconds, megabytes = zip(sent, collected, strict=True)
    row("50,000 rows, provider batch", sum(seconds), live_seconds, "a live batch", 1)
    memory("50,000 rows, peak memory", max(megabytes), 300)


def on_postgres(operator, slow_url):
    from tests.support.postgres import Postgres, Relay

    with Postgres(durable=True) as postgres:
        own, shared = operator(), operator(ledger=postgres.new_database())
        ours, theirs = side_by_side(3, lambda: batch(shared, 2000), lambda: batch(own, 2000))
        row("2,000 tasks on PostgreSQL", ours, theirs, "SQLite", 1.5)
        with Relay(shared.ledger, delay=0.005) as relay:
            shared.env["LADDER_LEDGER"] = relay.url
            row("  with 5 ms a round trip", batch(shared, 2000)[0], theirs, "SQLite")
        seconds = {}
        for workers in (1, 2, 4):
            team = operator(slow_url, ledger=postgres.new_database())
            tasks = team.batch({"prompt": f"Letter {n}"} for n in range(1200))
            words = ("dispatch", "--batch", tasks, "--key", "k", "-j", 8)
            started = time.perf_counter()
            with ThreadPoolExecutor(workers) as pool:
                list(
                    pool.map(
                        lambda x, words=words: measure(x, *words),
                        [team.anywhere() for _ in range(workers)],
                    )
                )
            seconds[workers] = time.perf_counter() - started
            row(f"1,200 slow tasks, {workers} at -j 8", seconds[workers], seconds[1], "one worker")


def main(llm, parts):
    with tempfile.TemporaryDirectory() as home, serving(0) as url, serving(0.2) as slow_url:
        programs = {True: releases.installed(LAST, Path(home, LAST)), False: BIN / "ladder"}
        assert programs[True], f"{LAST} is not in this repository's history"

        def operator(url=url, is_last=False, ledger=None):
            ladder = Operator(Path(tempfile.mkdtemp(dir=home)), url, ledger=ledger)
            ladder.configure(budget={"daily_usd": 1e6}, providers={"acme": {"api_key_env": ...}})
            ladder.program = programs[is_last]
            measure(ladder, *ONE)
            return ladder

        def waiting():
            slow = operator(slow_url)
            seconds = median(batch(slow, 2000)[0] for _ in range(3))
            row("2,000 tasks, 200 ms a reply", seconds, 12.5, "the ideal", 1.12)

        def large_jobs():
            large_job(operator(), "", (0.3, 200))
            large_job(operator(is_last=True), f", {LAST}")

        every = {
            "start": lambda: start_up(operator(), operator(is_last=True), url, llm),
            "throughput": lambda: throughput(operator(), operator(is_last=True), url),
            "job": large_jobs,
            "steps": lambda: three_steps(operator()),
            "year": lambda: a_year_of_nights(operator()),
            "student": lambda: an_old_student(home),
            "inputs": lambda: large_inputs(operator()),
            "documents": lambda: large_documents(operator()),
            "waiting": waiting,
            "postgres": lambda: on_postgres(operator, slow_url),
            "ledger": lambda: large_ledger(operator(), operator()),
            "provider": lambda: provider_batch(operator(), home),
        }
        for name in parts or every:
            every[name]()


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), sys.argv[2:])
