"""Each batch's frozen rows, its one draw, and the claim that came of them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Literal, NamedTuple

from ladder.store.ledger import Db, Ledger

# `reference` has the reference's own answer. `failing` has none that passed, or only an unsure one.
Standing = Literal["passing", "reference", "failing", "decided"]

_IS_CURRENT = """
WITH now AS (
    SELECT c.id FROM batch_rows AS r LEFT JOIN chains AS c
    ON c.batch = r.batch AND c.key = r.key AND c.key IS NOT NULL AND NOT c.superseded
    WHERE r.batch = ?1
), frozen AS (SELECT chain_id FROM calibration_rows WHERE batch = ?1)
SELECT NOT EXISTS (SELECT * FROM now EXCEPT SELECT * FROM frozen)
   AND NOT EXISTS (SELECT * FROM frozen EXCEPT SELECT * FROM now)
"""
# A row bears the claim out if it was kept, or the reference or the operator gave its answer.
_PROGRESS = """
SELECT CASE
    WHEN d.status IN ('staged', 'pending', 'unavailable', 'over_budget')
      OR d.failure = 'interrupted' THEN 'waiting'
    WHEN d.status NOT IN ('accepted', 'unverified', 'needs_review') THEN 'exception'
    WHEN d.id = r.dispatch_id AND r.standing = 'passing' AND r.rank < :cut AND NOT r.sampled
      THEN 'kept'
    WHEN EXISTS (SELECT 1 FROM attempts WHERE chain_id = d.chain_id AND dispatch_id = d.id
                 AND lane = :lane AND failure IS NULL)
      OR EXISTS (SELECT 1 FROM notes WHERE chain_id = d.chain_id AND dispatch_id = d.id
                 AND kind = 'accepted') THEN 'answered'
    WHEN d.id = r.dispatch_id THEN 'waiting'  -- another run held it, so a rerun must stage it
    ELSE 'exception' END, count(*)
FROM calibration_rows AS r JOIN dispatches AS d ON d.chain_id = r.chain_id AND d.seq = (
    SELECT max(seq) FROM dispatches
    WHERE chain_id = r.chain_id AND ifnull(bundle, 'promoted') = 'promoted')
WHERE r.batch = :batch AND r.standing != 'decided' GROUP BY 1
"""


@dataclass(slots=True)
class FrozenRow:
    rank: int
    chain_id: int
    dispatch_id: str
    attempt: int | None
    standing: Standing
    sampled: bool = False
    matched: bool | None = None  # None until the reference has answered


class Claim(NamedTuple):
    match: float
    confidence: float
    rows: int
    left_out: int  # rows that the operator had decided
    cut: int


class Draw(NamedTuple):
    batch: str
    tier: str
    lane: str
    compare: list[str]
    asked_sample: int | None
    tried: list[tuple[float, float]]
    claim: Claim | None = None


class Progress(NamedTuple):
    kept: int = 0
    answered: int = 0
    waiting: int = 0
    exception: int = 0


class Calibrations:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def current(self, batch: str) -> Draw | None:
        """None if there is no draw, or rows have been added, changed or removed since."""
        return self._ledger.read(lambda db: _current(db, batch))

    def every(self, batch: str | None) -> list[Draw]:
        query = "SELECT * FROM calibrations WHERE ?1 IS NULL OR batch = ?1"
        return [_draw(*row) for row in self._ledger.rows(query, (batch,))]

    def rows(self, batch: str) -> list[FrozenRow]:
        query = "SELECT * FROM calibration_rows WHERE batch = ? ORDER BY rank"
        return [FrozenRow(*row[1:]) for row in self._ledger.rows(query, (batch,))]

    def covered(self, batch: str) -> set[int]:
        return {row.chain_id for row in self.rows(batch)} if self.current(batch) else set()

    def progress(self, draw: Draw) -> Progress:
        values = {
            "batch": draw.batch,
            "lane": draw.lane,
            "cut": draw.claim.cut if draw.claim else 0,
        }
        return Progress(**dict(self._ledger.rows(_PROGRESS, values)))

    def begin(self, draw: Draw, rows: Sequence[FrozenRow]) -> bool:
        """Stores the draw, unless a racing command has stored one. Returns whether it did."""

        def begin(db: Db) -> bool:
            if _current(db, draw.batch):
                return False
            values = (*draw[:3], json.dumps(draw.compare), draw.asked_sample)
            db.execute("REPLACE INTO calibrations VALUES (?, ?, ?, ?, ?, '[]', NULL)", values)
            db.execute("DELETE FROM calibration_rows WHERE batch = ?", (draw.batch,))
            insert = "INSERT INTO calibration_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            db.executemany(insert, ((draw.batch, *astuple(row)) for row in rows))
            return True

        return self._ledger.write(begin)

    def add_target(self, batch: str, target: tuple[float, float]) -> Draw:
        """Before anything is learnt of it. A claim that was made for another target ends here."""

        def add(db: Db) -> Draw:
            draw = _draw(
                *db.execute("SELECT * FROM calibrations WHERE batch = ?", (batch,)).fetchone()
            )
            draw = draw._replace(tried=list(dict.fromkeys([*draw.tried, target])), claim=None)
            update = "UPDATE calibrations SET tried = ?, claim = NULL WHERE batch = ?"
            db.execute(update, (json.dumps(draw.tried), batch))
            return draw

        return self._ledger.write(add)

    def record_matches(self, batch: str, by_rank: Mapping[int, bool]) -> None:
        update = (
            "UPDATE calibration_rows SET matched = ifnull(matched, ?) WHERE batch = ? AND rank = ?"
        )
        rows = [(matched, batch, rank) for rank, matched in by_rank.items()]
        self._ledger.write(lambda db: db.executemany(update, rows))

    def certify(self, batch: str, claim: Claim) -> None:
        update = "UPDATE calibrations SET claim = ? WHERE batch = ?"
        self._ledger.write(lambda db: db.execute(update, (json.dumps(claim), batch)))


def _current(db: Db, batch: str) -> Draw | None:
    row = db.execute("SELECT * FROM calibrations WHERE batch = ?", (batch,)).fetchone()
    return _draw(*row) if row and db.execute(_IS_CURRENT, (batch,)).fetchone()[0] else None


def _draw(
    batch: str, tier: str, lane: str, compare: str, asked: int | None, tried: str, claim: str | None
) -> Draw:
    targets = [(match, confidence) for match, confidence in json.loads(tried)]
    made = Claim(*json.loads(claim)) if claim else None
    return Draw(batch, tier, lane, json.loads(compare), asked, targets, made)
