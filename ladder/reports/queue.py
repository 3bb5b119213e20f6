"""What waits for the operator: staged bundles, and answers that need a review."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ladder.domain.money import from_usd, to_usd, usd_text
from ladder.domain.records import shown_key
from ladder.reports.data import Data
from ladder.reports.summary import points_at_the_check
from ladder.store.listings import StagedRow
from ladder.store.store import Store
from ladder.support.plural import counted
from ladder.support.redact import Secrets


@dataclass(slots=True)
class Bundle(Data):
    id: str
    parent_dispatch: str
    key: str | None
    batch: str | None
    tier_from: str
    tier_to: str
    failure_class: str
    task_class: str
    reasons: list[str]
    max_cost_usd: float
    path: str
    rejected: str | None
    left_the_input: bool  # its row is no longer in the batch
    likely_cost_usd: float

    @classmethod
    def of(cls, row: StagedRow, path: Path, secrets: Secrets, likely: int) -> "Bundle":
        return cls(
            row.id,
            row.parent,
            shown_key(row.key),
            row.batch or None,
            row.tier_from,
            row.tier_to,
            row.failure_class,
            row.task_class,
            row.reasons,
            to_usd(row.quote),
            str(path),
            row.rejected and secrets.scrub(row.rejected),
            bool(row.has_left),
            to_usd(likely),
        )


@dataclass(slots=True)
class OutAtProvider(Data):
    token: str
    id: str | None  # the provider's, once it is known
    batch: str | None
    lane: str
    rows: int
    held_usd: float
    since: str

    def __str__(self) -> str:
        name = f"{self.batch}: " if self.batch else ""
        return (
            f"{name}{counted(self.rows, 'row')} out at {self.lane} since {self.since} "
            f"({self.id or 'unconfirmed'}), holding {usd_text(self.held_usd)}"
        )


def out_at_providers(store: Store, batch: str | None = None) -> list[OutAtProvider]:
    found = []
    for each in store.provider_batches.open(batch):
        rows, held = store.provider_batches.outstanding(each)
        since = datetime.fromtimestamp(each.sent_at, UTC).isoformat(timespec="seconds")
        names = (each.token, each.remote_id, each.batch or None, each.lane)
        found += [OutAtProvider(*names, rows, to_usd(held), since)] if rows else []
    return found


class Queue:
    """Iterating it gives the bundles."""

    def __init__(self, bundles: list[Bundle], needs_review: list[str]) -> None:
        self.bundles, self.needs_review = bundles, needs_review
        self.count, self.max_cost_usd = len(bundles), to_usd(worst_case(bundles))
        self.likely_cost_usd = sum(each.likely_cost_usd for each in bundles)
        self.from_earlier_inputs = sum(each.left_the_input for each in bundles)
        self.at_provider: list[OutAtProvider] = []
        self.doubtful_checks: list[str] = []  # batches whose every row failed in the same way

    def __iter__(self) -> Iterator[Bundle]:
        return iter(self.bundles)

    def __len__(self) -> int:
        return self.count

    def __repr__(self) -> str:
        return f"Queue(bundles={self.bundles}, needs_review={self.needs_review})"

    def grouped(self) -> list[list[Bundle]]:
        """By batch, climb and failure class."""
        groups: defaultdict[object, list[Bundle]] = defaultdict(list)
        for each in self.bundles:
            groups[each.batch, each.tier_from, each.tier_to, each.failure_class].append(each)
        return list(groups.values())

    def to_dict(self) -> dict[str, Any]:
        shared = ("batch", "tier_from", "tier_to", "failure_class")
        return {
            "count": self.count,
            "likely_cost_usd": self.likely_cost_usd,
            "max_cost_usd": self.max_cost_usd,
            "from_earlier_inputs": self.from_earlier_inputs,
            "groups": [
                {name: getattr(group[0], name) for name in shared}
                | {"count": len(group), "max_cost_usd": to_usd(worst_case(group))}
                for group in self.grouped()
            ],
            "bundles": [each.to_dict() for each in self.bundles],
            "needs_review": self.needs_review,
            "at_provider": [each.to_dict() for each in self.at_provider],
        }


def queue_of(
    store: Store,
    batch: str | None,
    rows: Sequence[StagedRow],
    likely: Iterable[int],
    secrets: Secrets,
) -> Queue:
    bundles = [
        Bundle.of(x, store.bundles.path(x.id), secrets, cost)
        for x, cost in zip(rows, likely, strict=True)
    ]
    queue = Queue(bundles, store.listings.needing_review(batch))
    queue.at_provider = out_at_providers(store, batch)
    for name in {row.batch for row in rows if row.batch}:
        reasons = ["\n".join(row.reasons) for row in rows if row.batch == name]
        if points_at_the_check(set(reasons), len(reasons)) and len(reasons) >= store.rows.started(
            name
        ):
            queue.doubtful_checks.append(name)
    return queue


def worst_case(bundles: Sequence[Bundle]) -> int:
    return sum(from_usd(each.max_cost_usd) for each in bundles)
