"""What one host may take over from another."""

from ladder.domain.homes import Site
from ladder.domain.jobs import Submission
from ladder.domain.task import BLANK


def test_a_colleagues_setup_goes_when_their_checks_are_replaced():
    theirs = BLANK.changed(cwd="/theirs", repo="/theirs/repo", setup="make", check=("make test",))
    chain = Submission(theirs, "fast").new_chain("registry.yaml", "k")
    chain.home = "ann@cron"
    Site(is_shared=True).give_checks(chain, BLANK.changed(cwd="/ours", contains=("Paris",)))
    task = chain.last_run.task
    assert (task.setup, task.check, task.repo) == (BLANK.setup, (), "/ours/repo")
