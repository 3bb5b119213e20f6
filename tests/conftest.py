import os
import random
import signal
import subprocess

import pytest
from hypothesis import settings

from ladder import Ladder
from ladder.calibration.coins import COINS
from tests.support.operator import Operator
from tests.support.repository import BROKEN
from tests.support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A suite that is started in the background ignores Ctrl-C, and its children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def no_real_keys():
    """For tests that run in this process. The command gets an environment of its own."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.endswith(("_API_KEY", "_TOKEN")) or name.startswith("LADDER_"):
                patch.delenv(name)
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(autouse=True)
def seeded_coins(request, monkeypatch):
    """A claim may be unlucky, and a test must not be. Started commands keep the system's coins."""
    seeded = random.Random(request.config.getoption("--coins"))
    for name in ("random", "getrandbits", "randbytes"):
        monkeypatch.setattr(COINS, name, getattr(seeded, name))


@pytest.fixture
def server():
    with Server() as running:
        yield running


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Put every ledger on PostgreSQL.")
    parser.addoption("--coins", type=int, default=0, help="The seed of the samples and audits.")


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Postgres

    with Postgres() as running:
        yield running


@pytest.fixture
def ledger_url(request, monkeypatch):
    """None for SQLite."""
    marked = request.node.get_closest_marker
    if marked("sqlite") or not (marked("team") or request.config.getoption("--postgres")):
        yield None
        return
    postgres = request.getfixturevalue("postgres")
    monkeypatch.setenv("LADDER_LEDGER", url := postgres.new_database())
    yield url
    postgres.drop(url)


@pytest.fixture
def ladder(tmp_path, server, ledger_url):
    return Operator(tmp_path, server.url, in_process=True, ledger=ledger_url)


@pytest.fixture
def api(ladder, monkeypatch):
    """A `Ladder` in this process, on the same registry, state and folder as the command."""
    for name in ("ACME_API_KEY", "OTHER_KEY"):
        monkeypatch.setenv(name, ladder.env[name])
    monkeypatch.chdir(ladder.folder)
    with Ladder(ladder.registry, ladder.state) as opened:
        yield opened


@pytest.fixture
def staged(ladder, server):
    """The result of a dispatch that `fast` got wrong twice. `medium` knows the answer."""
    server.on("small", "Lyon")
    return ladder.ask(code=3)


@pytest.fixture
def git(ladder):
    def run(*words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words]
        return subprocess.check_output(command, cwd=ladder.folder, env=ladder.env, text=True)

    run("init", "-q")
    ladder.write("calc.py", BROKEN)
    ladder.write("tests/test_calc.py", "assert add(1, 1) == 2\n")
    ladder.write(".gitignore", ".venv\n")
    run("add", ".")
    run("commit", "-qm", "Start")
    return run
