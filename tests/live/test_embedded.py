"""Real chains on the embedded lane. What a model says is its own affair; the checks decide."""

import json
import shutil

import pytest

from tests.support.operator import ROOT

pytestmark = pytest.mark.live
STEADY = ("--temperature", 0, "--max-tokens", 100)


def test_stdout_has_the_answer_and_none_of_the_runtimes_logs(local):
    ran = local("dispatch", "What is the capital of France?", "--contains", "Paris", *STEADY)
    assert ran.out == local("show", local.json("log")["id"], "--answer").out
    assert "Paris" in ran.out and ran.out.count("\n") == 1


def test_a_schema_is_enforced_natively(local):
    shutil.copytree(ROOT / "examples/nightly", local.folder, dirs_exist_ok=True)
    words = ("-f", "invoices/1001.txt", "--schema", "invoice.schema.json", *STEADY)
    result = local.json("dispatch", "Extract the invoice.", *words)
    assert json.loads(result["answer"]).keys() == {"number", "net", "tax", "total"}


def test_a_deadline_stops_a_model(local):
    result = local.json("dispatch", "Write a long story.", "--timeout", 0.05, code=3)
    assert [call["outcome"] for call in result["calls"]] == ["timeout", "timeout"]


def test_a_folder_that_is_no_model_falls_back_to_one_that_is(ladder, models):
    ladder.configure(providers={name: {"protocol": "local"} for name in ("acme", "other")})
    ladder.configure_model("small", api_name="./work")
    ladder.configure_model("mini", api_name=models["135M"])
    result = ladder.json("dispatch", "What is the capital of France?", *STEADY)
    assert [call["outcome"] for call in result["calls"]] == ["lane_down", "answered"]
