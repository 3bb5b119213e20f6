"""What a standing claim will probably do with the rows of one run, and in the long run."""

import copy
from typing import Any, NamedTuple

from ladder.calibration.one_sample import Target
from ladder.calibration.standing import Gate, Stream, long_run_share
from ladder.domain.claims import Claim
from ladder.plans.calibrate import CalibrationPlan
from ladder.plans.learning import Learner
from ladder.store.store import Store

_ROWS_LOOKED_AT = 1000


class NightForecast(NamedTuple):
    rows: int = 0
    audits: float = 0
    staged: float = 0
    long_run_share: float | None = None  # of rows that go to the reference
    learned_from: int = 0  # paid answers


def stream_of(claim: Claim) -> Stream:
    saved: dict[str, Any] = copy.deepcopy(claim.details)
    gate = Gate(Target(claim.match or 0, claim.confidence or 0), **saved.pop("gate", {}))
    return Stream(gate, **{x: saved[x] for x in saved.keys() - {"drawn"}})


def forecast(plan: CalibrationPlan, store: Store) -> NightForecast:
    """Also adds the audits to the plan's quote. Any row may be audited, so the worst is all."""
    total = NightForecast()
    for claim, rows in plan.arrivals:
        goes_on = plan.stream and not plan.why_it_ends(plan.stream, claim)
        stream = stream_of(plan.stream if goes_on and plan.stream else claim)
        passing = [row for row in rows if row.state == "passing"]
        failing = sum(row.state == "failing" for row in rows)
        counted = sum(row.state != "decided" for row in rows)
        stream.admit(counted)
        (learner := Learner(store, claim)).catch_up()
        some = list(plan.with_chains(passing[:: len(passing) // _ROWS_LOOKED_AT + 1]))
        risks = [learner.ranker.model.risk(x) for x in learner.features(some).values()]
        chances = (
            stream.chances(risks * round(len(passing) / len(risks)), len(risks)) if risks else [0.0]
        )
        audited = sum(p for p in chances if p < 1) / len(chances)
        for _, chain in plan.with_chains(passing):
            plan.price(chain, audited)
        share = total.long_run_share
        if risks:
            share = (long_run_share(risks, stream.gate.target) * len(passing) + failing) / counted
        total = NightForecast(
            total.rows + counted,
            total.audits + audited * len(passing),
            total.staged + failing + len(passing) * chances.count(1) / len(chances),
            share,
            learner.ranker.learned_from,
        )
    return total
