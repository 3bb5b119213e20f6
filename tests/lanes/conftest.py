import contextlib
import os
from unittest.mock import Mock, patch

import pytest

from ladder.lanes.driver import CallContext
from ladder.lanes.drivers import Drivers
from ladder.lanes.request import Request
from ladder.provider_registry.load import load
from ladder.support.stop import Stop
from tests.support.operator import KEY


@pytest.fixture
def call(ladder):
    """One request to one lane of the operator's registry, with no ledger around it."""

    def send(name, request=None, **limits):
        with patch.dict(os.environ, ACME_API_KEY=KEY, OTHER_KEY=KEY):
            registry = load(ladder.registry)
        lane = registry.lane_named(name)
        context = CallContext(registry.policy(), Stop(), Mock(), lambda: ladder.home, ladder.state)
        request = request or Request("Hello", None, **{"max_tokens": 100, "timeout": 60} | limits)
        with contextlib.closing(Drivers(registry.secrets)) as drivers:
            return drivers.send(lane, request.fitted(lane), context)

    return send
