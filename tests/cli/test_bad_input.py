"""Bad input exits 2, names its place, and calls and stores nothing."""

import os
import shlex
import sys

import pytest

FILES = {
    "bad.json": '{"type": "objekt"}',
    "broken.json": '{\n"type": }',
    "latin.txt": b"ok\ncaf\xe9",
    "climb.yaml": "prompt: Go\nauto_climb: true",
    "typo.yaml": "prompt: Go\ncontain: Paris",
}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dispatch ' '", "the prompt is empty"),
        ("dispatch Go --tier mediun", "Did you mean 'medium'?"),
        ("dispatch Go --tier heavy", "heavy is not an entry tier"),
        ("dispatch Go --mode deep", "has no mode 'deep'"),
        ("dispatch Go -f gone.txt", "cannot read gone.txt"),
        ("dispatch Go -f latin.txt", "latin.txt, line 2: not UTF-8"),
        ("dispatch Go -f /dev/zero", "is in a format that is not read"),
        ("dispatch Go --regex (", "is not a valid regex"),
        ("dispatch Go --contains ''", "checks nothing"),
        ("dispatch Go --check 'if'", "is not a valid shell command"),
        ("dispatch Go --schema bad.json", "is not a valid JSON Schema: at $.type"),
        ("dispatch Go --schema broken.json", "broken.json, line 2"),
        ("dispatch Go --rubric kind", "routing.grader"),
        ("dispatch Go -o gone/answer.txt", "there is no folder"),
        ("dispatch Go --key ''", "--key should be one line of text, and not empty"),
        ("dispatch Go --auto-climb", "--budget USD"),
        ("dispatch Go --budget nan", "--budget should be a number"),
        ("dispatch Go --timeout 0", "--timeout should be greater than 0"),
        ("dispatch Go --write a.py", "Add --repo"),
        ("dispatch Go --repo .", "should be a git checkout"),
        ("dispatch Go --registry gone.yaml", "there is no registry gone.yaml"),
        ("dispatch --task climb.yaml --budget 1", "line 2: auto_climb: is an approval to spend"),
        ("dispatch --task typo.yaml", "Did you mean 'contains'?"),
        ("promote nothing", "there is no dispatch or key 'nothing'"),
        ("results nothing", "there is no batch 'nothing'"),
        ("report --since soon", "should be an age"),
    ],
)
def test_bad_input(ladder, server, line, message):
    ladder.configure(routing={"entry_tiers": ["fast", "medium"]})
    for name, content in FILES.items():
        ladder.write(name, content)
    ran = ladder(*shlex.split(line), code=2)
    assert message in ran.err
    assert (ran.out, server.seen, ladder.state.exists()) == ("", [], False)


def test_a_text_file_over_the_limit(ladder):
    long = ladder.write("long.txt", "word " * 3_500_000)
    assert "over the limit of 16 MB" in ladder("dispatch", "Go", "-f", long, code=2).err


def test_a_closed_stdin_that_was_asked_for(ladder):
    ran = ladder("dispatch", "--batch", "-", preexec_fn=lambda: os.close(0), code=2)
    assert "stdin is closed" in ran.err


@pytest.mark.skipif(sys.platform == "darwin", reason="its file names are always UTF-8")
def test_a_file_name_that_is_not_text(ladder):
    ladder.write(os.fsdecode(b"docs/caf\xe9"), "text")
    assert "is not UTF-8. Rename it" in ladder("dispatch", "Go", "--each", "docs", code=2).err
