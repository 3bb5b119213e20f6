import os
import subprocess
import sys
from importlib.util import find_spec

import pytest


def downloaded(model):
    if not (find_spec("mistralrs") and find_spec("huggingface_hub")):
        pytest.skip("the `local` extra is not installed")
    name = f"HuggingFaceTB/{model}-Instruct"
    fetch = [sys.executable, "-m", "ladder.lanes.local_worker", "fetch", name]
    fetched = subprocess.run(fetch, capture_output=True, text=True)
    if fetched.returncode:
        pytest.skip(f"{name} cannot be had: {fetched.stdout.strip()}")
    return fetched.stdout.splitlines()[-1]


@pytest.fixture(scope="session")
def models():
    """The folders of the two small models."""
    return {size: downloaded(f"SmolLM2-{size}") for size in ("135M", "360M")}


@pytest.fixture(scope="session")
def vision_model():
    return downloaded("SmolVLM-256M")


@pytest.fixture
def local(ladder, models):
    """An operator on the ready-made local ladder, who shares this user's model cache."""
    from huggingface_hub.constants import HF_HUB_CACHE

    ladder.env |= {"LADDER_REGISTRY": "local", "HF_HUB_CACHE": os.fspath(HF_HUB_CACHE)}
    ladder.in_process = False
    return ladder
