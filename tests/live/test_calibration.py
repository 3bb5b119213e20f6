"""The README's job, on the embedded models' own logprobs."""

import subprocess

import pytest

from tests.support.operator import ROOT

pytestmark = pytest.mark.live


def test_the_tickets_example(local):
    script = ["sh", ROOT / "examples/tickets/calibrate.sh", "small"]
    said = subprocess.check_output(script, env=local.env, text=True, stderr=subprocess.STDOUT)
    assert "90% of these 60 answers match those of local/smollm2-360m" in said
    assert local.json("report")["calibrations"][0]["state"] == "holds"
    scores = {x for (x,) in local.sql("SELECT confidence FROM attempts WHERE verdict = 'passed'")}
    assert len(scores) > 10 and all(0 < score <= 1 for score in scores)
