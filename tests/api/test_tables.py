import csv
import io
import json

import openpyxl
import pytest

from tests.support.documents import edit_cell, sheet
from tests.support.server import Answer

SCHEMA = {
    "type": "object",
    "properties": {"code": {"type": "string"}, "total": {"type": "number", "minimum": 0}},
    "required": ["code", "total"],
}
GOOD = '{"code": "0042", "total": 1200.5}'


@pytest.fixture
def table(ladder, server):
    """Two rows were accepted, one is staged and one has not run."""
    server.on("small", lambda seen: "no idea" if "hard" in seen.prompt else GOOD)
    server.on("middle", GOOD)
    rows = ladder.write("in.csv", "id,text\n007,=1+1\n008,b\n009,hard\n010,d\n")
    words = ("--batch", rows, "--id-column", "id", "--schema", json.dumps(SCHEMA), "--limit", 3)
    assert (
        "stdout leaves out 2 rows"
        in ladder("dispatch", "{{text}}", *words, "--key", "k", code=3).err
    )
    ladder("results", "k", "--table", "-o", "t.xlsx")
    return ladder.folder / "t.xlsx"


def totals(ladder):
    return [row["answer.total"] for row in ladder.rows("results", "k", "--table")]


def test_a_row_for_every_input_row(ladder, table):
    shown = ("id", "answer.code", "ladder_status", "ladder_by", "ladder_rejected")
    assert [[row[name] for name in shown] for row in sheet(table)] == [
        ["007", "0042", "accepted", "check", None],
        ["008", "0042", "accepted", "check", None],
        ["009", None, "staged", None, "no idea"],
        ["010", None, "pending", None, None],
    ]
    assert openpyxl.load_workbook(table).active["B2"].data_type == "s"
    assert ladder("results", "k", "--table").out.splitlines()[1].startswith('"007","\'=1+1"')


def test_a_small_cost_is_written_without_an_exponent(ladder, server):
    server.on("small", Answer("Paris", cost=0.00006))
    ladder("dispatch", "--batch", ladder.batch([{"prompt": "Go"}]), "--key", "k")
    assert ",0.00006," in ladder("results", "k", "--table").out


@pytest.mark.slow
def test_a_staged_row_is_filled_in_and_the_receipt_keeps_both(ladder, table):
    edit_cell(table, 2, "answer.code", "0099")
    edit_cell(table, 2, "answer.total", 5)
    result = ladder.json("verify", "--table", table)
    assert (json.loads(result["answer"]), ladder.bundles()) == ({"code": "0099", "total": 5}, [])
    receipt = ladder("show", result["id"]).out
    assert "no idea" in receipt and "the operator's own answer, from t.xlsx" in receipt
    assert ladder.rows("verify", "--table", table) == []


@pytest.mark.slow
def test_one_bad_cell_changes_nothing(ladder, table):
    edit_cell(table, 0, "answer.total", 7)
    edit_cell(table, 1, "answer.total", -7)
    assert (
        "row 3: cell D3 (answer.total): the answer does not fit"
        in ladder("verify", "--table", table, code=2).err
    )
    assert totals(ladder)[:2] == [1200.5, 1200.5]


@pytest.mark.slow
def test_a_later_promotion_is_never_undone(ladder, table):
    ladder("promote", *ladder.bundles())
    assert ladder.rows("verify", "--table", table) == []
    edit_cell(table, 2, "answer.total", 5)
    edit_cell(table, 2, "answer.code", "A")
    assert "changed since the export" in ladder("verify", "--table", table, code=2).err
    assert totals(ladder)[2] == 1200.5


@pytest.mark.parametrize(("typed", "read"), [("99,5", 99.5), ("1.234,50", 1234.5), ("1,234", None)])
def test_a_csv_that_a_european_spreadsheet_saved(ladder, table, typed, read):
    rows = list(csv.DictReader(io.StringIO(ladder("results", "k", "--table").out[1:])))
    rows[0] |= {"answer.code": "42", "answer.total": "1200,5"}
    rows[1] |= {"answer.total": typed}
    with (saved := ladder.folder / "t.csv").open("w") as file:
        file.write("Checked in December\r\n")
        writer = csv.DictWriter(file, list(rows[0])[::-1], delimiter=";")
        writer.writeheader()
        writer.writerows(rows[::-1])
    said = ladder("verify", "--table", saved, code=0 if read else 2).err
    assert ("decision on 1 answer" if read else "could be 1.234 or 1234") in said
    assert totals(ladder)[:2] == [1200.5, read or 1200.5]


def test_set_takes_only_a_label(ladder, server):
    result = ladder.json("dispatch", "Team?", "--choices", "bug,billing", "-o", "out", code=3)
    assert ladder.json("queue")["bundles"][0]["rejected"] == "Paris"
    assert "not one of" in ladder("verify", result["id"], "--set", "sales", code=2).err
    assert ladder("verify", result["id"], "--set", "Billing").out == "billing\n"
    assert (ladder.folder / "out").read_text() == "billing"


@pytest.mark.slow
def test_after_ten_rows_the_likely_cost_is_near_the_bill(ladder, server):
    server.on("small", Answer("Paris", tokens=(40, 3)))
    server.on("middle", Answer("Lyon", tokens=(40, 3)))
    rows = ladder.batch({"n": n} for n in range(100))
    words = ("dispatch", "City {{n}}?", "--batch", rows, "--key", "k", "--contains", "Lyon")
    ladder(*words, "--limit", 10, code=3)
    likely = ladder.json(*words, "--dry-run")["likely_cost_usd"]
    bill = sum(row["cost_usd"] for row in ladder.rows(*words, code=3)[10:])
    assert bill / 2 < likely < bill * 2

    plan = ladder.json("promote", "--all", "--dry-run", "--max-tokens", 20)
    assert plan["max_cost_usd"] < ladder.json("queue")["max_cost_usd"]
    promoted = ladder.rows("promote", "--all", "--budget", 9, "--max-tokens", 20)
    bill = sum(row["cost_usd"] for row in promoted)
    assert bill / 2 < plan["likely_cost_usd"] < bill * 2
    assert server.seen[-1].body["max_tokens"] == 20


def test_over_budget_names_the_output_cap(ladder):
    assert "output cap of 1,000 tokens" in ladder.ask("--budget", 0.001, code=6)["reasons"][0]


def test_a_report_on_one_batch(ladder, table):
    ladder.ask(code=3)
    report = ladder.json("report", "--batch", "k", "--html", "r.html", "--samples", 5)
    assert (report["total"]["tasks"], report["waiting"]["staged"]) == (3, 1)
    page = (ladder.folder / "r.html").read_text()
    assert page.index("heavy alone") < page.index("the answer is not JSON") < page.index("=1+1")


def test_a_misread_separator_can_be_corrected(ladder, server):
    server.on("small", '{"total": 1234}')
    ladder("dispatch", "{{n}}", "--batch", ladder.batch([{"n": 1}]), "--key", "k")
    ladder("results", "k", "-o", table := ladder.folder / "t.xlsx")
    edit_cell(table, 0, "answer.total", 1.234)
    assert ladder.json("verify", "--table", table)["answer"] == '{"total": 1.234}'


@pytest.mark.slow
def test_a_renamed_answer_column_is_refused(ladder, table):
    edit_cell(table, -1, "answer.total", "answer.Total")
    assert "Did you mean 'answer.total'?" in ladder("verify", "--table", table, code=2).err


def test_an_export_destroys_neither_the_input_nor_an_edit(ladder, table):
    assert "may be your input" in ladder("results", "k", "-o", "in.csv", code=2).err
    assert "kept as" not in ladder("results", "k", "-o", table).err
    edit_cell(table, 0, "answer.total", 7)
    ladder("results", "k", "-o", table)
    assert sheet(ladder.folder / "t.edited-1.xlsx")[0]["answer.total"] == 7


def test_an_export_keeps_a_table_with_any_change(ladder, table):
    book = openpyxl.load_workbook(table)
    book.active["Z1"], book.active["Z2"] = "notes", "ask Ann"
    book.save(table)
    assert "kept as" in ladder("results", "k", "-o", table).err
    assert sheet(ladder.folder / "t.edited-1.xlsx")[0]["notes"] == "ask Ann"


@pytest.mark.parametrize("name", ["other.csv", "other.jsonl", "other.xlsx"])
def test_an_export_replaces_no_file_of_the_operators(ladder, table, name):
    path = ladder.write(name, text := '{"a": 1}\n' if "json" in name else "name,answer\nAnn,1\n")
    assert "no table that ladder wrote" in ladder("results", "k", "-o", path, code=2).err
    assert path.read_text() == text


def test_after_a_prune_the_input_and_the_last_export_survive(ladder, table):
    ladder("results", "k", "-o", "t.csv")
    before = (ladder.folder / "t.csv").read_bytes()
    ladder("prune", "--older-than", "0d")
    assert "left 2 pruned answers" in ladder("verify", "--table", "t.csv").err
    assert "may be your input" in ladder("results", "k", "-o", "in.csv", code=2).err
    assert "2 rows have been pruned" in ladder("results", "k", "-o", "t.csv").err
    assert (ladder.folder / "t.edited-1.csv").read_bytes() == before
    assert "kept as" not in ladder("results", "k", "-o", "t.csv").err


def test_a_rows_output_may_not_be_the_batch_file(ladder, server):
    rows = ladder.write("in.csv", "id,text\nin,a\n")
    words = ("{{text}}", "--batch", rows, "--id-column", "id", "-o", "{{id}}.csv")
    assert "would overwrite the input" in ladder("dispatch", *words, code=2).err
    assert server.seen == []
