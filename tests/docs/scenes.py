"""What happens around the commands of a guide: a provider answers, a day passes, a person edits."""

import json
import re

import openpyxl

from ladder.lanes.practice import _team
from tests.support.batch_service import use_batches
from tests.support.documents import edit_cell
from tests.support.operator import KEY, OTHER_KEY

INVOICES = {
    "INV-2041": ("Harbour Stationery", 216),
    "INV-7730": ("Northfield Cleaning", 540),
    "INV-0918": ("Juniper Couriers", 90),
}


def with_a_provider(ladder):
    ladder.env |= {
        "LADDER_REGISTRY": str(ladder.registry),
        "ACME_API_KEY": KEY,
        "OTHER_KEY": OTHER_KEY,
    }


def next_day(ladder, server):
    ladder.state = next(ladder.home.rglob("ladder-practice"))
    ladder.age(1)


def correct_a_label(ladder, server):
    edit_cell(ladder.folder / "labelled.xlsx", 0, "team", "account")


def colleague_reviews(ladder, server, name="review.xlsx"):
    book = openpyxl.load_workbook(ladder.folder / name)
    for ok, _, text, answer, *_ in book.active.iter_rows(min_row=2):
        ok.value, answer.value = "yes", _team(text.value.casefold(), is_careless=False)[0]
    book.save(ladder.folder / name)


def colleague_reviews_the_rest(ladder, server):
    colleague_reviews(ladder, server, "doubtful.xlsx")


def invoices(ladder, server):
    def read(seen):
        number = re.search(r"INV-\d+", seen.prompt)[0]
        supplier, total = INVOICES[number]
        total += 18 * (seen.model == "small" and number == "INV-0918")
        return json.dumps({"number": number, "supplier": supplier, "total": total})

    with_a_provider(ladder)
    server.on("small", read)
    server.on("middle", read)


def provider_with_batches(ladder, server):
    with_a_provider(ladder)
    use_batches(ladder, server)
    server.on("small", "bug")


def provider_finishes(ladder, server):
    server.batches.end()


def coder(ladder, server):
    with_a_provider(ladder)
    server.on(
        "small",
        "calc.py\n<<<<<<< SEARCH\n    return a - b\n=======\n    return a + b\n>>>>>>> REPLACE",
    )


def team_with_a_history(ladder, server):
    with_a_provider(ladder)
    ladder.env["LADDER_HOST"] = "cron"
    server.on("small", "Sydney")
    server.on("middle", "Canberra")
    words = (
        "dispatch",
        "The capital of Australia?",
        "--contains",
        "Canberra",
        "--key",
        "australia",
    )
    ladder(*words, code=3, env=ladder.env | {"SEED": "history"})
    ladder.env["LADDER_LEDGER"] = ladder.ledger


def on_a_laptop(ladder, server):
    ladder.env |= {"LADDER_HOST": "laptop", "LADDER_STATE_DIR": str(ladder.home / "laptop")}
