"""The jobs of examples/README.md, as printed."""

import json
import re

import pytest

from tests.support.documents import blocks, copy_example, edit_cell, script_of, sheet, shell
from tests.support.operator import ROOT

INVOICES, TICKETS, TRANSLATE = map(script_of, ("invoices", "tickets", "translate"))


def read_invoice(seen):
    text = seen.prompt if "2003.png" not in seen.prompt else "INV-2003 2026-12-01 34.50"
    total = re.findall(r"[\d,]+\.\d\d\b", text)[-1].replace(",", "")
    number, date = re.search(r"INV-\d+", text)[0], re.search(r"2026-\d\d-\d\d", text)[0]
    return json.dumps({"number": number, "date": date, "total": float(total)})


@pytest.mark.slow
def test_a_mixed_folder_of_invoices_to_a_corrected_table(ladder, server):
    copy_example(ladder, "invoices")
    ladder.configure_model("large", accepts=["image"])
    server.on("small", read_invoice)
    server.on("large", read_invoice)
    *export, take_back = INVOICES.splitlines()
    shell(ladder, "\n".join(export))
    table = ladder.folder / "invoices.xlsx"
    assert [(x["path"], x["invoice.total"]) for x in sheet(table)] == [
        ("invoices/2001.pdf", 300),
        ("invoices/2002.docx", 1248),
        ("invoices/2003.png", 34.5),
        ("invoices/2004.txt", 19.99),
    ]
    assert server.models.count("large") == 1
    edit_cell(table, 2, "invoice.total", 84.5)
    assert "decision on 1 answer" in shell(ladder, take_back).stderr
    assert ladder.rows("results", "invoices", "--table")[2]["invoice.total"] == 84.5


def test_what_the_guides_print_of_the_examples_is_what_is_tested():
    assert blocks("guides/several-steps.md", "yaml") == [
        (ROOT / "examples/support/support.yaml").read_text()
    ]
    assert blocks("guides/documents.md", "sh") == [script_of("contracts")]
    assert blocks("guides/fix-code.md", "sh") == [script_of("overnight")]


@pytest.mark.slow
def test_the_support_job(ladder, server):
    def reply(seen):
        team = "bug" if "blank" in seen.prompt else "billing"
        return json.dumps({"team": team, "urgent": False}) if "Classify" in seen.prompt else "Hi"

    copy_example(ladder, "support")
    for model in ("small", "large"):
        server.on(model, reply)
    assert shell(ladder, script_of("support")).returncode == 0
    rows = sheet(ladder.folder / "support.xlsx")
    assert {(x["triage.team"], x["reply"]) for x in rows} == {("bug", None), ("billing", "Hi")}


@pytest.mark.slow
def test_tickets_from_a_spreadsheet_to_a_spreadsheet(ladder, server):
    copy_example(ladder, "tickets")
    server.on("small", "**Bug**.")
    assert shell(ladder, TICKETS).returncode == 0
    rows = sheet(ladder.folder / "labelled.xlsx")
    assert [row["id"] for row in rows] == [f"{n:03}" for n in range(1, 61)]
    assert (rows[0]["text"], rows[0]["answer"]) == ("Export to PDF gives a blank page.", "bug")


@pytest.mark.slow
def test_a_translated_folder_whose_rerun_buys_only_the_changed_file(ladder, server):
    copy_example(ladder, "translate")
    server.on("small", lambda seen: "# Hiver\n" if "Winter" in seen.prompt else "# Bienvenue\n")
    assert shell(ladder, TRANSLATE).returncode == 0
    assert (ladder.folder / "fr/guide/winter.md").read_text() == "# Hiver\n"
    ladder.write("docs/index.md", "# Winter is coming\n")
    shell(ladder, TRANSLATE)
    assert (len(server.seen), (ladder.folder / "fr/index.md").read_text()) == (3, "# Hiver\n")
