"""An earlier release starts the work, and this one finishes it and buys nothing again."""

import copy
from collections import Counter

import docx
import openpyxl
import pytest

from tests.support import releases
from tests.support.batch_service import use_batches
from tests.support.documents import INVOICES, edit_cell
from tests.support.nights import Nights, number, truth

pytestmark = pytest.mark.slow
CALIBRATE = ("calibrate", "tickets", "--match", 0.8, "--budget", 9)


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    found = {x: releases.installed(x, tmp_path_factory.mktemp("release")) for x in releases.COMMITS}
    return found if all(found.values()) else pytest.skip("it needs the repository's history")


def as_release(ladder, command):
    old = copy.copy(ladder)
    old.program, old.in_process = command, False
    return old


@pytest.fixture
def old(ladder, commands):
    return as_release(ladder, commands["0.2.0"])


@pytest.fixture
def nights(ladder, server):
    return Nights(ladder, server)


def test_a_calibration_that_was_half_done(old, nights, ladder, server):
    old(*nights.words(range(100)))
    script = [lambda seen: truth(number(seen))]
    server.on("large", *script * 5, 402)
    sample = old.json(*CALIBRATE, "-j", 1, code=5)["sample"]
    server.on("large", *script)
    ladder("lanes", "--clear")
    found = ladder.json(*CALIBRATE, code=None)
    assert (found["status"], found["sample"], found["confidence"]) == ("certified", sample, 0.95)
    assert len(nights.asked()) == sample == nights.asked().total() - 1


def test_a_claim_goes_on_and_new_rows_join_a_standing_one(old, nights, ladder, server):
    old(*nights.words(range(100)))
    staged = old.json("calibrate", "tickets", "--match", 0.95, "--budget", 9, code=3)["staged"]
    assert [(x["state"], x["staged"]) for x in nights.claims()] == [("waiting", staged)]
    ladder(*nights.words(range(120)), code=3)
    ladder("calibrate", "tickets", "--match", 0.95, "--budget", 9, "--auto-climb")
    assert [(x["state"], x["rows"]) for x in nights.claims()] == [("holds", 100), ("holds", 20)]
    assert set(Counter((x.model, number(x)) for x in server.seen).values()) == {1}


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_a_providers_batch_that_was_still_out(old, nights, ladder, server, protocol):
    service = use_batches(ladder, server, protocol)
    ladder.configure_model("small", supports_logprobs=False)
    old(*nights.words(range(5)), "--provider-batch", code=3)
    ladder(*nights.words(range(5)), "--provider-batch", code=3)
    service.end()
    assert len(ladder.rows("collect")) == len(server.seen) == 5 and len(service.batches) == 1


@pytest.mark.parametrize("ids", [True, False])
def test_corrections_and_a_table_from_before_the_upgrade(old, nights, ladder, server, ids):
    def words(**changes):
        return [
            x for x in nights.words(range(4), **changes) if ids or x not in ("--id-column", "id")
        ]

    old("verify", old.rows(*words())[1]["id"], "--set", "account")
    old("results", "tickets", "-o", table := ladder.folder / "t.xlsx")
    ladder(*words(prompt="Team? {{text}}"))
    edit_cell(table, 2, "answer", "bug")
    ladder("verify", "--table", table)
    answers = [row["answer"] for row in ladder.rows(*words())]
    assert answers == ["bug", "account", "bug", "billing"] and len(server.seen) == 4 + 3


def test_the_first_releases_rows_are_not_bought_again(ladder, server, commands):
    words = ("dispatch", "Translate", "--each", "docs", "--key", "k")
    ladder.write("docs/a.md", "Hello")
    as_release(ladder, commands["0.1.0"])(*words)
    assert (ladder.json(*words)["answer"], len(server.seen)) == ("Paris", 1)


def test_an_earlier_releases_output_files_count_as_ladders(old, ladder, server):
    words = ("dispatch", "Translate", "--each", "docs", "-o", "fr/{{name}}", "--key", "k")
    ladder.write("docs/a.md", "Hello")
    old(*words)
    old.sql("DELETE FROM outputs")
    ladder(*words)
    assert len(server.seen) == 1
    ladder.write("docs/a.md", "Goodbye")
    server.on("small", "Au revoir")
    ladder(*words)
    assert [x.read_text().strip() for x in (ladder.folder / "fr").iterdir()] == ["Au revoir"]


@pytest.mark.parametrize(
    "words",
    [
        ("Read", "--each", "in"),
        ("Read {{content}}", "--each", "in"),
        ("Read", "-f", "in/a.docx"),
        ("Pay {{sum}}", "--batch", "sums.xlsx"),
    ],
)
def test_files_that_are_now_read_differently_are_not_bought_again(old, ladder, server, words):
    def save(comment, currency):
        document, book = docx.Document(), openpyxl.Workbook()
        document.add_comment(document.add_paragraph("Pay.").runs, comment)
        document.save(ladder.folder / "in/a.docx")
        book.active["A1"], book.active["A2"] = "sum", 5
        book.active["A2"].number_format = f'"{currency}"0'
        book.save(ladder.folder / "sums.xlsx")

    ladder.write("in/b.rtf", r"{\rtf1 Hello}")
    ladder.write("in/c.eml", "Subject: Hi\r\n\r\nHello\r\n")
    ladder.write("in/d.pdf", (INVOICES / "2001.pdf").read_bytes())
    save("Soon", "€")
    old("dispatch", *words, "--key", "k")
    server.seen.clear()
    said = [ladder("dispatch", *words, "--key", "k", "-q").err for _ in range(2)]
    assert ["--ask-again" in each for each in said] == [True, False] and server.seen == []
    save("Never", "¥")
    assert ladder("dispatch", *words, "--key", "k", code=None).code == 2 or len(server.seen) == 1
