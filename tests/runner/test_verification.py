"""`verify` and `stage`: the operator's word on a stored answer."""

import json
from pathlib import Path

from tests.support.operator import edit_bundle


def test_a_rejection_skips_the_retry_and_tells_the_next_model(ladder, server):
    first = ladder.json("dispatch", "Capital?")
    result = ladder.json("verify", first["id"], "--reject", "too terse", code=3)
    assert (result["reasons"], server.models) == (["too terse"], ["small"])
    ladder("promote", result["staged"]["id"])
    assert "too terse" in server.seen[-1].prompt
    assert "has been overtaken" in ladder("verify", first["id"], "--accept", code=2).err


def test_a_rejection_keeps_within_the_limits(ladder):
    first = ladder.json("dispatch", "Capital?", "--tier", "heavy")
    result = ladder.json("verify", first["id"], "--reject", "no", code=4)
    assert (result["stop_reason"], result["staged"]) == ("no higher tier", None)


def test_new_checks_go_with_the_climb_and_written_files_stay(ladder):
    first = ladder.ask("-o", "city.txt")
    result = ladder.json("verify", first["id"], "--contains", "France", code=3)
    task = json.loads(Path(result["staged"]["path"]).read_text())["task"]
    assert (task["equals"], task["contains"]) == (["Paris"], ["France"])
    assert (ladder.folder / "city.txt").read_text() == "Paris"


def test_new_checks_replace_only_those_that_the_answer_did_not_pass(ladder, server):
    server.on("small", "Lyon")
    checks = ("--not-contains", "SECRET", "--contains", "Paris", "--contains", "o")
    first = ladder.json("dispatch", "Capital?", *checks, code=3)
    result = ladder.json("verify", first["id"], "--regex", "^P", code=3)
    task = json.loads(Path(result["staged"]["path"]).read_text())["task"]
    assert (task["not_contains"], task["contains"], task["regex"]) == (["SECRET"], ["o"], ["^P"])


def test_a_new_check_and_an_edit_to_the_bundle_both_go_with_the_climb(ladder, staged):
    edit_bundle(staged["staged"]["path"], task={"equals": ["Paris", "PARIS"], "system": "Shout."})
    result = ladder.json("verify", staged["id"], "--equals", "Nice", code=3)
    task = json.loads(Path(result["staged"]["path"]).read_text())["task"]
    assert (task["equals"], task["system"]) == (["PARIS", "Nice"], "Shout.")


def test_a_check_that_cannot_run_undoes_no_verdict_and_no_bundle(ladder, staged):
    result = ladder.json("verify", staged["id"], "--check", "no-such-judge", code=7)
    assert (result["failure_class"], result["answer"]) == ("unverifiable", None)
    assert staged.items() <= ladder.json("show", staged["id"]).items()
    assert ladder.json("verify", staged["id"], code=3)["staged"] == staged["staged"]


def test_verify_keeps_to_one_answer(ladder, server):
    server.on("small", "first A", "second A")
    name = ladder.json("dispatch", "Go", "--regex", "A", "--contains", "Z", code=3)["id"]
    for checks in (("--contains", "first"), ()):
        assert ladder.json("verify", name, *checks, code=3)["best_text"] == "second A"
    assert ladder.json("verify", name, "--accept")["answer"] == "second A"


def test_checking_again_keeps_the_one_open_followup(ladder, staged):
    assert ladder.json("verify", staged["id"], code=3)["staged"] == staged["staged"]
    assert ladder.json("verify", staged["id"], "--equals", "Lyon")["answer"] == "Lyon"
    assert ladder.bundles() == []


def test_accepting_drops_the_followup_writes_the_output_and_is_on_the_record(ladder, server):
    server.on("small", "Lyon")
    first = ladder.ask("-o", "city.txt", code=3)
    assert ladder.json("verify", first["id"], "--accept")["status"] == "accepted"
    assert (ladder.folder / "city.txt").read_text() == "Lyon"
    assert ladder.bundles("discarded") == [first["staged"]["id"]]
    assert "accepted by" in ladder("show", first["id"]).out


def test_advice_on_outside_work_never_stages_or_calls(ladder, server):
    ladder.write("answer.txt", "Lyon\n")
    ran = ladder("verify", "--answer", "answer.txt", "--equals", "Paris", code=4)
    assert "not accepted" in ran.err and "expected exactly 'Paris'" in ran.err
    assert ladder.json("verify", "--answer", "-", "--equals", "A", stdin="A")["verdict"] == "passed"
    assert (server.seen, ladder.sql("SELECT * FROM chains")) == ([], [])


def test_staging_by_hand_goes_through_the_table(ladder):
    name = ladder.ask()["id"]
    assert "refusing to guess a climb" in ladder("stage", name, "--class", "odd", code=2).err
    assert "refused does not climb" in ladder("stage", name, "--class", "refused", code=7).err
    assert ladder.bundles() == []
    first = ladder.json("stage", name, "--reason", "shallow")["staged"]
    second = ladder.json("stage", name, "--class", "refused", "--force", "--to", "heavy")["staged"]
    assert (ladder.bundles(), ladder.bundles("discarded")) == ([second["id"]], [first["id"]])
    assert ladder.json("promote", second["id"])["tier"] == "heavy"
    assert "by hand; --to heavy; --force, past: refused" in ladder("show", name).out
