"""A long document goes in parts, and a list in an answer becomes the rows of a table."""

import io
import json
import re

import openpyxl
import pytest
from PIL import Image

from ladder import LadderError
from ladder.documents import reading_process, workbooks
from tests.support.documents import (
    copy_example,
    edit_cell,
    pdf,
    script_of,
    sheet,
    shell,
    workbook,
)
from tests.support.operator import ROOT

PUBLIC = ROOT.parent / "shared/documents"
SCAN = "q 500 0 0 640 50 120 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"
SCHEMA = (ROOT / "examples/contracts/items.json").read_text()
JOB = ("dispatch", "List.", "--each", "in", "--schema", SCHEMA, "--key", "k", "-j", 1)
TRACED = (*JOB, "--split-pages", 2, "--in-source", "items.*.amount")


def page(text):
    return f"BT /F1 10 Tf 50 700 Td ({text}) Tj ET"


def items_in(seen):
    found = re.findall(r"(\w+) +\|? *(\d+\.\d\d)", seen.prompt)
    return json.dumps({"items": [{"name": name, "amount": float(x)} for name, x in found]})


def pictures_in(seen):
    return json.dumps(seen.body).count("data:image/jpeg")


@pytest.fixture
def table(ladder, server):
    server.on("small", items_in)
    ladder.write("in/a.pdf", pdf(*map(page, ["Bolts 1.50", "Nuts 2.25", "Signed", "", "Oil 9.00"])))
    ladder(*TRACED)
    ladder("results", "k", "--table", "--explode", "items", "-o", "t.xlsx")
    return ladder.folder / "t.xlsx"


def answers(ladder):
    return [json.loads(row["answer"])["items"] for row in ladder.rows("results", "k")]


def test_each_item_has_a_row_with_its_pages(table, ladder, server):
    shown = ("pages", "items.name", "items.amount", "ladder_page")
    assert [[row[x] for x in shown] for row in sheet(table)] == [
        ["1-2", "Bolts", 1.5, "1"],
        ["1-2", "Nuts", 2.25, "2"],
        ["3-4", None, None, None],
        ["5", "Oil", 9, "5"],
    ]
    assert "[page 5]\nOil" in server.seen[2].prompt and "Nuts" not in server.seen[2].prompt
    ladder(*TRACED)
    assert len(server.seen) == 3 and ladder("verify", "--table", table, "--json").out == ""


def test_items_are_edited_added_and_deleted(table, ladder):
    edit_cell(table, 0, "items.amount", 1.75)
    edit_cell(table, 2, "items.name", "Ink")
    edit_cell(table, 2, "items.amount", 4)
    edit_cell(table, 4, "items.name", "Rags")
    edit_cell(table, 4, "items.amount", 3)
    (book := openpyxl.load_workbook(table)).active.delete_rows(3)
    book.save(table)
    for _ in range(2):
        ladder("verify", "--table", table)
        assert [[tuple(x.values()) for x in each] for each in answers(ladder)] == [
            *([("Bolts", 1.75)], [("Ink", 4)], [("Oil", 9), ("Rags", 3)])
        ]


def test_a_bad_item_changes_nothing_and_a_wrong_field_is_named(table, ladder):
    before = answers(ladder)
    edit_cell(table, 0, "items.amount", "a lot")
    assert "not a number" in ladder("verify", "--table", table, code=2).err
    assert answers(ladder) == before
    assert "'items'" in ladder("results", "k", "--explode", "itmes", code=2).err


def test_text_is_cut_between_paragraphs(ladder, server):
    ladder.write("in/a.txt", "One two.\n\nThree four.\nFive.\n\nSix.")
    ladder(
        "dispatch",
        "{{content}}",
        "--each",
        "in",
        "--split-chars",
        20,
        "-j",
        1,
        "-o",
        "{{stem}}-{{part}}.md",
    )
    assert [x.prompt for x in server.seen] == ["One two.", "Three four.\nFive.", "Six."]
    assert (ladder.folder / "a-3.md").exists()
    assert "--each" in ladder("dispatch", "Go", "--split-pages", 2, code=2).err


def test_only_the_scanned_page_climbs_and_it_goes_as_a_picture(ladder, server):
    ladder.configure_model("large", accepts=["image"])
    ladder.write("in/a.pdf", pdf(page("One"), page("Two"), page("Three"), SCAN))
    words = ("dispatch", "Read.", "--each", "in", "--split-pages", 2, "--contains", "P")
    ladder(*words, "--auto-climb", "--budget", 1, "-j", 1)
    assert [(x.model, pictures_in(x)) for x in server.seen] == [("small", 0), ("large", 1)]
    assert "[page 3]\nThree" in server.seen[1].prompt and "page 4:" in server.seen[1].prompt


def test_a_tiff_of_two_pages(ladder, server):
    ladder.configure_model("small", accepts=["image"])
    first, second = (Image.new(mode, (80, 100)) for mode in ("1", "RGB"))
    first.save(ladder.folder / "a.tif", save_all=True, append_images=[second])
    for _ in range(2):
        ladder("dispatch", "Read.", "-f", "a.tif", "--key", "k")
    assert list(map(pictures_in, server.seen)) == [2]


def test_html_is_text_unless_the_markup_is_the_work(ladder, server):
    ladder.write("a.html", markup := "<style>p{}</style><p>Hi <b>there</b></p><td></td><td>7</td>")
    assert "pipe it in" in ladder("dispatch", "Read.", "-f", "a.html").err
    ladder("dispatch", "Translate.", "-f", "a.html", "-o", "b.html")
    assert "\nHi there\n|  | 7\n" in server.seen[0].prompt and markup in server.seen[1].prompt


def test_a_reader_that_hangs_names_the_file(api, ladder, monkeypatch):
    monkeypatch.setattr(reading_process, "LONGEST_S", 0.001)
    with pytest.raises(LadderError, match=r"took over .* on a\.pdf"):
        api.dispatch("Read.", files=[ladder.write("a.pdf", pdf(page("Hi"))).name])


def test_an_unknown_format_gets_no_advice_about_encodings(ladder):
    said = ladder("dispatch", "Read.", "-f", ladder.write("a.dwg", b"AC10" + bytes(40)), code=2).err
    assert "format that is not read" in said and "encoding" not in said


def test_parquet(ladder, server):
    import pyarrow.parquet

    pyarrow.parquet.write_table(
        pyarrow.table({"id": [7], "text": ["Hi"]}), ladder.folder / "a.parquet"
    )
    assert (
        ladder.json("dispatch", "{{text}}", "--batch", "a.parquet", "--id-column", "id")["key"]
        == "7"
    )


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public documents are not in this repository")
@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods"])
def test_other_workbooks(ladder, server, suffix):
    ladder("dispatch", "{{1}}+{{2}}", "--batch", PUBLIC / f"calamine/any_sheets.{suffix}", "-j", 1)
    assert [seen.prompt for seen in server.seen[:2]] == ["3+4", "5+6"]


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public documents are not in this repository")
@pytest.mark.parametrize("name", ["strict_iso_paths", "minimal_package"])
def test_rare_dialects_of_xlsx(name):
    rows = workbooks.read(PUBLIC / f"calamine/{name}.xlsx", name, workbooks.Wanted(), print)
    assert len(rows) > 10


def test_dates_percentages_and_booleans_keep_their_types(ladder):
    import datetime

    rows = [["day", "share", "paid"], [day := datetime.datetime(2026, 12, 1), 0.125, True]]
    book = openpyxl.load_workbook(path := workbook(ladder.folder / "in.xlsx", rows))
    book.active["B2"].number_format = "0.0%"
    book.save(path)
    ladder("dispatch", "{{day}}", "--batch", path, "--key", "k")
    ladder("results", "k", "-o", "t.xlsx")
    cells = openpyxl.load_workbook(io.BytesIO((ladder.folder / "t.xlsx").read_bytes())).active[2][
        :3
    ]
    assert [x.value for x in cells] == [day, 0.125, True] and cells[1].number_format == "0.0%"


@pytest.mark.slow
def test_the_contracts_job_as_printed(ladder, server):
    copy_example(ladder, "contracts")
    ladder.configure_model("small", accepts=["image"])
    scanned = '{"items": [{"name": "Paint", "amount": 64.0}]}'
    server.on("small", lambda seen: scanned if pictures_in(seen) else items_in(seen))
    shell(ladder, script_of("contracts"))
    rows = [
        (x["path"][10:], x["pages"], x["items.name"], x["ladder_page"], x["ladder_status"])
        for x in sheet(ladder.folder / "items.xlsx")
    ]
    assert rows == [
        ("cleaning.docx", None, "Windows", None, "accepted"),
        ("order.eml", None, "Toner", None, "accepted"),
        ("painting.pdf", "1", None, None, "halted"),
        ("supply.pdf", "1-5", "Bolts", "2", "accepted"),
        ("supply.pdf", "6-7", "Delivery", "7", "accepted"),
    ]


@pytest.mark.parametrize("as_a_job", [False, True])
def test_a_file_that_is_appended_again_replaces_all_of_its_parts(ladder, server, as_a_job):
    server.on("small", items_in)
    step = {"name": "s", "prompt": "List.", "schema": json.loads(SCHEMA)}
    job = {"each": "in", "append": True, "split_pages": 2, "steps": [step]}
    words = ("run", ladder.write("k.json", json.dumps(job))) if as_a_job else (*TRACED, "--append")
    other = ladder.write("in/a.pdf#other.pdf", pdf(page("Oil 9.00")))
    for count, parts in ((3, ["1-2", "3"]), (4, ["1-2", "3-4"]), (1, ["1"])):
        ladder.write("in/a.pdf", pdf(*(page(f"Bolts {n}.50") for n in range(count))))
        ladder(*words)
        other.unlink(missing_ok=True)
        keys = sorted(row["key"] for row in ladder.rows("results", "k"))
        assert len(keys) == len(parts) + 1 and any("other" in key for key in keys)
        assert count == 1 or keys[1:] == [f"in/a.pdf#pages={x}" for x in parts]
