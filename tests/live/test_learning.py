"""A student with a real embedding model."""

import os
from pathlib import Path

import pytest

from ladder.errors import UsageError
from ladder.jobs.job_file import DEFAULT_MODEL
from ladder.lanes import embeddings
from tests.support.learning_job import LearningJob
from tests.support.nights import truth

pytestmark = pytest.mark.live


def test_the_default_model_is_fetched_once_and_then_needs_no_network(ladder, server):
    from huggingface_hub.constants import HF_HUB_CACHE

    try:
        weights = Path(embeddings.load(DEFAULT_MODEL).identity[0])
    except UsageError as error:
        pytest.skip(str(error))
    ladder.env |= {"HF_HUB_CACHE": os.fspath(HF_HUB_CACHE), "HF_ENDPOINT": server.url}
    ladder.in_process = False
    job = LearningJob(ladder, server, learn=True)
    job.night(60, "--auto-climb")
    assert job.night(60, "--auto-climb") == set()
    assert {seen.path for seen in server.seen} == {"/v1/chat/completions"}
    assert weights.exists() and all(x["answer"] == truth(int(x["key"])) for x in job.results())
