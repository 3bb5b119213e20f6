import json

import pytest

from ladder.checks import json_schema
from ladder.checks.matcher import Matcher
from ladder.domain.fences import fenced
from ladder.support import globs
from ladder.support.redact import Secrets
from ladder.support.stop import Stop
from tests.support.operator import KEY, OTHER_KEY, eventually, is_gone

TOTAL = {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}}


def test_every_check_runs_and_each_fault_is_a_reason(ladder, server):
    ladder.write("total.json", json.dumps(TOTAL))
    checks = ["--equals", "Nice", "--contains", "Par", "--contains", "Lyon", "--regex", r"^\d+$"]
    checks += ["--not-contains", "is", "--schema", "total.json", "--file-exists", "gone.txt"]
    result = ladder.json("dispatch", "Go", *checks, "--check", "echo why; exit 4", code=3)
    assert result["reasons"] == [
        "expected exactly 'Nice', got 'Paris'",
        "the answer does not contain 'Lyon'",
        "the answer contains 'is'",
        r"the answer does not match /^\d+$/",
        "the answer is not JSON: Expecting value: line 1 column 1 (char 0)",
        "gone.txt does not exist",
        "the check `echo why; exit 4` exited 4:\nwhy",
    ]
    assert json.dumps(TOTAL) in server.seen[0].prompt
    assert "exited 4:\nwhy" in server.seen[1].prompt


def test_a_command_gets_the_answer_as_data_and_no_key(ladder, server):
    server.on("small", answer := "'; touch pwned; $(touch pwned) `touch pwned`")
    ladder("dispatch", "Go", "--check", 'cat - "$LADDER_ANSWER_FILE" > seen; env > env')
    assert (ladder.folder / "seen").read_text() == answer * 2
    assert not any(key in (ladder.folder / "env").read_text() for key in (KEY, OTHER_KEY))
    assert not (ladder.folder / "pwned").exists()


@pytest.mark.slow
def test_a_promoted_check_runs_where_the_dispatch_was_made(ladder, server):
    server.on("small", "Lyon")
    ladder.write("cities.txt", "Paris\n")
    bundle = ladder.json("dispatch", "Go", "--check", "grep -qf cities.txt", code=3)["staged"]
    assert ladder.json("promote", bundle["id"], cwd=ladder.home)["status"] == "accepted"


@pytest.mark.parametrize(
    ("check", "reason"), [("exit 126", "could not run"), ("yes", "printing over 16 MB")]
)
def test_a_broken_check_neither_passes_nor_buys_a_dearer_model(ladder, server, check, reason):
    result = ladder.json("dispatch", "Go", "--check", check, "--equals", "Nice", code=7)
    assert (result["failure_class"], result["answer"]) == ("unverifiable", None)
    assert reason in result["reasons"][1]
    assert (len(server.seen), ladder.bundles()) == (1, [])


def test_a_slow_check_is_killed_with_its_process_group(ladder):
    words = ("--check", "sleep 600 & echo $! > pid; wait", "--check-timeout", 0.5)
    assert ladder.json("dispatch", "Go", *words, code=7)["failure_class"] == "unverifiable"
    assert eventually(lambda: is_gone((ladder.folder / "pid").read_text().strip()))


@pytest.mark.parametrize(
    ("kind", "rule"), [("regex", "(a+)+$"), ("schema", {"type": "string", "pattern": "(a+)+$"})]
)
def test_a_pathological_pattern_cannot_hang_the_run(kind, rule):
    matcher = Matcher(Secrets())
    hard = f'"{"a" * 80}"'[:-1] + '!"'
    assert matcher.check(kind, rule, hard, 0.2, Stop()).verdict == "unverifiable"
    assert matcher.check("regex", "a", "a", 10, Stop()).verdict == "passed"
    matcher.close()


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ('{"total": 1}', "passed"),
        ('Here:\r\n```json\r\n{"total": 1}\r\n```\r\nBye', "passed"),
        ('{"total": 1, "note": "```"}', "passed"),
        ('{"total": "1"}', "failed"),
        ('{"total": NaN}', "failed"),
        ('{"total": 1} and more', "failed"),
    ],
)
def test_an_answer_against_a_schema(answer, verdict):
    assert json_schema.check(TOTAL, answer).verdict == verdict


def test_multiples_are_decimal():
    cents = {"items": {"multipleOf": 0.01}}
    assert json_schema.check(cents, '[19.99, 0.07, 5, 1e3, "text"]').verdict == "passed"
    for answer in ("[19.995]", "[1e999]"):
        assert json_schema.check(cents, answer).verdict == "failed"


def test_a_remote_reference_is_refused_unfetched(server):
    assert "None is fetched" in json_schema.fault({"items": {"$ref": f"{server.url}/schema.json"}})
    assert json_schema.fault({"$defs": {"n": {}}, "items": {"$ref": "#/$defs/n"}}) is None


@pytest.mark.parametrize(
    ("text", "block"),
    [
        ("no fence", None),
        ("```py\none\n```\n```\ntwo\n```", "one\n"),
        ("````md\n```\ninner\n```\n````", "```\ninner\n```\n"),
        ("1. Run:\n   ```\n   ls\n   ```", "ls\n"),
        ("```md\n```sh\nls\n```\nEnd\n```\nBye", "```sh\nls\n```\nEnd\n"),
        ("```py\nask = '''\n```json\n'''\n```\nBye", "ask = '''\n```json\n'''\n"),
        ("~~~\nnever closed", "never closed\n"),
    ],
)
def test_the_fenced_block(text, block):
    assert fenced(text) == block


@pytest.mark.parametrize("glob", ["tests", "tests/", "./tests/*", "**/test_*.py", "test_*.py"])
def test_a_glob_protects_what_people_mean_by_it(glob):
    assert globs.matches("tests/unit/test_add.py", glob)
    assert not globs.matches("contests/add.py", glob)
