import pytest

from ladder.support.redact import Secrets
from tests.support.operator import KEY

SECRET = "s3cr3t" + "Value9" * 5


@pytest.mark.parametrize(
    "text",
    [
        f"the key sk-proj-{SECRET} was refused",
        f"ghp_{SECRET}",
        f"export DB_PASSWORD={SECRET}",
        f"SECRET_KEY_BASE={SECRET} GITHUB_TOKEN_2={SECRET} PGPASS={SECRET}",
        f"STRIPE_KEY='a b {SECRET}'",
        f'{{"client_secret": "{SECRET}"}}',
        f'"{{\\"apiKey\\": \\"{SECRET}\\"}}"',
        f"postgres://app:{SECRET}@db.example/app",
        f"https://api.example/v1?access_token={SECRET}&page=2",
        f"Authorization: Bearer {SECRET}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET}\n-----END RSA PRIVATE KEY-----",
        f"-----BEGIN PRIVATE KEY-----\n{SECRET}",
    ],
)
def test_a_secret_is_scrubbed(text):
    assert SECRET not in Secrets().scrub(text)


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens=100",
        "MAX_TOKENS=9 PASS=3",
        "assert token == 5",
        "a risk-free task-list-for-the-morning",
        "a:b@c",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Secrets().scrub(text) == text


def test_a_cut_never_leaves_half_a_key():
    assert KEY[:12] not in Secrets([KEY]).excerpt("x" * 85 + KEY + "y" * 900, limit=300)


def test_a_key_is_never_stored_and_only_it_is_removed_from_an_accepted_answer(ladder, server):
    server.on("small", f"no {KEY} TOKEN={SECRET}")
    server.on("middle", answer := f"yes {KEY} TOKEN={SECRET}\n")
    words = ("dispatch", "Go", "--check", "tee /dev/stderr | grep -q yes", "--key", "k")
    staged = ladder(*words, "--json", code=3)
    feedback = server.seen[1].prompt.split("[router escalation]")[1]
    bundle = staged.rows[0]["staged"]["id"]
    for text in (staged.out + staged.err, feedback, ladder("show", bundle).out):
        assert KEY not in text and SECRET not in text
    assert ladder("promote", bundle).out == ladder(*words).out == answer.replace(KEY, "[redacted]")
    assert KEY.encode() not in ladder.stored()


def test_a_key_can_come_from_a_file(ladder, server):
    del ladder.env["ACME_API_KEY"]
    (ladder.home / "acme.key").write_bytes(b"\xef\xbb\xbffrom-a-file\r\n")
    ladder.configure(providers={"acme": {"api_key_file": "acme.key"}})
    ladder.ask()
    assert server.seen[0].headers["authorization"] == "Bearer from-a-file"


def test_a_ledgers_password_counts_only_where_it_is_written_as_one():
    secrets = Secrets()
    secrets.withhold_password_of("postgresql://ladder:support@db/ladder")
    assert secrets.has_a_real_key("url: postgres://ladder:support@replica/ladder")
    assert not secrets.has_a_real_key("Write to mailto:support@example.com, or ask support")
