import pytest

from tests.stress import trials
from tests.stress.mixtures import random_commands
from tests.support.operator import finish


@pytest.mark.slow
def test_racing_promotions(ladder, server):
    assert trials.racing_promotions(ladder, server, 2, 4).endswith("2 ran, 0 twice")


@pytest.mark.slow
def test_random_kills(ladder, server):
    assert trials.random_kills(ladder, server, 8).startswith("8 kills: 0 of")


@pytest.mark.slow
def test_batch_kills(ladder, server):
    assert ": 0 of" in trials.batch_kills(ladder, server, 4)


@pytest.mark.slow
def test_nightly_kills(ladder, server):
    assert "coins was lost or drawn twice" in trials.nightly_kills(ladder, server, 6)


@pytest.mark.slow
def test_a_crowded_budget(ladder, server):
    assert trials.crowded_budget(ladder, server, 8).endswith("$0.00406 billed")


@pytest.mark.slow
def test_first_use_by_many(ladder, server):
    ladder.in_process = False
    assert trials.first_use(ladder, server, 6, 6).endswith("6 recorded")


@pytest.mark.slow
def test_overlapping_batches_pay_for_each_task_once(ladder, server):
    tasks = ladder.batch({"prompt": f"Task {n}"} for n in range(200))
    running = [ladder.start("dispatch", "--batch", tasks, "--key", "b") for _ in range(3)]
    assert {finish(each).code for each in running} <= {0, 3}
    assert len({seen.prompt for seen in server.seen}) == len(server.seen) == 200


@pytest.mark.slow
def test_random_commands(ladder, server):
    random_commands(ladder, server, 30)


@pytest.mark.slow
def test_provider_batch_kills(ladder, server):
    assert "billed twice, 0 lost" in trials.provider_batch_kills(ladder, server, 8)
