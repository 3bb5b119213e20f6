import contextlib
from dataclasses import replace
from unittest.mock import Mock

import pytest

from ladder.lanes.driver import CallContext
from ladder.lanes.drivers import Drivers
from ladder.lanes.request import Request
from ladder.provider_registry.load import load
from ladder.provider_registry.registry import Key
from ladder.support.stop import Stop
from tests.support.operator import KEY


@pytest.fixture
def call(ladder):
    """One request to one lane of the operator's registry, with no ledger around it."""

    def send(name, request=None, **limits):
        registry = load(ladder.registry)
        lane = replace(registry.lane_named(name), key=Key(KEY))
        context = CallContext(registry.policy(), Stop(), Mock(), lambda: ladder.home, ladder.state)
        request = request or Request("Hello", None, **{"max_tokens": 100, "timeout": 60} | limits)
        with contextlib.closing(Drivers(registry.secrets)) as drivers:
            return drivers.send(lane, request.fitted(lane), context)

    return send
