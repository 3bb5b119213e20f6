import os
import subprocess
import sys
from importlib.util import find_spec

import pytest


@pytest.fixture(scope="session")
def models():
    """The folders of the two small models, downloaded if need be."""
    if not (find_spec("mistralrs") and find_spec("huggingface_hub")):
        pytest.skip("the `local` extra is not installed")
    folders = {}
    for size in ("135M", "360M"):
        name = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
        fetch = [sys.executable, "-m", "ladder.lanes.local_worker", "fetch", name]
        fetched = subprocess.run(fetch, capture_output=True, text=True)
        if fetched.returncode:
            pytest.skip(f"{name} cannot be had: {fetched.stdout.strip()}")
        folders[size] = fetched.stdout.splitlines()[-1]
    return folders


@pytest.fixture
def local(ladder, models):
    """An operator on the ready-made local ladder, who shares this user's model cache."""
    from huggingface_hub.constants import HF_HUB_CACHE

    ladder.env |= {"LADDER_REGISTRY": "local", "HF_HUB_CACHE": os.fspath(HF_HUB_CACHE)}
    ladder.forks = False
    return ladder
