"""Tables that a real spreadsheet program has opened and saved again."""

import json
import shutil
import subprocess

import pytest

from tests.support.operator import ROOT

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed"),
]

SYSTEM_PYTHON = "/usr/bin/python3"  # the one that has LibreOffice's `uno` module
VALUES = [
    *("007", "=1+1", "-5", "2026-03-04", "1/2", "12:30", "1e5", "50%", "TRUE", "a\nb", " x "),
    *("12345678901234567890", "'quoted", "naïve 😀", 0.1 + 0.2, 1e21, 12345678901234567, -3.5),
    *(True, None, "", [1, "two"], "1,234", "$5", "_x000D_"),
]


@pytest.mark.parametrize("saved_as", ["xlsx", "csv:Text - txt - csv (StarCalc):44,34,76"])
@pytest.mark.parametrize("exported", ["t.xlsx", "t.csv"])
def test_nothing_changes_that_nobody_edited(ladder, server, exported, saved_as):
    server.on("small", lambda seen: json.dumps({"value": VALUES[int(seen.prompt)]}))
    rows = ladder.batch({"n": n} for n in range(len(VALUES)))
    ladder("dispatch", "{{n}}", "--batch", rows, "--key", "k")
    ladder("results", "k", "--table", "-o", exported)
    # Quoted cells are not kept as text, and dates are detected: the least careful way to open it.
    opening = ["--infilter=CSV:44,34,76,1,,1033,false,true"] * exported.endswith("csv")
    command = ["soffice", "--headless", *opening, "--convert-to", saved_as, "--outdir", "saved"]
    subprocess.run([*command, exported], cwd=ladder.folder, env=ladder.env, check=True)
    (saved,) = (ladder.folder / "saved").iterdir()
    assert [row["answer"] for row in ladder.rows("verify", "--table", saved)] == []


def test_a_review_sheet_of_77_labels_comes_back_sorted_and_edited(ladder, server):
    labels = [f"a_rather_long_label_{n}" for n in range(77)]
    server.on("small", lambda seen: labels[int(seen.prompt.split()[0])])
    rows = ladder.batch({"n": n} for n in range(77))
    checks = ("--choices", ",".join(labels), "--not-contains", "7")
    ladder("dispatch", "{{n}}", "--batch", rows, "--id-column", "n", "--key", "k", *checks, code=3)
    ladder("results", "k", "--review", "-o", "review.xlsx")
    script = [SYSTEM_PYTHON, ROOT / "tests/live/fill_in_with_libreoffice.py", "review.xlsx"]
    offered = subprocess.check_output(script, cwd=ladder.folder, env=ladder.env, text=True)
    assert offered.split() == labels
    decided = ladder.rows("verify", "--table", "review.xlsx")
    assert {x["key"]: x["answer"] for x in decided} == {"76": labels[0], "75": labels[75]}
