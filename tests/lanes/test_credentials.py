"""Tokens that expire, and registries that take their addresses from variables."""

import pytest

from tests.support.batch_service import use_batches
from tests.support.operator import KEY
from tests.support.server import error

PRINT = "echo x >> runs; cat token"


def token(number):
    return f"{KEY}-issue-{number}"


@pytest.fixture
def by_command(ladder):
    ladder.configure(routing={"tier_map": {"fast": {"fallback": ...}}})
    (ladder.home / "token").write_text(token(0))

    def configure(**keys):
        ladder.configure(providers={"acme": {"api_key_env": ..., **keys}})
        return lambda: len((ladder.home / "runs").read_text().split())

    return configure


@pytest.mark.parametrize("source", [{"api_key_command": PRINT}, {"api_key_file": "token"}])
def test_a_batch_survives_three_changes_of_token(ladder, server, by_command, source):
    runs, state = by_command(**source), {"answers": 0, "token": 0}

    def answer(seen):
        with server.turn:
            if seen.headers["authorization"] != f"Bearer {token(state['token'])}":
                return error(401, f"{seen.headers['authorization']} has expired")
            state["answers"] += 1
            if state["answers"] % 30 == 0:
                state["token"] += 1
                (ladder.home / "new").write_text(token(state["token"]))
                (ladder.home / "new").replace(ladder.home / "token")
            return f"Paris, says {seen.headers['authorization']}"

    server.on("small", answer)
    ran = ladder("dispatch", "--batch", ladder.batch({"prompt": f"Go {n}"} for n in range(100)))
    assert state == {"answers": 100, "token": 3} and len(ran.out.splitlines()) == 100
    assert b"-issue-" not in ladder.stored() and "-issue-" not in ran.out + ran.err
    assert "api_key_file" in source or runs() == 4


def test_a_command_runs_when_it_is_needed_and_again_when_its_token_is_old(ladder, by_command):
    runs = by_command(api_key_command=PRINT, api_key_ttl_s=0.000001)
    ladder("dispatch", "Go", "--dry-run")
    assert not (ladder.home / "runs").exists()
    ladder("dispatch", "--batch", ladder.batch([{"prompt": "a"}, {"prompt": "b"}]))
    assert runs() >= 2


@pytest.mark.parametrize(
    ("command", "said"),
    [("echo Log in >&2; exit 3", "exited 3: Log in"), ("sleep 60", "stopped"), ("true", "empty")],
)
def test_a_command_that_fails_or_hangs(ladder, server, by_command, command, said):
    by_command(api_key_command=command)
    result = ladder.ask("--timeout", 0.5, code=5)
    assert (result["failure_class"], result["cost_usd"], server.seen) == ("auth_rejected", 0, [])
    assert said in result["reasons"][0]


def test_a_new_token_is_the_same_account(ladder, server, by_command):
    by_command(api_key_command=PRINT)
    service = use_batches(ladder, server)
    service.fail("POST /batches", acts=True)
    ladder("dispatch", "--batch", ladder.batch([{"prompt": "Go"}]), "--provider-batch", code=3)
    (ladder.home / "token").write_text(token(1))
    service.end()
    assert ladder.json("collect")["answer"] == "Paris"
    server.on("small", 402)
    ladder.ask(code=3)
    (ladder.home / "token").write_text(token(2))
    assert ladder.json("lanes", "small")["lanes"][0]["state"] == "cooling"


def test_variables_fill_the_address_and_the_headers(ladder, server, by_command):
    by_command(base_url="${GATEWAY}/v1", extra_headers={"x-team-key": "id ${TEAM}"})
    ladder("validate-ladder")
    assert "GATEWAY is not set" in ladder.ask(code=5)["reasons"][0]
    ladder.env |= {"GATEWAY": server.url, "TEAM": "a-team-secret"}
    server.on("small", "Paris a-team-secret")
    ladder("dispatch", "Go", "--check", 'test -z "$TEAM"')
    assert server.seen[0].headers["x-team-key"] == "id a-team-secret"
    assert b"a-team-secret" not in ladder.stored()


def test_a_misspelt_key_is_named(ladder, by_command):
    by_command(api_key_fiel="token")
    assert "api_key_fiel" in ladder("dispatch", "Go", code=5).err


def test_rows_that_a_wrong_key_halted_resume_once_it_is_mended(ladder, server):
    server.on("small", lambda seen: "Paris" if "mended" in str(seen.headers) else error(400))
    words = ("dispatch", "--batch", ladder.batch([{"prompt": "Go"}]), "--key", "k")
    for _ in range(2):
        ladder(*words, code=7)
    ladder.env["ACME_API_KEY"] = "a-mended-key"
    assert ladder.json(*words, "--dry-run")["to_run"] == 1
    assert (ladder.json(*words)["answer"], len(server.seen)) == ("Paris", 2)
