"""The gate's guarantee, and what the ranking learns. No ledger is involved."""

import math
import random

import pytest

from ladder.calibration import ranking
from ladder.calibration.one_sample import Target
from ladder.calibration.ranking import Ranker, Signals, doubt_of
from ladder.calibration.standing import RATES, Drawn, Gate, Stream
from tests.support.streams import Recorded, simulate

TARGET = Target(0.9, 0.95)


class LaxGate(Gate):
    """It takes each mismatch that is caught to stand for too few others."""

    def caught(self, chance):
        super().caught(math.sqrt(chance))


def is_ever_false(gate, coins, nights, size):
    """Every cheap answer is wrong, and each gets the lowest chance that the gate allows."""
    stream, slipped = Stream(gate), 0
    for _ in range(nights):
        gate.admit(size)
        for _ in range(size):
            if not gate.is_open:
                break
            slipped += stream.keeps(Drawn(1, gate.least, coins.random()), differed=True)
        if slipped > gate.allowance:
            return True
    return False


@pytest.mark.parametrize(("nights", "size"), [(12, 100), (40, 7), (2, 1000)])
@pytest.mark.slow
def test_in_the_worst_case_the_claim_is_ever_false_in_at_most_5_percent_of_runs(nights, size):
    coins = random.Random(0)
    false = sum(is_ever_false(Gate(TARGET), coins, nights, size) for _ in range(600))
    assert false <= 0.05 * 600


@pytest.mark.slow
def test_the_worst_case_finds_an_unsound_gate():
    coins = random.Random(0)
    assert sum(is_ever_false(LaxGate(TARGET), coins, 2, 1000) for _ in range(200)) > 0.05 * 200


def test_a_catch_and_a_slip_balance_in_every_open_account():
    gate = Gate(TARGET)
    gate.admit(3000)
    gate.caught(chance := gate.least)
    weights = [
        (1 - chance) * math.exp(rate) + chance * math.exp(-total)
        for rate, total in zip(RATES, gate.sums, strict=True)
        if total is not None
    ]
    assert 0 < len(weights) < len(RATES) and weights == pytest.approx([1] * len(weights))


def rows(count, chance, spoilt=0.0):
    """A row is wrong as often as its confidence says, and a `spoilt` share of them besides."""
    for _ in range(count):
        confidence = 1 - chance.random() ** 6 / 2
        differs = chance.random() > confidence or chance.random() < spoilt
        yield Recorded(Signals(doubt_of(confidence)), differs)


def test_drift_is_reported_once_and_the_claim_outlasts_it():
    chance = random.Random(0)
    run = simulate([*rows(2000, chance), *rows(900, chance, spoilt=0.4)], TARGET, chance)
    assert len(run.alarms) == 1 and 2000 < run.alarms[0] <= 2500 and not run.was_ever_false


def test_steady_rows_raise_no_alarm_and_save_money():
    chance = random.Random(0)
    run = simulate(list(rows(6000, chance)), TARGET, chance)
    assert run.alarms == [] and run.saving > 0.6 and not run.was_ever_false


def test_a_model_that_is_bad_from_the_start_has_not_drifted():
    chance = random.Random(0)
    for _ in range(20):
        rows = [Recorded(Signals(doubt_of(0.99)), chance.random() < 0.3) for _ in range(200)]
        assert simulate(rows, TARGET, chance).alarms == []


def test_the_first_rows_cannot_have_drifted_and_later_ones_can():
    stream = Stream(Gate(TARGET))
    for has_drifted in (False, True):
        stream.admit(300)
        for differed in [False] * 150 + [True] * 30:
            stream.watch(0.01, differed)
        assert stream.has_drifted() == has_drifted


def taught():
    ranker, words = Ranker(), {"billing": "refund my invoice", "bug": "the app crashed"}
    for n in range(40):
        for label, text in words.items():
            ranker.learn(Signals(0, {"": "bug"}, f"{text} {n}"), {"": label}, label != "bug")
    return ranker


def test_the_student_doubts_a_label_that_the_words_speak_against():
    ranker = taught()
    risks = [
        ranker.model.risk(ranker.features(Signals(0, {"": "bug"}, text)))
        for text in ("please refund the invoice", "it crashed again")
    ]
    assert risks[0] > 0.5 > risks[1]


def test_what_is_saved_is_used_only_if_it_is_whole_and_for_the_same_question():
    saved = taught().to_bytes(["question"])
    ranker = Ranker()
    for other in ((saved[:-1], ["question"]), (saved, ["another"]), (b"\xff", ["question"])):
        ranker.restore(*other)
        assert ranker.learned_from == 0
    ranker.restore(saved, ["question"])
    assert ranker.to_bytes(["question"]) == saved


def test_the_students_memory_is_bounded():
    ranker = Ranker()
    for n in range(ranking.MOST_LABELS + 20):
        ranker.learn(Signals(0, {"": str(n)}, f"word{n}"), {"": str(n)}, False)
    assert len(ranker.to_bytes(None)) < 54e6
