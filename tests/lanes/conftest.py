import threading
from dataclasses import replace

import pytest

from ladder.lanes.caller import Caller
from ladder.lanes.messages import Request
from ladder.provider_registry.load import load
from ladder.provider_registry.registry import Key
from tests.support.operator import KEY


@pytest.fixture
def call(ladder):
    """One request to one lane of the operator's registry, with no ledger around it."""

    def send(name, request=None, **limits):
        registry = load(ladder.registry)
        lane = replace(registry.lane_named(name), key=Key(KEY))
        caller = Caller(registry.secrets, threading.Event(), print, lambda: ladder.home)
        request = request or Request("Hello", None, **{"max_tokens": 100, "timeout": 60} | limits)
        return caller.call(lane, request.fitted(lane), registry.policy())

    return send
