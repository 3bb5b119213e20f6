"""Tables that a real spreadsheet program has opened and saved again."""

import json
import shutil
import subprocess

import pytest

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed"),
]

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
