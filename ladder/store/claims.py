"""Claims, their frozen rows and their coins. What a claim says is worked out when it is read."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import astuple, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from ladder.domain.claims import Claim, ClaimRow, Fates
from ladder.domain.records import OPERATOR, Chain
from ladder.store.database import Db, marks
from ladder.store.job_rows import IS_LISTED, LIVE_CHAIN, within
from ladder.store.ledger import Ledger
from ladder.support.files import write_all_atomically

_ROW = [each.name for each in fields(ClaimRow)]
_LISTED = ", ".join(f"r.{name}" for name in _ROW)
_SAVE_ROW = f"""
INSERT INTO claim_rows (claim_id, {", ".join(_ROW)}) VALUES (?, {marks(_ROW)})
ON CONFLICT (chain_id) DO UPDATE SET {", ".join(f"{x} = excluded.{x}" for x in _ROW[4:])}
"""
_CLAIM = [each.name for each in fields(Claim)]
_SAVE_CLAIM = f"""
UPDATE claims SET {", ".join(f"{name} = ?" for name in _CLAIM[1:])} WHERE id = ?
"""
_ADD_CLAIM = f"INSERT INTO claims ({', '.join(_CLAIM[1:])}) VALUES ({marks(_CLAIM[1:])})"
_OF_THE_DISPATCH = "chain_id = d.chain_id AND dispatch_id = d.id"
_IN_ORDER = "ORDER BY rank NULLS FIRST, r.chain_id"
_IS_JUDGED = "EXISTS (SELECT 1 FROM labels WHERE chain_id = c.id AND source = 'person')"
# Once `c` has been pruned and its row sent again, a person's label goes on in a new chain `n`.
_VERDICTS_SINCE = """
chains AS n JOIN labels AS l ON l.chain_id = n.id AND l.source = 'person'
WHERE (n.batch, n.key, n.fingerprint) = (c.batch, c.key, c.fingerprint)
  AND n.key IS NOT NULL AND NOT n.superseded AND c.pruned AND c.superseded
"""
_IS_CLAIMED = "EXISTS (SELECT 1 FROM claim_rows WHERE chain_id = {}.id AND state != 'decided')"
# If the row has been calibrated again since, it counts only in that later claim.
_IS_RESTORED = f"""
EXISTS (SELECT 1 FROM job_rows AS back, {_VERDICTS_SINCE} AND l.made_in IS NOT NULL
    AND (back.batch, back.key) = (n.batch, n.key) AND back.position IS NOT NULL
    AND NOT {_IS_CLAIMED.format("n")})
AND NOT EXISTS (SELECT 1 FROM chains AS later WHERE later.superseded AND later.id > c.id
    AND (later.batch, later.key, later.fingerprint) = (c.batch, c.key, c.fingerprint)
    AND {_IS_CLAIMED.format("later")})
"""
_IS_REFUSED_SINCE = f"""
EXISTS (SELECT 1 FROM chains AS c WHERE c.id = r.chain_id AND EXISTS (
    SELECT 1 FROM {_VERDICTS_SINCE} AND (NOT l.trusted OR l.text != (
        SELECT text FROM labels WHERE chain_id = c.id AND source = 'person' ORDER BY seq LIMIT 1))))
"""
# A row bears the claim out if it was kept, or the reference or a person gave its answer.
_FATE = f"""
CASE WHEN r.state = 'decided' THEN 'left_out'
    WHEN NOT {IS_LISTED} THEN CASE WHEN c.pruned AND {_IS_RESTORED} THEN 'person' ELSE 'gone' END
    WHEN d.status = 'discarded' THEN 'discarded'
    WHEN r.kept IS NULL AND :method = 'standing' THEN 'undecided'
    WHEN r.kept AND d.status = 'staged' AND {_IS_JUDGED} THEN 'exception'
    WHEN d.status IN ('staged', 'pending', 'unavailable', 'over_budget')
        OR d.failure = 'interrupted' OR (d.failure = 'unverifiable' AND d.reference)
        OR c.stale IS NOT NULL THEN 'waiting'
    WHEN d.status IN ('accepted', 'unverified', 'needs_review') THEN CASE
        WHEN EXISTS (SELECT 1 FROM notes WHERE {_OF_THE_DISPATCH} AND kind = 'accepted')
            THEN 'person'
        WHEN r.kept AND EXISTS (SELECT 1 FROM attempts WHERE {_OF_THE_DISPATCH} AND seq = r.attempt
            AND failure IS NULL) THEN 'kept'
        WHEN EXISTS (SELECT 1 FROM attempts WHERE {_OF_THE_DISPATCH} AND failure IS NULL
            AND lane = :lane AND coalesce(model = :model, TRUE)) THEN 'answered'
        WHEN d.id = r.dispatch_id OR :lane = '{OPERATOR}' THEN 'waiting'
        ELSE 'exception' END
    WHEN d.id = r.dispatch_id AND NOT c.pruned AND NOT {_IS_JUDGED} THEN 'waiting'
    ELSE 'exception' END
"""
# Joins a chain `c` to the last of its dispatches `d` that has run.
LAST_RUN = """
d.chain_id = c.id AND d.seq = (SELECT max(seq) FROM dispatches
    WHERE chain_id = c.id AND coalesce(bundle, 'promoted') = 'promoted')
"""
_WITH_DISPATCH = f"""
FROM claim_rows AS r JOIN chains AS c ON c.id = r.chain_id JOIN dispatches AS d ON {LAST_RUN}
WHERE r.claim_id = :id
"""
_LISTED_ROWS = f"""
FROM job_rows AS r LEFT JOIN chains AS c ON {LIVE_CHAIN} LEFT JOIN steps AS s ON s.id = r.step
WHERE r.batch = ? AND r.position IS NOT NULL AND r.skipped IS NULL
"""
_UNCLAIMED = f"""
SELECT r.key, s.question, c.pruned {_LISTED_ROWS}
  AND NOT EXISTS (SELECT 1 FROM claim_rows WHERE chain_id = c.id
                  AND CAST(claim_id AS TEXT) NOT IN (SELECT value FROM json_each(?)))
ORDER BY r.position
"""
_UNCOVERED = f"""
SELECT count(*) {_LISTED_ROWS} AND NOT coalesce(c.covered OR c.pruned, FALSE) AND NOT {_IS_JUDGED}
"""
_LABELS = f"""
SELECT l.id, l.chain_id, l.seq FROM labels AS l CROSS JOIN chains AS c ON c.id = l.chain_id
JOIN job_rows AS r ON {LIVE_CHAIN} LEFT JOIN steps AS s ON s.id = r.step
WHERE l.id > :after AND c.batch = :batch AND l.trusted AND NOT c.pruned
  AND coalesce(s.question = :question, TRUE) {{}} ORDER BY l.id DESC LIMIT :most
"""


class Claims:
    def __init__(self, ledger: Ledger, folder: Path) -> None:
        self._ledger = ledger
        self.learned = folder / "learned"

    def every(self, batch: str | None, since: float = 0) -> list[Claim]:
        query = (
            f"SELECT * FROM claims WHERE {within('?1', 'batch')} AND updated_at >= ?2 ORDER BY id"
        )
        return list(map(_claim, self._ledger.rows(query, (batch, since))))

    def of(self, chain: Chain) -> Claim | None:
        query = "SELECT claims.* FROM claims JOIN claim_rows ON claim_id = id WHERE chain_id = ?"
        return next(map(_claim, self._ledger.rows(query, (chain.id,))), None)

    def is_unfinished(self, batch: str) -> bool:
        return any(
            x.match is None or self.rows(x, "r.kept IS NULL AND r.state != 'decided'")
            for x in self.every(batch)
        )

    def rows(self, claim: Claim, condition: str = "TRUE") -> list[ClaimRow]:
        query = f"SELECT {_LISTED} FROM claim_rows AS r WHERE claim_id = ? AND {condition}"
        return [ClaimRow(*row) for row in self._ledger.rows(f"{query} {_IN_ORDER}", (claim.id,))]

    def rows_of(self, chain_ids: Sequence[int]) -> dict[int, ClaimRow]:
        query = f"SELECT {_LISTED} FROM claim_rows AS r WHERE chain_id IN ({marks(chain_ids)})"
        return {row[0]: ClaimRow(*row) for row in self._ledger.rows(query, chain_ids)}

    def undecided(self, claim: Claim) -> list[ClaimRow]:
        """Of a standing claim: those with a coin first, in the order in which they were drawn."""
        rows = self.rows(claim, "r.kept IS NULL AND r.state != 'decided'")
        return sorted(rows, key=lambda row: row.rank is None)

    def judged_again(self, claim: Claim) -> list[ClaimRow]:
        """The audits that count as matches, and that have had more than one verdict of a person."""
        verdicts = "SELECT count(*) FROM labels WHERE chain_id = r.chain_id AND source = 'person'"
        return self.rows(claim, f"r.sampled AND r.matched AND ({verdicts}) > 1")

    def refused_since_pruned(self, claim: Claim) -> list[ClaimRow]:
        return self.rows(claim, f"r.sampled AND r.matched AND {_IS_REFUSED_SINCE}")

    def waiting(self, claim: Claim, first_rank: int = 0) -> list[ClaimRow]:
        chosen = f"{_WITH_DISPATCH} {_from_rank(first_rank)} AND {_FATE} = 'waiting'"
        query = f"SELECT {_LISTED} {chosen} {_IN_ORDER}"
        return [ClaimRow(*row) for row in self._ledger.rows(query, vars(claim))]

    def fates(self, claim: Claim, first_rank: int = 0) -> Fates:
        """Of all its rows, or of those that were not yet drawn when it had drawn so many."""
        recent = _from_rank(first_rank)
        counts = "count(*), count(*) FILTER (WHERE r.sampled)"
        query = f"SELECT {_FATE}, {counts} {_WITH_DISPATCH} {recent} GROUP BY 1"
        found = self._ledger.rows(query, vars(claim))
        return Fates(**{fate: count for fate, count, _ in found}, audited=sum(x[2] for x in found))

    def listed(self, chain_ids: Sequence[int]) -> set[int]:
        """Those of the chains whose answers are in `results`."""
        among = "IN (SELECT CAST(value AS BIGINT) FROM json_each(?))"
        query = f"SELECT id FROM chains AS c WHERE id {among} AND {IS_LISTED}"
        return {chain_id for (chain_id,) in self._ledger.rows(query, (json.dumps(chain_ids),))}

    def has_live_rows(self, claim: Claim) -> bool:
        query = "SELECT 1 FROM claim_rows JOIN chains ON id = chain_id WHERE claim_id = ?"
        return bool(self._ledger.rows(f"{query} AND NOT superseded LIMIT 1", (claim.id,)))

    def has_listed_rows(self, claim: Claim) -> bool:
        query = "SELECT 1 FROM claim_rows JOIN chains AS c ON id = chain_id WHERE claim_id = ?"
        return bool(self._ledger.rows(f"{query} AND {IS_LISTED} LIMIT 1", (claim.id,)))

    def unclaimed(
        self, batch: str, ignored: Sequence[Claim] = ()
    ) -> list[tuple[str, str | None, bool]]:
        """Each listed row that no claim has frozen: its key, its question, and if it is pruned."""
        return self._ledger.rows(_UNCLAIMED, (batch, json.dumps([str(x.id) for x in ignored])))

    def uncovered(self, batch: str) -> int:
        """How many rows a claim could cover and none does. With no claim, nobody expects one to."""
        return self._ledger.rows(_UNCOVERED, (batch,))[0][0] if self.every(batch) else 0

    def labels(
        self, claim: Claim, after: int, most: int, by_people: bool = False
    ) -> list[tuple[int, int, int]]:
        """The newest labels for the claim's question: id, chain and place there, oldest first."""
        query = _LABELS.format("AND l.source = 'person'" * by_people)
        return self._ledger.rows(query, vars(claim) | {"after": after, "most": most})[::-1]

    def pruned_count(self, batch: str) -> int:
        labelled = "labels CROSS JOIN chains AS c ON c.id = chain_id"
        query = f"SELECT count(*) FROM {labelled} WHERE batch = ? AND pruned"
        return int(self._ledger.rows(query, (batch,))[0][0])

    def read_learned(self, batch: str) -> bytes:
        path = self.learned / _file_name(batch)
        return path.read_bytes() if path.is_file() else b""

    def save_learned(self, batch: str, content: bytes) -> None:
        self.learned.mkdir(mode=0o700, exist_ok=True)
        write_all_atomically({self.learned / _file_name(batch): content}, mode=0o600)

    def give_up(self, claim: Claim) -> None:
        """Forgets a claim that has certified nothing, so that another can have its rows."""

        def give_up(db: Db) -> None:
            db.execute("DELETE FROM claim_rows WHERE claim_id = ?", (claim.id,))
            db.execute("DELETE FROM claims WHERE id = ?", (claim.id,))

        self._ledger.write(give_up)

    def save(self, claim: Claim, rows: Sequence[ClaimRow] = ()) -> None:
        """The claim and these of its rows, in one transaction."""
        values = attrgetter(*_ROW)
        claim.updated_at = time.time()

        def save(db: Db) -> None:
            stored = [json.dumps(x) if isinstance(x, list | dict) else x for x in astuple(claim)]
            if claim.id:
                db.execute(_SAVE_CLAIM, (*stored[1:], claim.id))
            else:
                claim.id = db.insert(_ADD_CLAIM, stored[1:])
            db.executemany(_SAVE_ROW, ((claim.id, *values(row)) for row in rows))
            ours = (x for x in rows if x.state != "decided")
            covered = ((claim.match is not None and x.kept is not None, x.chain_id) for x in ours)
            db.executemany(
                "UPDATE chains SET covered = ?1 WHERE id = ?2 AND covered != ?1", covered
            )

        self._ledger.write(save)


def _from_rank(first: int) -> str:
    return f"AND (rank >= {first:d} OR rank IS NULL)" if first else ""


def _claim(row: Sequence[Any]) -> Claim:
    values = dict(zip(_CLAIM, row, strict=True))
    return Claim(**values | {name: json.loads(values[name]) for name in ("compare", "details")})


def _file_name(batch: str) -> str:
    return hashlib.sha256(batch.encode()).hexdigest()[:24]
