"""What a person decided in a job, when its steps, its tables and `prune` move around that."""

import pytest

from tests.jobs.test_job_files import edited
from tests.support.support_job import SupportJob, answer


@pytest.fixture
def job(ladder, server):
    job = SupportJob(ladder, server, rows=3)
    job.run()
    return job


def test_a_reply_from_a_table_with_the_old_team_is_not_given_to_the_new_one(job, ladder):
    reply = edited(ladder, "support", {0: {"reply": "Billing will help"}}, "reply.csv")
    ladder("verify", "--table", edited(ladder, "support", {0: {"triage.team": "account"}}))
    ladder("verify", "--table", reply)
    assert job.run() == ["Reply to this account ticket: Ticket 0"]
    job.move(0, "billing")
    assert (job.run(), job.column("reply")[0]) == ([], "Billing will help")


@pytest.mark.parametrize("earlier", [None, "Billing will help"])
def test_each_team_keeps_the_reply_that_was_written_for_it(job, ladder, earlier):
    if earlier:
        ladder("verify", "--table", edited(ladder, "support", {0: {"reply": earlier}}))
    before, both = job.column("reply")[0], {"triage.team": "account", "reply": "Mine"}
    ladder("verify", "--table", table := edited(ladder, "support", {0: both}))
    assert "no new correction" in ladder("verify", "--table", table).err
    assert job.run() == []
    for team, reply in [("billing", before), ("account", "Mine")] * 2:
        job.move(0, team)
        job.run()
        assert job.column("reply")[0] == reply


def test_a_reply_to_a_ticket_that_has_changed_since_is_set_aside(job, ladder):
    reply = edited(ladder, "support", {0: {"reply": "About your invoice"}})
    ladder.write("job/tickets.csv", "id,text\n0,Ticket 3\n")
    job.run("--step", "triage")
    ladder("verify", "--table", reply)
    assert job.run() == ["Reply to this billing ticket: Ticket 3"]


def test_a_team_and_a_reply_that_are_corrected_together_outlast_a_step_between(job, ladder):
    triage, reply = job.steps.values()
    job.steps = {"triage": triage, "note": {"prompt": "Note {{triage.team}}"}, "reply": reply}
    job.edit()
    job.run()
    both = {0: {"triage.team": "account", "reply": "Mine"}}
    ladder("verify", "--table", edited(ladder, "support", both))
    assert (job.run(), job.column("reply")[0]) == (["Note account"], "Mine")


def rename(job, **changes):
    job.steps = {"sort": job.steps["triage"] | changes}
    job.edit()


def test_a_renamed_step_keeps_its_answers_and_corrections(job, ladder):
    job.move(0, "bug")
    exported = edited(ladder, "support", {1: {"triage.team": "account"}})
    rename(job)
    assert job.run() == []
    ladder("verify", "--table", exported)
    assert job.column("sort.team") == ["bug", "account", "account"]


def test_steps_that_swap_their_names_keep_their_own_corrections(job):
    job.correct("reply", 0, "Mine")
    triage, reply = job.steps.values()
    prompt = reply["prompt"].replace("triage", "reply")
    later = reply | {"prompt": prompt, "where": {"reply.team": ["billing", "account"]}}
    job.steps = {"reply": triage, "triage": later}
    job.edit()
    assert (job.run(), job.column("triage")[0], job.column("reply.team")[0]) == (
        [],
        "Mine",
        "billing",
    )


def test_a_step_that_copies_anothers_prompt_takes_nothing_from_it(job):
    job.move(0, "bug")
    job.steps = {"copy": job.steps["triage"], **job.steps}
    job.edit()
    job.run()
    assert (job.column("copy.team")[0], job.column("triage.team")[0]) == ("billing", "bug")


def test_a_dry_run_warns_of_decisions_that_a_replaced_step_would_leave_behind(job, ladder):
    job.move(0, "bug")
    rename(job, prompt="Classify again: {{text}}")
    assert "a person has decided 1 row" in ladder("run", "job/support.yaml", "--dry-run").err


def test_prune_keeps_the_answers_that_an_unfinished_row_needs(job, ladder, server):
    job.tickets([0, 1, 2, 3])
    job.run("--step", "triage")
    ladder.age(40)
    assert ladder.json("prune", "--older-than", "30d")["chains"] == 5
    assert job.run() == ["Reply to this billing ticket: Ticket 3"]


def test_a_new_step_says_that_what_it_needs_was_pruned(job, ladder):
    ladder.age(40)
    ladder("prune", "--older-than", "30d")
    assert "cannot ask" not in ladder("run", "job/support.yaml").err
    job.edit(note={"prompt": "Note {{triage.team}}"})
    assert "note cannot ask about 3 rows" in ladder("run", "job/support.yaml").err


def test_a_corrected_label_outlasts_prune(job, ladder, server):
    server.on("small", lambda seen: "bug" if "Team" in seen.prompt else answer(seen))
    job.edit(team={"prompt": "Team? {{text}}", "choices": ["bug", "billing"]})
    job.run()
    job.correct("team", 1, "billing")
    ladder.age(40)
    ladder("prune", "--older-than", "30d")
    assert (job.run(), job.column("team")) == ([], [None, "billing", None])


def test_input_columns_that_look_like_a_steps_are_left_alone(job, ladder):
    ladder.write("job/tickets.csv", "id,text,order.id,order.status\n0,Ticket 0,A7,pending\n")
    job.run()
    ladder("verify", "--table", edited(ladder, "support", {0: {"reply": "Mine"}}))
    assert job.column("reply") == ["Mine"]


def test_a_row_is_found_by_its_jobs_key_and_one_that_has_not_run_is_no_id(job, ladder):
    assert ladder.json("show", 1, "--batch", "support")["status"] == "accepted"
    assert "support/reply" in ladder("show", 0, "--batch", "support", code=2).err
    start = ladder.rows("results", "support/triage")[0]["id"][:3]
    rows = ladder.batch([{"key": "first", "prompt": "A"}, {"key": start, "prompt": "B"}])
    ladder("dispatch", "--batch", rows, "--key", "k", "--limit", 1, code=3)
    assert "has not run" in ladder("verify", start, "--accept", code=2).err


def test_a_run_gives_the_claim_of_its_first_rows_beside_the_standing_one(job):
    job.tickets(range(100))
    job.edit(triage={"match": 0.8})
    job.run("--budget", 9, "--auto-climb")
    job.tickets(range(103))
    job.run("--budget", 9, "--auto-climb")
    step = job.result["steps"][0]
    assert "the 3 answers" in step["claim"] and "the 100 answers calibrated" in step["remarks"][0]
    assert not [x for x in step["remarks"] if x.startswith("staged")]


@pytest.mark.parametrize("is_taken_in", [False, True])
def test_a_run_says_so_if_an_edited_output_has_not_been_taken_in(job, ladder, is_taken_in):
    job.edit({"output": "out.csv"})
    job.run()
    table = edited(ladder, "support", {0: {"reply": "Mine"}}, "job/out.csv")
    if is_taken_in:
        ladder("verify", "--table", table)
    said = ladder("run", "job/support.yaml").err
    assert "out.edited-1.csv" in said and ("verify --table" in said) != is_taken_in


def test_a_batchs_key_does_not_hide_an_id_that_starts_with_it(ladder):
    single = ladder.json("dispatch", "Go")["id"]
    for key in (single[:6], "nightly"):
        ladder("dispatch", "--batch", ladder.batch([{"prompt": "A"}]), "--key", key)
    assert ladder.json("show", single[:6])["id"] == single
    assert "ladder results nightly" in ladder("show", "nightly", code=2).err
