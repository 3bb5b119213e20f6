"""A second run says what it did not take up, and a key is never taken for an id."""

import pytest

ROWS = ("dispatch", "{{key}}", "--batch", "tasks.jsonl", "--equals", "No", "--key", "k")


@pytest.fixture
def staged_rows(ladder):
    ladder.batch({"key": key} for key in "ab")
    return ladder.rows(*ROWS, "-o", "old/{{key}}", code=3)


def test_options_that_a_staged_row_does_not_take_are_named(ladder, staged_rows):
    assert "warning" not in ladder(*ROWS, "-o", "old/{{key}}", code=3).err
    said = ladder(*ROWS, "-o", "new/{{key}}", "--effort", "high", code=3).err
    assert "--effort high was not used" in said and "--output" not in said


def test_the_bundle_of_a_removed_row_is_named(ladder, staged_rows):
    ladder.batch([{"key": "a"}])
    assert "1 bundle of this batch came from an earlier input" in ladder(*ROWS, code=3).err


@pytest.mark.parametrize(("command", "code"), [("verify", 0), ("promote", 2), ("discard", 2)])
def test_a_key_that_starts_another_tasks_id_names_its_own_task(ladder, staged, command, code):
    key = staged["staged"]["id"][:4]
    ladder("dispatch", "Go", "--key", key)
    ladder(command, key, *["--accept"] * (command == "verify"), code=code)
    assert ladder.json("queue")["count"] == 1
