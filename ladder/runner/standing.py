"""Takes a key's new rows into its standing claim.

Every row is frozen, and its chance and its coin are stored, before the reference is asked. A run
that is cut short leaves them there, and the next one goes on with the same coins.
"""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import takewhile

from ladder.calibration.coins import COINS
from ladder.calibration.standing import Drawn, Stream
from ladder.domain.claims import Claim, ClaimRow
from ladder.plans.forecast import stream_of
from ladder.plans.learning import Learner, confidence_of
from ladder.reports.calibration import Night
from ladder.runner.calibrating import CalibrationActions

# Rows join in lots, and each lot is drawn in waves, so that later draws gain from earlier audits.
_LOT, _WAVE = 1000, 50


class StandingRun:
    def __init__(self, actions: CalibrationActions) -> None:
        self._actions, self._plan, self._claims = actions, actions.plan, actions.store.claims
        self._claim = self._plan.stream
        self._learner: Learner | None = None
        self.night = Night()
        # Those answers come after the run has ended, so there is nothing to learn between waves.
        self._at_once = self._plan.options.provider_batch or self._plan.reference.is_by_a_person

    def run(self) -> None:
        if self._claim and (why := self._plan.why_it_ends(self._claim)):
            self._end(self._claim, why)
        goes_on = not self._claim or self._finish(self._claim)
        for new, rows in self._plan.arrivals:
            if goes_on and self._claim and (why := self._plan.why_it_ends(self._claim, new)):
                self._end(self._claim, why)
            COINS.shuffle(rows)  # input is often sorted, and each lot should be like the others
            size = len(rows) if self._at_once else _LOT
            for start in range(0, len(rows), size):
                if goes_on:
                    self._claim = self._claim or new
                    self._admit(self._claim, rows[start : start + size])
                    goes_on = self._finish(self._claim)
        self.night.is_complete = goes_on
        if self._learner:
            self._learner.save()

    def _end(self, claim: Claim, why: str) -> None:
        """Rows that it had yet to decide go to the reference, which is always safe."""
        claim.ended, rows = f"{why} changed", self._claims.undecided(claim)
        for row in rows:
            row.kept = False
        self._claims.save(claim, rows)
        self._claim, self._learner = None, None
        self._actions.settle(claim, rows)
        self._actions.runner.notifier.warn_once(
            f"the standing claim has ended, since {claim.ended}. It still covers its own rows, and "
            "a new one starts with the next row"
        )

    def _admit(self, claim: Claim, rows: Sequence[ClaimRow]) -> None:
        stream = stream_of(claim)
        if count := sum(row.state != "decided" for row in rows):
            stream.admit(count)
        self._save(claim, stream, rows)

    def _finish(self, claim: Claim) -> bool:
        """Decides each of the claim's rows in turn. Returns False if an audit has to wait."""
        actions, stream, rows = self._actions, stream_of(claim), self._claims.undecided(claim)
        drawn, rest = [x for x in rows if x.rank is not None], [x for x in rows if x.rank is None]
        first = (drawn[0].rank or 0) if drawn else claim.details.get("drawn", 0)
        self.night.first_ranks.setdefault(claim.id, first)
        goes_on = self._apply(claim, stream, drawn) and (
            not rest or self._draw_all(claim, stream, rest)
        )
        actions.settle(claim, self._claims.waiting(claim, first))
        if goes_on and self._plan.options.auto_climb:
            actions.promote(self._claims.waiting(claim, first), "calibrate --auto-climb")
        return goes_on and not actions.is_stopped

    def _draw_all(self, claim: Claim, stream: Stream, rows: list[ClaimRow]) -> bool:
        """From the safest rows to the most doubtful."""
        learner = self._learner = self._learner or Learner(self._actions.store, claim)
        learner.catch_up()
        frozen = list(self._plan.with_chains([row for row in rows if row.state == "passing"]))
        features = learner.features(frozen)
        sure = {
            x.chain_id: confidence_of(chain.attempts[x.attempt or 0], claim.compare)
            for x, chain in frozen
        }
        stream.remember([learner.ranker.model.risk(each) for each in features.values()])
        size = len(rows) if self._at_once else _WAVE
        while rows:
            for row in rows:
                known = features.get(row.chain_id)
                row.risk = learner.ranker.model.risk(known) if known else 1
            rows.sort(key=lambda row: row.risk or 0)
            wave, risks = rows[:size], [row.risk or 0 for row in rows if row.state == "passing"]
            self._draw(claim, stream, wave, risks)
            self.night.confidences += ((sure.get(x.chain_id), x.chance == 1) for x in wave)
            if not self._apply(claim, stream, wave):
                return False
            rows = rows[size:]
            learner.catch_up()
        return True

    def _draw(
        self, claim: Claim, stream: Stream, wave: Sequence[ClaimRow], risks: Sequence[float]
    ) -> None:
        count = sum(row.state == "passing" for row in wave)
        chances = iter(stream.chances(risks, count) if count else ())
        for row in wave:
            row.rank = claim.details.get("drawn", 0)
            claim.details["drawn"] = row.rank + 1
            row.chance, row.coin = next(chances) if row.state == "passing" else 1, COINS.random()
            row.sampled = _drawn(row).is_audited
            if row.chance == 1:  # the gate never waits for one of these
                row.kept = False
        self._save(claim, stream, wave)

    def _apply(self, claim: Claim, stream: Stream, wave: Sequence[ClaimRow]) -> bool:
        """A row is decided only once every audit before it has been answered."""
        wave = [row for row in wave if row.kept is None]
        audits = [row for row in wave if row.sampled]
        self._actions.audit(claim, audits)
        decided = list(takewhile(lambda row: not (row.sampled and row.matched is None), wave))
        pairs = self._actions.pairs(claim, decided)
        for row in decided:
            row.kept = stream.keeps(_drawn(row), differed=bool(row.sampled and not row.matched))
            if row.chain_id in pairs:
                stream.watch(row.risk or 0, differed=not row.matched)
        has_drifted = stream.has_drifted()
        if decided:
            self._save(claim, stream, decided)
        self.night.pairs += pairs.values()
        if has_drifted:
            self._actions.runner.notifier.alert(
                "drift", _DRIFT.format(batch=claim.batch), decided[-1].dispatch_id
            )
        return len(decided) == len(wave) and not self._actions.is_stopped

    def _save(self, claim: Claim, stream: Stream, rows: Sequence[ClaimRow]) -> None:
        saved = asdict(stream)
        del saved["gate"]["target"]
        claim.details |= saved
        self._claims.save(claim, rows)


_DRIFT = (
    "the audits of {batch} now differ from the reference far more often than they did, so the rows "
    "or a model have changed. The claim still holds, since more rows go up, but the job will cost "
    "more. Look at the latest answers"
)


def _drawn(row: ClaimRow) -> Drawn:
    assert row.risk is not None and row.chance is not None and row.coin is not None
    return Drawn(row.risk, row.chance, row.coin)
