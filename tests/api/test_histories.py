"""Whatever is done to one key, in any order, the promises hold after each step."""

import pytest

from tests.stress.histories import dry_runs_agree, random_history


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_no_correction_is_lost_nothing_is_bought_twice_and_claims_are_true(ladder, server, seed):
    assert random_history(ladder, server, 30, seed).endswith("the promises held after each")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_dry_run_refuses_and_picks_as_the_real_command_does(ladder, server, seed):
    assert "every command" in dry_runs_agree(ladder, server, 60, seed)
