"""The operator's files and flags are never dropped in silence, and messages name the cause."""

import signal
import subprocess

import pytest

from tests.support.operator import finish


@pytest.mark.slow
def test_an_edited_output_is_left_unless_there_is_a_new_answer(ladder, server):
    name = ladder.ask("-o", "o.md", "--key", "k")["id"]
    output = ladder.write("o.md", "my edit")
    again = ("dispatch", "Capital of France?", "--equals", "Paris", "-o", "o.md", "--key", "k")
    for words in (again, ("verify", name), ("verify", name, "--accept")):
        assert "left as it is" in ladder(*words, "-q").err
        assert output.read_text() == "my edit"
    output.unlink()
    ladder(*again)
    assert output.read_text() == "Paris"

    server.on("small", "Nice")
    ladder("dispatch", "Another", "-o", "o.md")
    ladder(*again)
    assert output.read_text() == "Paris", "ladder's own later write is no edit"


def test_a_tier_that_a_key_does_not_use_is_pointed_out(ladder):
    words = ("dispatch", "Go", "--key", "k", "-q")
    assert ladder(*words).err == ladder(*words, "--tier", "fast").err == ""
    assert "--tier heavy was not used" in ladder(*words, "--tier", "heavy").err


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        (("Go", "-s", "notes.txt"), "Use --system-file"),
        (("notes.txt",), "attach it with -f"),
        (("Go", "-s", "one", "-s", "two"), "--system takes one value"),
        (("Go {{id}}", "--batch", "rows.csv", "--key", "{{id}}"), "names the whole batch"),
        (("Go", "-f", "empty.txt"), "empty.txt is empty"),
    ],
)
def test_a_likely_slip_is_warned_of(ladder, words, warning):
    for name, content in {"notes.txt": "Be brief.", "rows.csv": "id\n1\n", "empty.txt": ""}.items():
        ladder.write(name, content)
    assert warning in ladder("dispatch", *words, "-q").err


def test_system_text_can_come_from_a_file(ladder, server):
    ladder.ask("--system-file", ladder.write("notes.txt", "Be brief."), "--key", "k")
    ladder.ask("-s", "Be brief.", "--key", "k")
    assert [seen.body["messages"][0]["content"] for seen in server.seen] == ["Be brief."]


def test_a_key_that_is_an_ordinary_word_corrupts_no_name(ladder, server):
    tool = ladder.write("lm-studio/bin/judge", "#!/bin/sh\ngrep -q Paris\n")
    tool.chmod(0o755)
    ladder.env |= {"ACME_API_KEY": "lm-studio", "PATH": f"{tool.parent}:{ladder.env['PATH']}"}
    server.on("small", "Lyon")
    words = ("dispatch", "Go", "--check", "judge", "--key", "lm-studio-nightly")
    first = ladder.json(*words, "-o", "lm-studio/out.txt", code=3)
    assert (ladder.json(*words, code=3), first["key"]) == (first, "lm-studio-nightly")
    ladder("promote", first["staged"]["id"])
    assert (ladder.folder / "lm-studio/out.txt").read_text() == "Paris"


@pytest.mark.slow
def test_an_open_stdin_is_named_even_when_quiet(ladder):
    waiting = ladder.start("dispatch", "Go", "-q", stdin=subprocess.PIPE)
    watchdog = subprocess.Popen(["sh", "-c", f"sleep 20; kill {waiting.pid}"])
    assert b"--no-stdin" in waiting.stderr.readline()
    watchdog.kill()
    assert finish(waiting).code == 0


def test_a_backslash_gives_literal_braces_unless_the_column_exists(ladder, server):
    rows = ladder.write("rows.csv", "text,folder\nhi,docs\n")
    ladder("dispatch", r"Keep \{{name}} in C:\{{folder}}: {{text}}", "--batch", rows)
    assert server.seen[0].prompt == r"Keep {{name}} in C:\docs: hi"


def test_a_null_cell_is_called_null(ladder):
    assert (
        "is null"
        in ladder("dispatch", "{{body}}", "--batch", ladder.batch([{"body": None}]), code=2).err
    )


def test_an_output_whose_folder_takes_no_file_is_refused_first(ladder, server):
    ladder.write("kept/o.md", "old").parent.chmod(0o500)
    as_root = subprocess.run(["touch", ladder.folder / "kept/new"], capture_output=True)
    ladder("dispatch", "Go", "-o", "kept/o.md" if as_root.returncode else "/proc/o.md", code=2)
    assert server.seen == []


def test_a_discard_is_not_drawn_as_giving_up(ladder, staged):
    ladder("discard", staged["staged"]["id"])
    ladder("report", "--html", "page.html")
    assert "fast: 1 discarded" in (ladder.folder / "page.html").read_text()


def test_help_shows_no_python_type(ladder):
    assert "<str>" not in ladder("dispatch", "--help").out + ladder("show", "--help").out


def test_ctrl_c_during_the_imports_is_quiet(ladder):
    ladder.write("slow/typer.py", "import time\nprint('importing', flush=True)\ntime.sleep(60)\n")
    starting = ladder.start("queue", env=ladder.env | {"PYTHONPATH": str(ladder.folder / "slow")})
    starting.stdout.readline()
    starting.send_signal(signal.SIGINT)
    ran = finish(starting)
    assert (ran.code, ran.err) == (130, "")
