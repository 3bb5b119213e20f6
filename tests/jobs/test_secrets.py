"""A secret is never sent, printed or kept by accident."""

import base64
import json

import pytest

from ladder import LadderError
from ladder.api.delegation import OFFERED
from tests.support.operator import KEY
from tests.support.options import text_options

MARK = "hunter2" * 6
PRIVATE_KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{MARK}\n-----END OPENSSH PRIVATE KEY-----\n"
SECRETS = {
    "app/.env": f"PASSWORD={MARK}",
    "app/.env.production": f"PASSWORD={MARK}",
    "app/.aws/config": MARK,
    "app/.ssh/known": MARK,
    "app/deploy.txt": PRIVATE_KEY,
    "app/server.pem": PRIVATE_KEY,
    "app/prod.env.bak": MARK,
    "app/.env~": MARK,
    "app/id_rsa copy": MARK,
    "app/quoted.md": "".join(f"> {line}<br>\n" for line in PRIVATE_KEY.splitlines()),
}


def sent(server):
    return json.dumps([seen.body for seen in server.seen])


@pytest.fixture
def project(ladder, git):
    for name, text in (SECRETS | {"app/.env.example": "PASSWORD=", "app/notes.txt": "Hi"}).items():
        ladder.write(name, text)
    (ladder.folder / "app/link.txt").symlink_to(".env")
    git("add", ".")
    git("commit", "-qm", "Secrets that should never have been committed")


@pytest.mark.parametrize("command", ["dispatch", "trial"])
@pytest.mark.slow
def test_no_option_that_picks_files_picks_a_secret(ladder, server, project, command):
    sending = set()
    for flag, value in text_options(command):
        is_path = value in ("FILE", "PATH", "GLOB")
        for more in ((), ("--repo", "."))[: 1 + is_path]:
            for place in ("app", "app/*", "app/.*")[: 1 + 2 * is_path]:
                server.seen.clear()
                words = ("Sum up", "--budget", 1, "--contains", "P", *more, flag, place)
                ladder(command, *words, code=None)
                assert MARK not in sent(server), words
                sending |= {flag} if "notes.txt" in sent(server) else set()
    assert sending >= ({"--each", "--edit"} if command == "dispatch" else {"--each"})


@pytest.mark.slow
def test_no_argument_of_an_mcp_caller_reaches_a_secret(api, server, project):
    tools, sending = api.delegation(budget=5), set()
    for name in OFFERED:
        for place in (*SECRETS, "app/link.txt", "app/notes.txt", "app", "app/*", "app/.*"):
            for more in ({}, {"repo": "."}):
                server.seen.clear()
                try:
                    tools.delegate("Sum up", **more | {name: place})
                except LadderError as refusal:
                    assert MARK not in str(refusal)
                assert MARK not in sent(server), (name, place)
                sending |= {name} if "Hi" in sent(server) else set()
    assert sending >= {"files", "edit"}


@pytest.mark.parametrize(
    "words",
    [
        ("dispatch", "Sum up"),
        ("dispatch", "{{prompt}}", "--batch", "rows.csv"),
        ("trial", "--batch", "rows.csv"),
        ("verify", "--answer", "rows.csv", "--rubric", "kind"),
    ],
)
@pytest.mark.slow
def test_no_option_sends_a_file_that_holds_the_registrys_key(ladder, server, words):
    ladder.configure(routing={"grader": "medium"})
    ladder.write("rows.csv", "prompt\nHello\n")
    files = {
        "leak.txt": KEY,
        "leak.csv": f"prompt,input,output\n{KEY},{KEY},{KEY}\n",
        "leak.json": json.dumps({"type": "string", "description": KEY}),
        "leak.yaml": f"prompt: {KEY}\nsystem: {KEY}",
    }
    for name, text in files.items():
        ladder.write(name, text)
    for flag, value in text_options(words[0]):
        for name in files if value in ("FILE", "PATH", "GLOB") and flag != "--output" else ():
            ran = ladder(*words, "--budget", 1, flag, name, code=None)
            assert KEY not in sent(server) + ran.out + ran.err, (flag, name)
    ladder(*words, "--budget", 1, code=None)
    assert server.seen


def test_a_batch_skips_secrets_with_a_note(ladder, server, project):
    ran = ladder("dispatch", "Sum up", "--each", "app", "--json")
    assert "app/notes.txt" in [row["key"] for row in ran.rows] and MARK not in sent(server)
    assert "deploy.txt" in ran.err and "private key" in ran.err


@pytest.mark.parametrize("name", ["app/.env", "app/deploy.txt", "ignored.txt"])
def test_mcp_names_the_file_and_the_flag_that_allows_it(api, ladder, server, project, name):
    ladder.write(".gitignore", "ignored.txt\n")
    ladder.write("ignored.txt", MARK)
    with pytest.raises(LadderError, match=f"{name} may not be sent.*--allow-file"):
        api.delegation(budget=1).delegate("Sum up", files=[name])
    assert server.seen == []
    api.delegation(budget=1, allow_file=name).delegate("Sum up", files=[name])
    assert MARK in sent(server)


@pytest.mark.parametrize("before", ["", "x", "xx"])
def test_a_private_key_is_known_in_base64(ladder, server, before):
    ladder.write("mail/1.eml", base64.b64encode((before + PRIVATE_KEY).encode()))
    assert "private key" in ladder("dispatch", "Sum up", "--each", "mail").err
    assert server.seen == []


def test_mcp_refuses_a_file_of_an_ignored_clone(api, ladder, git):
    ladder.write(".gitignore", "build/\n")
    ladder.write("build/x.txt", MARK)
    git("init", "-q", "build")
    with pytest.raises(LadderError, match="git ignores it"):
        api.delegation(budget=1).delegate("Sum up", files=["build/x.txt"])


def test_mcp_sends_the_template_of_an_env_file(api, server, project):
    api.delegation(budget=1).delegate("Sum up", files=["app/.env.example"])
    assert "PASSWORD=" in sent(server)


@pytest.mark.slow
def test_mcp_will_not_serve_the_home_folder_unasked(ladder):
    assert "--root" in ladder("mcp", "--budget", 1, code=2, cwd=ladder.home).err


def test_a_key_in_a_row_or_an_answer_is_never_printed(ladder, server):
    server.on("small", f"It is {KEY}")
    rows = ladder.batch([{"text": "Go", "note": KEY}])
    first = ladder("dispatch", "{{text}}", "--batch", rows, "--key", "k", "--json")
    views = [("results", "k"), ("results", "k", "--table"), ("show", first.rows[0]["id"]), ("log",)]
    shown = [ladder(*view, *more).out for view in views for more in ((), ("--json",))]
    assert KEY not in "".join([first.out, *shown]) and "It is" in shown[0]
    assert KEY.encode() not in ladder.stored()


@pytest.mark.parametrize("more", [("--limit", 1), ()])
def test_prune_forgets_the_columns_of_rows_that_never_ran_or_were_listed_again(ladder, more):
    rows = ladder.batch({"text": f"Go {n}", "name": f"Secret Person {n}"} for n in range(3))
    for _ in range(2):
        ladder("dispatch", "{{text}}", "--batch", rows, "--key", "k", *more, code=None)
        assert b"Secret Person" in ladder.stored()
        ladder("prune", "--older-than", "0d")
        assert b"Secret Person" not in ladder.stored()
