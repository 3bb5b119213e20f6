"""The part of a report that is for someone who does not run the job."""

import random
from collections import Counter

import pytest

from ladder.calibration.shares import Observed, shares
from tests.support.nights import TEAMS, Nights


def test_a_report_opens_with_the_saving_the_claim_and_the_shares(ladder, server):
    nights = Nights(ladder, server)
    nights.arrive(150, more=" <script>SECRET</script>")
    before = ladder.json("report", "--batch", "tickets")
    assert [x["interval"] for x in before["shares"]] == [None] * 3 and before["checks_form_only"]
    nights.calibrate("--auto-climb")
    ladder.age(1)
    nights.arrive(90)
    nights.calibrate("--auto-climb")
    report = ladder.json("report", "--batch", "tickets", "--html", "r.html")
    assert report["rows"] == {"total": 240, "done": 240}
    assert {x["label"]: x["rows"] for x in report["shares"]} == Counter(
        x["answer"] for x in nights.results()
    )
    assert sum(x["share"] for x in report["shares"]) == pytest.approx(1)
    assert [x["rows"] for x in report["nights"]] == [150, 90]
    assert sum(x["answered_by"]["reference"] for x in report["nights"]) == len(nights.asked())
    spent = sum(x["rows"] * x["cost_per_row_usd"] for x in report["nights"])
    assert spent == pytest.approx(report["spend_usd"]["total"], abs=1e-6)
    page, shown = (ladder.folder / "r.html").read_text(), ladder("report", "--batch", "tickets").out
    for text in (page.partition("Detail for")[0], shown):
        assert f"{report['saving']['share']:.0%} less than heavy alone" in text
        assert "at least 80% of the 240 answers" in text
        assert all(f"{x['share']:.1%}" in text for x in report["shares"])
    assert "only the form" in page and "only the form" in shown and "Ticket" not in page
    ladder("report", "--batch", "tickets", "--html", "r.html", "--samples", 3)
    page = (ladder.folder / "r.html").read_text()
    assert (page.count("&lt;script&gt;SECRET"), "<script" in page) == (3, False)


def test_an_answer_that_is_no_label_is_never_quoted(ladder, server):
    nights = Nights(ladder, server)
    server.on("small", "bug", "Ms Smith's card")
    nights.arrive(3, code=4)
    report = ladder.json("report", "--batch", "tickets", "--html", "r.html")
    assert [x["label"] for x in report["shares"]] == ["(other)", "bug"]
    assert "Smith" not in (ladder.folder / "r.html").read_text()


def test_the_intervals_of_shares_cover_the_truth():
    chance, labels, covered = random.Random(0), list(TEAMS), []
    truths = chance.choices(labels, (6, 3, 1), k=1500)
    guesses = [x if chance.random() < 0.9 else "billing" for x in truths]
    for _ in range(200):
        asked = (chance.random() < 0.15 for _ in truths)
        rows = Counter(
            Observed(x, 0.15, a, y if a else None)
            for x, y, a in zip(guesses, truths, asked, strict=True)
        )
        for label, (_, (low, high)) in shares(rows, labels).items():
            covered.append(low <= truths.count(label) / 1500 <= high)
            assert high - low < 0.1
    assert sum(covered) / len(covered) >= 0.93
