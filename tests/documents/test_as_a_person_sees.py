"""The model is sent what a person sees, and nothing changes its meaning silently."""

import base64
import io
import json
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from ladder.documents import attachments
from tests.support.documents import INVOICES, pdf, picture, workbook
from tests.support.operator import ROOT

PUBLIC = ROOT.parent / "shared/documents"
PROSE = "The parties agree to the terms that follow. " * 7


@pytest.fixture
def sent(ladder, server):
    def text(name, content):
        ladder("dispatch", "Read.", "-f", ladder.write(name, content))
        return server.seen[-1].prompt

    return text


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def word_file(inside):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{inside}</w:p>"))
    return saved(document)


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(settings):
    start = f'<w:fldChar w:fldCharType="begin"><w:ffData>{settings}</w:ffData></w:fldChar>'
    return f'<w:r>{start}</w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'


def maths(name, text):
    return f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>"


ENTRIES = '<w:listEntry w:val="Red"/><w:listEntry w:val="Blue"/>'
MENU = f'<w:ddList><w:result w:val="1"/>{ENTRIES}</w:ddList>'


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (run("5 ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + run("g"), "5 µg"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 µg"),
        (f"<m:oMath><m:f>{maths('num', 3)}{maths('den', 4)}</m:f></m:oMath>", r"\frac{3}{4}"),
        (f"<m:oMath><m:sSup>{maths('e', 10)}{maths('sup', 5)}</m:sSup></m:oMath>", "^{5}"),
        (field("<w:checkBox><w:checked/></w:checkBox>") + run(" Yes"), "☒ Yes"),
        (field('<w:checkBox><w:default w:val="0"/></w:checkBox>') + run(" Yes"), "☐ Yes"),
        (run("Colour: ") + field(MENU), "Colour: Blue"),
        (
            run("INV_") + run("7*2", "<w:b/>") + run(" costs $5 or $6 [net]"),
            "INV_7*2 costs $5 or $6 [net]",
        ),
    ],
)
def test_what_is_in_a_line_of_a_word_file(sent, inside, expected):
    assert expected in sent("a.docx", word_file(inside))


def test_numbers_comments_and_headers_of_a_word_file(sent):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    clauses = [document.add_paragraph(x, "List Number") for x in ("Pay.", "See clause 1.")]
    document.add_comment(clauses[0].runs, "By when?")
    assert "Draft\n\n1. Pay. [comment: By when?]\n2. See clause 1." in sent(
        "a.docx", saved(document)
    )


def test_a_page_size_picture_in_a_word_file_is_marked_and_warned_of(ladder, server):
    document = docx.Document()
    document.add_paragraph(PROSE)
    document.add_picture(io.BytesIO(picture(size=(30, 40))), width=5_500_000)
    said = ladder("dispatch", "Read.", "-f", ladder.write("a.docx", saved(document)), "-q").err
    assert "a page that is a picture" in said and "[a scanned page" in server.seen[0].prompt


def at(x, y, text):
    return f"BT /F1 10 Tf {x} {y} Td ({text}) Tj ET\n"


COVER = "q 500 0 0 640 50 120 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"


def test_a_number_stays_under_its_heading(sent):
    rows = at(50, 700, "Item") + at(200, 700, "Debit") + at(300, 700, "Credit")
    rows += at(50, 685, "Rent") + at(200, 685, "75") + at(50, 670, "Refund") + at(300, 670, "20")
    head, rent, refund = sent("a.pdf", pdf(rows)).partition("[page 1]\n")[2].splitlines()[:3]
    assert (rent.index("75"), refund.index("20")) == (head.index("Debit"), head.index("Credit"))


@pytest.mark.parametrize(
    ("turn", "angle"), [("0 1 -1 0 600 0 cm\n", 90), ("0 -1 1 0 0 700 cm\n", 270)]
)
def test_rows_of_a_turned_page_stay_apart(sent, turn, angle):
    rows = at(50, 300, "1002") + at(90, 300, "75") + at(50, 288, "1003") + at(90, 288, "80")
    lines = (
        sent("a.pdf", pdf(turn + rows, page=f"/Rotate {angle}")).partition("]\n")[2].splitlines()
    )
    assert [line.split() for line in lines[:2]] == [["1002", "75"], ["1003", "80"]]


def test_a_hyphen_at_a_lines_end_is_found_and_a_page_marker_is_not(ladder, server):
    file = ladder.write(
        "a.pdf", pdf(at(50, 700, "Sold to Northwind-") + at(50, 688, "Harbour Ltd"))
    )
    for value, code in (("Northwind-Harbour", 0), (1, 3)):
        server.on("small", json.dumps({"v": value}))
        ladder("dispatch", "Read.", "-f", file, "--in-source", "v", code=code)


def test_text_that_was_typed_onto_a_page(sent):
    note = "/Annots [<</Subtype /FreeText /Rect [0 0 99 20] /Contents (Paid in full)>>]"
    assert "Paid in full" in sent("a.pdf", pdf(at(50, 700, "Invoice"), page=note))


def test_a_scan_over_a_typed_footer_is_a_scan(ladder):
    footer = "".join(at(50, 90 - 12 * n, PROSE[:90]) for n in range(4))
    assert (
        "is a scan"
        in ladder("dispatch", "Read.", "-f", ladder.write("a.pdf", pdf(COVER + footer)), code=2).err
    )


def test_a_picture_among_the_text_is_marked(sent):
    figure = COVER.replace("500 0 0 640", "200 0 0 200")
    assert "Invoice\n[a picture, not shown]" in sent("a.pdf", pdf(figure + at(50, 90, "Invoice")))


def test_the_pages_behind_a_cover_picture_are_sent(ladder, server):
    file = ladder.write("a.pdf", pdf(COVER, at(50, 700, "The terms")))
    assert "page 1" in ladder("dispatch", "Read.", "-f", file, "-q").err
    assert "[page 2]\nThe terms" in server.seen[0].prompt


def test_a_photo_is_sent_upright(ladder, server):
    ladder.configure_model("small", accepts=["image"])
    (exif := Image.Exif())[0x0112] = 6
    Image.new("RGB", (40, 30)).save(photo := ladder.folder / "a.jpg", exif=exif)
    ladder("dispatch", "Read.", "-f", photo)
    url = server.seen[0].body["messages"][0]["content"][1]["image_url"]["url"]
    assert Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).size == (30, 40)


def test_an_email_with_its_attachments(sent):
    mail = EmailMessage()
    mail["Subject"] = "Café"
    mail.set_content("<style>p {}</style><p>Please pay.</p>", "html", cte="base64")
    mail.add_attachment(
        (INVOICES / "2001.pdf").read_bytes(), "application", "pdf", filename="i.pdf"
    )
    mail.add_attachment(b"\0\1", "application", "zip", filename="x.zip")
    text = sent("a.eml", bytes(mail))
    for part in (
        "Subject: Café\n\nPlease pay.",
        "INV-2001",
        "[attachment x.zip]\n[a file, not shown]",
    ):
        assert part in text


def test_rtf_and_a_workbook_are_read_as_documents(sent, ladder):
    assert "\nCafé\n" in sent("a.rtf", r"{\rtf1\ansi Caf\'e9}")
    book = workbook(ladder.folder / "b.xlsx", [["item", "n"], ["bolt", 7]])
    assert "| bolt | 7 |" in sent("b.xlsx", book.read_bytes())


@pytest.mark.parametrize("name", ["a.pptx", "a.odt", "a.epub", "a.docx", "a.xlsx"])
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(ladder, name):
    with zipfile.ZipFile(ladder.folder / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("content.xml", bytes(70_000_000))
    assert "unpacks to over" in ladder("dispatch", "Read.", "-f", name, code=2).err


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public documents are not in this repository")
@pytest.mark.slow
def test_every_public_document_is_read():
    texts = {x.name: attachments.read(x, x.name, None).content for x in PUBLIC.glob("*/*")}
    assert [name for name, text in texts.items() if not text.strip()] == []
    assert texts["pptx_complex_layout.pptx"].startswith("[page 1]\n## Product Comparison")
    assert "Subject: Simple Email" in texts["msg_simple.msg"]


def prompts(ladder, server, prompt, table):
    ran = ladder("dispatch", prompt, "--batch", table, "-j", 1)
    return [seen.prompt for seen in server.seen], ran.err


def book_of(ladder, rows, change):
    book = openpyxl.load_workbook(path := workbook(ladder.folder / "in.xlsx", rows))
    change(book.active)
    book.save(path)
    return path


def test_a_currency_is_sent(ladder, server):
    def formats(page):
        for row, form in enumerate(
            ("[$€-407]#,##0", '"¥"#,##0', '#,##0" CHF"', "[$-409]0"), start=2
        ):
            page.cell(row, 1).number_format = form

    table = book_of(ladder, [["sum"], *[[1200]] * 4], formats)
    assert prompts(ladder, server, "{{sum}}", table)[0] == ["€1200", "¥1200", "1200 CHF", "1200"]


def test_a_far_formatted_cell_and_an_empty_fill(ladder, server):
    table = book_of(
        ladder, [["a", "b"], [1, 2]], lambda x: setattr(x["A1048576"], "number_format", "0")
    )
    with zipfile.ZipFile(table) as book, zipfile.ZipFile(ladder.folder / "odd.xlsx", "w") as odd:
        for name in book.namelist():
            odd.writestr(name, book.read(name).replace(b"</fills>", b"<fill/></fills>"))
    assert prompts(ladder, server, "{{a}}", "odd.xlsx")[0] == ["1"]


def test_a_header_of_two_merged_rows(ladder, server):
    rows = [["id", "Amount"], [None, "net", "tax"], ["a", 10, 2]]
    table = book_of(ladder, rows, lambda page: [*map(page.merge_cells, ("A1:A2", "B1:C1"))])
    assert prompts(ladder, server, "{{id}} {{tax}}", table)[0] == ["a 2"]


def test_a_note_beside_the_table_and_a_doubled_heading(ladder, server):
    rows = [["id", "x", "x"], ["a", 1, 2, None, "Ask Ann"], [None, None, None, None, "and Bob"]]
    table = workbook(ladder.folder / "in.xlsx", rows)
    found, said = prompts(ladder, server, "{{id}}", table)
    assert found == ["a"] and "left out 1 column" in said
    assert "'x' twice" in ladder("dispatch", "{{x}}", "--batch", table, code=2).err


def test_pipes_and_rows_that_leave_off_their_last_cells(ladder, server):
    table = ladder.write("in.csv", "id|text|note\n1|Hi, you\n2|Bye|x\n")
    assert prompts(ladder, server, "{{text}}.{{note}}", table)[0] == ["Hi, you.", "Bye.x"]


def test_the_advice_for_utf_16(ladder):
    table = ladder.write("in.csv", "text\nHi\n".encode("utf-16"))
    assert "utf-16" in ladder("dispatch", "{{text}}", "--batch", table, code=2).err
