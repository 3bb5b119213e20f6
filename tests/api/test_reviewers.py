"""A person judges rows: in a review sheet, and as a claim's reference."""

import pytest

from tests.support.nights import Nights, cheap, number, truth
from tests.support.sheets import Sheet
from tests.support.support_job import SupportJob


@pytest.fixture
def nights(ladder, server):
    nights = Nights(ladder, server)
    ladder.configure(policy={"max_total_attempts": ..., "cost_ceiling_multiple": ...})
    return nights


def test_a_sheet_has_the_guesses_and_takes_back_ticks_and_edits(ladder, server, nights):
    nights.arrive(40, "--min-confidence", 0.9955, code=3)
    sheet = Sheet(ladder, "tickets")
    assert list(sheet.rows[0]) == [
        "ladder_ok",
        "id",
        "text",
        "answer",
        "ladder_why",
        "ladder_id",
        "ladder_version",
    ]
    assert [row["id"].value for row in sheet.rows[:4]] == [0, 10, 20, 30]
    assert all(row["answer"].value == cheap(row["id"].value) for row in sheet.rows)
    assert sheet.rows[0]["ladder_why"].value == "The model was only 40% sure."
    assert (sheet.page.freeze_panes, len(sheet.page.data_validations.dataValidation)) == ("A2", 2)
    sheet.rows[0]["answer"].value, sheet.rows[4]["ladder_ok"].value = " BILLING", "Yes"
    sheet.book.create_sheet("Notes", 0).append(["ask about row 3"])
    staged, ticked = len(ladder.bundles()), sheet.rows[4]["id"].value
    decided = sheet.give_back().rows
    assert [(x["key"], x["answer"]) for x in decided] == [
        ("0", "billing"),
        (str(ticked), truth(ticked)),
    ]
    assert len(ladder.bundles()) == staged - 2 == len(Sheet(ladder, "tickets", "next.xlsx").rows)
    assert sheet.give_back().rows == []


def test_every_bad_cell_is_named_at_once_and_nothing_changes(ladder, nights):
    nights.arrive(30, "--min-confidence", 0.5, code=3)
    sheet = Sheet(ladder, "tickets")
    sheet.rows[0]["answer"].value, sheet.rows[1]["ladder_ok"].value = "bilng", "perhaps"
    sheet.rows[2]["ladder_ok"].value = "yes"
    said = sheet.give_back(code=2).err
    assert ("cell D2" in said, "cell A3" in said, len(ladder.bundles())) == (True, True, 3)


def test_fields_have_dropdowns_and_no_cell_is_a_formula(ladder, server):
    job = SupportJob(ladder, server)
    job.edit(triage={"not_contains": "true"})
    ladder.write("job/tickets.csv", "id,text\n2,=HYPERLINK(1) Ticket 2\n3,Ticket 3\n")
    job.run(code=3)
    sheet = Sheet(ladder, "support")
    (row,) = sheet.rows
    assert (row["answer.team"].value, row["answer.urgent"].value) == ("account", "true")
    assert {cell.data_type for page in sheet.book for cells in page for cell in cells} <= {
        "s",
        "n",
        "inlineStr",
    }
    row["answer.urgent"].value = "No"
    sheet.give_back()
    job.run()
    assert job.column("triage.urgent") == [False, False]


@pytest.mark.parametrize("method", [[], ["--standing"]])
def test_a_person_is_the_reference(ladder, server, nights, method):
    nights.arrive(200)
    words = ("calibrate", "tickets", "--reference", "person", "--match", 0.8, *method)
    assert ladder.json(*words, code=3)["status"] == "incomplete"
    sheet, judged = Sheet(ladder, "tickets"), set()
    ids = [row["id"].value for row in sheet.rows]
    assert ids != sorted(ids) and {row["ladder_why"].value for row in sheet.rows} == {None}
    assert ladder.json(*words, code=3)["status"] == "incomplete"  # silence is no acceptance
    while sheet.rows:
        judged |= sheet.judge(lambda row: truth(row["id"].value))
        ladder(*words, code=None)
        sheet = Sheet(ladder, "tickets")
    (claim,) = nights.claims()
    assert claim["state"] == "holds" and "a reviewer would accept at least 80%" in claim["claim"]
    assert {row["status"] for row in nights.results()} == {"accepted"}
    assert len(judged) < 200 and not nights.asked()


def test_a_person_can_vouch_for_free_text_in_a_job(ladder, server):
    job = SupportJob(ladder, server, rows=150)
    job.edit({"append": True}, reply={"match": 0.8, "reference": "person"})
    job.run(code=3)
    while (sheet := Sheet(ladder, "support")).rows:
        sheet.judge(lambda row: row["answer"].value)
        job.run(code=None)
    assert "a reviewer would accept" in job.result["steps"][1]["claim"]
    assert job.result["statuses"] == {"accepted": 150}


@pytest.mark.parametrize("method", [[], ["--standing"]])
@pytest.mark.parametrize("is_claimed_first", [False, True])
def test_ticks_that_are_taken_back_count_as_mismatches(
    ladder, server, nights, method, is_claimed_first
):
    server.on("small", lambda seen: truth(number(seen) + 1))
    nights.arrive(200)
    words = ("calibrate", "tickets", "--reference", "person", "--match", 0.8, *method)
    ladder(*words, code=3)
    ticked = Sheet(ladder, "tickets", "ticked.xlsx")
    ticked.judge(lambda row: row["answer"].value)
    if is_claimed_first:
        ladder(*words, code=None)
    ticked.judge(lambda row: truth(row["id"].value))
    ladder.age(40 * is_claimed_first)
    ladder("prune", "--older-than", "30d")
    assert nights.claims(since="all")[0]["state"] != "holds"
    ladder(*words, code=3)
    while (sheet := Sheet(ladder, "tickets")).rows:
        sheet.judge(lambda row: truth(row["id"].value))
        ladder(*words, code=None)
    assert nights.claims()[0]["state"] == "holds"
    assert ladder.sql("SELECT count(*) FROM claim_rows WHERE matched") == [(0,)]
    # Far below the claim's 160, which an unlucky draw may miss.
    assert sum(row["answer"] == truth(int(row["key"])) for row in nights.results()) >= 100
