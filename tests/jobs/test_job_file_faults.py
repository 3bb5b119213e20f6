"""A mistake in a job file is found before any money is spent, and named with its line."""

import json

import jsonschema
import pytest
import yaml

from ladder.jobs.starters import KINDS, SCHEMA
from tests.docs import job_schema
from tests.support.operator import ROOT
from tests.support.support_job import SupportJob

JOB = """\
batch: tickets.csv
steps:
  - name: triage
    prompt: "Classify: {{text}}"
    schema: triage.json
  - name: reply
    where: {triage.team: [billing]}
    prompt: "Reply as {{triage.team}}: {{text}}"
    not_contains: refund
output: out.csv
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("not_contains", "not_contain", 9, "Did you mean 'not_contains'"),
        ("output:", "outptu:", 10, "Did you mean 'output'"),
        ("output: out.csv", "budget: 5", 10, "only as a flag"),
        ("not_contains: refund", "auto-climb: true", 9, "only as a flag"),
        ("not_contains: refund", "key: mine", 9, "for the whole job"),
        ("output: out.csv", "choices: a,b", 10, "belongs in a step"),
        ("output: out.csv", "output: out.txt", 10, "should end in"),
        ("Classify: {{text}}", "Classify: {{reply}}", 4, "has not run by then"),
        ("as {{triage.team}}", "as {{triag.team}}", 8, "Did you mean 'triage'"),
        ("as {{triage.team}}", "as {{triage.teem}}", 8, "Did you mean 'team'"),
        ("as {{triage.team}}", "as {{txet}}", 8, "Did you mean 'text'"),
        ("as {{triage.team}}", "as {{item}}", 8, "needs `for_each`"),
        ("[billing]", "[biling]", 7, "Did you mean 'billing'"),
        ("[billing]", "{no: [bug]}", 7, "{not: [values]}"),
        ("{triage.team: [billing]}", "", 7, "has no value"),
        ("{triage.team:", "{triage:", 7, "Name a field"),
        ("{triage.team:", "{teem:", 7, "has no column teem"),
        ("{triage.team:", "{later.team:", 7, "no earlier step later"),
        ("not_contains: refund", "for_each: triage.urgent", 9, "needs a list"),
        ("not_contains: refund", "check: grep {{triage.team}}", 9, "never goes into a command"),
        ("not_contains: refund", "check: python gone.py", 6, "no file gone.py"),
        ("not_contains: refund", "regex: '('", 6, "regex"),
        ("not_contains: refund", "match: 95", 9, "write 0.95"),
        ("not_contains: refund", "reference: heavy", 9, "Add `match`"),
        ("not_contains: refund", "prompt: again", 9, "given twice"),
        ("name: reply", "name: Triage", 6, "also an earlier step's"),
        ("name: reply", "name: a.b", 6, "one word"),
        ("triage.json", "gone.json", 5, "gone.json"),
        ("tickets.csv", "gone.csv", 1, "gone.csv"),
        ("output: out.csv", "id_column: number", 10, "no column"),
    ],
)
def test_a_mistake_is_named_with_its_line(ladder, server, old, new, line, message):
    SupportJob(ladder, server)
    ladder.write("job/support.yaml", JOB.replace(old, new))
    said = ladder("run", "job/support.yaml", code=2).err
    assert f"job/support.yaml: line {line}: " in said and message in said, said
    assert (server.seen, ladder.state.exists()) == ([], False)


def test_the_output_may_not_be_the_input(ladder, server):
    SupportJob(ladder, server).edit({"output": "tickets.csv"})
    assert "overwrite the input" in ladder("run", "job/support.yaml", code=2).err


def test_a_fault_in_the_last_row_of_the_last_step_comes_first(ladder, server):
    job = SupportJob(ladder, server)
    rows = [{"id": 1, "text": "Ticket 0", "name": "Ann"}, {"id": 2, "text": "Ticket 3"}]
    ladder.batch(rows, "job/rows.jsonl")
    job.edit({"batch": "rows.jsonl"}, reply={"prompt": "Dear {{name}}"})
    assert "line 2 has no column name" in ladder("run", "job/support.yaml", code=2).err
    assert server.seen == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_starter_runs_and_is_never_written_over(ladder, kind):
    written = ladder.json("new", "jobs/mine", "--kind", kind)
    assert ladder.json("run", written["job"], "--dry-run")["steps"][0]["to_run"] >= 3
    assert "is there already" in ladder("new", "jobs/mine", "--kind", kind, code=2).err


def test_the_schema_is_current_and_fits_every_job_file():
    assert SCHEMA.read_text() == job_schema.text(), "run `make docs`"
    validator = jsonschema.Draft7Validator(json.loads(SCHEMA.read_text()))
    files = [*SCHEMA.parent.glob("*/*.yaml"), *(ROOT / "examples").glob("*/*.yaml")]
    jobs = [job for job in (yaml.safe_load(x.read_text()) for x in files) if "steps" in job]
    assert len(jobs) > len(KINDS)
    for job in (yaml.safe_load(JOB), *jobs):
        validator.validate(job)
    assert not validator.is_valid(yaml.safe_load(JOB.replace("where", "were")))
