"""The standing method's pure parts, driven night by night with no ledger and no server."""

from typing import NamedTuple

from ladder.calibration.ranking import Ranker, Signals
from ladder.calibration.standing import Drawn, Gate, Stream

NIGHT, WAVE = 100, 50


class Recorded(NamedTuple):
    signals: Signals
    differs: bool
    cheap_cost: float = 0
    top_cost: float = 1
    has_failed: bool = False  # its check


class Run(NamedTuple):
    saving: float
    was_ever_false: bool
    alarms: list[int]  # the number of rows at each report of drift


def simulate(rows, target, coins, gate=Gate):
    """Doubtful rows are answered after each night, as by `promote`."""
    stream, ranker = Stream(gate(target)), Ranker()
    spent, slipped, was_false, alarms = sum(row.cheap_cost for row in rows), 0, False, []
    for start in range(0, len(rows), NIGHT):
        night = rows[start : start + NIGHT]
        stream.admit(len(night))
        todo = [(row, ranker.features(row.signals)) for row in night if not row.has_failed]
        stream.remember([ranker.model.risk(features) for _, features in todo])
        spent += sum(row.top_cost for row in night if row.has_failed)
        staged = []
        while todo:
            todo.sort(key=lambda each: ranker.model.risk(each[1]))
            risks, wave = [ranker.model.risk(features) for _, features in todo], todo[:WAVE]
            chances = stream.chances(risks, len(wave))
            for (row, features), risk, chance in zip(wave, risks, chances, strict=False):
                drawn = Drawn(risk, chance, coins.random())
                if stream.keeps(drawn, differed=drawn.is_audited and row.differs):
                    slipped += row.differs
                    continue
                spent += row.top_cost
                if drawn.is_audited:
                    stream.watch(risk, row.differs)
                    ranker.model.learn(features, row.differs)
                else:
                    staged.append((features, row.differs))
            alarms += [stream.gate.rows] * stream.has_drifted()
            todo = todo[WAVE:]
        for features, differs in staged:
            ranker.model.learn(features, differs)
        was_false |= slipped > stream.gate.allowance
    return Run(1 - spent / sum(row.top_cost for row in rows), was_false, alarms)
