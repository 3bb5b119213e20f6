"""Writes tests/data/format-N for the ledger format of this checkout. Run by `make sample`.

Run it again only while that format is unreleased.
"""

import contextlib
import json
import re
import shutil
import sqlite3
import tempfile
from pathlib import Path

from ladder.domain.homes import user
from ladder.store.migrations import APPLICATION_ID, MIGRATIONS
from tests.support.batch_service import use_batches
from tests.support.documents import picture
from tests.support.operator import DATA, Operator
from tests.support.server import Server

RULES = "Copy the text as it stands. " * 80
KEYS = ("easy", "climbed", "dropped", "waiting", "outage")


def night(ladder, server):
    """One row for each way that a chain can stand."""
    replies = {"easy": "Paris", "outage": 503}
    server.on("small", lambda seen: replies.get(re.search(r"\((\w+)\)", seen.prompt)[1], "Lyon"))
    rows = (
        {"key": key, "prompt": f"Capital of France? ({key})", "equals": "Paris"} for key in KEYS
    )
    words = ("dispatch", "--batch", ladder.batch(rows), "--key", "quiz", "-j", 1)
    results = {row["key"]: row for row in ladder.rows(*words, code=3, cwd="/")}
    ladder("promote", results["climbed"]["staged"]["id"])
    ladder("discard", results["dropped"]["staged"]["id"])
    return [ladder.json("show", row["id"]) for row in results.values()]


def since_format_2(ladder, server):
    """Stored files, a bundle that refers to them, a calibration, and rows out at a provider."""
    ladder.configure_model("large", accepts=["image"])
    server.on("small", "Paris")
    image = ladder.write("scan.png", picture())
    ladder("dispatch", "Read it.", "-f", image, "-s", RULES, "--key", "scan", code=3, cwd="/")
    words = ("dispatch", "Row {{n}}", "--batch", ladder.batch({"n": n} for n in range(8)))
    ladder(*words, "--choices", "Paris,Lyon", "--key", "labels", cwd="/")
    ladder("calibrate", "labels", "--match", 0.5, "--confidence", 0.8, "--budget", 9)
    use_batches(ladder, server)
    ladder(*words, "--key", "night", "--provider-batch", "--limit", 1, code=3, cwd="/")


def freeze(target):
    with Server() as server, tempfile.TemporaryDirectory() as home:
        ladder = Operator(Path(home), server.url)
        ladder.env["LADDER_HOST"] = "cron"
        receipts = night(ladder, server)
        ladder("lanes", "--clear")
        since_format_2(ladder, server)

        def anonymous(text):
            return re.sub(rf"(?<=['\"]){re.escape(user())}\b", "ops", text.replace(home, "/srv"))

        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(ladder.state / "bundles", target / "bundles")
        for bundle in target.rglob("*.json"):
            bundle.write_text(anonymous(bundle.read_text()))
        for receipt in receipts:
            (receipt["staged"] or {}).pop("path", None)
        lines = "".join(json.dumps(receipt) + "\n" for receipt in receipts)
        (target / "receipts.jsonl").write_text(anonymous(lines))
        with contextlib.closing(sqlite3.connect(ladder.state / "ledger.sqlite3")) as db:
            marks = {"application_id": APPLICATION_ID, "user_version": len(MIGRATIONS)}
            dump = [*(f"PRAGMA {name} = {x};" for name, x in marks.items()), *db.iterdump()]
        (target / "ledger.sql").write_text(anonymous("\n".join(dump) + "\n"))


if __name__ == "__main__":
    freeze(DATA / f"format-{len(MIGRATIONS)}")
