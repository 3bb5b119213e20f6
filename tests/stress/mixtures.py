"""An operator who does anything in any order, against a provider that does too."""

import random

from tests.support.server import Answer

REPLIES = [*["Lyon"] * 6, "Paris", "", Answer("Par", truncated=True), 402, 503, 401, 400]
KEYED = ("dispatch", "Capital?", "--check", "./judge", "--key")
JUDGE = "#!/bin/sh\ngrep -q Paris\n"


def random_commands(ladder, server, steps, seed=0):
    chance = random.Random(seed)
    ladder.configure(policy={"max_total_attempts": 8, "cost_ceiling_multiple": None})
    for model in ("small", "mini", "middle", "large"):
        server.on(model, lambda seen: chance.choice(REPLIES))
    judge = ladder.write("judge", JUDGE)
    key, history = 0, []
    for _ in range(steps):
        judge.chmod(0o755 if chance.random() < 0.85 else 0o644)
        if not history or chance.random() < 0.12:
            key, history = key + 1, []
        words = chance.choice(choices(ladder, key, chance)) if history else (*KEYED, key)
        before = len(server.seen)
        ran = ladder(*words, "--json", code=None)
        history.append((words, ran.code, server.models[before:]))
        assert ran.code != 1, (history, ran.err)
        if ran.code == 2 or words[0] not in ("dispatch", "promote"):
            assert len(server.seen) == before, history
        require_sound_books(ladder, server, key, history)
        ladder.sql("DELETE FROM cooldowns")
    return f"{steps} random commands on {key} chains: the books held after each"


def choices(ladder, key, chance):
    query = "SELECT d.id FROM dispatches AS d JOIN chains AS c ON c.id = chain_id WHERE key = ?"
    *_, older, newest = [name for (name,) in ladder.sql(query + " ORDER BY seq", str(key))] * 2
    name = chance.choice([older, newest])
    return [
        *[(*KEYED, key), ("promote", newest)] * 3,
        (*KEYED, key, "--auto-climb", "--budget", chance.choice([0.005, 1])),
        ("promote", newest, "--budget", chance.choice([0, 0.011])),
        ("verify", name),
        ("verify", name, "--contains", "Paris"),
        ("verify", name, "--accept"),
        ("verify", name, "--reject", "no"),
        ("stage", name),
        ("stage", name, "--force", "--to", "medium"),
        ("discard", newest),
    ]


def require_sound_books(ladder, server, key, history):
    query = "SELECT id FROM dispatches WHERE bundle = ? ORDER BY id"
    for folder in ("staged", "promoted", "discarded"):
        assert ladder.bundles(folder) == [name for (name,) in ladder.sql(query, folder)], history
    books = "SELECT count(*), sum(cost) - (SELECT sum(spent + held) FROM days) FROM calls"
    assert ladder.sql(books) == [(len(server.seen), 0)], history

    ((first,),) = ladder.sql(
        "SELECT d.id FROM dispatches AS d JOIN chains AS c ON c.id = chain_id "
        "WHERE key = ? AND seq = 0",
        str(key),
    )
    receipt = ladder.json("show", first)
    waiting = [x["parent_dispatch"] for x in receipt["dispatches"] if x["bundle"] == "staged"]
    # A climb for lack of credit stays open while its key's resume is stopped by something else.
    stopped = receipt["status"] in ("unavailable", "over_budget")
    expected = receipt["status"] == "staged" or (stopped and bool(waiting))
    assert waiting == [receipt["id"]] * expected, (history, receipt["status"])
    assert receipt["status"] != "pending", history
    for dispatch in receipt["dispatches"]:
        notes = {note["kind"] for note in dispatch["notes"]}
        assert "promoted" in notes or not (dispatch["parent_dispatch"] and dispatch["calls"]), (
            history
        )
        if dispatch["id"] == receipt["id"] and receipt["status"] == "accepted":
            assert receipt["answer"] == "Paris" or "accepted" in notes, history
