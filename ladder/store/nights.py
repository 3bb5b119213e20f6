"""A batch day by day: what its rows cost, who answered them, and what the audits found."""

from typing import Any, NamedTuple

from ladder.domain.money import to_usd
from ladder.escalation import LEARNED
from ladder.store.claims import LAST_RUN
from ladder.store.ledger import Ledger

# A row belongs to the day, in UTC, on which it was first asked. So does all that it cost later.
_NIGHTS = f"""
SELECT utc_day(created_at), count(*), sum(cost), count(matched), count(*) FILTER (WHERE matched),
    count(*) FILTER (WHERE who = 'student'), count(*) FILTER (WHERE who = 'cheap'),
    count(*) FILTER (WHERE who = 'reference'), count(*) FILTER (WHERE who = 'person')
FROM (
    SELECT c.created_at, CASE WHEN r.sampled THEN r.matched END AS matched,
        (SELECT coalesce(sum(cost), 0) FROM calls WHERE chain_id = c.id) AS cost,
        CASE WHEN d.status NOT IN ('accepted', 'unverified') THEN NULL
            WHEN EXISTS (SELECT 1 FROM notes WHERE chain_id = c.id AND kind = 'accepted')
                THEN 'person'
            WHEN d.reference OR r.state = 'reference' THEN 'reference'
            WHEN d.tier = '{LEARNED}' THEN 'student'
            ELSE 'cheap' END AS who
    FROM chains AS c JOIN dispatches AS d ON {LAST_RUN}
    LEFT JOIN claim_rows AS r ON r.chain_id = c.id
    WHERE c.batch = ? AND c.key IS NOT NULL AND NOT c.superseded AND c.created_at >= ?
) AS answered GROUP BY 1 ORDER BY 1
"""
WHO = ("student", "cheap", "reference", "person")


class Night(NamedTuple):
    batch: str
    day: str
    rows: int
    cost: int
    audits: int
    agreed: int
    answered_by: dict[str, int]  # for each of `WHO`

    def to_dict(self) -> dict[str, Any]:
        found = self._asdict()
        return found | {"cost_per_row_usd": to_usd(round(found.pop("cost") / self.rows))}


class Nights:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def of(self, batch: str, since: float = 0) -> list[Night]:
        return [
            Night._make((batch, *row[:5], dict(zip(WHO, row[5:], strict=True))))
            for row in self._ledger.rows(_NIGHTS, (batch, since))
        ]
