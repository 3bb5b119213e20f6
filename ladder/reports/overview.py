"""What a job has come to: the rows that are done, each label's share, and its nights."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from ladder.calibration.shares import Observed, shares
from ladder.domain import answer_cells, answers, claims, flow
from ladder.domain.claims import Claim, ClaimRow
from ladder.domain.records import DELIVERED, Chain, Status
from ladder.domain.task import Task
from ladder.reports.data import Data
from ladder.store.nights import Night
from ladder.store.store import Store
from ladder.support.data_files import as_text

__all__ = ["LabelShare", "Night", "Overview", "overview_of"]
# A report may be passed around, so it never quotes an answer that is none of the task's labels.
_OTHER = "(other)"


@dataclass(eq=False)
class LabelShare(Data):
    batch: str
    field: str | None  # None where the whole answer is the label
    label: str
    rows: int  # that have been delivered with it
    share: float  # of all rows, as the reference would label them
    interval: list[float] | None

    @property
    def texts(self) -> tuple[str, ...]:
        between = "{:.1%} to {:.1%}".format(*self.interval) if self.interval else "not measured"
        return self.label, f"{self.rows:,}", f"{self.share:.1%}", between


@dataclass(eq=False)
class Overview:
    rows: int
    done: int
    shares: list[LabelShare]
    nights: list[Night]

    @property
    def share_tables(self) -> dict[str, list[LabelShare]]:
        """By a title, which names the step and the field where there are several."""
        found = defaultdict(list)
        for each in self.shares:
            names = (each.batch.partition("/")[2], each.field)
            found[".".join(filter(None, names)) or "label"].append(each)
        return found

    @property
    def night_tables(self) -> dict[str, list[Night]]:
        return {batch: list(own) for batch, own in groupby(self.nights, lambda x: x.batch)}


def overview_of(store: Store, key: str, since: float) -> Overview:
    job, batches = store.jobs.require(key), store.jobs.batches(key)
    statuses: Counter[Status] = Counter()
    found = [share for batch in batches for share in _shares(store, batch, statuses)]
    if job.links:
        statuses = Counter(flow.status_of(stages) for _, stages in store.flow.stored(job))
    done = sum(statuses[status] for status in (*DELIVERED, Status.SKIPPED))
    nights = [night for batch in batches for night in store.nights.of(batch, since)]
    return Overview(statuses.total(), done, found, nights)


def _shares(store: Store, batch: str, statuses: Counter[Status]) -> Iterator[LabelShare]:
    """Counts the rows' `statuses` on its way."""
    draws, outdated = _Draws(store, batch), store.flow.outdated(batch)
    observed = defaultdict[str, Counter[Observed]](Counter)
    delivered = defaultdict[str, Counter[str | None]](Counter)
    for row, chain in store.rows.listed(batch):
        statuses[Status.PENDING if row.key in outdated else chain.outcome.status] += 1
        task = chain.last_run.task
        if row.key in outdated or not (chain.attempts and (task.choices or task.schemas)):
            continue
        seen, present = (
            draws.observed(chain),
            answer_cells.text_of(chain, answer_cells.delivered(chain)),
        )
        for field in [""] if task.choices else task.label_fields:
            guess, truth, label = (
                _label(task, x, field) for x in (seen.guess, seen.truth, present)
            )
            if guess is not None or truth is not None:
                observed[field][seen._replace(guess=guess, truth=truth)] += 1
                delivered[field][label] += 1
    for field, rows in observed.items():
        if delivered[field].keys() == {None}:
            continue
        labels = {x for row in rows for x in (row.guess, row.truth)} | delivered[field].keys()
        found = shares(rows, sorted(x for x in labels if x is not None))
        for label, (share, interval) in sorted(found.items(), key=lambda x: -x[1].estimate):
            counts = (delivered[field][label], share, interval and list(interval))
            yield LabelShare(batch, field or None, label, *counts)


class _Draws:
    """With what chance each of a batch's rows was put before the reference."""

    def __init__(self, store: Store, batch: str) -> None:
        self._rows: dict[int | None, tuple[Claim, ClaimRow, float]] = {}
        for claim in store.claims.every(batch):
            rows = [x for x in store.claims.rows(claim) if x.kept is not None and claim.match]
            drawn = sum(bool(x.sampled) for x in rows) / max(len(rows), 1)
            # One sample stands only for the rows above its cut. All the others go to the reference.
            cut = max((x.rank or 0 for x in rows if x.kept), default=-1)
            for row in rows:
                chance = drawn if (row.rank or 0) <= cut else 1
                self._rows[row.chain_id] = (
                    claim,
                    row,
                    chance if claim.method == "sample" else row.chance or 1,
                )

    def observed(self, chain: Chain) -> Observed:
        """With whole answers in place of labels."""
        verdict = chain.verdict
        theirs = verdict.text if verdict and verdict.trusted else None
        claim, row, chance = self._rows.get(chain.id) or (None, None, 0)
        if not (claim and row):
            guess = (
                None
                if chain.is_proposed
                else answer_cells.text_of(chain, answer_cells.guess(chain))
            )
            return Observed(guess) if theirs is None else Observed(None, 1, True, theirs)
        guess = claims.frozen_answer(chain, row)
        if row.state == "reference":
            return Observed(None, 1, True, guess)
        if chance < 1 and not row.sampled:
            return Observed(guess, chance)
        answer = claims.reference_answer(chain, row, claim)
        return Observed(guess, chance, True, theirs if answer is None else answer)


def _label(task: Task, answer: str | None, field: str) -> str | None:
    if answer is None:
        return None
    value = next(answers.values_at(answers.data_of(answer), field), None) if field else answer
    known = answer_cells.labels_of(task, tuple(field.split(".")) if field else ())
    return str(as_text(value)) if value in known and value is not None else _OTHER
