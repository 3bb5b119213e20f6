"""A beginner's slip gets a message that names the way out, and that way works."""

import json

import pytest

from tests.support.batch_service import use_batches
from tests.support.documents import picture

ADDING = ("dispatch", "Team? {{text}}", "--batch", "in.csv", "--id-column", "id", "--key", "k")


def job_file(ladder, **keys):
    step = {"name": "team", "prompt": "Team? {{text}}"} | keys.pop("step", {})
    keys = {"batch": "in.csv", "id_column": "id", "steps": [step]} | keys
    ladder.write("night.yaml", json.dumps(keys))
    return "run", "night.yaml"


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (("report", "night"), "write --batch night"),
        (("dispatch", "What", "is", "this"), "Put quotes around"),
        (("run", "night"), "Did you mean night.yaml?"),
        (("verify", "out.xlsx"), "ladder verify --table out.xlsx"),
    ],
)
def test_a_refusal_says_what_to_type(ladder, words, remedy):
    job_file(ladder)
    assert remedy in ladder(*words, code=2).err


def test_help_is_a_word_too(ladder):
    assert ladder("help").out == ladder("-h").out
    assert ladder("help", "run").out == ladder("run", "-h").out


def test_a_placeholder_with_no_batch_is_pointed_out(ladder):
    assert "{{text}} is sent as it is typed" in ladder("dispatch", "Team? {{text}}").err
    assert "warning" not in ladder("dispatch", "Explain", stdin="Hello {{name}}").err


def test_a_misspelt_file_to_edit_is_pointed_out(ladder, git):
    words = ("dispatch", "Fix", "--repo", ".", "--check", "true", "--dry-run", "--edit")
    assert "Did you mean calc.py?" in ladder(*words, "calcc.py").err
    assert "Did you mean" not in ladder(*words, "parser.py").err


@pytest.mark.parametrize("is_a_job_file", [False, True])
def test_ids_that_start_again_are_pointed_out_and_the_rows_come_back(ladder, server, is_a_job_file):
    words = job_file(ladder, append=True) if is_a_job_file else (*ADDING, "--append")

    def night(rows):
        ladder.write("in.csv", f"id,text,seen\n{rows}")
        return ladder(*words).err

    night("1,Charged twice,May\n2,Cannot sign in,May\n")
    assert "replaces" not in night("1,Charged twice,June\n")
    assert "this replaces 1 earlier row" in night("1,Blank export,June\n")
    night("1,Charged twice,May\n")
    assert len(server.seen) == 3


@pytest.mark.parametrize("is_a_job_file", [False, True])
def test_rows_that_left_for_want_of_append_come_back_free(ladder, server, is_a_job_file):
    def night(rows, append):
        ladder.write("in.csv", f"id,text\n{rows}")
        flags = (*ADDING, *["--append"] * append)
        return ladder(*(job_file(ladder, append=append) if is_a_job_file else flags)).err

    night("1,A\n2,B\n", append=False)
    assert "send the earlier input again" in night("3,C\n", append=False)
    night("1,A\n2,B\n", append=True)
    rows = ladder.rows("results", "night/team" if is_a_job_file else "k")
    assert (len(rows), len(server.seen)) == (3, 3)


def test_a_job_in_stages_names_no_budget_that_only_one_stage_would_fit(ladder):
    ladder.write("in.csv", "id,text\n1,A\n")
    assert "with a --budget of" in ladder(*job_file(ladder), "--budget", 0, code=None).err
    claimed = job_file(ladder, step={"choices": ["Paris", "Lyon"], "match": 0.9})
    said = ladder(*claimed, "--budget", 0, code=None).err
    assert "with a --budget of" not in said and "ladder run night.yaml --dry-run" in said


def test_promoting_a_jobs_rows_says_to_run_it_again(ladder, server):
    ladder.write("in.csv", "id,text\n1,A\n2,B\n")
    server.on("small", "Lyon")
    ladder(*job_file(ladder, step={"equals": "Paris"}), code=3)
    assert "run it again" in ladder("promote", "--all", "--budget", 9).err


def test_a_job_sent_at_half_price_says_that_its_promotions_can_be_too(ladder, server):
    service = use_batches(ladder, server)
    ladder.configure(policy={"retries_per_tier": 0})
    ladder.write("in.csv", "id,text\n1,A\n")
    words = (*job_file(ladder, step={"equals": "Lyon"}), "--provider-batch")
    assert "a later run sends any retries" in ladder(*words, "--dry-run").out
    ladder(*words, code=3)
    service.end()
    assert "add --provider-batch" in ladder(*words, code=3).err


def test_a_scan_that_no_check_can_judge_says_how_to_accept_it(ladder, server):
    ladder.configure_model("small", accepts=["image"])
    server.on("small", '{"total": 5}')
    ladder.write("scans/a.png", picture("PNG"))
    step = {"name": "sum", "prompt": "Total?", "in_source": ["total"]}
    ladder.write("bills.yaml", json.dumps({"each": "scans", "steps": [step]}))
    for _ in range(2):
        assert "`ladder results bills/sum --table`" in ladder("run", "bills.yaml", code=7).err
    row = ladder.json("results", "bills/sum", "--table", code=None)
    assert "5" in row["ladder_rejected"]
    ladder("verify", row["ladder_id"], "--accept")
    ladder("run", "bills.yaml")
    assert len(server.seen) == 1


def test_practice_says_that_it_leaves_the_teams_ledger_alone(ladder):
    ladder.env["LADDER_LEDGER"] = "postgresql://ladder@127.0.0.1:1/ladder"
    assert "do not use LADDER_LEDGER" in ladder("dispatch", "Hi", "--registry", "practice").err
    assert "do not use LADDER_LEDGER" in ladder("migrate", "--registry", "practice", code=2).err


def test_verify_points_to_the_edits_that_a_run_moved_aside(ladder):
    ladder.write("in.csv", "id,text\n1,A\n")
    ladder(*(words := job_file(ladder, output="out.csv")))
    table = ladder.folder / "out.csv"
    table.write_bytes(table.read_bytes().replace(b"Paris", b"Mine"))
    ladder(*words)
    assert "may be in out.edited-1.csv" in ladder("verify", "--table", "out.csv").err
    ladder("verify", "--table", "out.edited-1.csv")
    assert "may be in" not in ladder("verify", "--table", "out.csv").err


def test_a_report_claims_no_saving_and_no_share_before_any_row_is_done(ladder):
    ladder.write("in.csv", "id,text\n1,A\n")
    ladder(*ADDING, "--choices", "bug,billing", code=3)
    found = ladder.json("report", "--batch", "k")
    assert (found["saving"]["share"], found["shares"]) == (None, [])
    assert "Saved" not in ladder("report", "--batch", "k").out
