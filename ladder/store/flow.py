"""The rows of a job file's steps, read a page at a time and without loading their chains.

A run with nothing to do looks at every row of every step, so this has to be quick.
"""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from ladder.domain import answer_cells, flow, transitions
from ladder.domain.flow import Answered, Stage, row_key
from ladder.domain.jobs import Job, Link, Row, row_digest
from ladder.domain.records import DELIVERED, OPERATOR, Chain, Status
from ladder.domain.task import BLANK
from ladder.escalation import Failure
from ladder.store.bundles import Bundles
from ladder.store.claims import LAST_RUN
from ladder.store.database import Db
from ladder.store.job_rows import LIVE_CHAIN, JobRows
from ladder.store.jobs import Changes, Jobs
from ladder.store.ledger import Ledger
from ladder.support.redact import Secrets

_PAGE = 1000
_FINISHED = (*DELIVERED, Status.SKIPPED, Status.UNMET, Status.DISCARDED, Status.HALTED)
# By step and key: answers to take in place of the stored ones.
Overlay = Mapping[tuple[str, str], Answered]
# Why a row leaves a step. One that waits for an earlier step may well keep its answer.
Why = Literal["left the input", "waiting", "outdated"]

# A claim vouches for a row that it has decided, unless the row has yet to be sent up. A person
# vouches for an answer that they gave, and for a row that they took out of the claim's hands.
_IS_VOUCHED_FOR = f"""
coalesce((SELECT trusted FROM labels WHERE chain_id = c.id AND source = 'person'
          ORDER BY seq DESC LIMIT 1), FALSE)
OR EXISTS (SELECT 1 FROM claim_rows JOIN claims ON claims.id = claim_id WHERE chain_id = c.id
    AND (state = 'decided' OR (c.covered AND CASE WHEN dispatch_id = d.id
        THEN kept OR state = 'reference' ELSE claims.lane != '{OPERATOR}' END)))
"""
_ANSWERED = f"""
SELECT asked.value, r.key, r.digest, r.attached, r.step, r.skipped, c.id,
    c.owner IS NULL AND c.stale IS NULL AND NOT c.pruned, d.status, d.id, a.seq, a.text,
    (SELECT json_extract(body, '$.choices', '$.extract', '$.write') FROM tasks
     WHERE chain_id = c.id AND seq = d.seq),
    (SELECT id FROM dispatches WHERE chain_id = c.id AND seq = 0),
    (SELECT coalesce(sum(cost), 0) FROM calls WHERE chain_id = c.id), {_IS_VOUCHED_FOR},
    r.position IS NOT NULL
FROM json_each(:keys) AS asked
CROSS JOIN job_rows AS r ON r.batch = :batch AND {{}}
LEFT JOIN chains AS c ON {LIVE_CHAIN}
LEFT JOIN dispatches AS d ON {LAST_RUN}
LEFT JOIN attempts AS a ON a.chain_id = c.id AND a.seq = (
    SELECT max(seq) FROM attempts
    WHERE chain_id = c.id AND dispatch_id = d.id AND failure IS NULL AND text != '')
WHERE r.position IS NOT NULL OR c.id IS NOT NULL
ORDER BY r.position
"""
_OF_ROWS = _ANSWERED.format("r.key = asked.value")
_IS_AN_ITEM = "r.key > asked.value || '#' AND r.key < asked.value || '$'"
_OF_ITEMS = _ANSWERED.format(_IS_AN_ITEM)
_ITEMS = f"""
SELECT r.key, r.data, r.attached FROM json_each(:keys) AS asked
CROSS JOIN job_rows AS r ON r.batch = :batch AND {_IS_AN_ITEM}
ORDER BY r.position NULLS LAST, r.listed_at DESC
"""


class Needed(NamedTuple):
    """What must stay, however old it is. A row is given by its batch and its key."""

    batches: set[str]
    answers: set[tuple[str, str]]  # the rows' present chains
    histories: set[tuple[str, str]]  # all of their chains, since any may prove to be the answer

    def has(self, batch: str, key: str | None, is_superseded: bool) -> bool:
        rows = ((batch, row_key(key or "", is_an_item)) for is_an_item in (False, True))
        is_an_answer = not is_superseded and (batch, key) in self.answers
        return batch in self.batches or is_an_answer or not self.histories.isdisjoint(rows)


class Flow:
    def __init__(
        self, ledger: Ledger, jobs: Jobs, rows: JobRows, bundles: Bundles, secrets: Secrets
    ) -> None:
        self._ledger, self._jobs, self._rows = ledger, jobs, rows
        self._bundles, self._secrets = bundles, secrets

    def walk(
        self, job: str, links: Sequence[Link], rows: Iterable[Row], overlay: Overlay | None = None
    ) -> Iterator[tuple[Row, list[Stage]]]:
        """Each of these rows of the job, and where it stands at each step."""
        remaining, laid_over = iter(rows), defaultdict[tuple[str, str], dict[str, Answered]](dict)
        has_items = {link.name for link in links if link.for_each}
        for (name, key), answered in (overlay or {}).items():
            laid_over[name, row_key(key, name in has_items)][key] = answered
        while page := list(islice(remaining, _PAGE)):
            stored = {x.name: self._answered(job, x, [row.key for row in page]) for x in links}
            for row in page:
                own = {
                    name: found.get(row.key, {}) | laid_over.get((name, row.key), {})
                    for name, found in stored.items()
                }
                yield row, flow.stages_of(row, links, own)

    def stored(self, job: Job) -> Iterator[tuple[Row, list[Stage]]]:
        """`walk`, for the job as its last run left it."""
        rows = self._rows.with_keys(job.key, self._rows.keys(job.key))
        return self.walk(job.key, job.links, rows)

    def still_needed(self, before: float) -> Needed:
        """What `prune` must leave of the rows that have a step to finish, or are still sent."""
        needed = Needed(set(), set(), set())
        for job in (x for x in self._jobs.of_files() if x.links[1:]):
            recent = self._rows.listed_since(job.key, before)
            for row, stages in self.stored(job):
                is_needed = row.key in recent or flow.status_of(stages) not in _FINISHED
                for stage in stages if is_needed else ():
                    batch = flow.step_key(job.key, stage.link.name)
                    needed.answers.update((batch, piece.key) for piece in stage.pieces)
                    if stage.status == Status.PENDING:
                        needed.histories.add((batch, row.key))
        return needed

    def outdated(self, batch: str) -> set[str]:
        """If the batch is a step: its rows that were asked with an answer that has changed."""
        if not (job := self._jobs.parent_of(batch)):
            return set()
        keys = [flow.step_key(job.key, link.name) for link in job.links]
        if batch not in keys[1:]:
            return set()
        walked = self.stored(job._replace(links=job.links[: keys.index(batch) + 1]))
        current = {x.key for _, stages in walked for x in stages[-1].answered}
        return set(self._rows.keys(batch)) - current

    def relist(self, batch: str, moved: Iterable[tuple[int, str]], gone: Mapping[str, Why]) -> int:
        """Lists the `moved` rows at their places, and unlists those that are `gone`.

        A chain that is outdated, or could still cost money, is put aside too. It is found again if
        its row comes back with the same question. Returns how many of those a person had decided.
        """
        now = time.time()
        chains = self._rows.with_chains(batch, list(gone))
        retired = {
            x.id: bool(x.verdict and x.verdict.trusted)
            for row, x in chains
            if x.id and _is_put_aside(x, gone[row.key])
        }

        def relist(db: Db) -> None:
            update = "UPDATE job_rows SET {} WHERE batch = ? AND key = ?"
            listed = ((position, now, batch, key) for position, key in moved)
            db.executemany(update.format("position = ?, listed_at = ?"), listed)
            db.executemany(update.format("position = NULL"), ((batch, key) for key in gone))
            self._jobs.apply(db, Changes({}, list(retired), {}, []))

        self._ledger.write(relist)
        self._bundles.sync()
        return sum(retired.values())

    def items_of(self, batch: str, rows: Sequence[str]) -> Iterator[Row]:
        """Each item that these rows have ever had at this step, the listed ones first."""
        for start in range(0, len(rows), _PAGE):
            asked = {"batch": batch, "keys": json.dumps(rows[start : start + _PAGE])}
            for key, data, attached in self._ledger.rows(_ITEMS, asked):
                yield Row(key, None, data and self._secrets.reveal(data), None, None, attached)

    def set_columns(self, batch: str, key: str, data: str) -> None:
        update = "UPDATE job_rows SET data = ?, digest = ? WHERE batch = ? AND key = ?"
        values = (self._secrets.hide(data), row_digest(data), batch, key)
        self._ledger.write(lambda db: db.execute(update, values))

    def _answered(self, job: str, link: Link, keys: list[str]) -> dict[str, dict[str, Answered]]:
        """By the job's row, and then by the step's."""
        batch, query = flow.step_key(job, link.name), _OF_ITEMS if link.for_each else _OF_ROWS
        found: defaultdict[str, dict[str, Answered]] = defaultdict(dict)
        unusual: dict[str, tuple[str, bool]] = {}
        for parent, key, *columns in self._ledger.rows(
            query, {"batch": batch, "keys": json.dumps(keys)}
        ):
            digest, attached, step, skipped, chain_id, is_at_rest, status, *rest = columns
            name, seq, reply, form, first, cost, is_vouched_for, is_listed = rest
            if row_key(key, bool(link.for_each)) != parent:
                continue  # an item of another row, whose key starts as this one's does
            if skipped or not chain_id:
                status = Status.SKIPPED if skipped else Status.PENDING
                answered = Answered(key, status, None, digest, attached, step, is_open=not skipped)
            elif is_at_rest and status in DELIVERED and reply:
                text = _answer_in(self._secrets.reveal(reply), form)
                version = answer_cells.version(first, seq + 1, text)
                facts = (bool(is_vouched_for), False, False, name, version, cost, bool(is_listed))
                answered = Answered(key, Status(status), text, digest, attached, step, *facts)
            else:
                answered, unusual[key] = Answered(key, Status.PENDING), (parent, is_vouched_for)
            found[parent][key] = answered
        for row, chain in self._rows.with_chains(batch, list(unusual)):
            parent, is_vouched_for = unusual[row.key]
            found[parent][row.key] = answered_by(chain, bool(is_vouched_for))._replace(
                digest=row.digest,
                attached=row.attached,
                step=row.step,
                is_listed=row.position is not None,
            )
        return found


def _is_put_aside(chain: Chain, why: Why) -> bool:
    is_unfinished = why == "waiting" and chain.outcome.status not in DELIVERED
    return why == "outdated" or is_unfinished or bool(chain.staged_dispatch)


def answered_by(chain: Chain, is_vouched_for: bool) -> Answered:
    status, attempt = chain.outcome.status, answer_cells.delivered(chain)
    # A request that was called bad is tried again once its lane has changed.
    may_resume = transitions.can_resume(chain) or chain.last_run.failure == Failure.BAD_REQUEST
    has_text = status in DELIVERED and not chain.pruned
    return Answered(
        chain.key or "",
        status,
        (answer_cells.text_of(chain, attempt) or "") if has_text else None,
        is_vouched_for=is_vouched_for,
        is_open=status == Status.PENDING or may_resume,
        is_pruned=chain.pruned,
        id=chain.result_dispatch.id,
        version=answer_cells.version_of(chain, attempt),
        cost=chain.cost,
    )


def _answer_in(reply: str, form: str) -> str:
    return _label_in(reply, form) if form.startswith("[[") else _reader(form)(reply)


@lru_cache(maxsize=1024)
def _label_in(reply: str, form: str) -> str:
    return _reader(form)(reply)


@lru_cache(maxsize=64)
def _reader(form: str) -> Callable[[str], str]:
    choices, extract, write = json.loads(form)
    return BLANK.changed(choices=tuple(choices or ()), extract=extract, write=write).answer_in
