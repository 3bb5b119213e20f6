"""The promise, on the pure procedure."""

import math
import random

import pytest

from ladder.calibration import one_sample
from ladder.calibration.one_sample import Target

ROWS, DRAWS = 600, 3000
SCORES = {
    "useful": lambda wrong, chance: chance.random() - 0.5 * wrong,
    "useless": lambda wrong, chance: chance.random(),
    "reversed": lambda wrong, chance: chance.random() + wrong,
    "tied": lambda wrong, chance: 0,
}


@pytest.mark.parametrize("signal", SCORES)
@pytest.mark.parametrize("wrong_rows", [66, 150])
@pytest.mark.slow
def test_the_promise_is_broken_no_more_often_than_allowed(signal, wrong_rows):
    chance, target = random.Random(1), Target(0.9, 0.95)
    wrong = [at < wrong_rows for at in range(ROWS)]  # sorted input
    scores = [SCORES[signal](each, chance) for each in wrong]
    order = one_sample.ranking(scores, list(map(str, range(ROWS))), b"seed")
    bad = {rank for rank, at in enumerate(order) if wrong[at]}
    size, broken, kept = one_sample.sample_size(ROWS, target), 0, 0
    for _ in range(DRAWS):
        sample = one_sample.draw(ROWS, size, chance)
        cut = one_sample.cut(ROWS, size, bad & sample, target)
        broken += sum(rank < cut for rank in bad - sample) > 60
        kept += cut
    assert broken / DRAWS <= 0.05 + 3 * math.sqrt(0.05 * 0.95 / DRAWS)
    assert kept / DRAWS > 20  # keeping nothing would break no promise either


@pytest.mark.parametrize("rows", [60, 200, 1000])
def test_k_is_the_largest_that_the_exact_distribution_allows(rows):
    target = Target(0.9, 0.95)
    size = one_sample.sample_size(rows, target)

    def risk(k):
        bad = rows // 10 + k + 1
        ways = sum(math.comb(bad, x) * math.comb(rows - bad, size - x) for x in range(k + 1))
        return ways / math.comb(rows, size)

    k = one_sample.tolerated(rows, size, target)
    assert risk(k) <= 0.05 < risk(k + 1)


def test_sizes_and_the_risks_of_several_targets():
    target = Target(0.95, 0.95)
    assert [one_sample.sample_size(rows, target) for rows in (1000, 10_000)] == [245, 793]
    assert one_sample.cut(20, 10, [], target) == 0
    assert one_sample.claimed_confidence([target, Target(0.9, 0.99)]) == 0.94
