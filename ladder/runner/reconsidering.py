"""Works a claim out again, after a reviewer has refused audits that they had passed.

The draw stays as it was. It only has more mismatches now, so fewer rows can be kept.
"""

from collections.abc import Sequence

from ladder.calibration.one_sample import Target
from ladder.domain.claims import Claim, ClaimRow
from ladder.plans.forecast import stream_of
from ladder.runner.calibrating import CalibrationActions, keep_the_surest


def reconsider_all(actions: CalibrationActions) -> None:
    plan, store = actions.plan, actions.store
    in_the_plan = {claim.id: claim for claim in (plan.draw, plan.stream) if claim}
    for stored in store.claims.every(plan.batch):
        claim = in_the_plan.get(stored.id, stored)
        if not (ids := {row.chain_id for row in store.overturned(claim)}):
            continue
        rows = plan.rows if claim is plan.draw else store.claims.rows(claim)
        overturned = [row for row in rows if row.chain_id in ids]
        for row in overturned:
            row.matched = False
        if claim.method == "standing":
            _charge(claim, rows, [row for row in overturned if row.kept is not None])
        elif claim.match is not None:
            tried = (Target(*each[:2]) for each in claim.details["tried"])
            keep_the_surest(rows, max(x for x in tried if x.match == claim.match))
        store.claims.save(claim, rows)
        if claim.match is not None:
            actions.settle(claim, store.claims.waiting(claim))


def _charge(claim: Claim, rows: Sequence[ClaimRow], overturned: Sequence[ClaimRow]) -> None:
    """If that shuts the gate, no row that was kept on the strength of those audits can stay so."""
    gate = stream_of(claim).gate
    for row in overturned:
        gate.caught(row.chance or 1)
    claim.details["gate"]["sums"] = gate.sums
    if overturned and not gate.is_open:
        first = min(row.rank or 0 for row in overturned)
        for row in rows:
            if row.kept and (row.rank or 0) > first:
                row.kept = False
