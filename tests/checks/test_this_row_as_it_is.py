"""`accepted` means that every check passed on this answer, for this row as it now is."""

import json

import pytest

ROWS = ("--batch", "tasks.jsonl", "--id-column", "id", "--key", "k")
ITEMS = {
    "type": "object",
    "properties": {
        "items": {"type": "array", "items": {"properties": {"sku": {"type": "string"}}}}
    },
}


def test_labels_that_are_the_same_number_do_not_agree(ladder, server):
    server.on("small", *["3.1", "3.10"] * 2)
    result = ladder.json("dispatch", "Version?", "--choices", "3.1,3.10", "--agree", 2, code=3)
    assert result["failure_class"] == "uncertain"


def test_calibrate_compares_labels_as_labels(ladder, server):
    server.on("small", "3.1")
    server.on("large", "3.10")
    ladder.batch({"id": n} for n in range(30))
    ladder("dispatch", "Version {{id}}?", *ROWS, "--choices", "3.1,3.10")
    found = ladder.json("calibrate", "k", "--match", 0.5, "--sample", 10, "--budget", 1, code=3)
    assert found["mismatches"] == found["sample"] == 10


def test_a_column_that_only_the_check_reads_is_checked_again_and_not_bought_again(ladder, server):
    words = ("dispatch", "{{text}}", *ROWS, "--check", 'grep -q Paris "$LADDER_ROW_FILE"')
    for expected, status in (("Paris", "accepted"), ("Lyon", "staged"), ("Paris", "accepted")):
        ladder.batch([{"id": 1, "text": "Capital?", "expected": expected}])
        assert ladder.json(*words, code=None)["status"] == status
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("source", "value", "passes"),
    [
        ("Refund of -500.00", 500, False),
        ("Refund of -500.00", -500, True),
        ("Balance: -EUR 500.00", 500, False),
        ("Total -R$500", 500, False),
        ("Total 12 500,00 EUR", 500, False),
        ("Total 12 500,00 EUR", 12500, True),
        ("Pages 400-500", 500, True),
        ("It costs $5", "€5", False),
        ("It costs $5", "$5", True),
    ],
)
def test_a_value_is_in_the_source_only_with_its_sign_and_currency(
    ladder, server, source, value, passes
):
    server.on("small", json.dumps({"v": value}))
    ladder("dispatch", source, "--in-source", "v", code=0 if passes else 3)


def test_an_empty_list_has_nothing_that_the_source_lacks(ladder, server):
    server.on("small", '{"items": []}')
    ladder("dispatch", "No items", "--schema", json.dumps(ITEMS), "--in-source", "items.*.sku")


def test_a_field_that_the_schema_lacks_is_refused_first(ladder, server):
    words = ("--schema", json.dumps(ITEMS), "--in-source", "items.*.skuu")
    assert "sku" in ladder("dispatch", "Go", *words, code=2).err and server.seen == []


def test_a_new_check_runs_on_calibrated_rows_too(ladder, server):
    ladder.batch({"id": n} for n in range(30))
    ladder("dispatch", "Row {{id}}", *ROWS, "--choices", "Paris,Lyon")
    ladder("calibrate", "k", "--match", 0.5, "--budget", 1)
    rows = ladder.rows("verify", "--batch", "k", "--check", "false", code=4)
    assert "accepted" not in {row["status"] for row in rows}
    assert ladder.json("report")["total"]["accepted"] == 0


@pytest.mark.slow
def test_a_command_that_now_runs_in_another_folder_is_run_again(ladder, server):
    rows = ladder.batch([{"id": 1}])
    for folder, script, code in (("a", "true", 0), ("b", "false", 3)):
        words = ("dispatch", "Row {{id}}", "--batch", rows, "--key", "k", "--check", "sh check.sh")
        ladder(*words, code=code, cwd=ladder.write(f"{folder}/check.sh", script).parent)
    assert len(server.seen) == 1


def test_a_rerun_says_when_a_person_has_changed_the_checks(ladder):
    ladder.batch([{"id": 1}])
    words = ("dispatch", "Row {{id}}", *ROWS, "--equals", "Lyon", "-q")
    ladder(*words, code=3)
    ladder("verify", "--batch", "k", "--equals", "Paris")
    assert "not this command's" in ladder(*words).err


@pytest.mark.parametrize("column", ["How satisfied were you " * 5 + "overall?", "% done"])
def test_any_column_can_fill_the_prompt(ladder, server, column):
    rows = ladder.write("in.csv", f"id,{column}\n1,very\n")
    ladder("dispatch", "{{id}}: {{" + column + "}}", "--batch", rows)
    assert server.seen[0].prompt == "1: very"


def test_a_blank_row_is_skipped_and_counted(ladder, server):
    ladder.batch([{"id": 1, "text": " "}, {"id": 2, "text": "Go"}])
    ran = ladder("dispatch", "Label: {{text}}", *ROWS, "--choices", "Paris,Lyon", "--json", "-q")
    assert [row["status"] for row in ran.rows] == ["skipped", "accepted"]
    assert "1 skipped" in ran.err and len(server.seen) == 1
    assert [row["status"] for row in ladder.rows("results", "k")] == ["skipped", "accepted"]


def test_an_edit_pattern_that_matches_nothing_is_refused_first(ladder, server, git):
    words = ("dispatch", "Fix it", "--repo", ".", "--check", "true", "--edit")
    assert "typo/*.py" in ladder(*words, "typo/*.py", code=2).err and server.seen == []
    ladder(*words, "new.py", "--dry-run")
