import pytest
from hypothesis import settings

from tests.support.operator import Operator
from tests.support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def ladder(tmp_path, server):
    return Operator(tmp_path, server.url)


@pytest.fixture
def staged(ladder, server):
    """The result of a dispatch that `fast` got wrong twice. `medium` knows the answer."""
    server.on("small", "Lyon")
    return ladder.ask(code=3)
