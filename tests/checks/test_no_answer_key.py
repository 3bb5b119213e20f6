import json
import math

import pytest

from ladder import LadderError
from ladder.domain.answers import same
from ladder.domain.confidence import Token, probability
from ladder.domain.labels import label_in
from tests.support.operator import SMALL
from tests.support.server import Answer

TEAMS = ("dispatch", "Which team?", "--choices", "billing,bug,Account")
SECOND = {"tier_map": {"fast": {"second_opinion": {"provider": "other", "model": "mini"}}}}


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        *[(x, "billing") for x in ("**Billing**.", ' "billing." ', "`BILLING`", "_billing_\n")],
        *[(x, None) for x in ("not billing", "billing, bug", "billing?", "billings", "billing...")],
        *[("a*", "A*"), ("*a*", "A"), ("u.s", "U.S."), ("Yes, but", "yes, but")],
    ],
)
def test_labels(reply, label):
    assert label_in(reply, ("billing", "bug", "A", "A*", "U.S.", "yes, but")) == label


def test_a_label_is_told_checked_and_delivered_as_spelt(ladder, server):
    server.on("small", "not billing", "**account**.")
    assert ladder(*TEAMS).out == "Account\n"
    assert "billing\nbug\nAccount" in server.seen[0].prompt
    assert server.seen[0].body["max_tokens"] == 1000 and "logprobs" not in server.seen[0].body
    ladder.configure_model("small", thinks=False)
    assert ladder.json(*TEAMS, "--budget", 0.0003)["confidence"] is None
    assert server.seen[-1].body["max_tokens"] < 32


@pytest.mark.parametrize("labels", ["bug", "bug,Bug.", "bug,,billing"])
def test_labels_that_cannot_work_are_refused(ladder, server, labels):
    ladder("dispatch", "Which?", "--choices", labels, code=2)
    assert not server.seen


def test_probability_leaves_out_reasoning_and_sums_only_safe_spellings():
    others = (("bug", -1.0), (" Bug", -2.0), ("billing", -1.5))
    tokens = [Token(b"<think>bug?</think>", -9), Token(b"bug", -1.0, others), Token(b"<eos>", -3)]
    assert probability(tokens, "bug", ("bug", "billing")) == math.exp(-1) + math.exp(-2)
    assert probability(tokens, "bug", ("bug", "bugfix")) == math.exp(-1)
    assert probability([Token(b"bil", -0.1)], "billing") is None


@pytest.mark.parametrize("stream", [True, False])
def test_low_confidence_climbs_at_once_past_a_rung_with_no_logprobs(ladder, server, stream):
    ladder.configure(providers={"acme": {"stream": stream}})
    ladder.configure_model("small", supports_logprobs=True)
    server.on("small", Answer("bug", confidence=0.8999999))
    server.on("large", "billing")
    result = ladder.json(*TEAMS, "--min-confidence", 0.9, code=3)
    assert (result["failure_class"], result["staged"]["tier_to"]) == ("uncertain", "heavy")
    assert result["confidence"] == pytest.approx(0.8999999, rel=1e-12)
    assert ladder.json("promote", result["staged"]["id"])["status"] == "accepted"
    assert server.models == ["small", "large"] and "escalation" not in server.seen[1].prompt
    assert "--min-confidence did not apply" in ladder("show", result["id"]).out


def test_no_logprobs_is_never_a_pass(ladder, server):
    words = (*TEAMS, "--min-confidence", 0.5, "--key", "k")
    assert "supports_logprobs" in ladder(*words, code=2).err and not server.seen
    ladder.configure_model("small", supports_logprobs=True)
    server.on("small", "bug", Answer("bug", confidence=0.6))
    assert ladder.json(*words, code=7)["failure_class"] == "unverifiable"
    assert ladder.json(*words, "--retry-halted")["status"] == "accepted"


def test_agreement_asks_the_second_opinion_then_samples_and_stops_at_a_dissent(ladder, server):
    ladder.configure(routing=SECOND)
    server.on("small", "bug", "Bug.", "billing", "bug")
    server.on("mini", "**bug**")
    quote = ladder.json(*TEAMS, "--agree", 5, "--dry-run")["max_cost_now_usd"]
    assert quote > 2 * ladder.json(*TEAMS, "--dry-run")["max_cost_now_usd"]
    result = ladder.json(*TEAMS, "--agree", 5, "--temperature", 0, code=3)
    assert server.models == ["small", "mini", "small", "small"]
    assert [seen.body["temperature"] for seen in server.seen] == [0, 0, 1, 1]
    assert (result["failure_class"], len(result["calls"])) == ("uncertain", 4)
    assert result["cost_usd"] > 4 * SMALL


def test_an_outage_of_the_second_opinion_is_unverifiable(ladder, server):
    ladder.configure(routing=SECOND)
    server.on("mini", 503)
    assert ladder.ask("--agree", 2, code=7)["failure_class"] == "unverifiable"


def test_a_constraint_binds_the_second_opinion(ladder, server):
    ladder.configure(routing=SECOND, constraints=[{"tag": "private", "require": "acme"}])
    ladder.ask("--agree", 2, "--tag", "private")
    assert server.models == ["small", "small"]


def test_on_the_top_rung_agreement_alone_checks_nothing(ladder, server):
    result = ladder.json("dispatch", "Go", "--agree", 3, "--tier", "heavy")
    assert (result["status"], server.models) == ("unverified", ["large"])


@pytest.mark.parametrize(
    ("one", "other", "fields", "expected"),
    [
        ('{"a": 1, "b": 2}', '```json\n{"b": 2.0, "a": 1}\n```', (), True),
        ('{"a": 1}', '{"a": true}', (), False),
        ('{"a": 1, "why": "x"}', '{"a": 1, "why": "y"}', ["a"], True),
        ('{"a": 1}', '{"a": 2}', ["typo"], False),
        (" Paris\n", "paris", (), True),
    ],
)
def test_same(one, other, fields, expected):
    assert same(one, other, fields) is expected


SOURCE = (
    "Invoice INV-1001, ACME\n  GmbH. IBAN DE89 3704. Net 1.234,50 EUR, tax 12.50, less -7. 東京都"
)


@pytest.mark.parametrize(
    ("value", "found"),
    [
        *[
            (x, True)
            for x in ("inv-1001", "Acme GmbH", "DE893704", 1234.5, "1,234.50", -7, "東京", [])
        ],
        *[(x, False) for x in ("INV-100", "ACM", 12, 234.5, -1001, "0012.5", "", None, True)],
    ],
)
def test_in_source(api, server, value, found):
    server.on("small", json.dumps({"items": [{"name": "ACME"}, {"name": value}]}))
    if value == []:
        server.on("small", '{"items": []}')
    result = api.dispatch(SOURCE, in_source="items.*.name")
    assert result.status == ("accepted" if found else "staged")


def test_work_from_elsewhere_has_no_source(api):
    with pytest.raises(LadderError):
        api.verify_answer("{}", in_source="a")


def test_checks_of_form_say_so_in_the_summary_the_trial_and_tune(ladder, server):
    tasks = ladder.batch({"prompt": f"Task {n}"} for n in range(4))
    assert (
        "ladder calibrate k"
        in ladder("dispatch", "--batch", tasks, "--regex", "P", "--key", "k").err
    )
    assert "calibrate" not in ladder("dispatch", "--batch", tasks, "--equals", "Paris").err
    trial = ("trial", "--batch", tasks, "--regex", "P", "--budget", 1, "-o", "o.csv")
    assert "calibrate" in ladder(*trial).err and "calibrate" in ladder("tune", "o.csv").err
