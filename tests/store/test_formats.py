"""A state folder of each released format opens whole. A new format adds a folder; none changes."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from ladder.store.migrations import MIGRATIONS
from tests.support.operator import DATA

pytestmark = pytest.mark.sqlite


def projected(found, recorded):
    """What was found, without the fields that later releases have added."""
    if isinstance(recorded, dict):
        return {name: projected(found[name], value) for name, value in recorded.items()}
    if isinstance(recorded, list):
        return [projected(*pair) for pair in zip(found, recorded, strict=True)]
    return found


def restore(ladder, version):
    saved = DATA / f"format-{version}"
    shutil.copytree(saved / "bundles", ladder.state / "bundles")
    with contextlib.closing(sqlite3.connect(ladder.state / "ledger.sqlite3")) as db:
        db.executescript((saved / "ledger.sql").read_text())
    return saved


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_its_receipts_read_the_same_and_its_work_goes_on(ladder, server, version):
    saved = restore(ladder, version)
    receipts = list(map(json.loads, (saved / "receipts.jsonl").read_text().splitlines()))
    for receipt in receipts:
        assert projected(ladder.json("show", receipt["id"]), receipt) == receipt

    assert ladder.json("promote", "--all", "--batch", "quiz", "--budget", 1)["status"] == "accepted"
    keys = [receipt["key"] for receipt in receipts]
    rows = (
        {"key": key, "prompt": f"Capital of France? ({key})", "equals": "Paris"} for key in keys
    )
    ladder("dispatch", "--batch", ladder.batch(rows), "--key", "quiz", code=4)
    assert server.models == ["middle"], "a finished row was bought again"


def test_a_table_of_format_1_says_how_to_get_the_inputs_columns(ladder):
    restore(ladder, 1)
    assert "the same dispatch again adds them" in ladder("results", "quiz", "--table").err


@pytest.mark.parametrize("version", range(2, len(MIGRATIONS) + 1))
def test_its_files_claims_and_provider_batches_are_still_there(ladder, server, version):
    restore(ladder, version)
    ladder.configure_model("large", accepts=["image"])
    staged = ladder.json("show", "scan")["staged"]
    assert json.loads(Path(staged["path"]).read_text())["schema_version"] == 2
    ladder("promote", staged["id"])
    system, user = server.seen[0].body["messages"]
    assert (len(system["content"]), user["content"][1]["type"]) == (2240, "image_url")
    assert ladder.json("report", "--batch", "labels")["calibrations"][0]["state"] == "holds"
    assert [(x["batch"], x["rows"]) for x in ladder.json("queue")["at_provider"]] == [("night", 1)]
