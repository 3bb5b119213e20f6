"""A correction belongs to its row, and no row is asked the same thing twice."""

import json

import pytest

from tests.support.documents import edit_cell
from tests.support.server import error

TEXTS = {"a": "Refund me", "b": "It crashed", "c": "No login"}
LABELS = "billing,bug,account"


def night(ladder, *more, prompt="Wich team? {{text}}", rows=TEXTS, ids=True, code=0, labels=LABELS):
    ladder.write("in.csv", "id,text\n" + "".join(f"{x},{text}\n" for x, text in rows.items()))
    words = ("--batch", "in.csv", "--choices", labels, "--key", "k", *more)
    return ladder("dispatch", prompt, *words, *["--id-column", "id"] * ids, "--json", code=code)


def answers(ladder):
    return {row["key"]: row["answer"] for row in ladder.rows("results", "k")}


@pytest.fixture(autouse=True)
def model(server):
    server.on("small", "bug")


@pytest.fixture
def corrected(ladder, server):
    first = night(ladder).rows[0]["id"]
    ladder("verify", first, "--set", "billing")
    server.seen.clear()
    return first


def test_a_correction_outlasts_a_mended_prompt(ladder, server, corrected):
    ran = night(ladder, prompt="Which team? {{text}}")
    assert answers(ladder) == {"a": "billing", "b": "bug", "c": "bug"}
    assert len(server.seen) == 2 and "kept 1 answer that you had decided" in ran.err


def test_a_row_whose_text_changed_is_asked_again_and_the_run_says_so(ladder, server, corrected):
    edited = {"prompt": "Which team? {{text}}", "rows": TEXTS | {"a": "It froze"}}
    dry = night(ladder, "--dry-run", **edited)
    assert dry.rows[0]["corrections_set_aside"] == 1 and "sets aside 1 correction" in dry.err
    assert "sets aside 1 correction" in night(ladder, "-q", **edited).err
    assert answers(ladder)["a"] == "bug" and "billing" in ladder("show", corrected).out
    night(ladder, prompt=edited["prompt"])
    assert answers(ladder)["a"] == "billing" and len(server.seen) == 3


def test_a_correction_that_the_new_labels_forbid_needs_review(ladder, server, corrected):
    rows = night(ladder, labels="payments,bug,account", code=3).rows
    assert [row["status"] for row in rows] == ["needs_review", "accepted", "accepted"]
    assert len(server.seen) == 2
    ladder("verify", rows[0]["id"], "--set", "payments")
    assert night(ladder, labels="payments,bug,account").rows[0]["answer"] == "payments"


def test_a_correction_stays_with_its_twin_when_the_file_is_sorted(ladder, server):
    twins = {"ann": "Help", "bob": "Help"}
    ladder("verify", night(ladder, rows=twins, ids=False).rows[0]["id"], "--set", "billing")
    night(ladder, rows=dict(reversed(twins.items())), ids=False)
    table = ladder.rows("results", "k", "--table")
    assert [(row["id"], row["answer"]) for row in table] == [("bob", "bug"), ("ann", "billing")]
    assert len(server.seen) == 2


def test_a_correction_does_not_pass_to_a_new_row_with_the_same_text(ladder, server):
    def twins(*names):
        return night(ladder, rows=dict.fromkeys(names, "Help"), ids=False).rows

    ladder("verify", twins("ann", "bob")[0]["id"], "--set", "billing")
    assert [row["answer"] for row in twins("bob", "cat")] == ["bug", "bug"]
    assert [row["answer"] for row in twins("ann", "bob", "cat")] == ["billing", "bug", "bug"]
    assert len(server.seen) == 3


def test_an_appended_row_that_gains_an_id_is_the_same_row(ladder, server):
    words = ("{{text}}", "--batch", ladder.batch([{"text": "Help"}]), "--key", "k", "--append")
    ladder("verify", ladder.json("dispatch", *words)["id"], "--set", "billing")
    ladder.batch([{"id": "a", "text": "Help"}])
    ladder("dispatch", *words, "--id-column", "id")
    assert (answers(ladder), len(server.seen)) == ({"a": "billing"}, 1)


@pytest.mark.parametrize(
    ("runs", "answer"),
    [
        ([("Is it {{about}} {{body}}", {"about": "Hi", "body": "Help"})], "billing"),
        ([("{{text}}", {}), ("{{text}}", {"subject": "Bye"})], "billing"),
        ([("{{text}}", {}), ("{{subject}} {{text}}", {"subject": "Bye"})], "bug"),
    ],
)
def test_a_correction_is_about_the_text_that_was_shown(ladder, runs, answer):
    def run(prompt, columns):
        usual = {} if "body" in columns else {"subject": "Hi", "text": "Help"}
        rows = ladder.batch([{"id": 1} | usual | columns])
        return ladder.json("dispatch", prompt, "--batch", rows, "--id-column", "id", "--key", "k")

    ladder("verify", run("{{subject}} {{text}}", {})["id"], "--set", "billing")
    assert [run(*each) for each in runs][-1]["answer"] == answer


def test_a_table_from_before_the_prompt_changed_is_applied(ladder):
    night(ladder)
    ladder("results", "k", "-o", table := ladder.folder / "t.xlsx")
    night(ladder, prompt="Which team? {{text}}")
    edit_cell(table, 0, "answer", "billing")
    ladder("verify", "--table", table)
    assert answers(ladder)["a"] == "billing"


def test_a_cell_that_is_put_back_is_applied(ladder):
    night(ladder)
    ladder("results", "k", "-o", table := ladder.folder / "t.xlsx")
    for label in ("billing", "bug"):
        edit_cell(table, 0, "answer", label)
        ladder("verify", "--table", table)
        assert answers(ladder)["a"] == label


def test_a_point_that_became_a_comma_is_ambiguous(ladder, server):
    server.on("small", '{"total": 1.234}')
    ladder("dispatch", "{{n}}", "--batch", ladder.batch([{"n": 1}]), "--key", "k")
    ladder("results", "k", "-o", table := ladder.folder / "t.csv")
    table.write_text(table.read_text().replace("1.234", '"1,234"'))
    assert "1,234" in ladder("verify", "--table", table, code=2).err


def test_an_earlier_prompt_or_a_new_id_column_buys_nothing(ladder, server):
    server.on("small", lambda seen: "bug" if "Wich" in seen.prompt else "account")
    night(ladder, ids=False)
    night(ladder, prompt="Which team? {{text}}", ids=False)
    assert {row["answer"] for row in night(ladder, ids=False).rows} == {"bug"}
    night(ladder)
    night(ladder, prompt="Which team? {{text}}")
    assert answers(ladder) == dict.fromkeys(TEXTS, "account") and len(server.seen) == 6


def test_an_answer_is_reused_only_for_its_own_row(ladder, server):
    night(ladder)
    night(ladder, rows=TEXTS | {"d": TEXTS["a"]})
    assert len(server.seen) == 4


def test_a_rejected_answer_is_not_revived(ladder):
    night(ladder)
    later = night(ladder, prompt="Which team? {{text}}").rows[0]
    ladder("verify", later["id"], "--reject", "not a bug", code=3)
    assert night(ladder, code=3).rows[0]["answer"] is None


def test_asking_again_buys_all_but_the_corrections(ladder, server, corrected):
    server.on("small", "account")
    assert night(ladder, "--ask-again", "--dry-run").rows[0]["to_run"] == 2
    night(ladder, "--ask-again")
    night(ladder)
    assert answers(ladder) == {"a": "billing", "b": "account", "c": "account"}
    assert len(server.seen) == 2


def test_a_single_task_is_asked_again(ladder, server):
    server.on("small", "one", "two")
    runs = (("--key", "k"), ("--key", "k", "--ask-again"), ("--key", "k"))
    assert [ladder("dispatch", "Go", *more).out for more in runs] == ["one\n", "two\n", "two\n"]
    assert "--key" in ladder("dispatch", "Go", "--ask-again", code=2).err


def test_appending_adds_rows_and_updates_one_that_is_sent_again(ladder, server, corrected):
    server.on("small", "account")
    ran = night(ladder, "--append", rows={"d": "New", "b": "Changed"}, prompt="Team? {{text}}")
    assert [row["key"] for row in ran.rows] == ["d", "b"]
    assert list(answers(ladder).items()) == [
        *(("a", "billing"), ("b", "account"), ("c", "bug"), ("d", "account"))
    ]
    assert len(server.seen) == 2


@pytest.mark.parametrize("trouble", [("--limit", 1), ("--budget", 0), ()])
def test_appending_resumes_earlier_rows_with_their_own_prompt(ladder, server, trouble):
    server.on("small", "bug" if trouble else error(503))
    server.on("mini", error(503))
    assert night(ladder, "--append", *trouble, code=None).code in (3, 5, 6)
    server.on("small", "bug")
    ladder("lanes", "--clear")
    night(ladder, "--append", rows={"d": "New"}, prompt="Team? {{text}}")
    assert answers(ladder) == dict.fromkeys("abcd", "bug")
    assert [x.prompt[:4] for x in server.seen if "No login" in x.prompt][-1] == "Wich"


def test_a_run_that_drops_most_rows_mentions_append(ladder, server):
    server.on("small", "no idea")
    night(ladder, code=3)
    assert "--append" in night(ladder, "-q", rows={"d": "New"}, code=3).err
    assert "3 of them belong to rows that have left the input" in ladder("queue").err
    assert "(3 for rows that have left the input)" in ladder("promote", "--all", code=2).err


def test_every_quote_has_the_likely_cost(ladder, server):
    server.on("small", "no idea")
    night(ladder, code=3)
    queue = ladder.json("queue")
    assert 0 < queue["likely_cost_usd"] < queue["max_cost_usd"] / 10
    for words in (("promote", "--all"), ("calibrate", "k", "--match", 0.5)):
        assert "likely $0.00" in ladder(*words, code=2).err


@pytest.mark.slow
def test_a_schema_that_forbids_a_correction_needs_review(ladder, server):
    server.on("small", '{"n": 1}')
    words = ("dispatch", "{{t}}", "--batch", ladder.batch([{"t": "Go"}]), "--key", "k", "--schema")
    row = ladder.json(*words, '{"type": "object"}')
    ladder("verify", row["id"], "--set", '{"n": 50}')
    strict = json.dumps({"properties": {"n": {"maximum": 9}}})
    assert ladder.json(*words, strict, code=3)["status"] == "needs_review"
