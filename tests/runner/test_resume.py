"""`--key`: what a second run pays for."""

from tests.support.operator import edit_bundle, finish
from tests.support.server import Held


def test_the_same_key_pays_nothing_and_never_promotes(ladder, server):
    server.on("small", "Lyon")
    first = ladder.ask("--key", "k", code=3)
    assert ladder.ask("--key", "k", "--auto-climb", "--budget", 1, code=3) == first
    promoted = ladder.json("promote", first["staged"]["id"])
    assert ladder.ask("--key", "k", "--max-tokens", 5, "-o", "city.txt") == promoted
    assert (ladder.folder / "city.txt").read_text() == "Paris"
    assert server.models == ["small", "small", "middle"]


def test_a_key_delivers_only_the_text_that_was_checked(ladder, server):
    server.on("small", "Sure:\n```\nParis\n```")
    ladder.ask("--key", "k", "--extract")
    ran = ladder("dispatch", "Capital of France?", "--equals", "Paris", "--key", "k")
    assert (ran.out, "--extract differs" in ran.err) == ("Paris\n", True)


def test_the_same_key_for_other_work_is_refused(ladder, server):
    ladder.ask("--key", "k")
    ran = ladder("dispatch", "Capital of France?", "--equals", "Nice", "--key", "k", code=2)
    assert ("belongs to another prompt" in ran.err, len(server.seen)) == (True, 1)


def test_an_unfinished_chain_resumes_on_its_own_tier(ladder, server):
    server.on("middle", 503, "Paris")
    first = ladder.ask("--key", "k", "--tier", "medium", "--budget", 0, code=6)
    ladder.ask("--key", "k", code=5)
    ladder("lanes", "--clear")
    assert ladder.ask("--key", "k")["id"] == first["id"]
    assert server.models == ["middle", "middle"]


def test_new_credit_makes_the_bundle_needless(ladder, server):
    server.on("middle", 402, "Paris")
    first = ladder.ask("--key", "k", "--tier", "medium", code=3)
    ladder("lanes", "--clear")
    assert ladder.ask("--key", "k")["tier"] == "medium"
    assert (ladder.bundles(), ladder.bundles("discarded")) == ([], [first["staged"]["id"]])


def test_a_resumed_promotion_keeps_the_edits_to_its_bundle(ladder, server):
    server.on("small", "Lyon")
    server.on("middle", 402, "Paris")
    ladder.configure(policy={"cost_ceiling_multiple": None})
    bundle = ladder.ask("--key", "k", code=3)["staged"]
    edit_bundle(bundle["path"], task={"max_tokens": 5000})
    ladder("promote", bundle["id"], code=3)
    ladder("lanes", "--clear")
    ladder.ask("--key", "k")
    assert (server.seen[-1].model, server.seen[-1].body["max_tokens"]) == ("middle", 5000)


def test_an_unverifiable_answer_is_checked_again_and_not_bought_again(ladder, server):
    words = ("dispatch", "Capital?", "--check", "./judge", "--key", "k")
    assert ladder.json(*words, code=7)["failure_class"] == "unverifiable"
    ladder.write("judge", "#!/bin/sh\ngrep -q Paris\n").chmod(0o755)
    assert (ladder.json(*words)["status"], len(server.seen)) == ("accepted", 1)


def test_an_overlapping_run_finds_the_task_pending(ladder, server):
    server.on("small", held := Held())
    first = ladder.start("dispatch", "Capital?", "--key", "k")
    held.wait()
    assert ladder.json("dispatch", "Capital?", "--key", "k", code=3)["status"] == "pending"
    held.go.set()
    assert (finish(first).code, len(server.seen)) == (0, 1)
