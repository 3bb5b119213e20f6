"""`make demo`, on the embedded models' own logprobs."""

import subprocess

import pytest

from tests.support.documents import sheet
from tests.support.operator import ROOT

pytestmark = pytest.mark.live


def test_the_demo(local):
    script = ["sh", ROOT / "examples/demo.sh", local.home]
    said = subprocess.check_output(script, env=local.env, text=True, stderr=subprocess.STDOUT)
    assert "not accepted on tiny" in said and "\naccepted on small" in said
    assert "90% of these 60 answers match those of local/smollm2-360m" in said
    assert len(sheet(local.home / "labelled.xlsx")) == 60
    assert local.json("report")["calibrations"][0]["state"] == "holds"
    scores = {x for (x,) in local.sql("SELECT confidence FROM attempts WHERE confidence > 0")}
    assert len(scores) > 10 and max(scores) <= 1
