"""What the docs print is run as printed."""

import ast
import json
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from ladder import Ladder
from ladder.cli.app import _Commands
from ladder.provider_registry import schema
from ladder.provider_registry.load import load, user_registry
from tests.docs import options, transcripts
from tests.support.documents import blocks, script_of, shell
from tests.support.operator import BIN, KEY, ROOT

PAGES = transcripts.EVERY_PAGE


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(
            x,
            id=x.stem,
            marks=pytest.mark.team if transcripts.is_of_a_team(x) else pytest.mark.slow,
        )
        for x in transcripts.PAGES
    ],
)
def test_commands_print_what_the_page_shows(ladder, server, page):
    texts = (transcripts.filled(page, ladder, server), page.read_text())
    printed, shown = (transcripts.CHANGING.sub("", text) for text in texts)
    assert printed == shown, "run `make docs`"


@pytest.mark.slow
def test_mkdocs_builds_the_site_with_no_broken_link(tmp_path):
    command = [BIN / "mkdocs", "build", "--strict", "-d", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    assert (tmp_path / "start/tutorial/index.html").exists()


def test_every_message_that_troubleshooting_lists_is_one_of_ladders():
    trees = (ast.parse(path.read_text()) for path in (ROOT / "ladder").rglob("*.py"))
    texts = " ".join(
        str(x.value) for tree in trees for x in ast.walk(tree) if isinstance(x, ast.Constant)
    )
    rows = re.findall(
        r"(?m)^\| `?(.*?)`? \|", (ROOT / "docs/reference/troubleshooting.md").read_text()
    )
    assert len(rows) > 20 and [x for x in rows[1:] if x.lower() not in texts.lower()] == []


def invoice(seen, scale=1):
    number = re.search(r"INV-\d+", seen.prompt)[0]
    tax, net, total = sorted({float(x) * scale for x in re.findall(r"\d+\.00", seen.prompt)})
    return json.dumps({"number": number, "net": net, "tax": tax, "total": total})


@pytest.mark.slow
def test_a_night_and_a_morning(ladder, server):
    shutil.copytree(ROOT / "examples/nightly", ladder.folder, dirs_exist_ok=True)
    server.on("small", lambda seen: invoice(seen, 2 if "INV-1003" in seen.prompt else 1))
    server.on("middle", invoice)
    script = script_of("nightly")
    ran = subprocess.run(script, shell=True, cwd=ladder.folder, env=ladder.env, capture_output=True)
    assert (
        b"invoices/invoice: fast \xe2\x86\x92 medium, verification_failed: 1 bundle" in ran.stdout
    )
    rows = map(json.loads, (ladder.folder / "invoices.jsonl").read_text().splitlines())
    assert [(json.loads(row["answer"])["number"], row["tier"]) for row in rows] == [
        (f"INV-100{n}", "medium" if n == 3 else "fast") for n in range(1, 7)
    ]
    assert "not an amount in the invoice: net, tax, total" in server.seen[-1].prompt


@pytest.mark.parametrize(
    ("reply", "code", "mail"),
    [(invoice, 0, ""), ("{}", 4, "unmet"), (503, 5, "to carry on, run")],
)
@pytest.mark.slow
def test_the_crontab_line_in_an_empty_environment(ladder, server, monkeypatch, reply, code, mail):
    monkeypatch.setenv("HOME", str(ladder.home))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    ladder.registry = user_registry()
    ladder.registry.parent.mkdir(parents=True)
    (ladder.registry.parent / "acme.key").write_text(f"{KEY}\n")
    keyed = {"api_key_file": "acme.key"}
    ladder.configure(providers={"acme": keyed, "other": keyed})
    jobs = shutil.copytree(ROOT / "examples/nightly", ladder.home / "jobs")

    (jobs / "invoices.yaml").rename(jobs / "nightly.yaml")
    (ladder.home / "ladder").mkdir()
    (ladder.home / "ladder/.venv").symlink_to(BIN.parent)
    server.on("small", reply)
    server.on("mini", reply)
    server.on("middle", reply)

    line = blocks("guides/every-night.md", "crontab")[0].split(maxsplit=5)[5]
    env = {"HOME": str(ladder.home), "PATH": "/usr/bin:/bin"}  # all that cron gives
    ran = subprocess.run(line, shell=True, cwd="/", env=env, capture_output=True, text=True)
    assert (ran.returncode, mail in ran.stderr, bool(ran.stderr)) == (code, True, bool(code))
    assert len((jobs / "invoices.csv").read_text().splitlines()) == 7
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"


def test_the_example_registry_loads_and_every_key_is_documented(tmp_path):
    sections = (
        blocks(page, "yaml")
        for page in (f"reference/{x}.md" for x in ("registry", "routing", "checks"))
    )
    text = "".join(block for each in sections for block in each).replace("[local]", "[home]")
    text = re.sub(r"deepseek/[\w-]+", "acme/small", text).replace(": grader", ": check")
    (tmp_path / "example.yaml").write_text(text)
    assert load(tmp_path / "example.yaml").order == ("fast", "heavy")
    assert yaml.safe_load(text).keys() >= {"review", "constraints"}

    manual = "".join(page.read_text() for page in PAGES)
    models = (x for x in vars(schema).values() if hasattr(x, "__pydantic_fields__"))
    keys = {key for model in models for key in model.__pydantic_fields__}
    assert {key for key in keys if not re.search(rf"`{key}`|\b{key}:", manual)} == set()


def test_every_commands_example_parses_and_the_options_page_is_current():
    for name, command in _Commands().items():
        program, first, *words = shlex.split(command.epilog.split("`")[1].split(" > ")[0])
        assert (program, first) == ("ladder", name)
        assert command.make_context(name, words).params["json"] is False
    assert options.PAGE.read_text() == options.page(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_every_public_method_is_documented():
    page = (ROOT / "docs/reference/python.md").read_text()
    public = [name for name in dir(Ladder) if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"`{name}[`(]", page)] == []


@pytest.mark.slow
def test_the_week_of_nights(ladder):
    env = {"PATH": ladder.env["PATH"], "HOME": str(ladder.home), "TMPDIR": str(ladder.home)}
    script = ["sh", ROOT / "examples/week.sh", "3"]
    printed = subprocess.check_output(script, env=env, text=True, stderr=subprocess.STDOUT)
    assert "With 95% confidence, at least 90% of the 450 answers delivered since" in printed
    assert re.search(r"student \d\d%", printed)


@pytest.mark.slow
def test_the_nightly_commands(ladder, server):
    shutil.copy(ROOT / "examples/tickets/tickets.csv", ladder.folder / "tonight.csv")
    server.on("small", "bug")
    server.on("large", "bug")
    assert shell(ladder, blocks("guides/every-night.md", "sh")[0]).returncode == 0
    assert all(row["covered"] for row in ladder.rows("results", "daily"))


def test_every_file_that_the_architecture_page_names_is_there():
    named = re.findall(
        r"`(\w+/[\w/]+\.py)`",
        "".join(x.read_text() for x in PAGES if x.stem in ("architecture", "CONTRIBUTING")),
    )
    assert named and [x for x in named if not (ROOT / "ladder" / x).exists()] == [
        x for x in named if x.startswith("tests/") and (ROOT / x).exists()
    ]


def test_no_two_practice_pages_use_one_key():
    """A reader goes from one to the next with the same ledger."""
    names = r"(?m)ladder run (\w+)\.yaml|^\$ .*--key (\w+)|key=\"(\w+)\"|^key: (\w+)"
    texts = (x.read_text() for x in transcripts.PAGES)
    practice = (x for x in texts if re.search('REGISTRY=practice|registry="practice"', x))
    keys = [key for x in practice for key in set(map("".join, re.findall(names, x)))]
    assert len(keys) == len(set(keys)) > 8
