"""What `log` and `prune` return."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ladder.domain.money import to_usd
from ladder.domain.records import shown_key
from ladder.reports.data import Data
from ladder.store.listings import LogRow
from ladder.support.redact import Secrets


@dataclass(eq=False)
class LogEntry(Data):
    id: str
    parent_dispatch: str | None
    time: str
    status: str
    tier: str
    failure_class: str | None
    key: str | None
    batch: str | None
    task_class: str
    prompt: str
    cost_usd: float
    climbed: bool  # it was staged, and its bundle has been promoted since

    @classmethod
    def of(cls, row: LogRow, secrets: Secrets) -> "LogEntry":
        when = datetime.fromtimestamp(row.time, UTC).isoformat(timespec="seconds")
        shown = {"time": when, "key": shown_key(row.key), "batch": row.batch or None}
        values: dict[str, Any] = row._asdict() | shown
        values.update(prompt=secrets.scrub(row.prompt), climbed=bool(row.climbed))
        return cls(cost_usd=to_usd(values.pop("cost")), **values)


@dataclass(eq=False)
class Pruned(Data):
    chains: int
    dry_run: bool
    kept_unapplied: int
