import pytest

from ladder.routing.classify import TABLE, classify
from tests.routing.count_features import examples, table


def test_it_gets_85_percent_of_prompts_that_it_was_not_tuned_on():
    held_out = examples("held-out")
    assert not dict(held_out).keys() & dict(examples("training")).keys()
    right = sum(classify(prompt) == label for prompt, label in held_out)
    print(f"{right} of {len(held_out)}")
    assert right >= 0.85 * len(held_out) >= 85


def test_the_table_is_what_the_training_prompts_give():
    assert table(examples("training")) == TABLE.read_text(encoding="utf-8"), "run `make features`"


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Name the author of this review", "general"),
        ("Extract the invoice number and total as JSON", "general"),
        ("Summarize this: TypeError in app.js crashed the server", "general"),
        ("Translate this: the build is broken, fix the bug in main.py", "translation"),
        ("Write docs for this\n```\nraise ValueError('bug: the test fails')\n```", "documentation"),
        ("Why does this test fail?", "debugging"),
        ("∞", "general"),
    ],
)
def test_the_instruction_is_judged_and_not_its_material(prompt, expected):
    assert classify(prompt) == expected


def test_attachments_and_stdin_have_no_say_and_the_flag_has_the_last(ladder):
    trace = "Traceback: KeyError. Why does it crash? Fix the bug.\n" * 20
    ladder.write("log.txt", trace)
    plan = ("dispatch", "Translate to French", "--dry-run")
    assert ladder.json(*plan, "-f", "log.txt")["task_class"] == "translation"
    assert ladder.json(*plan, stdin=trace)["task_class"] == "translation"
    assert ladder.json(*plan, "--task-class", "design")["task_class"] == "design"
