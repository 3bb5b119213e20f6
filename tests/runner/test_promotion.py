"""Promotion: a bundle gives its task, and the ledger and today's registry give the rest."""

import json
from pathlib import Path

import pytest

from tests.support.operator import edit_bundle, finish
from tests.support.server import Answer, Held


def test_an_edited_task_runs_is_quoted_afresh_and_is_on_the_record(ladder, server, staged):
    path = staged["staged"]["path"]
    edit_bundle(path, task={"prompt": "Seat of government?", "max_tokens": "5000"}, max_cost_usd=0)
    Path(path).write_bytes(b"\xef\xbb\xbf" + Path(path).read_bytes() + b"\r\n")
    result = ladder.json("promote", path)
    assert server.seen[-1].prompt.startswith("Seat of government?")
    edited, promoted = ladder.json("show", result["id"])["dispatches"][1]["notes"]
    assert (edited["kind"], edited["detail"]) == ("edited", "prompt, max_tokens")
    assert float(promoted["detail"].split("$")[1]) > 5000 * 10 / 1e6


def test_a_damaged_or_forged_bundle_is_refused_and_kept(ladder, server, staged):
    path = Path(staged["staged"]["path"])
    clean = path.read_text()
    for changes, message in [
        ({"tier_to": "heavy"}, "tier_to is 'heavy', but the ledger has 'medium'"),
        ({"auto_climb": True}, "auto_climb is not a field of a bundle"),
        ({"task": {"auto_climb": True}}, "task.auto_climb: is not a field of a task"),
        ({"task": {"regex": "("}}, "is not a valid regex"),
        ({"schema_version": 3}, "Upgrade ladder"),
    ]:
        path.write_text(clean)
        edit_bundle(path, **changes)
        assert message in ladder("promote", path.stem, code=2).err
    path.write_text(clean[:60])
    assert f"{path}, line 4" in ladder("promote", path.stem, code=2).err
    assert (len(server.seen), path.read_text()) == (2, clean[:60])

    path.unlink()  # the ledger has the task too
    assert ladder.json("promote", path.stem)["status"] == "accepted"


def test_a_copy_of_a_promoted_bundle_does_not_run_again(ladder, server, staged):
    copy = ladder.write("copy.json", Path(staged["staged"]["path"]).read_text())
    ladder("promote", copy)
    assert "was already promoted by" in ladder("promote", copy, code=2).err
    assert server.models.count("middle") == 1


def test_the_rung_must_still_be_the_next_one_in_todays_registry(ladder, staged):
    ladder.configure(routing={"escalation_order": ["fast", "heavy"]})
    assert "not in the escalation_order" in ladder("promote", staged["staged"]["id"], code=2).err
    assert ladder.json("stage", staged["id"])["staged"]["tier_to"] == "heavy"


def test_the_mode_comes_from_the_ledger(ladder, server):
    ladder.configure(modes={"patient": {"cost_ceiling_multiple": 100, "max_total_attempts": 9}})
    server.on("small", "Lyon")
    server.on("middle", "Nice")
    bundle = ladder.ask("--mode", "patient", code=3)["staged"]
    assert ladder.json("promote", bundle["id"], code=3)["staged"]["tier_to"] == "heavy"


def test_a_promotion_that_could_not_run_is_staged_again(ladder, server, staged):
    bundle = staged["staged"]["id"]
    server.on("middle", 503, "Paris")
    assert ladder.json("promote", bundle, code=5)["staged"]["id"] == bundle
    assert ladder.bundles() == [bundle]
    ladder("lanes", "--clear")
    assert ladder.json("promote", bundle)["status"] == "accepted"
    assert "Lyon" in server.seen[-1].prompt


def test_the_quote_covers_the_worst_that_a_promotion_can_cost(ladder, server, staged):
    server.on("middle", lambda seen: Answer("Nice", tokens=(len(seen.prompt), 1000)))
    result = ladder.json("promote", staged["staged"]["id"], code=4)
    assert 0.01 < result["cost_usd"] <= staged["staged"]["max_cost_usd"]


@pytest.mark.slow
def test_the_loser_of_a_race_is_told_who_has_the_bundle(ladder, server, staged):
    server.on("middle", held := Held())
    winner = ladder.start("promote", staged["staged"]["id"])
    held.wait()
    assert f"(pid {winner.pid})" in ladder("promote", staged["staged"]["id"], code=2).err
    held.go.set()
    assert finish(winner).out == "Paris\n"


@pytest.mark.parametrize("approval", [(), ("--auto-climb",)])
def test_promoting_all_needs_an_approval(ladder, server, staged, approval):
    assert "--budget USD" in ladder("promote", "--all", *approval, code=2).err
    assert len(server.seen) == 2


def test_a_discarded_bundle_is_kept_and_cannot_be_promoted(ladder, staged):
    bundle = staged["staged"]["id"]
    assert ladder.json("discard", bundle) == {"discarded": [bundle]}
    assert "already discarded" in ladder("promote", bundle, code=2).err
    assert ladder.json("show", bundle)["status"] == "discarded"
    kept = json.loads((ladder.state / "bundles" / "discarded" / f"{bundle}.json").read_text())
    assert (ladder.bundles(), kept["dispatch_id"]) == ([], bundle)
