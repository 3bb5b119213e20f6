"""Where the money went, added up by SQLite."""

from typing import Any, NamedTuple

from ladder.domain.budgets import Limit
from ladder.escalation import LEARNED, TABLE
from ladder.provider_registry.schema import Budget
from ladder.store.database import Db
from ladder.store.job_rows import within
from ladder.store.ledger import Ledger

# A call to a calibration's reference that was drawn at random. It is no climb, and no failure.
_SAMPLED = "k.dispatch_id IN (SELECT id FROM dispatches WHERE sampled)"
GROUPINGS = {
    "day": "utc_day(k.started_at)",
    "tier": f"CASE WHEN k.role = 'grader' THEN '(grader)' WHEN {_SAMPLED} THEN '(sample)' "
    "ELSE k.tier END",
    "model": "k.provider || '/' || k.model || "
    "CASE WHEN k.role = 'grader' THEN ' (grader)' ELSE '' END",
    "class": "c.task_class",
    "batch": "coalesce(nullif(c.batch, ''), '(none)')",
    "user": "coalesce(k.who, '(unknown)')",
    "host": "coalesce(k.host, '(unknown)')",
}
_OF_BATCH = within(":batch")
_CALLS = f"""
FROM calls AS k JOIN chains AS c ON c.id = k.chain_id WHERE k.started_at >= :since AND {_OF_BATCH}
"""
# A task counts where a lane ran: an outage is no mark against a model.
_OUTAGES = ", ".join(f"'{name}'" for name, row in TABLE.items() if row.sideways)
_RAN = f"k.role = 'answer' AND k.outcome NOT IN ({_OUTAGES})"
_DELIVERED = "(k.accepted OR k.unverified)"
# A model keeps the credit for an answer that passed and was then drawn for a sample. A task is
# accepted only if the answer that it has now is.
_STILL_ACCEPTED = """
k.accepted AND k.dispatch_id NOT IN (
    SELECT p.id FROM dispatches AS d JOIN dispatches AS p ON p.id = d.parent_id
    WHERE d.sampled AND p.status != 'accepted')
"""


def _cost_of(calls: str) -> str:
    return f"coalesce(sum(k.cost) FILTER (WHERE {calls}), 0)"


def _tasks_with(calls: str) -> str:
    return f"count(DISTINCT k.chain_id) FILTER (WHERE {calls})"


_GROUPS = f"""
SELECT {{name}}, {_tasks_with(_RAN)}, {_tasks_with("{accepted}")}, count(*), {_cost_of("TRUE")},
    {_tasks_with("k.unverified")}, {_cost_of("k.unverified")}
{_CALLS} AND c.kind = 'task' GROUP BY 1 ORDER BY 1
"""
# In the order of the fields of `Spend`.
_PARTS = (
    *("TRUE", "c.kind != 'task'", f"c.kind = 'task' AND k.role = 'answer' AND NOT {_DELIVERED}"),
    *("k.fallback", "k.role = 'grader'", "k.estimated", "c.superseded", _SAMPLED),
)
_TOTALS = f"""
SELECT {", ".join(map(_cost_of, _PARTS))},
    coalesce(sum(k.input_tokens), 0), coalesce(sum(k.cached_input_tokens), 0),
    coalesce(sum(k.output_tokens), 0), count(*) FILTER (WHERE k.cached_input_tokens > 0),
    coalesce(sum(k.cache_saved), 0)
{_CALLS}
"""
# Each present task's first answer, and its first from one lane, if it has one.
_FIRST_ANSWERS = f"""
SELECT k.batched, k.provider || '/' || k.model = :lane, count(*), sum(k.input_tokens),
    sum(k.cached_input_tokens), sum(k.output_tokens), sum(k.cost)
FROM calls AS k JOIN (
    SELECT k.chain_id, coalesce(
        min(CASE WHEN k.provider || '/' || k.model = :lane AND k.outcome = 'answered'
            THEN k.seq END),
        min(k.seq)) AS seq
    {_CALLS} AND c.kind = 'task' AND NOT c.superseded AND {_RAN} GROUP BY k.chain_id
) AS chosen USING (chain_id, seq) GROUP BY 1, 2
"""
_NEVER_ASKED = f"""
SELECT c.batch, count(*) FROM chains AS c JOIN dispatches AS d ON d.chain_id = c.id AND d.seq = 0
WHERE c.batch IN (SELECT key FROM jobs WHERE parent IS NOT NULL) AND c.key IS NOT NULL
  AND NOT c.superseded AND c.created_at >= :since AND {_OF_BATCH} AND d.tier = '{LEARNED}'
  AND NOT EXISTS (SELECT 1 FROM calls AS k WHERE k.chain_id = c.id AND {_RAN}) GROUP BY 1
"""
_CLIMBS = f"""
SELECT p.tier, d.tier, d.cause, count(*), count(*) FILTER (WHERE d.bundle = 'promoted'),
    count(*) FILTER (WHERE d.bundle = 'staged')
FROM dispatches AS d JOIN dispatches AS p ON p.id = d.parent_id
JOIN chains AS c ON c.id = d.chain_id
WHERE d.parent_id IS NOT NULL AND d.created_at >= :since AND {_OF_BATCH}
  AND NOT d.sampled AND d.tier != p.tier
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3
"""
_ENDS = f"""
SELECT d.tier, CASE WHEN d.status = 'staged' AND EXISTS (
        SELECT 1 FROM dispatches AS f
        WHERE f.chain_id = d.chain_id AND f.parent_id = d.id AND f.bundle = 'promoted'
    ) THEN 'climbed' ELSE d.status END, count(*)
FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id
WHERE d.created_at >= :since AND c.kind = 'task' AND coalesce(d.bundle, 'promoted') = 'promoted'
  AND {_OF_BATCH}
GROUP BY 1, 2
"""
_REJECTIONS = f"""
SELECT substr(json_extract(a.reasons, '$[0]'), 1, 300), count(*)
FROM attempts AS a JOIN dispatches AS d ON d.id = a.dispatch_id
JOIN chains AS c ON c.id = a.chain_id
WHERE a.failure = 'verification_failed' AND a.reasons != '[]' AND d.created_at >= :since
  AND {_OF_BATCH}
GROUP BY 1 ORDER BY 2 DESC LIMIT 8
"""
_SAMPLES = f"""
SELECT id FROM (
    SELECT c.id, row_number() OVER (PARTITION BY d.status ORDER BY c.id) AS place
    FROM dispatches AS d JOIN chains AS c ON c.id = d.chain_id
    WHERE d.created_at >= :since AND {_OF_BATCH} AND c.kind = 'task' AND NOT c.pruned
      AND NOT c.superseded
) AS found GROUP BY id ORDER BY min(place), id LIMIT :count
"""
_EXAMPLES = f"""
SELECT max(c.id) {_CALLS} AND c.kind = 'task' AND NOT c.pruned
GROUP BY c.batch, CASE WHEN c.batch = '' THEN c.id END ORDER BY 1 DESC LIMIT 200
"""
_DAYS = f"SELECT {GROUPINGS['day']}, {GROUPINGS['tier']}, sum(k.cost) {_CALLS} GROUP BY 1, 2"
_AUDITS = f"""
SELECT count(*), count(*) FILTER (WHERE NOT correct)
FROM audits JOIN chains AS c ON c.id = chain_id
WHERE at >= :since AND {_OF_BATCH}
"""


class Scope(NamedTuple):
    since: float
    batch: str | None


class Tokens(NamedTuple):
    input: int
    cached: int
    output: int
    cache_hits: int  # calls
    cache_saved: int  # less what writing the cache cost


class Group(NamedTuple):
    """An answer that had no check is neither a pass nor a failure, so the rates leave it out."""

    name: str
    tasks: int
    accepted: int
    calls: int
    cost: int
    unverified: int
    unverified_cost: int

    @property
    def pass_rate(self) -> float | None:
        checked = self.tasks - self.unverified
        return self.accepted / checked if checked else None

    @property
    def cost_per_accepted(self) -> int | None:
        return round((self.cost - self.unverified_cost) / self.accepted) if self.accepted else None


class Spend(NamedTuple):
    """The parts overlap: a fallback's answer can be rejected, and its cost estimated."""

    total: int
    trials_and_advice: int
    not_accepted: int
    fallbacks: int
    grader: int
    estimated: int
    replaced: int  # on answers whose rows have since been asked again
    sample: int  # on rows that a calibration drew at random


class FirstAnswers(NamedTuple):
    """Sums over the tasks that have these two things in common."""

    batched: bool
    by_the_lane: bool
    tasks: int
    input: int
    cached: int
    output: int
    cost: int


class Climb(NamedTuple):
    tier_from: str
    tier_to: str
    failure_class: str
    staged: int
    promoted: int
    waiting: int


class Figures(NamedTuple):
    groups: list[Group]
    total: Group
    spend: Spend
    tokens: Tokens
    climbs: list[Climb]
    audited: int
    false_accepts: int


class SpendQueries:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def figures(self, scope: Scope, by: str) -> Figures:
        return self._ledger.read(lambda db: _figures(db, scope, by))

    def first_answers(self, scope: Scope, lane: str) -> list[FirstAnswers]:
        rows = self._ledger.rows(_FIRST_ANSWERS, scope._asdict() | {"lane": lane})
        return list(map(FirstAnswers._make, rows))

    def never_asked(self, scope: Scope) -> list[tuple[str, int]]:
        """By batch, how many rows a student answered with no model's help."""
        return self._ledger.rows(_NEVER_ASKED, scope._asdict())

    def on_present_answers(self, scope: Scope) -> int:
        query = f"SELECT coalesce(sum(k.cost), 0) {_CALLS} AND c.kind = 'task' AND NOT c.superseded"
        return int(self._ledger.rows(query, scope._asdict())[0][0])

    def on_first_dispatches(self, scope: Scope) -> int:
        first = "(SELECT id FROM dispatches WHERE chain_id = c.id AND seq = 0)"
        present = f"{_CALLS} AND NOT c.superseded"
        query = f"SELECT coalesce(sum(k.cost), 0) {present} AND k.dispatch_id = {first}"
        return int(self._ledger.rows(query, scope._asdict())[0][0])

    def limits(self, budget: Budget) -> list[Limit]:
        return self._ledger.read(lambda db: db.totals.limits(db, budget, db.now()))

    def ends(self, scope: Scope) -> list[tuple[str, str, int]]:
        """How many dispatches of each tier ended in each way."""
        return self._ledger.rows(_ENDS, scope._asdict())

    def by_day_and_tier(self, scope: Scope) -> list[tuple[str, str, int]]:
        return self._ledger.rows(_DAYS, scope._asdict())

    def rejections(self, scope: Scope) -> list[tuple[str, int]]:
        return self._ledger.rows(_REJECTIONS, scope._asdict())

    def samples(self, scope: Scope, count: int) -> list[int]:
        """Some chains, of every status that there is."""
        return [x for (x,) in self._ledger.rows(_SAMPLES, scope._asdict() | {"count": count})]

    def examples(self, scope: Scope) -> list[int]:
        """The newest chain of each batch, and the newest single tasks."""
        return [chain_id for (chain_id,) in self._ledger.rows(_EXAMPLES, scope._asdict())]


def _figures(db: Db, scope: Scope, by: str) -> Figures:
    def rows(query: str) -> list[Any]:
        return db.execute(query, scope._asdict()).fetchall()

    accepted = "k.accepted" if by in ("tier", "model") else _STILL_ACCEPTED
    groups = list(map(Group._make, rows(_GROUPS.format(name=GROUPINGS[by], accepted=accepted))))
    whole = rows(_GROUPS.format(name="'total'", accepted=_STILL_ACCEPTED))
    total = Group._make(whole[0] if whole else ("total", *[0] * 6))
    climbs = [Climb._make(row) for row in rows(_CLIMBS)]
    totals, parts = rows(_TOTALS)[0], len(Spend._fields)
    spend, used = Spend._make(totals[:parts]), Tokens._make(totals[parts:])
    return Figures(groups, total, spend, used, climbs, *rows(_AUDITS)[0])
