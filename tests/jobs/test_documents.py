import base64
import datetime
import io
import json
import re

import docx
import pytest

from tests.support.documents import INVOICES, picture, workbook
from tests.support.server import Answer

PDF = INVOICES / "2001.pdf"


def parts(seen):
    return {part["type"]: part for part in seen.body["messages"][-1]["content"]}


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "GIF"])
def test_an_image_is_sent_as_what_it_is_whatever_its_name(ladder, server, format):
    ladder.configure_model("small", accepts=["image"])
    result = ladder.ask("-f", ladder.write("a.png", data := picture(format)))
    url = f"data:image/{format.lower()};base64,{base64.b64encode(data).decode()}"
    assert parts(server.seen[0])["image_url"]["image_url"] == {"url": url, "detail": "high"}
    (call,) = ladder.json("show", result["id"])["dispatches"][0]["calls"]
    assert call["reserved_usd"] > (3000 * 1 + 1000 * 2) / 1e6


def test_a_pdf_goes_whole_or_as_its_text(ladder, server):
    ladder.configure_model("mini", accepts=["pdf"])
    server.on("small", 503)
    ladder.ask("-f", PDF)
    assert "Invoice INV-2001" in server.seen[0].prompt
    sent = parts(server.seen[-1])["document"]["source"]["data"]
    assert base64.b64decode(sent) == PDF.read_bytes()


def test_a_docx_keeps_its_tables(ladder, server):
    ladder.ask("-f", INVOICES / "2002.docx")
    assert "| Total | 1,248.00 |" in server.seen[0].prompt


@pytest.mark.parametrize(("name", "format"), [("a.png", "PNG"), ("scan.pdf", "PDF")])
def test_a_blind_tier_is_not_called_and_the_bundle_outlives_the_file(ladder, server, name, format):
    ladder.configure_model("large", accepts=["image", "pdf"])
    ladder.configure(policy={"max_total_attempts": 1})
    file = ladder.write(name, data := picture(format))
    result = ladder.ask("-f", file, code=3)
    assert (result["failure_class"], result["staged"]["tier_to"]) == ("unsupported_input", "heavy")
    file.unlink()
    ladder("promote", result["staged"]["id"])
    assert server.models == ["large"]
    assert base64.b64encode(data).decode() in json.dumps(server.seen[0].body)


def test_every_unreadable_file_is_named_before_any_call(ladder, server):
    faults = {
        "cut.pdf": (PDF.read_bytes()[:300], "is damaged"),
        "cut.png": (picture(size=(400, 400))[:100], "is damaged"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(100), "is encrypted"),
        "latin.txt": ("Café".encode("cp1252"), "--encoding"),
        "photo.jpg": (picture("JPEG"), "reading images"),
        "wide.png": (picture(size=(8001, 1)), "8,000 pixels"),
    }
    for name, (content, _) in faults.items():
        ladder.write(f"in/{name}", content)
    ladder.write("in/good.txt", "Hello")
    said = ladder("dispatch", "Read.", "--each", "in", code=2).err
    assert [x for x, (_, why) in faults.items() if not re.search(f"{x}.*{why}", said)] == []
    assert not server.seen
    (row,) = ladder.rows("dispatch", "Read.", "--each", "in", "--skip-unreadable")
    assert row["key"] == "in/good.txt"


@pytest.mark.slow
def test_a_shared_file_is_stored_once_and_pruned(ladder, server):
    server.on("small", lambda seen: Answer("Lyon", tokens=(50_000, 1)))
    ladder.configure(policy={"retries_per_tier": 0})
    manual = ladder.write("manual.txt", "All work and no play. " * 9100)
    rows = ladder.batch({"n": n} for n in range(1000))
    ladder("dispatch", "Row {{n}}", "--batch", rows, "-f", manual, "--equals", "Paris", code=3)
    assert len(ladder.bundles()) == 1000
    assert len(ladder.stored()) < 5_000_000
    ladder("discard", "--all")
    ladder("prune", "--older-than", "0s")
    assert b"All work" not in ladder.stored()


def test_a_workbook_as_people_keep_one(ladder, server):
    rows = [
        ["Tickets for December"],
        [],
        ["ID", "Opened", "Amount", "Check"],
        ["007", datetime.date(2026, 12, 1), 0.1 + 0.2, "exit 1"],
        [8, datetime.datetime(2026, 12, 2, 9, 30), 12, "exit 1"],
    ]
    book = workbook(ladder.folder / "in.xlsx", rows, Notes=[["Ask accounts"]])
    words = ("dispatch", "{{opened}} {{amount}}", "--batch", book, "--id-column", "id", "-j", 1)
    assert "--sheet" in ladder(*words, code=2).err
    ran = ladder(*words, "--sheet", "sheet", "--json")
    assert [row["key"] for row in ran.rows] == ["007", "8"]
    assert [seen.prompt[:16] for seen in server.seen] == ["2026-12-01 0.3", "2026-12-02 09:30"]
    assert "'check' is left as data" in ran.err


def test_a_formula_that_was_never_computed_is_refused(ladder):
    book = workbook(ladder.folder / "in.xlsx", [["text"], ["=1+1"]])
    assert "row 2: text is" in ladder("dispatch", "{{text}}", "--batch", book, code=2).err


def test_other_encodings_and_json_arrays(ladder, server):
    table = ladder.write("in.csv", "text\nCafé\n".encode("cp1252"))
    assert "--encoding" in ladder("dispatch", "{{text}}", "--batch", table, code=2).err
    ladder("dispatch", "{{text}}", "--batch", table, "--encoding", "cp1252")
    array = ladder.write("in.json", '[\n {"text": "Café", "equals": "no"}\n]')
    ladder("dispatch", "{{text}}", "--batch", array)
    assert [seen.prompt for seen in server.seen] == ["Café"] * 2


def test_a_check_finds_its_row(ladder):
    rows = ladder.write("in.csv", "id,city\n007,Paris\n008,Lyon\n")
    check = ("--check", 'grep -qF "$(cat)" "$LADDER_ROW_FILE"')
    results = ladder.rows("dispatch", "{{id}}", "--batch", rows, "--data-only", *check, code=3)
    assert [row["status"] for row in results] == ["accepted", "staged"]


@pytest.mark.parametrize(
    ("names", "message"),
    [(["../x"], "no file inside"), (["/etc/x"], "no file inside"), (["a", "./a"], "is also at")],
)
def test_an_output_cannot_escape_or_collide(ladder, server, names, message):
    rows = ladder.batch({"name": name} for name in names)
    said = ladder("dispatch", "Hi {{name}}", "--batch", rows, "-o", "out/{{name}}", code=2).err
    assert (message in said, server.seen) == (True, [])


def test_a_docx_does_not_run_numbers_together(ladder, server):
    document = docx.Document()
    line = document.add_paragraph("Total ")
    for text, style in (("500", "strike"), ("10", "bold"), ("2", "superscript"), ("9", "hidden")):
        setattr(line.add_run(text).font, style, True)
    row = document.add_table(1, 3).rows[0]
    row.cells[2].text = "last"
    row.cells[0].merge(row.cells[1]).text = "wide"
    document.save(path := ladder.folder / "a.docx")
    ladder.ask("-f", path)
    assert "Total ~~500~~10^2\n" in server.seen[0].prompt
    assert "| wide |  | last |" in server.seen[0].prompt
    document.add_picture(io.BytesIO(picture()), width=6_000_000)
    document.save(path)
    assert "mostly pictures" in ladder("dispatch", "Read.", "-f", path, code=2).err


def test_a_filled_form_keeps_its_values(ladder, server):
    form = b"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R /AcroForm <</Fields [4 0 R]>> >> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Annots [4 0 R]>> endobj
4 0 obj <</Type /Annot /Subtype /Widget /FT /Tx /T (total) /V (987.65) /Rect [0 0 99 20]>> endobj
trailer <</Root 1 0 R>>
"""
    ladder.ask("-f", ladder.write("form.pdf", form))
    assert "total: 987.65" in server.seen[0].prompt


def test_a_workbooks_numbers_come_back_as_numbers(ladder):
    book = workbook(ladder.folder / "in.xlsx", [["id", "amount"], ["007", 12.5]])
    ladder("dispatch", "{{amount}}", "--batch", book, "--key", "k")
    row = ladder.json("results", "k", "--table")
    assert (row["id"], row["amount"]) == ("007", 12.5)


@pytest.mark.parametrize("value", ["12345", "421", "-"])
def test_part_of_a_code_is_not_in_the_source(ladder, server, value):
    server.on("small", json.dumps({"id": value}))
    ladder("dispatch", "INV-7, order AB12345C, ref 00421", "--in-source", "id", code=3)
